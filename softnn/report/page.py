"""`report.html`: one file, which works offline; and its tables, for `summary.xlsx`."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from softnn.report import tables
from softnn.report.figures import Figure, Table
from softnn.report.packing import packed
from softnn.report.privacy import blanked, masked
from softnn.report.rendering import render
from softnn.report.results import Results
from softnn.report.workbook import Sheets

if TYPE_CHECKING:
    from softnn.analysis.corpus import CorpusAnalysis

_DIGITS = 7  # of a number in a download, which is enough for any count


class Report(NamedTuple):
    page: str
    sheets: Sheets


class Exports:
    """A template hands over each table that it shows, so the workbook lacks none."""

    def __init__(self, shown: Callable[[Any], str]) -> None:
        self.shown = shown
        self.sheets: dict[str, list[list[Figure | str | None]]] = {}

    def add(self, table: Table) -> int:
        """Returns the number by which the page downloads it."""
        title = self.shown(table.title)
        title += f" {len(self.sheets)}" * (title in self.sheets)
        self.sheets[title] = table.flat(self.shown)
        return len(self.sheets) - 1

    def for_the_script(self) -> Any:
        def plain(cell: Figure | str | None) -> Any:
            return float(f"{cell.value:.{_DIGITS}g}") if isinstance(cell, Figure) else cell

        every = [
            [title, [list(map(plain, row)) for row in rows]] for title, rows in self.sheets.items()
        ]
        return packed(every)


def run_report(results: Results, texts: str = "all") -> Report:
    """`texts` is how much of the user's text the page carries: none, examples or all."""
    analysis = results.analysis
    parts = _analysis_parts(results, analysis, texts) if analysis else {"wording": masked}
    exports = Exports(parts["wording"])
    page = render(
        "run.html", title=results.title, results=results, tables=tables, exports=exports, **parts
    )
    return Report(page, exports.sheets)


def sweep_page(table: pd.DataFrame) -> str:
    return render("sweep.html", title=f"A sweep of {len(table)} runs", table=table)


def _analysis_parts(results: Results, analysis: "CorpusAnalysis", texts: str) -> dict[str, Any]:
    # These load torch, which a page on files of predictions does not need.
    from softnn.analysis.trends import LEAST_TEXTS
    from softnn.report import appendix, changes, plots, topics
    from softnn.report.breakdowns import breakdown_views
    from softnn.report.documents import LONGEST_SHOWN, document_list
    from softnn.report.filters import Filters
    from softnn.report.outcome import outcome_view
    from softnn.report.overview import overview
    from softnn.report.trust import suspect_views, trust_view
    from softnn.report.wording import Wording

    pipeline, corpus, checks = (
        analysis.pipeline,
        analysis.predictions.corpus,
        results.assessment.checks,
    )
    quotable = None if texts == "none" else replace(corpus, texts=list(map(blanked, corpus.texts)))
    filters = Filters(analysis, Wording(analysis, only_common=texts == "none"))
    views = topics.topic_views(filters, quotable)
    largest = sorted((v for v in views if not v["is_parent"]), key=lambda v: -v["mentioned"].value)
    has_list = quotable is not None and texts == "all" and bool(corpus.has_text.any())
    curve = tables.held_out_curve(pipeline)
    return {
        "analysis": analysis,
        "wording": filters.wording,
        "filters": filters,
        "has_list": has_list,
        "overview": overview(filters),
        "topics": views,
        "largest": largest,
        "topic_tables": topics,
        "change_tables": changes,
        "changes": changes.change_views(filters, quotable),
        "breakdowns": breakdown_views(filters, views),
        "least_texts": LEAST_TEXTS,
        "letters": changes.letter_views(filters, quotable),
        "emerging": changes.emerging_views(filters, quotable),
        "outcome": outcome_view(filters),
        "documents": document_list(filters, quotable, views) if quotable and has_list else None,
        "longest_shown": LONGEST_SHOWN,
        "trust": trust_view(pipeline, results.assessment),
        "suspects": suspect_views(analysis, quotable),
        "curve": None
        if curve is None
        else plots.precision_against_coverage(curve, pipeline.thresholds.confidence),
        "figures": appendix.figures(analysis, checks, results.assessment.truth.is_codes),
        "factor_map": appendix.factor_map(analysis, [view["place"] for view in largest]),
        "confusion": appendix.confusion(checks["real"]) if checks else None,
    }
