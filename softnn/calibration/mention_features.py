"""What tells whether a topic is in a text at all, however small its share."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import logit

from softnn.core.arrays import Array, normalise_rows
from softnn.text.corpus import Corpus
from softnn.text.mentions import mentions

MARGIN = -1  # the place of the label's own margin, where the model has margins
_LEAST_SHARE = 0.002  # of a candidate; or else it has one of the highest margins
_HIGHEST_MARGINS = 30
_FLOOR = 0.003  # keeps logarithms finite
_NEGLIGIBLE = 1e-9  # powers of less are slow to compute
SHARPNESS = 2  # so that the faint shares of many sentences do not add up to a mention


class Candidates(NamedTuple):
    """The pairs of a text and a label that may be mentions. A table of all pairs can be huge."""

    docs: Array
    labels: Array
    features: Array

    @classmethod
    def of(
        cls, corpus: Corpus, sentence_shares: Array, margins: Array | None, names: Corpus
    ) -> Self:
        words = corpus.by_document(sentence_shares, corpus.word_counts)
        shares = normalise_rows(words)
        is_candidate = shares >= _LEAST_SHARE
        if margins is not None:
            ranked = np.sort(margins, axis=1)
            least = ranked[:, -min(_HIGHEST_MARGINS, margins.shape[1]), None]
            is_candidate |= (margins >= least) & shares.any(axis=1, keepdims=True)
        cells = docs, labels = np.nonzero(is_candidate)
        share, largest = shares[cells], shares.max(axis=1)[docs]
        features = [
            share,
            logit(share.clip(_FLOOR, 1 - _FLOOR)),
            logit(noisy_or(corpus, sentence_shares)[cells].clip(_FLOOR, 1 - _FLOOR)),
            np.log1p(words[cells]),
            largest,
            np.log1p(corpus.by_document(corpus.word_counts))[docs],
            np.log1p(np.diff(corpus.sentence_offsets))[docs],
            mentions(corpus, names)[cells],  # a rare label has little else
        ]
        if margins is not None:
            own, best = margins[cells], ranked[docs, -1]
            rival = np.where(own < best, best, ranked[:, -2:][docs, 0])
            features += [rival, margins.mean(axis=1)[docs], own]
        return cls(docs, labels, np.stack(features, axis=1, dtype=np.float32))


def noisy_or(corpus: Corpus, sentence_shares: Array, sharpness: float = SHARPNESS) -> Array:
    """(n_docs, n_classes): the probability that some sentence has the topic, uncalibrated."""
    shares = sentence_shares.clip(_NEGLIGIBLE, 1 - _FLOOR).astype(np.float32, copy=False)
    rates = -np.log(1 - shares**sharpness)
    return -np.expm1(-corpus.by_document(rates))
