"""LDA, PLSA and LSA on a table of counts. Each gives a weight to every word in every topic."""

import numpy as np
from scipy import sparse

from softnn.core.arrays import Array, normalise_rows
from softnn.core.jit import kernel
from softnn.core.linalg import leading_directions, unit_length
from softnn.core.simd import add_lanes, aligned_zeros, lanes, load, maximum, splat, store
from softnn.text.tfidf import tfidf, with_values

_SWEEPS = 60
_DOC_PRIOR, _WORD_PRIOR = 0.1, 0.05
_NO_PRIOR = 1e-6  # PLSA has none; this only keeps its sums off zero
_FOLD_IN_SWEEPS = 10
_LOOSENESS = 0.02  # of a start, so that a text can leave its topic
_LANES = 16  # the widest vector, so that the random start is the same on any processor


def fit_topics(
    method: str,
    counts: sparse.csr_array,
    doc_weights: Array,
    k: int,
    rng: np.random.Generator,
    splits: Array | None = None,
) -> Array:
    """The tokens of each word in each topic, (n_words, k). `counts` is (n_docs, n_words).

    `splits` (n_docs, k) is a start, in place of a random one.
    """
    per_entry = np.repeat(doc_weights, np.diff(counts.indptr)).astype(np.float32)
    if method == "lsa":
        return _lsa(counts, per_entry, k, rng, splits)
    width = -(-k // _LANES) * _LANES
    start = np.zeros((counts.shape[0], width), np.float32)
    start[:, :k] = rng.exponential(size=(counts.shape[0], k))
    if splits is not None:
        start[:, :k] = splits + _LOOSENESS * normalise_rows(start[:, :k])
    priors = (_DOC_PRIOR, _WORD_PRIOR, 1.0) if method == "lda" else (_NO_PRIOR, _NO_PRIOR, 0.0)
    entries = counts.indptr, counts.indices, counts.data * per_entry
    return _sweep(*entries, normalise_rows(start), counts.shape[1], k, *priors)[:, :k].clip(min=0)


@kernel
def _sweep(
    indptr: Array,
    words: Array,
    counts: Array,
    start: Array,
    n_words: int,
    k: int,
    doc_prior: float,
    word_prior: float,
    leave_out: float,
) -> Array:
    """Collapsed variational Bayes (CVB0), which leaves a token's own count out of its update.

    With no priors and nothing left out, this is incremental EM for PLSA.
    """
    n, (n_docs, width) = lanes(start), start.shape
    beliefs = aligned_zeros(len(words) * width, start)  # each entry's split over the topics
    by_word, by_doc = aligned_zeros(n_words * width, start), aligned_zeros(n_docs * width, start)
    by_topic, scales = aligned_zeros(width, start), aligned_zeros(width, start)
    fresh, doc_total = aligned_zeros(width, start), aligned_zeros(width, start)
    for doc in range(n_docs):
        for at in range(indptr[doc], indptr[doc + 1]):
            for t in range(0, width, n):
                belief, word = load(start, doc * width + t), words[at] * width + t
                store(beliefs, at * width + t, belief)
                store(by_word, word, load(by_word, word) + belief * counts[at])
                store(by_doc, doc * width + t, load(by_doc, doc * width + t) + belief * counts[at])
                store(by_topic, t, load(by_topic, t) + belief * counts[at])
    is_topic = aligned_zeros(width, start)
    is_topic[:k] = 1

    for _ in range(_SWEEPS):
        for doc in range(n_docs):
            for t in range(0, width, n):
                size = maximum(load(by_topic, t), 0) + n_words * word_prior
                store(scales, t, load(is_topic, t) / size)
                store(doc_total, t, splat(start, 0))
            # A document's totals change only at its end, so that its entries can overlap in time.
            for at in range(indptr[doc], indptr[doc + 1]):
                count, word = counts[at], words[at] * width
                own, total = min(count, np.float32(1)) * np.float32(leave_out), splat(start, 0)
                for t in range(0, width, n):
                    mine = load(beliefs, at * width + t) * own
                    of_word = maximum(load(by_word, word + t) - mine, 0) + word_prior
                    of_doc = maximum(load(by_doc, doc * width + t) - mine, 0) + doc_prior
                    belief = of_word * of_doc * load(scales, t)
                    store(fresh, t, belief)
                    total += belief
                scale = np.float32(1) / add_lanes(total)
                for t in range(0, width, n):
                    belief = load(fresh, t) * scale
                    change = (belief - load(beliefs, at * width + t)) * count
                    store(beliefs, at * width + t, belief)
                    store(by_word, word + t, load(by_word, word + t) + change)
                    store(doc_total, t, load(doc_total, t) + belief * count)
            for t in range(0, width, n):
                new = load(doc_total, t)
                store(by_topic, t, load(by_topic, t) + new - load(by_doc, doc * width + t))
                store(by_doc, doc * width + t, new)
    return by_word.reshape(n_words, width)


def _lsa(
    counts: sparse.csr_array,
    per_entry: Array,
    k: int,
    rng: np.random.Generator,
    splits: Array | None,
) -> Array:
    """A direction's topic is the heavier of its two ends. Loadings split each word's tokens."""
    rows = tfidf(with_values(counts, counts.data + 1))
    directions, _ = leading_directions(with_values(rows, rows.data * np.sqrt(per_entry)), k, rng)
    if splits is not None:  # the same space, turned toward the start
        pull = directions.T @ (rows.T @ splits)
        left, _, right = np.linalg.svd(unit_length(pull.T).T, full_matrices=False)
        directions = directions @ left @ right
    loadings = np.maximum(directions * np.sign((directions**3).sum(axis=0)), 0) ** 2
    tokens = np.bincount(counts.indices, counts.data * per_entry, counts.shape[1])
    return (normalise_rows(loadings) * tokens[:, None]).astype(np.float32)


def fold_in(counts: sparse.csr_array, word_topics: Array) -> Array:
    """Each row's split over fitted topics, by EM. A row with no known word is all zeros."""
    sizes = word_topics.sum(axis=0)
    padded = np.zeros((len(word_topics), -(-len(sizes) // _LANES) * _LANES), np.float32)
    padded[:, : len(sizes)] = word_topics / np.maximum(sizes, 1e-12) + 1e-9
    found = _fold_in(counts.indptr, counts.indices, counts.data, padded)
    return normalise_rows(found[:, : len(sizes)])


@kernel
def _fold_in(indptr: Array, words: Array, counts: Array, probabilities: Array) -> Array:
    n, width = lanes(probabilities), probabilities.shape[1]
    splits, pull = np.ones((len(indptr) - 1, width), np.float32), np.empty(width, np.float32)
    for doc in range(len(splits)):
        for _ in range(_FOLD_IN_SWEEPS):
            pull[:] = 0
            for at in range(indptr[doc], indptr[doc + 1]):
                word, total = words[at] * width, splat(probabilities, 0)
                for t in range(0, width, n):
                    total += load(probabilities, word + t) * load(splits, doc * width + t)
                scale = counts[at] / (add_lanes(total) + np.float32(1e-30))
                for t in range(0, width, n):
                    store(pull, t, load(pull, t) + load(probabilities, word + t) * scale)
            for t in range(0, width, n):
                store(splits, doc * width + t, load(splits, doc * width + t) * load(pull, t))
    return splits
