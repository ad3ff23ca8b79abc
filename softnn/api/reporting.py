"""A report on any texts, from a fitted model."""

from typing import Any

import pandas as pd

from softnn.core.errors import InputError
from softnn.data.labels import Targets
from softnn.data.periods import as_periods
from softnn.evaluation.story import tell
from softnn.models.answers import Reading
from softnn.models.fitted import Fitted
from softnn.report.options import check_report_options
from softnn.report.page import run_page
from softnn.report.results import Results


def report_page(
    fitted: Fitted,
    reading: Reading,
    targets: Targets | None,
    by: Any,
    carry: str = "all",
    period: str = "auto",
    date_format: str | None = None,
    title: str | None = None,
) -> str:
    check_report_options(carry, period)
    if by is not None and len(by) != len(reading.corpus):
        raise InputError(
            f"by must have a date or a group for each of the {len(reading.corpus):,} texts."
        )
    periods = None if by is None else as_periods(pd.Series(by), period, date_format)
    story = tell(fitted, reading, fitted.answers(reading), targets, periods)
    return run_page(Results(title or f"{len(reading.corpus):,} texts", story=story), carry)
