"""The ways to pick texts. A figure is counted here, and the page's script repeats the filter."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from softnn.analysis.corpus import CorpusAnalysis
from softnn.analysis.weighting import efficiency, interval
from softnn.core.arrays import Array
from softnn.data.outcomes import Outcome
from softnn.report.figures import Figure
from softnn.report.wording import Wording
from softnn.sentiment.topics import LEAST_FELT
from softnn.text.copies import copy_groups

STATUSES = {
    "ok": "with a topic",
    "uncertain": "uncertain",
    "no_topic": "about nothing",
    "new_theme": "on a new theme",
}
MOODS = ("unhappy", "happy")
_MOST_OUTCOMES = 20


class Facet(NamedTuple):
    title: str
    names: list[Any]
    members: sparse.csc_array  # (n_docs, n_names)
    words: Sequence[Sequence[str]] = ()  # of each value; the texts with most of them come first


def term(key: str, places: int | Sequence[int], is_negated: bool = False) -> str:
    """One filter of an address. A text must have one of the values, or if negated, none."""
    own = [places] if isinstance(places, int | np.integer) else list(places)
    is_run = len(own) > 2 and own == list(range(own[0], own[-1] + 1))
    values = f"{own[0]}-{own[-1]}" if is_run else ",".join(map(str, own))
    return f"{'not-' * is_negated}{key}={values}"


@dataclass(frozen=True, eq=False)
class Selection:
    filters: "Filters"
    mask: Array
    terms: tuple[str, ...] = ()

    def where(self, key: str, places: int | Sequence[int], is_negated: bool = False) -> "Selection":
        has = self.filters.facets[key].members[:, np.atleast_1d(places)].sum(axis=1) > 0
        terms = *self.terms, term(key, places, is_negated)
        return Selection(self.filters, self.mask & (has != is_negated), terms)

    def feeling(self, mood: int, place: int) -> "Selection":
        """About that topic, by which these texts were picked."""
        sentiment = self.filters.analysis.coding.sentiment
        assert sentiment is not None
        has = (2 * mood - 1) * sentiment[:, place] >= LEAST_FELT
        return Selection(self.filters, self.mask & has, (*self.terms, term("mood", mood)))

    @property
    def query(self) -> str:
        return "&".join(self.terms)

    @property
    def weights(self) -> Array:
        return self.filters.analysis.coding.weights[self.mask]

    @property
    def count(self) -> Figure:
        return Figure(int(self.mask.sum()), "count", self.query)

    def part_of(self, whole: "Selection", with_interval: bool = False) -> Figure:
        own, every = self.weights, whole.weights
        if not every.sum():
            return Figure(np.nan, "percent")
        part, ends = np.array([min(own.sum() / every.sum(), 1)]), None
        if with_interval:
            hits, squares = np.array([[own.sum()], [own @ own]])
            worth = efficiency(every.sum(), float(every @ every), hits, squares)
            (low,), (high,) = interval(part, worth * every.sum())
            ends = low, high
        return Figure(part[0], "percent", self.query, ends)

    def mean(self, values: Array) -> float:
        weights = self.weights
        return weights @ values[self.mask] / weights.sum() if weights.sum() else np.nan


@dataclass(frozen=True, eq=False)
class Filters:
    analysis: CorpusAnalysis
    wording: Wording

    @property
    def all(self) -> Selection:
        return Selection(self, self.analysis.coding.has_text)

    @cached_property
    def letters(self) -> list[int]:
        """The groups of near-copies that the page speaks of."""
        analysis = self.analysis
        every: list[Any] = [*analysis.breakdowns, *analysis.crossings]
        blamed = [change.letter for own in every for change in own.changes if change.letter >= 0]
        return list(dict.fromkeys([*analysis.letters(), *blamed]))

    @cached_property
    def facets(self) -> dict[str, Facet]:
        analysis, wording = self.analysis, self.wording
        coding, names = analysis.coding, analysis.pipeline.codebook.names
        inner = [
            f"{names[place]} › {wording.subtopics[subtopic][0]}"
            for place, subtopic in coding.series[len(names) :]
        ]
        words = [*[[]] * len(names), *(own for _, own in wording.subtopics)]
        groups = copy_groups(analysis.predictions.corpus)
        themes = [wording.keywords(theme.phrases) for theme in analysis.emerging]
        facets = {
            "topic": Facet("Topic", [*names, *inner], coding.members.tocsc(), words),
            "status": self._of_masks(
                "Texts", list(STATUSES.values()), [coding.statuses == key for key in STATUSES]
            ),
            "letter": self._of_masks(
                "Form letter",
                [str(number + 1) for number in range(len(self.letters))],
                [groups == group for group in self.letters],
            ),
            "theme": self._of_masks(
                "New theme",
                [" · ".join(phrases[:3]) for phrases in themes],
                [theme.docs for theme in analysis.emerging],
            )._replace(words=themes),
        }
        for at, periods in enumerate(analysis.covariates.by):
            facets[f"by{at}"] = _of_places(periods.column, periods.names, periods.of_rows)
        if outcome := analysis.covariates.outcome:
            facets["outcome"] = _of_outcome(outcome)
        return facets

    def _of_masks(self, title: str, names: list[str], masks: list[Array]) -> Facet:
        table = np.reshape(masks, (len(masks), len(self.analysis.answers))).T
        return Facet(title, names, sparse.csc_array(table, dtype=float))


def _of_places(title: str, names: list[str], places: Array) -> Facet:
    rows = np.flatnonzero(places >= 0)
    members = sparse.csc_array(
        (np.ones(len(rows)), (rows, places[rows])), (len(places), len(names))
    )
    return Facet(title, names, members)


def _of_outcome(outcome: Outcome) -> Facet:
    is_given = ~np.isnan(outcome.values)
    values = np.array([0, 1]) if outcome.sides else np.unique(outcome.values[is_given])
    if not 0 < len(values) <= _MOST_OUTCOMES:
        return _of_places(outcome.column, ["any"], is_given - 1)
    names = list(outcome.sides or map("{:g}".format, values))
    places = np.where(is_given, np.searchsorted(values, outcome.values), -1)
    return _of_places(outcome.column, names, places)
