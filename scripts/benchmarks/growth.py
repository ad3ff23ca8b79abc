"""How the time of every command and public method grows with the rows, the labels and the length.

1 × is a tenth of a corpus. Ten times the rows is all of it; ten times the length is all of it with
like texts joined in tens; and ten times the labels has each label split in ten.
"""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import softnn
from benchmarks.common import corpus, data_path, show, timed
from softnn.workflows.generate import GenerateOptions, generate

TIMES = 10
_TO_WARM_UP = 100  # texts
_WORTH_REPEATING = 0.3  # seconds; a quicker call is timed three times
_TEXTS, _PARAGRAPHS = 3000, 10_000  # at ten times the rows
_LABELS, _SHORTEST_PARAGRAPH = 10, 100  # the second in characters

Calls = Iterator[tuple[str, Callable[[], Any]]]


class Text(NamedTuple):
    words: str
    marks: list[tuple[int, int, str]]  # start, end and label

    @classmethod
    def whole(cls, words: str, labels: Any) -> "Text":
        return cls(words, [(0, len(words), str(label)) for label in labels])

    @classmethod
    def joined(cls, texts: list["Text"], gap: str = "\n\n") -> "Text":
        starts = np.cumsum([0, *(len(text.words + gap) for text in texts)]).tolist()
        marks = [
            (at + start, at + end, label)
            for at, text in zip(starts, texts, strict=False)
            for start, end, label in text.marks
        ]
        return cls(gap.join(text.words for text in texts), marks)

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(label for *_, label in self.marks))

    def cell(self, kind: str) -> Any:
        if kind == "highlights":
            return [dict(zip(("start", "end", "label"), mark, strict=True)) for mark in self.marks]
        return self.labels if kind == "codes" else self.labels[0]


def stories() -> list[Text]:
    table = corpus("reuters")
    table = table[table["label"].isin(table["label"].value_counts().index[:_LABELS])]
    return [Text.whole(row.text, [row.label]) for row in table[:_TEXTS].itertuples()]


def answers() -> list[Text]:
    table = pd.read_parquet(data_path("nhs_fft.parquet"))
    return [Text.whole(row.text, row.labels) for row in table.itertuples()]


