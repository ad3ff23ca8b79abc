"""A report on any texts, from a fitted model."""

from typing import Any

from softnn.analysis.corpus import analyse
from softnn.api.columns import column_of, columns_of, weights_of
from softnn.data.covariates import Covariates, as_breakdowns
from softnn.data.labels import Targets
from softnn.data.outcomes import as_outcome
from softnn.pipeline.answers import Predictions
from softnn.pipeline.pipeline import Pipeline
from softnn.report.options import check_report_options
from softnn.report.page import run_report
from softnn.report.results import Results


def report_page(
    pipeline: Pipeline,
    predictions: Predictions,
    targets: Targets | None,
    by: Any,
    outcome: Any = None,
    sample_weight: Any = None,
    carry: str = "all",
    period: str = "auto",
    date_format: str | None = None,
    title: str | None = None,
) -> str:
    check_report_options(carry, period)
    corpus, what = predictions.corpus, "a rating, or a yes or no,"
    covariates = Covariates(
        as_breakdowns(columns_of(corpus, by), period, date_format),
        weights_of(corpus, sample_weight),
        None if outcome is None else as_outcome(column_of(corpus, outcome, "outcome", what)),
    )
    analysis = analyse(pipeline, predictions, pipeline.answers(predictions), targets, covariates)
    return run_report(Results(title or f"{len(corpus):,} texts", analysis=analysis), carry).page
