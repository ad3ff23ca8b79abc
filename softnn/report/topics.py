"""The report's part on each topic, and on topics that occur together."""

from collections import Counter
from itertools import combinations
from typing import Any

import pandas as pd

from softnn.evaluation.story import Story
from softnn.report.rendering import COLOURS
from softnn.report.wording import Wording
from softnn.text.corpus import Corpus
from softnn.topics.keywords import class_keywords

_MOST_QUOTES = 1500


def colour_of(rank: int, n_topics: int) -> str:
    """With more topics than colours, a colour would mislead, so all get the same."""
    return COLOURS[rank if n_topics <= len(COLOURS) else 0]


def topic_views(story: Story, quotable: Corpus | None, wording: Wording) -> list[dict[str, Any]]:
    """The largest topic first. With no `quotable` texts, there are no sentences."""
    classes, subtopics, weights = (
        story.fitted.classes,
        story.fitted.subtopics,
        story.reading._replace(no_topic=story.reading.no_topic | story.new.docs).by_class(),
    )
    keywords = class_keywords(story.reading.corpus, weights, classes)
    typical = keywords.typical_sentences(quotable, weights) if quotable else [[]] * len(classes)
    inner: list[list[dict[str, Any]]] = [[] for _ in classes]
    if subtopics:
        named, sums = wording.subtopics, story.values.sum(axis=0)[len(classes) :]
        count = 2 if 2 * len(named) <= _MOST_QUOTES else 1
        quotes = (
            subtopics.typical_sentences(quotable, weights, count) if quotable else [[]] * len(named)
        )
        for (place, _), (name, words), size, sentences in zip(
            story.series[len(classes) :], named, sums, quotes, strict=True
        ):
            if size > 0:
                inner[place].append(
                    {"name": name, "words": words, "size": size, "sentences": sentences}
                )
    return [
        row
        | {
            "colour": colour_of(rank, len(classes)),
            "keywords": wording.keywords(keywords.by_class[place].words[0]),
            "sentences": typical[place],
            "subtopics": sorted(inner[place], key=lambda subtopic: -subtopic["size"]),
        }
        for rank, (place, row) in enumerate(story.totals.to_dict("index").items())
    ]


def topic_pairs(topics: pd.Series) -> pd.DataFrame:
    """`first`, `second`, the `texts` that have both, and their `part` of all such pairs."""
    counts = Counter(
        pair for own in topics if len(own) > 1 for pair in combinations(sorted(own, key=str), 2)
    )
    table = pd.DataFrame(
        [(*pair, n) for pair, n in counts.most_common()], columns=["first", "second", "texts"]
    )
    return table.assign(part=table["texts"] / max(counts.total(), 1))
