"""What hints at whether a document's largest topic is right, whatever model read it."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from softnn.core.arrays import Array
from softnn.core.jit import inlined, kernel
from softnn.core.simd import peak, peak_place
from softnn.text.corpus import Corpus
from softnn.text.private import BLANK, without_private
from softnn.text.tfidf import document_counts

SUPPORT = 1  # the feature that says how sure the top topic's own sentences are
_RARE = 0.003  # of the documents; rarer words all weigh the same
_RATE_FLOOR, _COMMON_SURPRISE = 0.01, 1  # a word with less surprisal than that has no rarity
_SUPPORTS = 0.5  # the share from which a sentence is the top topic's
_LEAST_PROBABILITY = 1e-4  # float32 shares are noise past this
_COHESION_PRIOR = 10  # of rarity, so that a short text shows little


class WordRates(NamedTuple):
    """The part of the documents that each common word stands in."""

    words: Array  # sorted hashes
    rates: Array

    @classmethod
    def of(cls, corpus: Corpus) -> "WordRates":
        corpus = without_private(corpus)
        rates = document_counts(corpus.counts()) / max(corpus.has_text.sum(), 1)
        common = np.flatnonzero((rates >= _RARE) & (corpus.word_hashes != BLANK))
        common = common[np.argsort(corpus.word_hashes[common])]
        return cls(corpus.word_hashes[common], rates[common].astype(np.float32))

    def rarity(self, corpus: Corpus) -> Array:
        places = np.searchsorted(self.words, corpus.word_hashes)
        found = np.append(self.words, np.uint64(0))[places] == corpus.word_hashes
        rates = np.where(found, np.append(self.rates, 0)[places], _RARE / 2)
        return np.maximum(-np.log(rates + _RATE_FLOOR) - _COMMON_SURPRISE, 0) ** 2


def features_of(corpus: Corpus, sentence_shares: Array, rarity: Array) -> tuple[Array, Array]:
    """(n_docs, n_features), and the largest topics. `rarity` is of the corpus's vocabulary."""
    docs, words = corpus.sentence_docs, corpus.word_counts
    tops, largest, peaks = _largest(
        np.ascontiguousarray(sentence_shares, np.float32), words, corpus.sentence_offsets
    )
    support = sentence_shares[np.arange(len(docs)), tops[docs]].astype(float)

    def total(values: Array) -> Array:
        return np.bincount(docs, values, len(corpus))

    def mean(values: Array, weights: Array) -> Array:
        return total(values * weights) / (total(weights) + 1e-9)

    best = np.zeros(len(corpus))
    np.maximum.at(best, docs, support)
    swings = np.abs(np.diff(support, prepend=0)) * (np.diff(docs, prepend=-1) == 0)
    amounts = (words * support, support, words, np.ones(len(docs)), swings)
    features = np.stack(
        [
            _odds(best),
            mean(_odds(support), words * support),
            _odds(largest),
            largest,
            _odds(mean(peaks, words)),
            *(np.log1p(total(amount)) for amount in amounts),
            *_cohesion(
                corpus.tokens,
                corpus.token_offsets,
                corpus.sentence_offsets,
                support > _SUPPORTS,
                rarity,
            ).T,
        ]
    )
    return features.T, tops


@inlined
def words_by_topic(shares: Array, words: Array, first: int, stop: int, sums: Array) -> None:
    """Of a run of sentences, into `sums`."""
    for c in range(len(sums)):
        sums[c] = 0
    for row in range(first, stop):
        for c in range(len(sums)):
            sums[c] += words[row] * shares[row, c]


@kernel
def _largest(shares: Array, words: Array, offsets: Array) -> tuple[Array, Array, Array]:
    """Each document's largest topic and its share; and each sentence's largest share."""
    tops, largest = np.zeros(len(offsets) - 1, np.int64), np.zeros(len(offsets) - 1)
    peaks, sums = np.zeros(len(shares), shares.dtype), np.empty(shares.shape[1], shares.dtype)
    for doc in range(len(tops)):
        words_by_topic(shares, words, offsets[doc], offsets[doc + 1], sums)
        for row in range(offsets[doc], offsets[doc + 1]):
            peaks[row] = peak(shares[row])
        tops[doc], total = peak_place(sums), sums.sum()
        largest[doc] = sums[tops[doc]] / total if total > 0 else 0
    return tops, largest, peaks


def _odds(probabilities: Array) -> Array:
    return logit(np.clip(probabilities, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))


@kernel
def _cohesion(
    tokens: Array, token_offsets: Array, sentence_offsets: Array, is_top: Array, rarity: Array
) -> Array:
    """How far rare words recur across sentences; and between the top topic's and the others.

    Two halves that share their words are more likely one misread topic than two.
    """
    found = np.zeros((len(sentence_offsets) - 1, 2))
    latest = np.full((len(rarity), 2), -1, np.int32)  # a word's last sentence on each side
    for doc in range(len(found)):
        first = sentence_offsets[doc]
        repeated = shared = top = rest = every = 0.0
        for sentence in range(first, sentence_offsets[doc + 1]):
            side = int(is_top[sentence])
            for at in range(token_offsets[sentence], token_offsets[sentence + 1]):
                word = tokens[at]
                here, there, weight = latest[word, side], latest[word, 1 - side], rarity[word]
                if here != sentence:
                    latest[word, side] = sentence
                    every += weight
                    repeated += weight * (max(here, there) >= first)
                    if here < first:
                        top, rest = top + weight * side, rest + weight * (1 - side)
                        shared += weight * (there >= first)
        found[doc, 0] = np.sqrt(repeated / (every + _COHESION_PRIOR))
        found[doc, 1] = np.sqrt(shared / (np.sqrt(top * rest) + _COHESION_PRIOR))
    return found