def paragraphs(size: int = _PARAGRAPHS) -> list[Text]:
    """Of Wikipedia. Each label stands for some articles."""
    articles = pd.read_parquet(data_path("wikipedia.parquet"), columns=["text"])["text"]
    found = articles[: size // TIMES].str.split("\n\n").explode()
    found = found[found.str.len() > _SHORTEST_PARAGRAPH][:size]
    return [Text.whole(text, [f"g{row % _LABELS}"]) for row, text in found.items()]


def passages(size: int = _TEXTS) -> list[Text]:
    """Each text has the openings of three paragraphs, of which two are highlighted."""
    found = paragraphs(3 * size)
    openings = softnn.Corpus.from_texts([text.words for text in found], "en").join_clauses()
    firsts = openings.sentence_texts(openings.sentence_offsets[:-1])
    parts = [
        Text.whole(first, text.labels * (row % 3 > 0))
        for row, (first, text) in enumerate(zip(firsts, found, strict=True))
    ]
    return [Text.joined(parts[row::size], " ") for row in range(size)]


def sizes(texts: list[Text], kind: str) -> Iterator[tuple[str, pd.DataFrame]]:
    rng = np.random.default_rng(0)
    texts = [texts[row] for row in rng.permutation(len(texts))[: len(texts) // TIMES * TIMES]]
    tenth, alike = texts[::TIMES], sorted(texts, key=lambda text: text.labels)
    every = {
        "1 ×, s": tenth,
        "rows": texts,
        "labels": [
            Text(text.words, [(a, b, f"{label} {row % TIMES}") for a, b, label in text.marks])
            for row, text in enumerate(tenth)
        ],
        "length": [
            Text.joined(alike[at : at + TIMES]) for at in rng.permutation(len(tenth)) * TIMES
        ],
    }
    for name, own in every.items():
        table = {
            "text": [text.words for text in own],
            "label": [text.cell(kind) for text in own],
            "first": [next(iter(text.labels), None) for text in own],
            "split": rng.choice(["train", "test"], len(own), p=[0.8, 0.2]),
            "date": pd.Timestamp("2024") + pd.to_timedelta(rng.integers(365, size=len(own)), "D"),
            "rating": rng.integers(1, 6, len(own)),
        }
        yield name, pd.DataFrame(table)


def commands(table: pd.DataFrame, folder: Path) -> Calls:
    """In this process, so without the imports."""
    path, run = folder / "table.jsonl", folder / "run"
    table.to_json(path, orient="records", lines=True, date_format="iso")

    def out(name: str) -> dict[str, Any]:
        return {"out": folder / name, "overwrite": True}

    yield "softnn train", partial(softnn.run_training, path, split="split", by="date", **out("run"))
    yield "softnn predict", partial(softnn.run_prediction, path, checkpoint=run, **out("out.csv"))
    evaluate = partial(softnn.run_evaluation, path, checkpoint=run, split="split", **out("check"))
    yield "softnn evaluate", evaluate
    options = GenerateOptions(data=softnn.DataOptions(path, label="first"), **out("mixed.csv"))
    yield "softnn generate", partial(generate, options)


def methods(table: pd.DataFrame, folder: Path) -> Calls:
    texts, labels, model = table["text"], table["label"], softnn.SoftClassifier("linear")
    yield "fit, linear", partial(model.fit, texts, labels)
    for name in ("predict_proba", "annotate", "sentences", "totals", "has_seen", "describe"):
        yield name, partial(getattr(model, name), texts)
    yield "explain", partial(model.explain, texts[0])
    yield "review", partial(model.review, texts, labels)
    yield "report", partial(model.report, texts, by=table["date"], outcome=table["rating"])
    yield "fit_subtopics", partial(model.fit_subtopics, texts)
    merging = {"merged": model.classes_[:3].tolist()}
    yield "with_codebook, annotate", lambda: model.with_codebook(merging).annotate(texts)
    yield "save", partial(model.save, folder / "model")
    yield "load", partial(softnn.load, folder / "model")
    mine = model.annotate(texts)
    yield "score", partial(softnn.score, labels, mine, texts=texts)
    yield "compare", partial(softnn.compare, labels, {"a": mine, "b": mine[::-1]}, texts=texts)


def functions(table: pd.DataFrame, folder: Path) -> Calls:
    """For those that find topics or clusters themselves, these stand for the labels."""
    texts, labels = table["text"], table["label"]
    k = labels.nunique()
    yield "Corpus.from_texts", partial(softnn.Corpus.from_texts, texts)
    for name in ("clusters", "dictionaries", "markemes"):
        model = softnn.SoftClassifier(name, n_topics=k)
        yield f"fit, {name}", partial(model.fit, texts)
        yield f"annotate, {name}", partial(model.annotate, texts)
    markemes = softnn.MarkemeVectorizer()
    yield "MarkemeVectorizer.fit", partial(markemes.fit, texts, labels)
    for name in ("transform", "keywords", "correlations"):
        yield f"MarkemeVectorizer.{name}", partial(getattr(markemes, name), texts)
    yield "mine_relations", partial(softnn.mine_relations, texts)
    yield "generate_references", partial(softnn.generate_references, texts, labels, size=len(texts))
    yield "discover_topics", partial(softnn.discover_topics, texts, labels)
    words, index = softnn.discover_topics(texts, labels)["words"], softnn.ReferenceIndex.from_texts
    yield "npmi", partial(softnn.npmi, words, texts)
    yield "ReferenceIndex.from_texts", partial(index, texts, window=10)
    yield "coherence", partial(softnn.coherence, words, index(texts, window=10))
    shape = len(texts), int(texts.str.len().mean()) // TIMES
    points, fuzzy = (
        np.random.default_rng(0).normal(size=shape),
        softnn.FuzzyKMeans(k, random_state=0),
    )
    yield "FuzzyKMeans.fit", partial(fuzzy.fit, points)
    yield "FuzzyKMeans.predict_proba", partial(fuzzy.predict_proba, points)


PIECES = {
    "labels": ("Single labels: Reuters", stories, [commands, methods]),
    "codes": ("Sets of codes: NHS comments", answers, [commands, methods]),
    "highlights": ("Highlights: sentences of Wikipedia", passages, [commands, methods]),
    "functions": ("The other functions: paragraphs of Wikipedia", paragraphs, [functions]),
}


def seconds(call: Callable[[], Any]) -> float:
    first = timed(call)[0]
    return first if first > _WORTH_REPEATING else min(first, timed(call, 2)[0])


def main(*pieces: str) -> None:
    for kind in pieces or PIECES:
        title, texts, groups = PIECES[kind]
        tables, found = dict(sizes(texts(), kind)), {}
        base = next(iter(tables))
        first = tables[base][:_TO_WARM_UP]  # this round loads the imports and the kernels
        for size, own in ((base, first), *tables.items()):
            with tempfile.TemporaryDirectory() as folder:
                calls = (call for group in groups for call in group(own, Path(folder)))
                found[size] = {name: seconds(call) for name, call in calls}
        table, small = pd.DataFrame(found), tables[base]
        ratios = table.drop(columns=base).div(table[base], axis=0).map("{:.1f} ×".format)
        size = f"{len(small):,} texts of {small['text'].str.split().str.len().mean():.0f} words"
        show(f"{title}; {size}", table[[base]].join(ratios))
