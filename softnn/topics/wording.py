"""Choosing the words that show a topic.

A topic opens with its two most telling words, whatever they are, so the names that matter stay.
It goes on with likely words that occur together with the rest in the user's own texts.
"""

import numpy as np
from scipy import sparse

from softnn.core.arrays import Array
from softnn.core.jit import kernel
from softnn.core.simd import count_bits

N_WORDS = 10
_N_ANCHORS = 2
_N_CANDIDATES = 150
# What follows is in units of a word's log count in the topic.
_LIFT = 0.15  # for keeping to one topic
_COHESION = 60.0  # for the mean NPMI with the topic's other words
_ANCHOR_PULL = 1.5
_REPEAT = 0.5  # for each earlier topic of the class that shows the word
_LEAST_LIFT, _PADDING = 1.35, 30.0  # what a word loses that is not so many times as likely here
_WELL_KNOWN = 50  # passages; a word that stands in fewer loses by it
_MOST_REPEATS = 0.23  # of the words that a class shows


def distinctive_terms(probabilities: Array) -> Array:
    """(k, up to ten) the terms that add most to each topic's divergence from the mean topic."""
    gains = probabilities * np.log(probabilities / probabilities.mean(axis=0))
    return np.argsort(-gains, axis=1, kind="stable")[:, :N_WORDS]


def choose_words(word_topics: Array, terms: Array, passages: sparse.csc_array) -> Array:
    """(k, up to ten) rows of `word_topics`, whose columns in `passages` are `terms`."""
    tokens = word_topics.T.astype(float) + 1e-3
    relevance = np.log(tokens) + _LIFT * np.log(tokens / tokens.sum(axis=0))
    merit = relevance + np.log(np.minimum(np.diff(passages.indptr)[terms] + 1, _WELL_KNOWN))
    # A word that a topic uses no more than its class does would only pad it.
    lifts = tokens / tokens.sum(axis=0) * (tokens.sum() / tokens.sum(axis=1, keepdims=True))
    merit -= _PADDING * (lifts < min(_LEAST_LIFT, len(tokens) ** 0.5 - 0.1))
    n_candidates = min(_N_CANDIDATES, len(terms))
    is_top = relevance >= np.sort(relevance, axis=1)[:, -min(2 * _N_ANCHORS, len(terms)), None]
    candidates = np.argpartition(-(merit + 100 * is_top), n_candidates - 1)[:, :n_candidates]
    used, places = np.unique(candidates, return_inverse=True)
    chosen = _choose(
        places.reshape(candidates.shape),
        np.take_along_axis(relevance, candidates, axis=1),
        np.take_along_axis(merit, candidates, axis=1),
        _as_bits(passages.indptr, passages.indices, terms[used], passages.shape[0]),
        passages.shape[0],
    )
    return used[chosen]


@kernel
def _as_bits(indptr: Array, passages: Array, terms: Array, n_passages: int) -> Array:
    bits = np.zeros((len(terms), n_passages // 64 + 1), np.uint64)
    for row, term in enumerate(terms):
        for passage in passages[indptr[term] : indptr[term + 1]]:
            bits[row, passage >> 6] |= np.uint64(1) << np.uint64(passage & 63)
    return bits


@kernel
def _in_both(bits: Array, first: int, second: int) -> int:
    total = 0
    for at in range(bits.shape[1]):
        total += count_bits(bits[first, at] & bits[second, at])
    return total


@kernel
def _choose(
    candidates: Array, relevance: Array, merit: Array, bits: Array, n_passages: int
) -> Array:
    """Fill each topic's places one by one, then reconsider each beside all the others."""
    k, n_candidates = candidates.shape
    n_words = min(N_WORDS, n_candidates)
    chosen, shown, sizes = np.empty((k, n_words), np.int64), np.zeros(len(bits)), np.ones(len(bits))
    for word in range(len(bits)):
        sizes[word] += _in_both(bits, word, word)
    repeats = 0
    for topic in range(k):
        words, ties = candidates[topic], np.zeros((n_candidates, n_words))
        picks, taken = np.full(n_words, -1), np.zeros(n_candidates, np.bool_)
        for turn in range(max(n_words, 2 * n_words - _N_ANCHORS)):
            rank = turn if turn < n_words else turn - n_words + _N_ANCHORS
            if picks[rank] >= 0:
                taken[picks[rank]] = False
                repeats -= shown[words[picks[rank]]] > 0
            spent = rank >= _N_ANCHORS and repeats + 1 > _MOST_REPEATS * n_words * (topic + 1)
            best, best_score = -1, -np.inf
            for place in range(n_candidates):
                score = relevance[topic, place]
                if rank >= _N_ANCHORS:
                    cohesion = (ties[place].sum() - ties[place, rank]) / min(turn, n_words - 1)
                    score = merit[topic, place] + _COHESION * cohesion
                score -= shown[words[place]] * (1000 if spent else _REPEAT)
                if score > best_score and not taken[place]:
                    best, best_score = place, score
            if best != picks[rank]:
                for place in range(n_candidates):
                    both = _in_both(bits, words[best], words[place])
                    expected = sizes[words[best]] * sizes[words[place]] / n_passages
                    # NPMI, with one passage added so that a single meeting proves little.
                    tie = np.log((both + 1) / (expected + 1)) / np.log(
                        (n_passages + 2) / (both + 1)
                    )
                    ties[place, rank] = tie * (_ANCHOR_PULL if rank < _N_ANCHORS else 1)
            picks[rank], taken[best] = best, True
            repeats += shown[words[best]] > 0
        for rank in range(n_words):
            chosen[topic, rank] = words[picks[rank]]
            shown[chosen[topic, rank]] += 1
    return chosen
