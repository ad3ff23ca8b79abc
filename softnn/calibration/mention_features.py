"""What tells whether a topic is in a text at all, however small its share."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import logit

from softnn.calibration.features import words_by_topic
from softnn.core.arrays import Array, owners, take_rows
from softnn.core.jit import kernel
from softnn.core.simd import peak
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
        shares = np.ascontiguousarray(sentence_shares, np.float32)
        is_candidate, totals, largest = _sizeable(
            shares, corpus.word_counts, corpus.sentence_offsets
        )
        if margins is not None:
            ranked = np.sort(margins, axis=1)
            least = ranked[:, -min(_HIGHEST_MARGINS, margins.shape[1]), None]
            is_candidate |= (margins >= least) & (totals > 0)[:, None]
        cells = docs, labels = np.divmod(np.flatnonzero(is_candidate), shares.shape[1])
        rows, offsets = take_rows(corpus.sentence_offsets, docs)
        own_shares = shares[rows, labels.repeat(np.diff(offsets))]
        words, rates = (
            np.bincount(owners(offsets), values, len(docs))
            for values in (own_shares * corpus.word_counts[rows], _rates(own_shares, SHARPNESS))
        )
        share = words / totals[docs]
        features = [
            share,
            logit(share.clip(_FLOOR, 1 - _FLOOR)),
            logit((-np.expm1(-rates)).clip(_FLOOR, 1 - _FLOOR)),
            np.log1p(words),
            largest[docs],
            np.log1p(corpus.by_document(corpus.word_counts))[docs],
            np.log1p(np.diff(corpus.sentence_offsets))[docs],
            mentions(corpus, names, *cells),  # a rare label has little else
        ]
        if margins is not None:
            own, best = margins[cells], ranked[docs, -1]
            rival = np.where(own < best, best, ranked[:, -2:][docs, 0])
            features += [rival, margins.mean(axis=1)[docs], own]
        return cls(docs, labels, np.stack(features, axis=1, dtype=np.float32))


def noisy_or(corpus: Corpus, sentence_shares: Array, sharpness: float = SHARPNESS) -> Array:
    """(n_docs, n_classes): the probability that some sentence has the topic, uncalibrated."""
    return -np.expm1(-corpus.by_document(_rates(sentence_shares, sharpness)))


def _rates(shares: Array, sharpness: float) -> Array:
    shares = shares.clip(_NEGLIGIBLE, 1 - _FLOOR).astype(np.float32, copy=False)
    return -np.log(1 - shares**sharpness)


@kernel
def _sizeable(shares: Array, words: Array, offsets: Array) -> tuple[Array, Array, Array]:
    """The topics with a share to speak of; and each text's words on topic, and largest share."""
    found = np.zeros((len(offsets) - 1, shares.shape[1]), np.bool_)
    totals, largest = np.zeros(len(found)), np.zeros(len(found))
    sums = np.empty(shares.shape[1], np.float32)
    for doc in range(len(found)):
        words_by_topic(shares, words, offsets[doc], offsets[doc + 1], sums)
        totals[doc] = sums.sum()
        if totals[doc] > 0:
            largest[doc], least = peak(sums) / totals[doc], np.float32(_LEAST_SHARE * totals[doc])
            for c in range(len(sums)):
                found[doc, c] = sums[c] >= least
    return found, totals, largest
