"""The report's part on the topics that go with an outcome."""

from typing import Any

import numpy as np

from softnn.analysis.drivers import LEAST_MENTIONS
from softnn.report.figures import Figure, Link, Table
from softnn.report.filters import Filters, Selection


def outcome_view(filters: Filters) -> dict[str, Any] | None:
    analysis = filters.analysis
    outcome, drivers = analysis.covariates.outcome, analysis.drivers
    if outcome is None or drivers is None:
        return None
    values = range(len(filters.facets["outcome"].names))

    def level(texts: Selection) -> Figure:
        given = texts.where("outcome", values)
        if outcome.sides:
            return texts.where("outcome", 1).part_of(given)
        return Figure(given.mean(outcome.values), "decimal", given.query)

    rows = []
    for place in drivers["effect"].abs().sort_values(ascending=False, kind="stable").index:
        effect, low, high, is_named, explained_by = drivers.loc[place]
        own = filters.all.where("topic", place)
        rows.append(
            {
                "name": Link(analysis.pipeline.classes[place], own.where("outcome", values).query),
                "texts": own.where("outcome", values).count,
                "with": level(own),
                "without": level(filters.all.where("topic", place, True)),
                "effect": Figure(
                    effect, "points" if outcome.sides else "signed", None, (low, high)
                ),
                "is_named": bool(is_named),
                "explained_by": explained_by,
            }
        )
    rows.sort(key=lambda row: not row["is_named"])
    what = f"“{outcome.sides[1]}”" if outcome.sides else "Mean"
    unit = ", in points" if outcome.sides else ""
    columns = ["Topic", "Texts", f"{what} with it", f"{what} without it", f"Difference left{unit}"]
    keys = "name", "texts", "with", "without", "effect"
    cells = [[*map(row.get, keys), _verdict(row)] for row in rows]
    return {
        "column": outcome.column,
        "side": outcome.sides[1] if outcome.sides else None,
        "note": outcome.note,
        "texts": filters.all.where("outcome", values).count,
        "overall": level(filters.all),
        "has_any": not np.isnan(outcome.values[filters.all.mask]).all(),
        "allowed_for": [periods.column for periods in analysis.covariates.by],
        "least": LEAST_MENTIONS,
        "drivers": [row for row in rows if row["is_named"]],
        "explained": [row for row in rows if row["explained_by"]],
        "table": Table(f"Outcome {outcome.column}", [*columns, "A clear link"], cells),
    }


def _verdict(row: dict[str, Any]) -> str:
    if row["explained_by"]:
        return f"no: due to {row['explained_by']}"
    return "yes" if row["is_named"] else "no"
