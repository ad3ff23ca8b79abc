"""Confidence against the accuracy on fresh rows: from few rows, copied rows and shuffled labels."""

import numpy as np
import pandas as pd

import softnn
from benchmarks.common import commonest, corpus, show

SAMPLES = {"20newsgroups": 4, "cfpb": 9, "banking77": 10, "reuters": 8}  # the commonest classes
# Rows, copies of each, whether labels are shuffled, and draws. Few rows vary much.
CASES = [
    (30, 1, False, 12),
    (30, 8, False, 12),
    (100, 1, False, 4),
    (400, 1, False, 2),
    (30, 1, True, 6),
    (200, 1, True, 2),
    (2000, 1, True, 1),
]


def draw(name: str, n_rows: int, copies: int, shuffled: bool, seed: int) -> dict[str, float]:
    train = commonest(corpus(name, "train"), SAMPLES[name])
    test = corpus(name, "test").loc[lambda t: t["label"].isin(train["label"])]
    train, test = (t.sample(frac=1, random_state=seed) for t in (train, test))
    train, test = train[:n_rows], test[:600]
    labels, truth = (
        t["label"].sample(frac=1, random_state=1) if shuffled else t["label"] for t in (train, test)
    )
    model = softnn.SoftClassifier(language="en", precision=0.9 if shuffled else None)
    model.fit(train["text"].tolist() * copies, labels.tolist() * copies)
    answers = model.annotate(fresh := model.read(test["text"]))
    gap = answers["confidence"].mean() - (model.predict(fresh) == truth.to_numpy()).mean()
    return {"gap": gap, "answered": (answers["status"] == "ok").mean() if shuffled else np.nan}


def main() -> None:
    rows = {}
    for n_rows, copies, shuffled, n_draws in CASES:
        draws = pd.DataFrame(
            {"corpus": name, **draw(name, n_rows, copies, shuffled, seed)}
            for name in SAMPLES
            for seed in range(n_draws)
        )
        case = f"{n_rows:,} rows{f' × {copies}' * (copies > 1)}{', shuffled labels' * shuffled}"
        rows[case] = {
            **draws.groupby("corpus", sort=False)["gap"].mean(),
            "one draw, mean distance": draws["gap"].abs().mean(),
            "answered at precision=0.9, at most": draws["answered"].max(),
        }
    show("Mean confidence less fresh accuracy", pd.DataFrame(rows).T)
