"""The report's part on each topic, and on topics that occur together."""

from typing import Any

from softnn.analysis.corpus import CorpusAnalysis
from softnn.report.rendering import COLOURS
from softnn.report.wording import Wording
from softnn.text.corpus import Corpus
from softnn.topics.keywords import class_keywords

_MOST_QUOTES = 1500


def topic_views(
    analysis: CorpusAnalysis, quotable: Corpus | None, wording: Wording
) -> list[dict[str, Any]]:
    """The largest topic first. With no `quotable` texts, there are no sentences."""
    classes, subtopics = analysis.pipeline.classes, analysis.pipeline.subtopics
    is_apart = analysis.predictions.no_topic | analysis.new.docs
    weights = analysis.predictions._replace(no_topic=is_apart).by_class()
    keywords = class_keywords(analysis.predictions.corpus, weights, classes)
    typical = keywords.typical_sentences(quotable, weights) if quotable else [[]] * len(classes)
    inner: list[list[dict[str, Any]]] = [[] for _ in classes]
    if subtopics:
        named, sums = wording.subtopics, analysis.values.sum(axis=0)[len(classes) :]
        count = 2 if 2 * len(named) <= _MOST_QUOTES else 1
        quotes = (
            subtopics.typical_sentences(quotable, weights, count) if quotable else [[]] * len(named)
        )
        for (place, _), (name, words), size, sentences in zip(
            analysis.series[len(classes) :], named, sums, quotes, strict=True
        ):
            if size > 0:
                inner[place].append(
                    {"name": name, "words": words, "size": size, "sentences": sentences}
                )
    return [
        row
        | {
            # With more topics than colours, a colour would mislead, so all get the same.
            "colour": COLOURS[rank if len(classes) <= len(COLOURS) else 0],
            "keywords": wording.keywords(keywords.by_class[place].words[0]),
            "sentences": typical[place],
            "subtopics": sorted(inner[place], key=lambda subtopic: -subtopic["size"]),
        }
        for rank, (place, row) in enumerate(analysis.totals.to_dict("index").items())
    ]
