"""Which shares differ between periods or groups by more than chance, and than form letters."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.stats import hypergeom

from softnn.core.arrays import Array
from softnn.data.periods import Periods
from softnn.text.copies import group_weights

LEAST_TEXTS = 30  # on each side
FALSE_ALARMS = 0.01  # the family-wise error rate, for each kind of claim in a report


class Comparison(NamedTuple):
    earlier: str
    later: str
    before: Array  # masks of texts
    after: Array
    is_of_ends: bool = False


class Change(NamedTuple):
    series: int
    comparison: Comparison
    shares: tuple[float, float]
    counted_once: tuple[float, float]  # the same, where each form letter is one text
    is_real: bool  # and not mostly the work of form letters
    letter: int  # the group of near-copies that does most to make it, or -1
    without_letter: tuple[float, float]

    @property
    def rose(self) -> bool:
        return bool(self.shares[1] > self.shares[0])


def comparisons(periods: Periods, counted: Array, cumulative: bool = False) -> list[Comparison]:
    """Each period against the last one before it that has enough texts, and the two ends.

    With `cumulative`, each against all before it. A group is compared with all others.
    """
    of_rows, names = np.where(counted, periods.of_rows, -1), periods.names
    full = np.flatnonzero(np.bincount(of_rows[of_rows >= 0], minlength=len(names)) >= LEAST_TEXTS)
    if not periods.is_time:
        found = [
            Comparison("the rest", names[p], counted & (of_rows != p), of_rows == p) for p in full
        ]
        found = found[:1] if len(names) == 2 else found
    elif cumulative:
        found = [
            Comparison("earlier", names[p], (of_rows >= 0) & (of_rows < p), of_rows == p)
            for p in full
        ]
    else:
        found = [
            Comparison(names[a], names[b], of_rows == a, of_rows == b) for a, b in pairwise(full)
        ]
        if third := len(full) // 3:  # a slow change shows only between the ends
            ends = full[:third], full[-third:]
            first, last = ("–".join(dict.fromkeys([names[end[0]], names[end[-1]]])) for end in ends)
            found.append(
                Comparison(first, last, np.isin(of_rows, ends[0]), np.isin(of_rows, ends[1]), True)
            )
    return [pair for pair in found if pair.before.sum() >= LEAST_TEXTS]


def _test(values: sparse.csr_array, before: Array, after: Array) -> tuple[Array, Array]:
    """The means on both sides, and Fisher's two-sided p. Fractional shares make it cautious."""
    sums, sizes = np.array([before @ values, after @ values]), np.array([before.sum(), after.sum()])
    total, hits, drawn = round(sizes.sum()), np.rint(sums.sum(axis=0)), round(sizes[1])
    lower = hypergeom.cdf(np.ceil(sums[1] - 1e-6), total, hits, drawn)
    upper = hypergeom.sf(np.floor(sums[1] + 1e-6) - 1, total, hits, drawn)
    return sums / np.maximum(sizes, 1e-9)[:, None], 2 * np.minimum(lower, upper)


def find_changes(values: sparse.csr_array, pairs: list[Comparison], groups: Array) -> list[Change]:
    """`values` has a column of shares for each series. The largest changes come first."""
    found, sizes = [], np.bincount(groups)
    for pair in pairs:
        means, p_values = _test(values, pair.before.astype(float), pair.after.astype(float))
        weights = group_weights(groups, pair.before | pair.after)
        once, p_values_once = _test(values, pair.before * weights, pair.after * weights)
        enough = min(weights[pair.before].sum(), weights[pair.after].sum()) >= LEAST_TEXTS - 1e-6
        is_significant = p_values * len(pairs) * values.shape[1] < FALSE_ALARMS
        for series in np.flatnonzero(is_significant).tolist():
            change = np.diff(means[:, series])[0]
            kept = np.diff(once[:, series])[0] / change
            is_real = enough and kept >= 0.5 and p_values_once[series] < FALSE_ALARMS
            column = values[:, [series]].toarray()[:, 0]
            without = np.array(
                [_without_each(column, side, groups) for side in (pair.before, pair.after)]
            )
            left = np.where(sizes > 1, (without[1] - without[0]) / change, np.inf)
            letter = int(left.argmin()) if left.min() < 0.75 else -1
            if is_real or kept < 0.5:
                own = tuple(means[:, series]), tuple(once[:, series])
                found.append(Change(series, pair, *own, is_real, letter, tuple(without[:, letter])))
    found.sort(key=lambda change: -abs(change.shares[1] - change.shares[0]))
    return [
        change
        for place, change in enumerate(found)
        if not any(_repeats(change, other) for other in found[:place])
    ]


def _repeats(change: Change, larger: Change) -> bool:
    """One step shows between the ends too, and is told once."""
    has_ends = change.comparison.is_of_ends or larger.comparison.is_of_ends
    return change.series == larger.series and change.rose == larger.rose and has_ends


def _without_each(column: Array, side: Array, groups: Array) -> Array:
    """The mean of one side, with each group of near-copies left out in turn."""
    sums, counts = np.bincount(groups, column * side), np.bincount(groups, side)
    return (sums.sum() - sums) / np.maximum(counts.sum() - counts, 1)
