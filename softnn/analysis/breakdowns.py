"""The topics by each column of dates or groups, and by two columns at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from softnn.analysis.coding import Coding
from softnn.analysis.new_themes import trained_on
from softnn.analysis.trends import (
    FALSE_ALARMS,
    Change,
    Comparison,
    comparisons,
    find_changes,
    told_once,
)
from softnn.core.arrays import Array, normalise_rows
from softnn.data.periods import Periods
from softnn.pipeline.pipeline import Pipeline
from softnn.text.copies import copy_groups, copy_weights
from softnn.text.corpus import Corpus

_UNEVEN = 0.25  # a difference between two sides, in the part of their texts whose topics are known


class Breakdown(NamedTuple):
    periods: Periods
    n_rows: Array  # (n_periods,)
    n_texts: Array
    mentioned: Array  # (n_periods, n_series) the fraction of the texts
    counted_once: Array  # the same, where each form letter is one text
    changes: list[Change]


class Crossing(NamedTuple):
    """One column inside each group of another. The numbers are places among the columns."""

    inner: int
    outer: int
    n_texts: Array  # (n_outer, n_inner)
    mentioned: Array  # (n_outer, n_inner, n_names)
    changes: list[Change]


@dataclass(frozen=True, eq=False)
class Comparer:
    pipeline: Pipeline
    corpus: Corpus
    coding: Coding

    def compare(self, by: Sequence[Periods]) -> tuple[list[Breakdown], list[Crossing]]:
        """Each column is crossed with the first that has dates, or else with the last."""
        false_alarms = FALSE_ALARMS / max(2 * len(by) - 1, 1)
        inner = next((at for at, periods in enumerate(by) if periods.is_time), len(by) - 1)
        outers = [at for at, periods in enumerate(by) if at != inner and not periods.is_time]
        return (
            [self._breakdown(periods, false_alarms) for periods in by],
            [self._crossing(by, inner, outer, false_alarms) for outer in outers],
        )

    def _breakdown(self, periods: Periods, false_alarms: float) -> Breakdown:
        coding, places, n = self.coding, periods.of_rows, len(periods.names)
        once = coding.weights * copy_weights(self.corpus, coding.has_text)
        pairs = comparisons(periods, coding.has_text)
        return Breakdown(
            periods,
            np.bincount(places[places >= 0], minlength=n),
            np.bincount(places[(places >= 0) & coding.has_text], minlength=n),
            _means(coding.members, places, n, coding.weights),
            _means(coding.members, places, n, once),
            self._changes(pairs, len(coding.series), false_alarms),
        )

    def _crossing(
        self, by: Sequence[Periods], inner: int, outer: int, false_alarms: float
    ) -> Crossing:
        coding, n_names = self.coding, len(self.pipeline.codebook.names)
        shape = len(by[outer].names), len(by[inner].names)
        cells = by[outer].of_rows * shape[1] + by[inner].of_rows
        cells = np.where(coding.has_text & (by[inner].of_rows >= 0), cells, -1)
        pairs = [
            pair._replace(within=group)
            for group in range(shape[0])
            for pair in comparisons(by[inner], coding.has_text & (by[outer].of_rows == group))
        ]
        n = shape[0] * shape[1]
        return Crossing(
            inner,
            outer,
            np.bincount(cells[cells >= 0], minlength=n).reshape(shape),
            _means(coding.members[:, :n_names], cells, n, coding.weights).reshape(*shape, -1),
            self._changes(pairs, n_names, false_alarms),
        )

    def _changes(self, pairs: list[Comparison], n_series: int, false_alarms: float) -> list[Change]:
        """More texts that are uncertain, empty of topics or on a new theme lower every count.

        So a change must also show among the texts that are on some topic, surely or not.
        """
        coding, groups = self.coding, copy_groups(self.corpus)
        found = find_changes(
            coding.members[:, :n_series], pairs, groups, coding.weights, false_alarms
        )
        level, confirmed = false_alarms / max(len(pairs) * n_series, 1), []
        for change in found:
            pair = change.comparison
            before, after = (side & coding.on_some_topic for side in (pair.before, pair.after))
            if not (before.any() and after.any()):
                continue
            is_uneven = abs(self._is_known[before].mean() - self._is_known[after].mean()) > _UNEVEN
            values = (self._blurred if is_uneven else coding.likely)[:, [change.series]]
            fair = [pair._replace(before=before, after=after)]
            again = find_changes(
                values, fair, groups, coding.weights, level if is_uneven else FALSE_ALARMS
            )
            if any(own.rose == change.rose and own.is_real >= change.is_real for own in again):
                confirmed.append(change)
        return told_once(confirmed)

    @cached_property
    def _is_known(self) -> Array:
        return self.coding.is_coded | trained_on(self.pipeline, self.corpus)

    @cached_property
    def _blurred(self) -> sparse.csr_array:
        """As shares, with the model's usual errors added to the texts that it knows.

        It errs on fresh texts and hardly on those, which can look like a change.
        """
        codebook, quantifier = self.pipeline.codebook, self.pipeline.quantifier
        likely, k = self.coding.likely, len(codebook.topics)
        shares = normalise_rows(likely[:, :k].toarray())
        if quantifier:
            n = len(codebook.labels)
            errors = quantifier.rates.reshape(n, -1, n).sum(axis=1) * quantifier.sizes[:, None]
            errors = normalise_rows(codebook.merged(codebook.merged(errors).T).T)
            # Those errors are of shares, so the fresh texts count by their shares too.
            shares = np.where(self._is_known[:, None], shares @ errors, self.coding.answered)
        n_topics = np.maximum(likely[:, :k].sum(axis=1), 1)
        inner = sparse.diags_array(1 / n_topics) @ likely[:, len(codebook.names) :]
        return sparse.hstack([sparse.csr_array(codebook.with_parents(shares)), inner], "csr")


def _means(values: sparse.csr_array, places: Array, n_places: int, weights: Array) -> Array:
    """For each place, over its rows. -1 is none."""
    rows = np.flatnonzero(places >= 0)
    members = sparse.csr_array((weights[rows], (places[rows], rows)), (n_places, len(places)))
    return (members @ values).toarray() / np.maximum(members.sum(axis=1), 1e-300)[:, None]
