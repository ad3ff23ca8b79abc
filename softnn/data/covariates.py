"""What a table says of each text beside its words, for a report to count and compare by."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from softnn.core.arrays import Array
from softnn.core.errors import InputError
from softnn.data.labels import Targets
from softnn.data.outcomes import Outcome
from softnn.data.periods import Periods, as_periods

MOST_COLUMNS = 6


class Covariates(NamedTuple):
    by: Sequence[Periods] = ()
    weights: Array | None = None
    outcome: Outcome | None = None
    labels: Targets | None = None  # to show beside the model's answers, where they do not count

    @property
    def dates(self) -> Periods | None:
        """The first column that has dates."""
        return next((periods for periods in self.by if periods.is_time), None)

    def take(self, rows: Array) -> "Covariates":
        return Covariates(
            [periods.take(rows) for periods in self.by],
            None if self.weights is None else self.weights[rows],
            self.outcome.take(rows) if self.outcome else None,
            self.labels.take(rows) if self.labels else None,
        )


def check_columns(count: int) -> None:
    if count > MOST_COLUMNS:
        raise InputError(f"report.by has {count} columns, and takes up to {MOST_COLUMNS}.")


def as_breakdowns(
    columns: Sequence[pd.Series], period: str, date_format: str | None
) -> list[Periods]:
    """`period` and `date_format` are for the dates among the columns, and one must be dates."""
    check_columns(len(columns))
    found, refusals = [], []
    for column in columns:
        try:
            found.append(as_periods(column, period, date_format))
        except InputError as error:
            refusals.append(error)
            try:
                found.append(as_periods(column))
            except InputError:
                raise error from None
            if found[-1].is_time:
                raise
    if refusals and len(refusals) == len(columns):
        raise refusals[0]
    return found
