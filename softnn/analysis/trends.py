"""Which topics are mentioned more in one period or group than chance and form letters explain."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.stats import hypergeom

from softnn.analysis.weighting import efficiency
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
    places: tuple[list[int], list[int]]  # the periods or groups of each side
    is_of_ends: bool = False
    within: int = -1  # the group of another column that both sides lie in


class Change(NamedTuple):
    series: int
    comparison: Comparison
    shares: tuple[float, float]  # of the texts on each side
    counted_once: tuple[float, float]  # the same, where each form letter is one text
    is_real: bool  # and not mostly the work of form letters
    letter: int  # the group of near-copies that does most to make it, or -1

    @property
    def rose(self) -> bool:
        return bool(self.shares[1] > self.shares[0])


def comparisons(periods: Periods, counted: Array, cumulative: bool = False) -> list[Comparison]:
    """Each period against the last one before it that has enough texts, and the two ends.

    With `cumulative`, each against all before it. A group is compared with all others.
    """
    of_rows, names = np.where(counted, periods.of_rows, -1), periods.names
    sizes = np.bincount(of_rows[of_rows >= 0], minlength=len(names))
    full, every = np.flatnonzero(sizes >= LEAST_TEXTS).tolist(), range(len(names))

    def between(
        before: list[int], after: list[int], earlier: str = "", is_of_ends: bool = False
    ) -> Comparison:
        first, last = (
            "–".join(dict.fromkeys(names[place] for place in side[:1] + side[-1:]))
            for side in (before, after)
        )
        masks = np.isin(of_rows, before), np.isin(of_rows, after)
        return Comparison(earlier or first, last, *masks, (before, after), is_of_ends)

    if not periods.is_time:
        rest = "the rest" if len(names) > 2 else ""
        found = [between([other for other in every if other != p], [p], rest) for p in full]
        found = found[:1] if np.count_nonzero(sizes) == 2 else found
    elif cumulative:
        found = [between(list(range(p)), [p], "earlier") for p in full]
    else:
        found = [between([a], [b]) for a, b in pairwise(full)]
        if third := len(full) // 3:  # a slow change shows only between the ends
            found.append(between(full[:third], full[-third:], is_of_ends=True))
    return [pair for pair in found if pair.before.sum() >= LEAST_TEXTS]


def fisher_test(
    values: sparse.csr_array, sides: tuple[Array, Array], weights: Array, level: float = 1.0
) -> tuple[Array, Array]:
    """The means on both sides, and Fisher's two-sided p, on effective numbers of texts.

    `sides` say how much of a text each row is. A p that is far above `level` is given as 1.
    """
    sums, sizes = np.zeros((2, 2, values.shape[1]))
    for at, side in enumerate(sides):
        own, squares = side * weights, side * weights**2
        worth = efficiency(own.sum(), squares.sum(), own @ values, squares @ values)
        sums[at], sizes[at] = worth * (own @ values), worth * own.sum()
    means = sums / np.maximum(sizes, 1e-9)
    pooled = sums.sum(axis=0) / np.maximum(sizes.sum(axis=0), 1e-9)
    variance = pooled * (1 - pooled) * (1 / np.maximum(sizes, 1e-9)).sum(axis=0)
    # The exact test is slow, and a gap of under one standard error is no rare event.
    tested = (means[1] - means[0]) ** 2 >= variance * (level < 0.05)
    total, hits, drawn = (np.rint(own[tested]) for own in (sizes.sum(0), sums.sum(0), sizes[1]))
    lower = hypergeom.cdf(np.ceil(sums[1, tested] - 1e-6), total, hits, drawn)
    upper = hypergeom.sf(np.floor(sums[1, tested] + 1e-6) - 1, total, hits, drawn)
    p_values = np.ones(values.shape[1])
    p_values[tested] = 2 * np.minimum(lower, upper)
    return means, p_values


def find_changes(
    values: sparse.csr_array,
    pairs: list[Comparison],
    groups: Array,
    weights: Array,
    false_alarms: float = FALSE_ALARMS,
) -> list[Change]:
    """`values` has a column for each series. The largest changes come first."""
    found, sizes = [], np.bincount(groups)
    level = false_alarms / max(len(pairs) * values.shape[1], 1)
    for pair in pairs:
        sides = pair.before, pair.after
        means, p_values = fisher_test(values, sides, weights, level)
        if not len(significant := np.flatnonzero(p_values < level)):
            continue
        parts, columns = group_weights(groups, pair.before | pair.after), values[:, significant]
        once, p_once = fisher_test(columns, (pair.before * parts, pair.after * parts), weights)
        enough = min(parts[side].sum() for side in sides) >= LEAST_TEXTS - 1e-6
        for at, series in enumerate(significant.tolist()):
            change = np.diff(means[:, series])[0]
            kept = np.diff(once[:, at])[0] / change
            is_real = bool(enough and kept >= 0.5 and p_once[at] < FALSE_ALARMS)
            column = columns[:, [at]].toarray()[:, 0]
            before, after = (_without_each(column, side * weights, groups) for side in sides)
            left = np.where(sizes > 1, (after - before) / change, np.inf)
            letter = int(left.argmin()) if left.min() < 0.75 else -1
            if is_real or kept < 0.5:
                own = tuple(means[:, series]), tuple(once[:, at])
                found.append(Change(series, pair, *own, is_real, letter))
    return sorted(found, key=lambda change: -abs(change.shares[1] - change.shares[0]))


def told_once(changes: list[Change]) -> list[Change]:
    """One step shows between the ends too."""
    told: dict[tuple[int, bool, int], bool] = {}  # whether any was between the ends
    found = []
    for change in changes:
        pair = change.comparison
        key = change.series, change.rose, pair.within
        if key not in told or not (told[key] or pair.is_of_ends):
            found.append(change)
        told[key] = told.get(key, False) or pair.is_of_ends
    return found


def _without_each(column: Array, weights: Array, groups: Array) -> Array:
    """The mean, with each group of near-copies left out in turn."""
    sums, counts = np.bincount(groups, column * weights), np.bincount(groups, weights)
    return (sums.sum() - sums) / np.maximum(counts.sum() - counts, 1e-9 * counts.sum())
