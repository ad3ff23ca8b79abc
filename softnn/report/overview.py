"""What the first screen says of the texts as a whole."""

from typing import Any

import numpy as np
import pandas as pd

from softnn.report.figures import Figure, Table
from softnn.report.filters import STATUSES, Filters


def overview(filters: Filters) -> dict[str, Any]:
    analysis, every = filters.analysis, filters.all
    statuses = {key: every.where("status", at).count for at, key in enumerate(STATUSES)}
    n_empty = Figure(int((~every.mask).sum()))
    rows = [
        ["Texts", every.count],
        *([f"Texts {STATUSES[key]}", count] for key, count in statuses.items()),
        ["Rows with no text", n_empty],
    ]
    return {
        "texts": every.count,
        "span": _span(filters),
        "statuses": statuses,
        "n_empty": n_empty,
        "n_coded": int(analysis.coding.is_coded.sum()),
        "new_words": filters.wording.keywords(analysis.new.words),
        "table": Table("Texts", ["", "Number"], rows),
    }


def _span(filters: Filters) -> list[str]:
    """The first and the last date of the texts, or the one that they all have."""
    dates = filters.analysis.dates
    if dates is None or not (is_dated := filters.all.mask & (dates.of_rows >= 0)).any():
        return []
    if dates.days is None:
        return [dates.names[at] for at in np.unique(np.sort(dates.of_rows[is_dated])[[0, -1]])]
    ends = pd.DatetimeIndex(np.unique(np.sort(dates.days[is_dated])[[0, -1]]))
    return [f"{day.day} {day:%b %Y}" for day in ends]
