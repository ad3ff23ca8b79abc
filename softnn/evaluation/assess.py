"""An honest score for a model: on unseen texts, and on soft references made from them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from softnn.core.arrays import Array
from softnn.core.progress import announce
from softnn.data.labels import Targets, as_targets, label_key, rows_to_show, share_columns
from softnn.evaluation.compare import Comparison, comparison, counted
from softnn.evaluation.groups import independent_groups
from softnn.evaluation.truth import Truth
from softnn.metrics.shares import in_matched_order
from softnn.references.generate import LEAST_SETS, MOST_SETS, generate_references
from softnn.text.copies import copy_groups
from softnn.text.corpus import Corpus

Predict = Callable[[Corpus, Targets, pd.DataFrame | None], dict[str, Any]]
REAL = "real"
_LEAST_TO_MIX = 2 * LEAST_SETS


class Check(NamedTuple):
    """The first model's answers beside the truth."""

    classes: list[Any]
    true: Array
    predicted: Array
    confidence: Array

    @property
    def right(self) -> Array:
        return self.true[np.arange(len(self.true)), self.predicted.argmax(axis=1)] > 0

    @property
    def true_top(self) -> Array:
        """Of a text's several labels, the one that the model chose, if it chose one."""
        return np.where(self.right, self.predicted.argmax(axis=1), self.true.argmax(axis=1))

    @classmethod
    def of(cls, truth: Targets, answers: pd.DataFrame) -> "Check":
        columns = share_columns(answers.columns)
        rows = rows_to_show(len(truth), max(len(columns), len(truth.classes)))
        rows = rows[truth.labelled[rows]]
        truth, answers = truth.take(rows), answers.iloc[rows]
        predicted = as_targets(answers[columns])
        confidence = answers["confidence"].to_numpy()
        if set(map(label_key, truth.classes)).isdisjoint(map(label_key, predicted.classes)):
            true, shares = in_matched_order(truth.shares, predicted.shares)
            spare = [f"unmatched {n + 1}" for n in range(true.shape[1] - len(truth.classes))]
            return cls([*truth.classes, *spare], true, shares, confidence)
        predicted = predicted.over(truth.classes)
        return cls(
            predicted.classes, truth.over(predicted.classes).shares, predicted.shares, confidence
        )


@dataclass
class Assessment:
    scores: dict[str, pd.DataFrame] = field(default_factory=dict)  # by the kind of document
    notes: list[str] = field(default_factory=list)
    checks: dict[str, Check] = field(default_factory=dict)
    codes: dict[str, pd.DataFrame] = field(default_factory=dict)  # by model, on the real texts
    truth: Truth = field(default_factory=Truth)
    counts_no_topic: bool = False  # in the share error

    def add_real(self, found: Comparison, targets: Targets) -> None:
        self.scores[REAL], self.codes = found
        self.counts_no_topic = targets.on_topic is not None and any(targets.on_topic >= 0)

    @property
    def topics_f1(self) -> dict[str, float]:
        """Of the first model, where texts have several labels."""
        names = ("micro_f1", "macro_f1") if self.codes else ()
        return {name: float(self.scores[REAL][f"mention_{name}"].iloc[0]) for name in names}


def rows_to_score(corpus: Corpus, targets: Targets, seen: Array) -> Array:
    return targets.is_read & corpus.has_text & ~seen


def assess(
    predict: Predict,
    corpus: Corpus,
    targets: Targets,
    seen: Array,
    whole: Truth,
    *,
    size: int,
    seed: int | None,
    table: pd.DataFrame | None = None,
    others: dict[str, pd.DataFrame] | None = None,
    answers: pd.DataFrame | None = None,
) -> Assessment:
    """Score all that `predict` returns, and test the others against the first.

    Texts marked as `seen` are left out. `whole` is of all the table's rows, and `table` may
    hold the `sources` of references. `others` are further predictions for the rows of `corpus`,
    and `answers` the model's own for the `rows_to_score`, where it has given them already.
    """
    found = Assessment(truth=whole)
    usable = rows_to_score(corpus, targets, seen)
    if n_seen := rows_to_score(corpus, targets, ~seen).sum():
        found.notes.append(
            f"{n_seen:,} of the {n_seen + usable.sum():,} texts to score were trained on, whole "
            "or in part, and are left out of the scores."
        )
    if not usable.any():
        return found
    if not usable.all():
        corpus, targets = corpus.take(usable), targets.take(usable)
    targets = counted(targets, corpus)

    def score(
        kind: str, texts: Corpus, truth: Targets, groups: Array, more: dict[str, pd.DataFrame]
    ) -> None:
        predictions = predict(texts, truth, answers if kind == REAL else None) | more
        first = next(iter(predictions))
        compared = comparison(truth, predictions, groups, seed, first, is_codes=whole.is_codes)
        if kind == REAL:
            found.add_real(compared, truth)
        else:
            found.scores[kind] = compared.scores
        if truth.labelled.any():
            found.checks[kind] = Check.of(truth, predictions[first])

    announce("Scoring")
    is_reference = table is not None and "sources" in table
    groups = independent_groups(table, len(usable))[usable] if is_reference else copy_groups(corpus)
    more = {f"file {name}": rows[usable] for name, rows in (others or {}).items()}
    score(REAL, corpus, targets, groups, more)
    class_sizes = np.unique(targets.single[targets.single >= 0], return_counts=True)[1]
    if is_reference or whole.is_mixed or size == 0:
        return found
    if len(class_sizes) < 2 or class_sizes.sum() < _LEAST_TO_MIX:
        return found
    sets = int(np.clip(np.median(class_sizes) // 2, LEAST_SETS, MOST_SETS))
    for kind in ("sentences", "passages"):
        mixed = generate_references(
            corpus, targets, size=size, kind=kind, sets=sets, random_state=seed
        )
        texts = Corpus.from_texts(mixed["text"], corpus.language)
        score(kind, texts, as_targets(mixed), independent_groups(mixed, size), {})
    return found
