"""Splitting documents so that near-copies stay together and each part has its share of a class."""

import numpy as np

from softnn.core.arrays import Array


def assign_folds(classes: Array, groups: Array, n_folds: int, rng: np.random.Generator) -> Array:
    """The fold of each document. The groups of a class are dealt out in turn."""
    _, firsts, members = np.unique(groups, return_index=True, return_inverse=True)
    order = np.lexsort((rng.random(len(firsts)), classes[firsts]))
    folds = np.empty(len(firsts), np.int64)
    folds[order] = np.arange(len(firsts)) % n_folds
    return folds[members]


def hold_out(classes: Array, groups: Array, n_folds: int, rng: np.random.Generator) -> Array:
    """A mask of one fold, less the groups without which a class would have nothing left."""
    held = assign_folds(classes, groups, n_folds, rng) == 0
    stranded = held & ~np.isin(classes, classes[~held])
    return held & ~np.isin(groups, groups[stranded])


def assign_blocks(classes: Array, groups: Array, n_folds: int) -> Array:
    """As `assign_folds`, but each fold has consecutive groups of a class.

    Exports come in order of time, and neighbours share threads and events. Keeping them together
    makes a held-out fold as hard as next month's texts will be.
    """
    _, firsts, members = np.unique(groups, return_index=True, return_inverse=True)
    order = np.lexsort((firsts, classes[firsts]))
    dealt = np.arange(len(firsts)) % n_folds
    folds = np.empty(len(firsts), np.int64)
    folds[order] = dealt[np.lexsort((dealt, classes[firsts][order]))]
    return folds[members]
