"""How often texts that no label covers are `Uncertain`, and what that costs the corpus's own."""

from dataclasses import replace

import pandas as pd

import softnn
from benchmarks.common import corpus, show

CORPORA = ("20newsgroups", "cfpb", "reuters", "banking77", "semeval2016_restaurants")


def uncertain(model: softnn.SoftClassifier, texts: pd.Series) -> float:
    return (model.annotate(texts)["predicted"] == "Uncertain").mean()


def main() -> None:
    tests, rows = {name: corpus(name, "test") for name in CORPORA}, {}
    for name in CORPORA[:4]:
        train, test = corpus(name, "train"), tests[name]
        model = softnn.SoftClassifier().fit(train["text"], train["label"])
        row = {
            other.removeprefix("semeval2016_"): uncertain(model, t["text"][:: len(t) // 1000 + 1])
            for other, t in tests.items()
            if other != name
        }
        row["its own"] = uncertain(model, test["text"])
        model.pipeline_.thresholds = replace(model.pipeline_.thresholds, off_topic=None)
        row["its own, by confidence alone"] = uncertain(model, test["text"])
        hidden = train["label"].value_counts().index[2::4]
        known = train[~train["label"].isin(hidden)]
        model = softnn.SoftClassifier("linear").fit(known["text"], known["label"])
        rows[name] = row | {
            "classes held out": uncertain(model, test["text"][test["label"].isin(hidden)])
        }
    table = pd.DataFrame(rows).T
    show(
        "The part that is Uncertain: a row for each training corpus",
        table[["20newsgroups", *table.columns.drop("20newsgroups")]],
        2,
    )
