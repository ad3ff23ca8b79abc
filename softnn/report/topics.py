"""The report's table of topics, what is inside each, and the topics that occur together."""

from typing import Any

import numpy as np
from scipy import sparse

from softnn.analysis.corpus import CorpusAnalysis
from softnn.core.arrays import Array
from softnn.report.figures import Figure, Link, Table
from softnn.report.filters import MOODS, Filters, Selection
from softnn.report.rendering import COLOURS
from softnn.sentiment.topics import LEAST_FELT
from softnn.text.corpus import Corpus
from softnn.topics.class_texts import column_of
from softnn.topics.keywords import class_keywords

View = dict[str, Any]
_MOST_QUOTES = 1500
_QUOTES_OF_A_MOOD = 3
_QUOTABLE = (5, 45)  # words
_MOST_PAIRS = 8


def topic_views(filters: Filters, quotable: Corpus | None) -> list[View]:
    """The most mentioned first, and each parent before its topics. `quotable` gives sentences."""
    analysis, codebook = filters.analysis, filters.analysis.pipeline.codebook
    k, every = len(codebook.topics), filters.all
    parents = np.append(codebook.parent_places, np.full(len(codebook.parents), -1))
    said = every.weights @ analysis.coding.shares[every.mask, :k].sum(axis=1)
    views = []
    for place, name in enumerate(codebook.names):
        own = every.where("topic", place)
        share = own.weights @ analysis.coding.shares[own.mask, place] / (said or 1)
        views.append(
            {
                "place": place,
                "name": Link(name, own.query),
                "is_parent": place >= k,
                "parent": codebook.parents[parents[place]] if parents[place] >= 0 else None,
                "mentioned": own.part_of(every, with_interval=True),
                "texts": own.count,
                "share": Figure(share, "percent"),
                **_feelings(analysis, own, place),
            }
        )
    _look_inside(filters, quotable, views[:k])
    sizes = [(-np.nan_to_num(view["mentioned"].value), view["place"]) for view in views]
    for rank, (_, place) in enumerate(sorted(sizes[:k])):
        # With more topics than colours, a colour would mislead, so all get the same.
        views[place]["colour"] = COLOURS[rank if k <= len(COLOURS) else 0]

    def order(view: View) -> tuple[Any, ...]:
        parent = parents[view["place"]]
        return (
            sizes[k + parent if parent >= 0 else view["place"]],
            parent >= 0,
            sizes[view["place"]],
        )

    return sorted(views, key=order)


def _feelings(analysis: CorpusAnalysis, own: Selection, place: int) -> View:
    if (sentiment := analysis.coding.sentiment) is None:
        return {}
    parts = {name: own.feeling(mood, place).part_of(own) for mood, name in enumerate(MOODS)}
    return {"sentiment": Figure(own.mean(sentiment[:, place]), "signed"), **parts}


def _look_inside(filters: Filters, quotable: Corpus | None, views: list[View]) -> None:
    """Adds keywords, sentences and sub-topics, all from the texts that count under the topic."""
    analysis, wording = filters.analysis, filters.wording
    classes, found = analysis.pipeline.classes, analysis.pipeline.subtopics
    corpus, coding = analysis.predictions.corpus, analysis.coding
    counted = coding.members[:, : len(classes)][corpus.sentence_docs]
    weights = sparse.csc_array(analysis.predictions.by_class().multiply(counted), dtype=np.float32)
    weights.eliminate_zeros()
    keywords = class_keywords(corpus, weights, classes)
    typical = keywords.typical_sentences(quotable, weights) if quotable else [[]] * len(classes)
    for place, view in enumerate(views):
        view["keywords"] = wording.keywords(keywords.by_class[place].words[0])
        view["sentences"], view["subtopics"] = typical[place], []
        view["quotes"] = _felt_quotes(analysis, quotable, place, *column_of(weights, place))
    named = wording.subtopics
    count = 2 if 2 * len(named) <= _MOST_QUOTES else 1
    quotes = found.typical_sentences(quotable, weights, count) if found and quotable else None
    for series, (place, number) in enumerate(coding.series):
        if number >= 0 and (own := filters.all.where("topic", series)).mask.any():
            views[place]["subtopics"].append(
                {
                    "name": Link(named[number][0], own.query),
                    "words": named[number][1],
                    "texts": own.count,
                    "part": own.part_of(filters.all.where("topic", place)),
                    "sentences": quotes[number] if quotes else [],
                }
            )
    for view in views:
        view["subtopics"].sort(key=lambda subtopic: -subtopic["texts"].value)


