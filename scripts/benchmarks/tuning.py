"""Each setting of the two-stage model against other values, on training splits alone."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

import softnn
from benchmarks.common import commonest, corpus, show

# A corpus, its commonest classes, and the rows to fit on. As many others are mixed, to score.
SAMPLES = [("20newsgroups", 10, 1200), ("cfpb", 9, 1200), ("banking77", 30, 1200)]
SEEDS = 3
# 0 takes a step away; the others are about half and twice the default.
OTHER_VALUES: dict[str, list[Any]] = {
    "linear.pair_weight": [1.0],
    "linear.svm_cost": [0.2, 1.0],
    "linear.bayes_smoothing": [0.1],
    "linear.broad_smoothing": [0.01],
    "linear.focus_smoothing": [100.0],
    "blend.prior_weight": [0.0],
    "blend.balance": [0.0],
    "mixtures.rambling": [0.0],
    "mixtures.clauses": [0.0],
    "context.learning_rate": [0.007, 0.03],
    "context.weight_decay": [0.0],
    "context.batch_size": [300],
    "context.real_part": [0.5],
    "context.sentence_loss": [0.0],
    "context.sharpness": [1.0],
    "context.rounds": [1],
    "cnn.learning_rate": [0.01, 0.04],
    "cnn.dropout": [0.0],
    "cnn.word_dropout": [0.0],
    "cnn.widths": [(1, 3, 5)],
    "encoder.noise": [0.0],
    "encoder.length_power": [0.0],
    "encoder.document_weight": [0.0],
    "encoder.least_shrinkage": [0.0],
}


@cache
def sample(name: str, n_classes: int, size: int) -> tuple[Any, ...]:
    table = commonest(corpus(name, "train"), n_classes).sample(frac=1, random_state=0)
    train, rest = table[:size], table[size : 2 * size]
    mixed = pd.concat(
        softnn.generate_references(rest["text"], rest["label"], size=size // 2, kind=kind, sets=1)
        for kind in ("sentences", "passages")
    )
    texts, mixed_texts = (softnn.Corpus.from_texts(t["text"], "en") for t in (train, mixed))
    return texts, train["label"], mixed_texts, mixed.filter(like="share_").to_numpy()


def errors(group: str, settings: dict[str, Any], seed: int = 0) -> np.ndarray:
    """The CNN and the encoder are there only when their own settings are tried."""
    model = softnn.SoftClassifier(
        "cnn" if group == "cnn" else "linear",
        embedding="pretrained" if group == "encoder" else None,
        model_options={"trainer": {group: settings}},
        random_state=seed,
    )
    found = []
    for texts, labels, mixed, true in (sample(*one) for one in SAMPLES):
        found.append(np.abs(model.fit(texts, labels).predict_proba(mixed) - true).sum(1).mean() / 2)
    return np.array(found)


@cache
def at_defaults(group: str) -> np.ndarray:
    return np.array([errors(group, {}, seed) for seed in range(SEEDS)])


def main() -> None:
    rows = {}
    for option, values in OTHER_VALUES.items():
        group, name = option.split(".")
        usual = at_defaults(group if group in ("cnn", "encoder") else "linear")
        rows[f"{group}: spread over seeds"] = usual.std(axis=0, ddof=1) / usual.mean(axis=0)
        for value in values:
            rows[f"{option}={value}"] = errors(group, {name: value}) / usual.mean(axis=0) - 1
    table = 100 * pd.DataFrame(rows, index=[name for name, *_ in SAMPLES]).T
    show("Change in share error, %", table.assign(mean=table.mean(axis=1)), 1)
