"""Intervals and tests. Documents that share a source are not independent, so both use groups."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from softnn.core.arrays import Array

_CELLS_AT_A_TIME = 4_000_000


class PairedTest(NamedTuple):
    p_value: float
    effect_size: float  # rank-biserial: -1 where the first is always lower, 1 where always higher


def bootstrap_draws(groups: Array, n_draws: int, rng: np.random.Generator) -> Iterator[Array]:
    """Blocks of draws (n, n_docs): how often each document's group was drawn."""
    n_groups = groups.max() + 1
    block = max(1, _CELLS_AT_A_TIME // len(groups))
    for done in range(0, n_draws, block):
        size = min(block, n_draws - done)
        picks = rng.integers(n_groups, size=(size, n_groups)) + n_groups * np.arange(size)[:, None]
        counts = np.bincount(picks.ravel(), minlength=size * n_groups).reshape(size, n_groups)
        yield counts.astype(float)[:, groups]


def paired_wilcoxon(first: Array, second: Array, groups: Array) -> PairedTest:
    """The two-sided signed-rank test on the mean of each group."""
    from scipy.stats import rankdata, wilcoxon

    differences = np.round(np.bincount(groups, first - second) / np.bincount(groups), 12)
    differences = differences[differences != 0]
    if len(differences) == 0:
        return PairedTest(1.0, 0.0)
    ranks = rankdata(np.abs(differences))
    effect = (ranks * np.sign(differences)).sum() / ranks.sum()
    return PairedTest(float(wilcoxon(differences).pvalue), float(effect))
