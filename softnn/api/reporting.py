"""A report on any texts, from a fitted model."""

from typing import Any

import pandas as pd

from softnn.analysis.corpus import analyse
from softnn.core.errors import InputError
from softnn.data.labels import Targets
from softnn.data.periods import as_periods
from softnn.pipeline.answers import Predictions
from softnn.pipeline.pipeline import Pipeline
from softnn.report.options import check_report_options
from softnn.report.page import run_page
from softnn.report.results import Results


def report_page(
    pipeline: Pipeline,
    predictions: Predictions,
    targets: Targets | None,
    by: Any,
    carry: str = "all",
    period: str = "auto",
    date_format: str | None = None,
    title: str | None = None,
) -> str:
    check_report_options(carry, period)
    if by is not None and len(by) != len(predictions.corpus):
        raise InputError(
            f"by must have a date or a group for each of the {len(predictions.corpus):,} texts."
        )
    periods = None if by is None else as_periods(pd.Series(by), period, date_format)
    analysis = analyse(pipeline, predictions, pipeline.answers(predictions), targets, periods)
    return run_page(
        Results(title or f"{len(predictions.corpus):,} texts", analysis=analysis), carry
    )
