"""`report.html`: one file, which works offline."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from softnn.report import tables
from softnn.report.privacy import blanked, masked
from softnn.report.rendering import render
from softnn.report.results import Results

if TYPE_CHECKING:
    from softnn.analysis.corpus import CorpusAnalysis
    from softnn.report.wording import Wording
    from softnn.text.corpus import Corpus

_MOST_PANELS, _MOST_SERIES, _MOST_PERIODS, _MOST_SUSPECTS = 9, 150, 36, 15


def run_page(results: Results, texts: str = "all") -> str:
    """`texts` is how much of the user's text the page carries: none, examples or all."""
    analysis = results.analysis
    parts = _analysis_parts(results, analysis, texts) if analysis else {"wording": masked}
    return render("run.html", title=results.title, results=results, tables=tables, **parts)


def sweep_page(table: pd.DataFrame) -> str:
    return render("sweep.html", title=f"A sweep of {len(table)} runs", table=table)


def _analysis_parts(results: Results, analysis: "CorpusAnalysis", texts: str) -> dict[str, Any]:
    # These load torch, which a page on files of predictions does not need.
    from softnn.analysis.review import suspects
    from softnn.report import appendix, changes, plots
    from softnn.report.documents import LONGEST_SHOWN, document_list
    from softnn.report.topics import topic_views
    from softnn.report.wording import Wording
    from softnn.topics.pairs import topic_pairs

    corpus, checks = analysis.predictions.corpus, results.assessment.checks
    quotable = None if texts == "none" else replace(corpus, texts=list(map(blanked, corpus.texts)))
    wording = Wording(analysis, only_common=texts == "none")
    topics = topic_views(analysis, quotable, wording)
    ranks = {topic["topic"]: rank for rank, topic in enumerate(topics)}
    curve = tables.held_out_curve(analysis.pipeline)
    wrong = suspects(analysis.pipeline, corpus, analysis.targets)
    return {
        "analysis": analysis,
        "wording": wording,
        "topics": topics,
        "new_words": wording.keywords(analysis.new.words),
        "pairs": topic_pairs(analysis.answers["topics"][~analysis.new.docs]),
        "trends": _trends(analysis, topics, wording) if analysis.trends else None,
        "changes": changes.change_views(analysis, quotable, wording),
        "thin": changes.thin_periods(analysis),
        "letters": changes.letter_views(analysis, quotable),
        "emerging": changes.emerging_views(analysis, quotable, wording),
        "documents": document_list(analysis, quotable, ranks)
        if quotable and texts == "all"
        else None,
        "longest_shown": LONGEST_SHOWN,
        "curve": None
        if curve is None
        else plots.precision_against_coverage(curve, analysis.pipeline.thresholds.confidence),
        "n_suspects": len(wrong),
        "suspects": _suspects(analysis, wrong[:_MOST_SUSPECTS], quotable),
        "figures": appendix.figures(analysis, checks, results.assessment.truth.is_codes),
        "factor_map": appendix.factor_map(analysis),
        "confusion": appendix.confusion(checks["real"]) if checks else None,
    }


def _trends(
    analysis: "CorpusAnalysis", topics: list[dict[str, Any]], wording: "Wording"
) -> dict[str, Any]:
    from softnn.analysis.trends import LEAST_TEXTS
    from softnn.report import changes, plots

    assert analysis.trends
    trends = analysis.trends
    names = changes.period_names(analysis)
    order = analysis.totals.index.tolist()
    is_thin, panels = trends.n_texts < LEAST_TEXTS, []
    if trends.periods.is_time and (~is_thin).sum() > 1:
        changed = {change.series for change in trends.changes}
        least = topics[0]["share"] / 25
        large = [r for r, t in enumerate(topics) if order[r] in changed or t["share"] >= least]
        chosen = sorted(large, key=lambda rank: order[rank] not in changed)[:_MOST_PANELS]
        for rank in sorted(chosen):
            columns = trends.shares[:, order[rank]], trends.counted_once[:, order[rank]]
            image = plots.trend(names, *columns, is_thin, topics[rank]["colour"])
            panels.append((topics[rank]["topic"], image))
    sizes = analysis.values.sum(axis=0)
    subtopics = len(order) + np.argsort(-sizes[len(order) :], kind="stable")[:_MOST_SERIES]
    latest = slice(-_MOST_PERIODS, None)

    def rows(series: Any) -> list[tuple[str, Any]]:
        return [(changes.series_name(wording, one), trends.shares[latest, one]) for one in series]

    return {
        "periods": trends.periods,
        "panels": panels,
        "columns": list(
            zip(names, trends.n_rows, trends.n_texts, is_thin, trends.n_new, strict=True)
        )[latest],
        "topics": rows(order[:_MOST_SERIES]),
        "subtopics": rows(sorted(subtopics, key=lambda one: order.index(analysis.series[one][0]))),
        "least": LEAST_TEXTS,
    }


def _suspects(
    analysis: "CorpusAnalysis", wrong: pd.DataFrame, quotable: "Corpus | None"
) -> list[dict[str, Any]]:
    targets = analysis.targets
    return [
        {
            "row": analysis.answers.index[row] + 1,
            "labels": [targets.classes[place] for place in np.flatnonzero(targets.shares[row])],
            "suggestion": suggestion,
            "confidence": confidence,
            "text": quotable.texts[row][:900] if quotable else "",
        }
        for row, suggestion, confidence in wrong.itertuples(index=False)
        if targets
    ]
