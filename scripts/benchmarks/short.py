"""Speed on short texts beside fastText; of each embedding; of the command; with a core busy."""

import re
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import softnn
from benchmarks import real
from benchmarks.common import corpus, show, timed
from benchmarks.scale import IMPORTS, command, process
from softnn.core.threads import n_threads

N_TEXTS = 100_000


class FastText:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "fasttext.txt"

    @staticmethod
    def words(text: str) -> str:
        return " ".join(re.findall(r"\w+", text.lower()))

    def fit(self, texts: list[str], labels: list[str]) -> None:
        import fasttext

        self.classes, ids = np.unique(labels, return_inverse=True)
        order = np.random.default_rng(0).permutation(len(ids))  # it learns badly from sorted rows
        lines = (f"__label__{ids[row]} {self.words(texts[row])}\n" for row in order)
        self.path.write_text("".join(lines), encoding="utf-8")
        options = {"epoch": 25, "lr": 0.5, "wordNgrams": 2, "dim": 50, "verbose": 0}
        self.model = fasttext.train_supervised(str(self.path), thread=n_threads(), **options)

    def annotate(self, texts: list[str]) -> list[list[str]]:
        return self.model.predict(list(map(self.words, texts)))[0]

    def predict(self, texts: list[str]) -> np.ndarray:
        return self.classes[[int(own[0].removeprefix("__label__")) for own in self.annotate(texts)]]


def distinct(texts: list[str], size: int) -> list[str]:
    """Each is one of the texts, with one more word from the others."""
    rng, words, found = np.random.default_rng(0), re.findall(r"\w+", " ".join(texts)), {}
    while len(found) < size:
        own = texts[rng.integers(len(texts))].split()
        own.insert(rng.integers(len(own)), words[rng.integers(len(words))])
        found[" ".join(own)] = None
    return list(found)


def beside_fasttext(name: str, folder: Path) -> None:
    train, test = corpus(name, "train"), corpus(name, "test")
    texts, labels, new = train["text"].tolist(), train["label"].tolist(), test["text"].tolist()
    many, rows = distinct(new, N_TEXTS), {}
    models = {"fastText": FastText(folder)} | {
        n: softnn.SoftClassifier(n) for n in ("linear", "cnn")
    }
    for method, model in models.items():
        model.fit(texts[::20], labels[::20])  # imports, and compiled kernels
        rows[method] = {
            "fit, s": timed(partial(model.fit, texts, labels), 2)[0],
            "annotate, s": timed(partial(model.annotate, many), 3)[0],
            "accuracy": (model.predict(new) == test["label"]).mean(),
        }
    table = pd.DataFrame(rows).T
    for place, step in ((1, "fit"), (3, "annotate")):
        table.insert(
            place, f"{step} ÷ fastText", table[f"{step}, s"] / rows["fastText"][f"{step}, s"]
        )
    show(f"{name}: fit on {len(texts):,} texts, annotate {N_TEXTS:,}", table)


def by_embedding() -> None:
    """The encoder remembers sentences, so each text is timed once."""
    (train, test), rows = real.split("semeval2016_restaurants"), {}
    new = real.split("oats_hotels")[0].texts
    for embedding in ("corpus", "distilled", "pretrained"):
        model = softnn.SoftClassifier(embedding=embedding).fit(test.texts, test.highlights)
        model.annotate(test.texts)
        rows[embedding] = {
            "fit, s": timed(partial(model.fit, train.texts, train.highlights))[0],
            "sentences a second": softnn.Corpus.from_texts(new).n_sentences
            / timed(partial(model.annotate, new))[0],
        }
    table = pd.DataFrame(rows).T
    speeds = table["sentences a second"]
    show("cnn, from highlights", table.assign(**{"× pretrained": speeds / speeds.iloc[-1]}), 1)


def on_the_example(folder: Path) -> None:
    runs = [(command(f"train out={folder}/run"), process("-c", IMPORTS)) for _ in range(4)]
    ours, imports = (min(run["seconds"] for run in own) for own in zip(*runs, strict=True))
    row = {"softnn train, s": ours, f"`{IMPORTS}`, s": imports, "ratio": ours / imports}
    show("The command on the example", pd.DataFrame({"": row}).T, 2)


def with_a_busy_core() -> None:
    rows = {}
    for name, step in (("banking77", 1), ("cfpb", 6)):
        train = corpus(name, "train")[::step]
        fit = partial(softnn.SoftClassifier().fit, train["text"], train["label"])
        alone = timed(fit)[0]
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as other:
            try:
                beside = timed(fit)[0]
            finally:
                other.kill()
        row = {"alone, s": alone, "beside it, s": beside, "ratio": beside / alone}
        rows[f"{name}, {len(train):,} rows"] = row
    show("A fit while another process keeps a core busy", pd.DataFrame(rows).T, 2)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name in ("banking77", "nhs_fft"):
            beside_fasttext(name, Path(folder))
        on_the_example(Path(folder))
    with_a_busy_core()
    by_embedding()
