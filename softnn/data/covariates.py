"""What a table says of each text beside its words, for a report to count and compare by."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from softnn.core.arrays import Array
from softnn.core.errors import InputError
from softnn.data.cells import stripped
from softnn.data.labels import Targets
from softnn.data.outcomes import Outcome
from softnn.data.periods import Periods, as_groups, as_periods

MOST_COLUMNS = 6
_LEAST_GROUPS, _MOST_OTHERS, _LONGEST_NAME = 6, 12, 100


class Covariates(NamedTuple):
    by: Sequence[Periods] = ()
    weights: Array | None = None
    outcome: Outcome | None = None
    labels: Targets | None = None  # to show beside the model's answers, where they do not count
    others: Sequence[Periods] = ()  # further groups, which may lie behind a link to the outcome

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
            [periods.take(rows) for periods in self.others],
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


def other_groups(table: pd.DataFrame) -> list[Periods]:
    """The columns that name many groups, such as companies or branches.

    One of numbers or of a few values is as likely to be the outcome again, in other words.
    """
    found = []
    for name, column in table.items():
        cells = stripped(column)
        counts = cells[cells != ""].value_counts()
        names = counts.index.astype(str)
        named = counts[names.str[:1].str.isalpha() & (names.str.len() <= _LONGEST_NAME)]
        if len(named) >= _LEAST_GROUPS and named[named > 1].sum() > len(cells) / 2:
            found.append(as_groups(str(name).strip(), cells))
    return found[:_MOST_OTHERS]
