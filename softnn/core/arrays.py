"""Ragged arrays: flat values, and offsets that say where each row starts."""

import itertools
from typing import Any

import numpy as np

Array = np.ndarray[Any, np.dtype[Any]]


def offsets_of(lengths: Array) -> Array:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def owners(offsets: Array) -> Array:
    """The row of each value."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def ranges(starts: Array, lengths: Array) -> tuple[Array, Array]:
    """The runs `start, …, start + length - 1` end to end, and their offsets."""
    offsets = offsets_of(lengths)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths), offsets


def take_rows(offsets: Array, rows: Array) -> tuple[Array, Array]:
    """The positions of the values of `rows`, and their new offsets."""
    return ranges(offsets[rows], offsets[rows + 1] - offsets[rows])


def batches(offsets: Array, size: int) -> list[tuple[int, int]]:
    """Cut the rows into runs `(first, stop)` of about `size` values. No row is cut."""
    cuts = np.searchsorted(offsets[:-1], np.arange(size, offsets[-1], size))
    edges = np.unique([0, *cuts, len(offsets) - 1]).tolist()
    return list(itertools.pairwise(edges))


def normalise_rows(values: Array) -> Array:
    """Scale each row to a sum of 1. A row of zeros stays as it is."""
    totals = values.sum(axis=-1, keepdims=True)
    return values / np.where(totals > 0, totals, 1)


def row_sums(values: Array) -> Array:
    """Several times as fast as `sum`, which is slow along a short last axis."""
    return np.einsum("nk->n", values)
