"""Trends, form letters and new themes, in words."""

from typing import Any

import numpy as np

from softnn.core.arrays import Array
from softnn.evaluation.story import Story
from softnn.evaluation.trends import LEAST_TEXTS
from softnn.report.privacy import masked
from softnn.report.wording import Wording
from softnn.text.copies import copy_groups
from softnn.text.corpus import Corpus

_MOST_CHANGES = 12  # of topics, and as many of sub-topics


def series_name(wording: Wording, series: int) -> str:
    classes, (place, subtopic) = wording.story.fitted.classes, wording.story.series[series]
    inner = f" › {wording.subtopics[series - len(classes)][0]}" if subtopic else ""
    return f"{classes[place]}{inner}"


def period_names(story: Story) -> list[str]:
    assert story.trends
    periods = story.trends.periods
    return periods.names if periods.is_time else list(map(masked, periods.names))


def thin_periods(story: Story) -> list[dict[str, Any]]:
    trends = story.trends
    return [
        {
            "name": period_names(story)[p],
            "rows": int(trends.n_rows[p]),
            "texts": int(trends.n_texts[p]),
        }
        for p in (np.flatnonzero(trends.n_texts < LEAST_TEXTS) if trends else [])
        if trends
    ]


def _spread(story: Story, docs: Array) -> list[Any]:
    """The largest topics of these texts, the commonest first."""
    shares = story.values[docs[story.counted[docs]]][:, : len(story.fitted.classes)]
    counts = np.bincount(shares.argmax(axis=1)) if shares.shape[0] else np.zeros(0, int)
    return [
        story.fitted.classes[p]
        for p in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    ]


def _opening(quotable: Corpus | None, doc: int) -> str:
    return quotable.texts[doc][:600] if quotable else ""


def change_views(
    story: Story, quotable: Corpus | None, wording: Wording | None = None
) -> list[dict[str, Any]]:
    if story.trends is None:
        return []
    groups, views, wording = copy_groups(story.reading.corpus), [], wording or Wording(story)
    shown = str if story.trends.periods.is_time else masked
    for is_subtopic in (False, True):
        alike = [
            c
            for c in story.trends.changes
            if (story.series[c.series][1] is not None) == is_subtopic
        ]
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


def letter_views(story: Story, quotable: Corpus | None) -> list[dict[str, Any]]:
    views = []
    for docs in story.letters():
        where = ""
        if story.trends and (places := story.trends.periods.of_rows[docs]).max() >= 0:
            counts = np.bincount(places[places >= 0])
            where = f"{counts.max():,} of them in {period_names(story)[counts.argmax()]}"
        views.append(
            {
                "copies": len(docs),
                "where": where,
                "topics": _spread(story, docs),
                "opening": _opening(quotable, docs[0]),
            }
        )
    return views


def news_views(
    story: Story, quotable: Corpus | None, wording: Wording | None = None
) -> list[dict[str, Any]]:
    wording = wording or Wording(story)
    return [
        {
            "phrases": phrases,
            "first_word": phrases[0] if phrases[0] == theme.phrases[0] else None,
            "between": [theme.earlier, theme.later],
            "shares": list(map(float, theme.rates)),
            "texts": len(theme.docs),
            "distinct_texts": theme.n_distinct,
            "counted_apart": int(story.new.docs[theme.docs].sum()),
            "topics": _spread(story, theme.docs),
            "sentences": quotable.sentence_texts(theme.sentences) if quotable else [],
        }
        for theme in sorted(story.news, key=lambda theme: -len(theme.docs))[:_MOST_CHANGES]
        if (phrases := wording.keywords(theme.phrases))
    ]