def _felt_quotes(
    analysis: CorpusAnalysis, quotable: Corpus | None, place: int, sentences: Array, shares: Array
) -> dict[str, list[str]]:
    """For each mood, sentences that are surely on the topic, from texts that feel so about it."""
    scores, of_texts = analysis.predictions.sentiment, analysis.coding.sentiment
    if quotable is None or scores is None or of_texts is None:
        return {}
    words, docs = quotable.word_counts[sentences], quotable.sentence_docs[sentences]
    fit = shares**2 * np.where(words.clip(*_QUOTABLE) == words, 1, 0.25)
    found = {}
    for sign, mood in zip((-1, 1), MOODS, strict=True):
        felt = sign * scores[sentences]
        kept = np.flatnonzero(np.minimum(felt, sign * of_texts[docs, place]) >= LEAST_FELT)
        best = kept[np.argsort(-(felt * fit)[kept], kind="stable")][: 20 * _QUOTES_OF_A_MOOD]
        best = best[np.sort(np.unique(docs[best], return_index=True)[1])]
        found[mood] = list(dict.fromkeys(quotable.sentence_texts(sentences[best])))[
            :_QUOTES_OF_A_MOOD
        ]
    return found


def topic_table(views: list[View]) -> Table:
    titles = {
        "name": "Topic",
        "mentioned": "Mentioned in",
        "texts": "Texts",
        "share": "Share of words",
    }
    if "sentiment" in views[0]:
        titles |= {"sentiment": "Sentiment", "unhappy": "Unhappy", "happy": "Happy"}
    if any(view["is_parent"] for view in views):
        titles |= {"parent": "Parent"}
    return Table("Topics", [*titles.values()], [[view[key] for key in titles] for view in views])


def subtopic_table(views: list[View]) -> Table:
    rows = [
        [view["name"], own["name"], own["texts"], own["part"], ", ".join(own["words"])]
        for view in views
        for own in view.get("subtopics", ())
    ]
    return Table("Sub-topics", ["Topic", "Sub-topic", "Texts", "Of the topic", "Words"], rows)


def estimate_table(analysis: CorpusAnalysis, views: list[View]) -> Table:
    """The totals of the terminal and of `metrics.json`."""
    rows = []
    for view in views:
        own = analysis.totals.loc[view["place"]]
        ends = own["mentioned_low"], own["mentioned_high"]
        mentioned = Figure(own["mentioned"], "percent", interval=ends)
        share = Figure(own["share"], "percent", interval=(own["low"], own["high"]))
        rows.append([own["topic"], mentioned, share])
    return Table("Estimates", ["Topic", "Mentioned in", "Share of words"], rows)


def pair_table(filters: Filters) -> Table:
    coding, classes = filters.analysis.coding, filters.analysis.pipeline.classes
    named = coding.members[:, : len(classes)]
    together = sparse.triu(named.T @ sparse.diags_array(coding.weights) @ named, 1, "coo")
    rows = []
    for at in np.argsort(-together.data, kind="stable")[:_MOST_PAIRS]:
        first, second = together.row[at], together.col[at]
        own = filters.all.where("topic", first).where("topic", second)
        rows.append([classes[first], classes[second], own.part_of(filters.all), own.count])
    return Table("Topics together", ["Topic", "With", "Mentioned in", "Texts"], rows)
