"""What each text counts as. Every figure of a report is a count of this, and opens those texts."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from softnn.analysis.totals import Rows
from softnn.core.arrays import Array, normalise_rows
from softnn.data.labels import Targets
from softnn.pipeline.answers import Predictions, answer_shares
from softnn.pipeline.coded import given_sentiment, named_topics
from softnn.pipeline.pipeline import Pipeline

_MOST_WITH_SUBTOPICS = 12  # of a text's topics
_LEAST_SHARE = 1e-3  # of a topic that is named, however faint


class Series(NamedTuple):
    """A topic, a parent, or a sub-topic."""

    place: int  # in the codebook's names; for a sub-topic, that of its topic
    subtopic: int = -1  # in `Wording.subtopics`


@dataclass(frozen=True, eq=False)
class Coding:
    """A labelled text has the topics of its labels, and any other the model's `topics`."""

    weights: Array  # 0 for a row with no text
    statuses: Array  # as in an answer, or `new_theme`
    is_coded: Array  # by the user
    series: list[Series]  # the topics, their parents, then the sub-topics
    members: sparse.csr_array  # (n_docs, n_series) 1 where the text mentions it
    likely: sparse.csr_array  # the same, with an uncertain text under the model's best guess
    shares: Array  # (n_docs, n_names) of a text's words, among the topics that it mentions
    answered: Array  # (n_docs, n_topics) the model's shares, with nothing rounded away
    sentiment: Array | None  # (n_docs, n_names); NaN where a topic is not mentioned

    @classmethod
    def of(
        cls, rows: Rows, predictions: Predictions, targets: Targets | None, is_new: Array
    ) -> Self:
        pipeline, answers, has_text = rows.pipeline, rows.answers, predictions.corpus.has_text
        codebook, known = pipeline.codebook, pipeline.codebook.merged(rows.known)
        is_coded = has_text & (targets.is_read if targets else False)
        named = named_topics(answers, pipeline.classes) & ~is_new[:, None]
        named[is_coded] = known[is_coded] > 0
        answered = answer_shares(answers)
        shares = np.where(is_coded[:, None], known, answered.clip(min=_LEAST_SHARE))
        has_topic, statuses = named.any(axis=1), answers["status"].to_numpy(object)
        statuses = np.select(
            [has_topic, is_coded, is_new], ["ok", "no_topic", "new_theme"], statuses
        )
        likely = named.copy()
        guessed = np.flatnonzero((statuses == "uncertain") & rows.is_guessed)
        likely[guessed, shares[guessed].argmax(axis=1)] = True
        series, inner = _subtopics(pipeline, predictions, shares * likely)
        series = [*map(Series, range(len(codebook.names))), *series]
        outer = sparse.csr_array(codebook.with_parents(likely), dtype=float)
        every = sparse.hstack([outer, inner], "csr")
        members = sparse.csr_array(sparse.diags_array(has_topic * 1.0) @ every)
        members.eliminate_zeros()
        sentiment = None
        if pipeline.sentiment:
            given = given_sentiment(pipeline, predictions, targets)
            felt = pipeline.topic_sentiment(predictions, given)
            sentiment = np.where(codebook.with_parents(named), felt.round(2), np.nan)
        shares = codebook.with_parents(normalise_rows(shares * named))
        return cls(
            rows.weights, statuses, is_coded, series, members, every, shares, answered, sentiment
        )

    @cached_property
    def has_text(self) -> Array:
        return self.statuses != "no_text"

    @cached_property
    def on_some_topic(self) -> Array:
        """Surely or not."""
        return np.diff(self.likely.indptr) > 0


def _subtopics(
    pipeline: Pipeline, predictions: Predictions, shares: Array
) -> tuple[list[Series], sparse.csr_array]:
    """A text is in one sub-topic of each topic that it has a share in."""
    found, corpus = pipeline.subtopics, predictions.corpus
    if found is None:
        return [], sparse.csr_array((len(corpus), 0))
    places = [place for place, own in enumerate(found.by_class) for _ in own.names]
    asked = sparse.csr_array(shares)
    for doc in np.flatnonzero(np.diff(asked.indptr) > _MOST_WITH_SUBTOPICS):
        own = asked.data[slice(*asked.indptr[doc : doc + 2])]
        own[np.argsort(-own, kind="stable")[_MOST_WITH_SUBTOPICS:]] = 0
    asked.eliminate_zeros()
    cells = found.within(
        corpus, predictions.sentence_shares, asked.tocsc(), pipeline.sentence_vectors
    )
    series = [Series(place, number) for number, place in enumerate(places)]
    return series, sparse.csr_array((np.ones(len(cells[0])), cells), (len(corpus), len(places)))
