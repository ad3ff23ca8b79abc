"""Trends, form letters and new themes, in words."""

from typing import Any

import numpy as np

from softnn.analysis.corpus import CorpusAnalysis
from softnn.analysis.trends import LEAST_TEXTS
from softnn.core.arrays import Array
from softnn.report.privacy import masked
from softnn.report.wording import Wording
from softnn.text.copies import copy_groups
from softnn.text.corpus import Corpus

_MOST_CHANGES = 12  # of topics, and as many of sub-topics


def series_name(wording: Wording, series: int) -> str:
    classes, (place, subtopic) = wording.analysis.pipeline.classes, wording.analysis.series[series]
    inner = f" › {wording.subtopics[series - len(classes)][0]}" if subtopic else ""
    return f"{classes[place]}{inner}"


def period_names(analysis: CorpusAnalysis) -> list[str]:
    assert analysis.trends
    periods = analysis.trends.periods
    return periods.names if periods.is_time else list(map(masked, periods.names))


def thin_periods(analysis: CorpusAnalysis) -> list[dict[str, Any]]:
    if not (trends := analysis.trends):
        return []
    columns = zip(
        period_names(analysis), trends.n_rows.tolist(), trends.n_texts.tolist(), strict=True
    )
    return [
        {"name": name, "rows": rows, "texts": n} for name, rows, n in columns if n < LEAST_TEXTS
    ]


def _spread(analysis: CorpusAnalysis, docs: Array) -> list[Any]:
    """The largest topics of these texts, the commonest first."""
    shares = analysis.values[docs[analysis.counted[docs]]][:, : len(analysis.pipeline.classes)]
    counts = np.bincount(shares.argmax(axis=1)) if shares.shape[0] else np.zeros(0, int)
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    return [analysis.pipeline.classes[place] for place in order]


def _opening(quotable: Corpus | None, doc: int) -> str:
    return quotable.texts[doc][:600] if quotable else ""


def change_views(
    analysis: CorpusAnalysis, quotable: Corpus | None, wording: Wording | None = None
) -> list[dict[str, Any]]:
    if analysis.trends is None:
        return []
    groups = copy_groups(analysis.predictions.corpus)
    views = []
    wording = wording or Wording(analysis)
    shown = str if analysis.trends.periods.is_time else masked
    n_classes = len(analysis.pipeline.classes)
    for is_subtopic in (False, True):
        alike = [c for c in analysis.trends.changes if (c.series >= n_classes) == is_subtopic]
        for change in alike[:_MOST_CHANGES]:
            pair, copies = change.comparison, groups == change.letter
            letter = None
            if change.letter >= 0:
                letter = {
                    "copies": [int((copies & side).sum()) for side in (pair.before, pair.after)],
                    "shares_without": list(map(float, change.without_letter)),
                    "opening": _opening(quotable, int(copies.argmax())),
                }
            views.append(
                {
                    "name": series_name(wording, change.series),
                    "is_subtopic": is_subtopic,
                    "between": [shown(pair.earlier), shown(pair.later)],
                    "shares": list(map(float, change.shares)),
                    "texts": [int(pair.before.sum()), int(pair.after.sum())],
                    "shares_counting_copies_once": list(map(float, change.counted_once)),
                    "is_trend": bool(change.is_real),
                    "letter": letter,
                }
            )
    return views


def letter_views(analysis: CorpusAnalysis, quotable: Corpus | None) -> list[dict[str, Any]]:
    views = []
    for docs in analysis.letters():
        where = ""
        if analysis.trends and (places := analysis.trends.periods.of_rows[docs]).max() >= 0:
            counts = np.bincount(places[places >= 0])
            where = f"{counts.max():,} of them in {period_names(analysis)[counts.argmax()]}"
        views.append(
            {
                "copies": len(docs),
                "where": where,
                "topics": _spread(analysis, docs),
                "opening": _opening(quotable, docs[0]),
            }
        )
    return views


def emerging_views(
    analysis: CorpusAnalysis, quotable: Corpus | None, wording: Wording | None = None
) -> list[dict[str, Any]]:
    wording = wording or Wording(analysis)
    return [
        {
            "phrases": phrases,
            "first_word": phrases[0] if phrases[0] == theme.phrases[0] else None,
            "between": [theme.earlier, theme.later],
            "shares": list(map(float, theme.rates)),
            "texts": len(theme.docs),
            "distinct_texts": theme.n_distinct,
            "counted_apart": int(analysis.new.docs[theme.docs].sum()),
            "topics": _spread(analysis, theme.docs),
            "sentences": quotable.sentence_texts(theme.sentences) if quotable else [],
        }
        for theme in sorted(analysis.emerging, key=lambda theme: -len(theme.docs))[:_MOST_CHANGES]
        if (phrases := wording.keywords(theme.phrases))
    ]
