"""An honest score for a model: on unseen texts, and on soft references made from them."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from softnn.core.arrays import Array
from softnn.core.progress import announce
from softnn.data.labels import Targets, as_targets
from softnn.evaluation.compare import compare
from softnn.evaluation.groups import independent_groups
from softnn.references.generate import LEAST_SETS, MOST_SETS, generate_references
from softnn.text.copies import copy_groups
from softnn.text.corpus import Corpus

Predict = Callable[[Corpus, Targets], dict[str, pd.DataFrame]]
REAL = "real"
_LEAST_TO_MIX = 2 * LEAST_SETS


@dataclass
class Assessment:
    scores: dict[str, pd.DataFrame] = field(default_factory=dict)  # by the kind of document
    notes: list[str] = field(default_factory=list)


def assess(
    predict: Predict,
    corpus: Corpus,
    targets: Targets,
    seen: Array,
    *,
    size: int,
    seed: int | None,
    table: pd.DataFrame | None = None,
    others: dict[str, pd.DataFrame] | None = None,
) -> Assessment:
    """Score all that `predict` returns, and test the others against the first.

    Texts marked as `seen` are left out. `table` may hold the `sources` of references.
    `others` are further predictions for the rows of `corpus`.
    """
    found = Assessment()
    usable = targets.labelled & corpus.has_text
    if n_seen := (usable & seen).sum():
        found.notes.append(
            f"{n_seen:,} of the {usable.sum():,} texts to score were trained on, whole or in part, "
            "and are left out of the scores."
        )
    usable &= ~seen
    if not usable.any():
        return found
    corpus, targets = corpus.take(usable), targets.take(usable)

    def score(
        texts: Corpus, truth: Targets, groups: Array, more: dict[str, pd.DataFrame]
    ) -> pd.DataFrame:
        predictions = predict(texts, truth) | more
        first = next(iter(predictions))
        return compare(truth, predictions, against=first, groups=groups, random_state=seed)

    announce("Scoring")
    is_reference = table is not None and "sources" in table
    groups = independent_groups(table, len(usable))[usable] if is_reference else copy_groups(corpus)
    more = {f"file {name}": rows[usable] for name, rows in (others or {}).items()}
    found.scores[REAL] = score(corpus, targets, groups, more)
    class_sizes = np.unique(targets.single[targets.single >= 0], return_counts=True)[1]
    if is_reference or size == 0 or len(class_sizes) < 2 or class_sizes.sum() < _LEAST_TO_MIX:
        return found
    sets = int(np.clip(np.median(class_sizes) // 2, LEAST_SETS, MOST_SETS))
    for kind in ("sentences", "passages"):
        mixed = generate_references(
            corpus, targets, size=size, kind=kind, sets=sets, random_state=seed
        )
        texts = Corpus.from_texts(mixed["text"], corpus.language)
        found.scores[kind] = score(texts, as_targets(mixed), independent_groups(mixed, size), {})
    return found
