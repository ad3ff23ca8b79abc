"""The report's tables and plots of the topics by period or group."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from softnn.analysis.breakdowns import Crossing
from softnn.analysis.trends import LEAST_TEXTS
from softnn.core.arrays import Array
from softnn.data.periods import Periods
from softnn.report import changes, plots
from softnn.report.figures import Figure, Link, Table
from softnn.report.filters import STATUSES, Filters, term

View = dict[str, Any]
_MOST_PANELS, _MOST_SERIES, _MOST_PERIODS = 9, 150, 36
_MOST_CROSSED_CELLS, _MOST_CROSSED_GROUPS = 3000, 12
_SMALLEST_PLOTTED = 1 / 25  # of the largest topic


def breakdown_views(filters: Filters, topics: list[View]) -> list[View]:
    analysis, views = filters.analysis, []
    order = [topic["place"] for topic in topics]
    n_names, series = len(order), analysis.coding.series
    sizes = analysis.coding.members.sum(axis=0)[n_names:]
    largest = np.argsort(-sizes, kind="stable")[: min(_MOST_SERIES, np.count_nonzero(sizes))]
    subtopics = sorted((n_names + largest).tolist(), key=lambda one: order.index(series[one].place))
    for column, breakdown in enumerate(analysis.breakdowns):
        name = breakdown.periods.column
        views.append(
            {
                "periods": breakdown.periods,
                "thin": changes.thin_periods(filters, column),
                "panels": _panels(filters, column, topics),
                "topics": _table(filters, column, f"By {name}", order[:_MOST_SERIES]),
                "subtopics": _table(filters, column, f"Sub-topics by {name}", subtopics),
                "crossed": [
                    _crossed(filters, own, order)
                    for own in analysis.crossings
                    if own.inner == column
                ],
            }
        )
    return views


def _shown(periods: Periods, n_texts: Array) -> list[int]:
    """The latest periods; or the groups that have enough texts, if any has."""
    full = np.flatnonzero(n_texts >= LEAST_TEXTS).tolist()
    return full if full and not periods.is_time else list(range(len(n_texts)))[-_MOST_PERIODS:]


def _cells(
    values: Array, n_texts: Array, places: list[int], query: str, key: str
) -> list[Figure | None]:
    """Too few texts make no figure."""
    return [
        Figure(values[at], "percent", f"{query}&{term(key, at)}")
        if n_texts[at] >= LEAST_TEXTS
        else None
        for at in places
    ]


def _table(filters: Filters, column: int, title: str, series: Iterable[int]) -> Table:
    periods, n_rows, n_texts, mentioned, *_ = filters.analysis.breakdowns[column]
    key, places, names = f"by{column}", _shown(periods, n_texts), filters.facets["topic"].names
    rows = [
        [Link(names[one], query), *_cells(mentioned[:, one], n_texts, places, query, key)]
        for one in series
        for query in [term("topic", one)]
    ]
    counts: list[list[Any]] = [
        ["Texts", *(Figure(n_texts[at], query=term(key, at)) for at in places)]
    ]
    if (n_rows != n_texts).any():
        counts.append(["Rows, with the empty", *map(Figure, n_rows[places])])
    for number, name in list(enumerate(STATUSES.values()))[1:]:
        if (own := filters.all.where("status", number)).mask.any():
            counts.append([f"Texts {name}", *(own.where(key, at).count for at in places)])
    return Table(title, ["Topic", *(periods.names[at] for at in places)], rows and counts + rows)


def _crossed(filters: Filters, crossing: Crossing, order: list[int]) -> Table:
    """The largest groups, under as many topics as fit."""
    by, names = filters.analysis.covariates.by, filters.facets["topic"].names
    inner, outer, n_texts = by[crossing.inner], by[crossing.outer], crossing.n_texts
    key, places = f"by{crossing.inner}", _shown(inner, n_texts.max(axis=0))
    groups = np.flatnonzero((n_texts[:, places] >= LEAST_TEXTS).any(axis=1))[:_MOST_CROSSED_GROUPS]
    within = {group: term(f"by{crossing.outer}", group) for group in groups.tolist()}
    rows: list[list[Any]] = [
        [
            "Texts",
            Link(outer.names[group], query),
            *(Figure(n_texts[group, at], query=f"{query}&{term(key, at)}") for at in places),
        ]
        for group, query in within.items()
    ]
    for one in order[: _MOST_CROSSED_CELLS // max(len(groups) * len(places), 1) + 1]:
        for group, query in within.items():
            own = f"{term('topic', one)}&{query}"
            cells = _cells(crossing.mentioned[group, :, one], n_texts[group], places, own, key)
            rows.append([names[one], Link(outer.names[group], own), *cells])
    columns = ["Topic", outer.column, *(inner.names[at] for at in places)]
    return Table(f"{outer.column} by {inner.column}", columns, rows)


def _panels(filters: Filters, column: int, topics: list[View]) -> list[tuple[Link, str]]:
    periods, _, n_texts, mentioned, once, found = filters.analysis.breakdowns[column]
    is_thin, changed = n_texts < LEAST_TEXTS, {change.series for change in found}
    if not periods.is_time or (~is_thin).sum() < 2:
        return []
    topics = [topic for topic in topics if not topic["is_parent"]]
    topics.sort(key=lambda topic: -topic["mentioned"].value)
    least = _SMALLEST_PLOTTED * topics[0]["mentioned"].value
    large = [t for t in topics if t["place"] in changed or t["mentioned"].value >= least]
    panels = []
    for topic in sorted(large, key=lambda topic: topic["place"] not in changed)[:_MOST_PANELS]:
        lines = mentioned[:, topic["place"]], once[:, topic["place"]]
        panels.append((topic["name"], plots.trend(periods.names, *lines, is_thin, topic["colour"])))
    return panels
