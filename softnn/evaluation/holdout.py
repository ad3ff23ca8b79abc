"""Fitting on one part of a corpus and scoring on the other, beside the baselines."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from softnn.core.arrays import Array
from softnn.core.progress import announce
from softnn.data.labels import Targets
from softnn.data.sampling import sample_rows
from softnn.evaluation.assess import Predict
from softnn.evaluation.baselines import ClusteringBaselines, LinearBaselines
from softnn.evaluation.commonest import CommonestAnswer
from softnn.evaluation.compare import counted
from softnn.text.copies import copy_groups
from softnn.text.corpus import Corpus
from softnn.text.folds import hold_out

LEAST_TO_SCORE = 5
_PARTS = 5  # one of these is held out


def default_split(corpus: Corpus, targets: Targets, seed: int) -> Array:
    """A fifth of the labelled texts, with copies on one side. Nothing, where that is too few."""
    usable = np.flatnonzero(targets.is_read & corpus.has_text)
    groups, is_test = copy_groups(corpus), np.zeros(len(corpus), bool)
    classes = np.where(targets.labelled, targets.shares.argmax(axis=1), -1)[usable]
    held = usable[hold_out(classes, groups[usable], _PARTS, np.random.default_rng(seed))]
    # An unlabelled copy of a held-out text must not reach the word vectors either.
    return np.isin(groups, groups[held]) if len(held) >= LEAST_TO_SCORE else is_test


Baselines = list[LinearBaselines | ClusteringBaselines | CommonestAnswer]


def fit_baselines(corpus: Corpus, targets: Targets, supervised: bool, seed: int) -> Baselines:
    """Only `supervised` baselines see the labels; the others see just how many there are."""
    announce("Fitting the baselines")
    rows = sample_rows(len(corpus))
    if len(rows) < len(corpus):
        corpus, targets = corpus.take(rows), targets.take(rows)
    targets = counted(targets, corpus).used()
    return [
        *(
            [LinearBaselines(corpus, targets, seed)]
            if supervised and len(targets.classes) > 1
            else []
        ),
        ClusteringBaselines(corpus, max(len(targets.classes), 1), seed),
        *([CommonestAnswer(targets)] if targets.classes else []),
    ]


def beside_baselines(
    name: str, annotate: Callable[[Corpus], pd.DataFrame], baselines: Baselines
) -> Predict:
    """The model's answers, then those of the baselines."""

    def predict(texts: Corpus, truth: Targets, known: pd.DataFrame | None) -> dict[str, Any]:
        predictions = {name: annotate(texts) if known is None else known}
        classes = truth.used().classes or truth.classes
        for baseline in baselines:
            predictions |= baseline.predict(texts)
        even = np.broadcast_to(1 / len(classes), (len(texts), len(classes)))
        return predictions | {"even guess": Targets(classes, even, np.zeros(len(texts), bool))}

    return predict
