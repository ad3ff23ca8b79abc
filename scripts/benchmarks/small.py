"""The same defaults on a few hundred to a few thousand rows, with skewed classes."""

import pandas as pd

import softnn
from benchmarks.common import commonest, corpus, show
from benchmarks.peers import SVM, Peers

# A corpus, its commonest classes, the training rows, and how much rarer each class is made.
SAMPLES = [
    ("20newsgroups", 4, 400, 0.6),
    ("20newsgroups", 12, 1500, 0.85),
    ("cfpb", 5, 500, 1),
    ("cfpb", 9, 2000, 1),
    ("reuters", 8, 600, 1),
    ("reuters", 25, 3000, 1),
    ("banking77", 20, 800, 0.9),
]


def _skewed(table: pd.DataFrame, classes: list[str], size: int, decay: float) -> pd.DataFrame:
    table = table[table["label"].isin(classes)]
    keys = table["label"].map({name: decay**rank for rank, name in enumerate(classes)})
    return (
        table.sample(frac=1, random_state=0)
        .groupby("label", group_keys=False)
        .apply(
            lambda rows: rows.assign(label=rows.name).head(
                max(2, round(size * keys[rows.index].sum() / keys.sum()))
            )
        )
    )


def main() -> None:
    rows = {}
    for name, n_classes, size, decay in SAMPLES:
        train = commonest(corpus(name, "train"), n_classes)
        classes = train["label"].value_counts().index.tolist()
        train, pool = _skewed(train, classes, size, decay), corpus(name, "test")
        pool = pool[pool["label"].isin(classes)]
        test = (
            _skewed(pool, classes, 2000, decay)
            if decay == 1
            else _skewed(pool, classes, len(pool) // 3, decay)
        )
        peers = Peers(train["text"].tolist(), train["label"].tolist())
        model, row = softnn.SoftClassifier().fit(train["text"], train["label"]), {}
        for kind in ("sentences", "passages"):
            true = softnn.generate_references(pool["text"], pool["label"], kind=kind, sets=1)
            best = softnn.compare(true, peers.shares(true["text"].tolist()))["share_error"].min()
            row[f"{kind} ÷ best peer"] = (
                softnn.score(true, model.annotate(true["text"]))["share_error"] / best
            )
        ours = softnn.score(test["label"], model.annotate(test["text"]))
        row["accuracy"] = ours["accuracy"]
        row["LinearSVC"] = softnn.score(test["label"], peers.shares(test["text"].tolist())[SVM])[
            "accuracy"
        ]
        row["calibration error"] = ours["calibration_error"]
        rows[f"{name}, {n_classes} classes, {len(train):,} rows"] = row
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    show("Small, skewed corpora", table)
