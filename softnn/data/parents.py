"""`data.parent`: the parent of each label, from a column that has those of each row."""

from typing import NamedTuple

import numpy as np

from softnn.core.errors import InputError, listing
from softnn.data.labels import Targets, label_key


class Parents(NamedTuple):
    of_labels: dict[str, str]  # by `label_key`
    notes: list[str]


def parents_of(labels: Targets, parents: Targets, column: str) -> Parents:
    """A row may have several of each, in any order. A label's parent is in all its rows."""
    has_parent = parents.shares > 0
    together = (labels.shares > 0).T.astype(np.float32) @ has_parent.astype(np.float32)
    if not together.any():
        raise InputError(
            f"No row has both a label and a parent in {column!r}. Name another with data.parent."
        )
    n_rows, sizes = (labels.shares > 0)[parents.labelled].sum(axis=0), has_parent.sum(axis=0)
    found: dict[str, str] = {}
    split = []
    for name, counts, n in zip(labels.classes, together, n_rows, strict=True):
        if n:  # a common parent is in all the rows of a rare label by chance
            best = np.lexsort((sizes, -counts))[0]
            found[label_key(name)] = str(parents.classes[best])
            split += [name] if counts[best] < n else []
    note = (
        f"These labels stand under several parents in {column!r}, and each counts under its "
        f"commonest: {listing(split, 5)}."
    )
    return Parents(found, [note] if split else [])
