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
    from softnn.evaluation.story import Story
    from softnn.report.wording import Wording
    from softnn.text.corpus import Corpus

_MOST_PANELS, _MOST_SERIES, _MOST_PERIODS, _MOST_SUSPECTS = 9, 150, 36, 15


def run_page(results: Results, texts: str = "all") -> str:
    """`texts` is how much of the user's text the page carries: none, examples or all."""
    parts = _story_parts(results, results.story, texts) if results.story else {"wording": masked}
    return render("run.html", title=results.title, results=results, tables=tables, **parts)


def sweep_page(table: pd.DataFrame) -> str:
    return render("sweep.html", title=f"A sweep of {len(table)} runs", table=table)


def _story_parts(results: Results, story: "Story", texts: str) -> dict[str, Any]:
    # These load torch, which a page on files of predictions does not need.
    from softnn.evaluation.review import suspects
    from softnn.report import appendix, changes, plots
    from softnn.report.documents import LONGEST_SHOWN, document_list
    from softnn.report.topics import topic_pairs, topic_views
    from softnn.report.wording import Wording

    corpus, checks = story.reading.corpus, results.assessment.checks
    quotable = None if texts == "none" else replace(corpus, texts=list(map(blanked, corpus.texts)))
    wording = Wording(story, only_common=texts == "none")
    topics = topic_views(story, quotable, wording)
    ranks = {topic["topic"]: rank for rank, topic in enumerate(topics)}
    curve, wrong = (
        tables.held_out_curve(story.fitted),
        suspects(story.fitted, corpus, story.targets),
    )
    return {
        "story": story,
        "wording": wording,
        "topics": topics,
        "new_words": wording.keywords(story.new.words),
        "pairs": topic_pairs(story.answers["topics"][~story.new.docs]),
        "trends": _trends(story, topics, wording) if story.trends else None,
        "changes": changes.change_views(story, quotable, wording),
        "thin": changes.thin_periods(story),
        "letters": changes.letter_views(story, quotable),
        "news": changes.news_views(story, quotable, wording),
        "documents": document_list(story, quotable, ranks) if quotable and texts == "all" else None,
        "longest_shown": LONGEST_SHOWN,
        "curve": None
        if curve is None
        else plots.precision_against_coverage(curve, story.fitted.thresholds.confidence),
        "n_suspects": len(wrong),
        "suspects": _suspects(story, wrong[:_MOST_SUSPECTS], quotable),
        "figures": appendix.figures(story, checks),
        "factor_map": appendix.factor_map(story),
        "confusion": appendix.confusion(checks["real"]) if checks else None,
    }


def _trends(story: "Story", topics: list[dict[str, Any]], wording: "Wording") -> dict[str, Any]:
    from softnn.evaluation.trends import LEAST_TEXTS
    from softnn.report import changes, plots

    assert story.trends
    trends, names, order = story.trends, changes.period_names(story), story.totals.index.tolist()
    is_thin, panels = trends.n_texts < LEAST_TEXTS, []
    if trends.periods.is_time and (~is_thin).sum() > 1:
        changed = {change.series for change in trends.changes}
        large = [
            r
            for r, topic in enumerate(topics)
            if order[r] in changed or topic["share"] >= topics[0]["share"] / 25
        ]
        chosen = sorted(large, key=lambda rank: order[rank] not in changed)[:_MOST_PANELS]
        for rank in sorted(chosen):
            columns = trends.shares[:, order[rank]], trends.counted_once[:, order[rank]]
            panels.append(
                (
                    topics[rank]["topic"],
                    plots.trend(names, *columns, is_thin, topics[rank]["colour"]),
                )
            )
    sizes = story.values.sum(axis=0)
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
        "subtopics": rows(sorted(subtopics, key=lambda one: order.index(story.series[one][0]))),
        "least": LEAST_TEXTS,
    }


def _suspects(
    story: "Story", wrong: pd.DataFrame, quotable: "Corpus | None"
) -> list[dict[str, Any]]:
    targets = story.targets
    return [
        {
            "row": story.answers.index[row] + 1,
            "labels": [targets.classes[place] for place in np.flatnonzero(targets.shares[row])],
            "suggestion": suggestion,
            "confidence": confidence,
            "text": quotable.texts[row][:900] if quotable else "",
        }
        for row, suggestion, confidence in wrong.itertuples(index=False)
        if targets
    ]
