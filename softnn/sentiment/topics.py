"""From the sentiment of sentences to that of each topic in a text."""

from collections.abc import Callable

import numpy as np

from softnn.core.arrays import Array
from softnn.sentiment.highlights import Judgements
from softnn.text.corpus import Corpus

LEAST_FELT = 0.1  # a score nearer to 0 is neither happy nor unhappy
_FLOOR = 1e-6  # a user's code that the model found nowhere takes the tone of the whole text


def by_topic(
    corpus: Corpus,
    scores: Array,
    sentence_shares: Array,
    grouped: Callable[[Array], Array],
    given: Judgements | None = None,
) -> Array:
    """(n_docs, n_topics): the mean over each topic's sentences. A `given` judgement comes first.

    `grouped` sums the columns of `sentence_shares` into those that are wanted.
    """
    weights = sentence_shares + np.float32(_FLOOR)
    sums = np.array([corpus.by_document(weights, scores), corpus.by_document(weights)], float)
    if given is not None:
        own, kept = np.zeros_like(sums), given.topics >= 0
        cells = corpus.sentence_docs[given.sentences[kept]], given.topics[kept]
        np.add.at(own[0], cells, given.scores[kept])
        np.add.at(own[1], cells, 1)
        sums = np.where(own[1] > 0, own, sums)
    total, weight = grouped(sums)
    return (total / np.maximum(weight, 1e-30)).clip(-1, 1)
