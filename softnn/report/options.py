"""The options of a report, which can be checked without loading the methods."""

from softnn.core.errors import check_choice
from softnn.data.periods import PERIODS


def check_report_options(texts: str, period: str) -> None:
    check_choice("report.texts", texts, ("none", "examples", "all"))
    check_choice("report.period", period, ("auto", *PERIODS))
