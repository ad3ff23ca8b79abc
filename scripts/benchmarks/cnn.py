"""What the CNN and each embedding add, on real documents and with few labels."""

import pandas as pd

import softnn
from benchmarks import real
from benchmarks.common import commonest, corpus, show
from benchmarks.real_data import LANGUAGES

MODELS = [
    ("linear", "corpus"),
    ("cnn", "corpus"),
    ("linear", "distilled"),
    ("cnn", "distilled"),
    ("cnn", "pretrained"),
]
RATIOS = [
    ("cnn corpus", "linear corpus"),
    ("cnn distilled", "linear distilled"),
    ("cnn distilled", "linear corpus"),
    ("cnn distilled", "cnn pretrained"),
]
ROWS_OF_A_CLASS = 10


def with_ratios(rows: dict[str, dict[str, float]]) -> pd.DataFrame:
    return real.with_mean(
        {
            name: row | {f"{a} ÷ {b}": row[a] / row[b] for a, b in RATIOS if {a, b} <= set(row)}
            for name, row in rows.items()
        }
    )


def from_highlights() -> None:
    rows: dict[str, dict[str, float]] = {name: {} for name in LANGUAGES}
    for name, row in rows.items():
        for model, embedding in MODELS:
            row[f"{model} {embedding}"] = real.error(name, "highlights", embedding, model)
    show("Share error from highlights", with_ratios(rows))


def from_few_labels() -> None:
    rows: dict[str, dict[str, float]] = {}
    for name in ("20newsgroups", "reuters", "cfpb", "banking77"):
        table = commonest(corpus(name), 20 if name == "reuters" else 100)
        train, test = (table[table["split"] == split] for split in ("train", "test"))
        train = train.sample(frac=1, random_state=0).groupby("label").head(ROWS_OF_A_CLASS)
        true = softnn.generate_references(test["text"], test["label"], size=1000, kind="passages")
        for model, embedding in MODELS[:-1]:
            fitted = softnn.SoftClassifier(model, embedding=embedding)
            answers = fitted.fit(train["text"], train["label"]).annotate(true["text"])
            error = softnn.score(true, answers)["share_error"]
            rows.setdefault(name, {})[f"{model} {embedding}"] = error
    show(f"Share error on passages, from {ROWS_OF_A_CLASS} rows a class", with_ratios(rows))


def main() -> None:
    from_highlights()
    from_few_labels()
