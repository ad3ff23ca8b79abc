"""Copies and near-copies, such as the variants of a form letter, in linear time (MinHash)."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from softnn.core.arrays import Array
from softnn.core.jit import kernel
from softnn.text.corpus import Corpus, once_for_a_corpus

_SHINGLE = 3  # words
_N_HASHES = 64
_BAND = 3
_LEAST_OVERLAP = 0.6  # the Jaccard similarity of shingles at which two texts are near-copies
_MIX = np.uint64(0x9E3779B97F4A7C15)


@kernel
def _hash_run(word_hashes: Array, tokens: Array, start: int, stop: int) -> np.uint64:
    value = np.uint64(0)
    for at in range(start, stop):
        value = (value ^ word_hashes[tokens[at]]) * _MIX
        value ^= value >> np.uint64(29)
    return value


@kernel
def fingerprints(word_hashes: Array, tokens: Array, offsets: Array) -> Array:
    """A hash of each run of words, blind to case, spacing and punctuation; 0 for an empty run."""
    prints = np.empty(len(offsets) - 1, np.uint64)
    for run in range(len(prints)):
        prints[run] = _hash_run(word_hashes, tokens, offsets[run], offsets[run + 1])
    return prints


@kernel
def _signatures(word_hashes: Array, tokens: Array, offsets: Array, multipliers: Array) -> Array:
    signatures = np.full((len(offsets) - 1, len(multipliers)), 0xFFFFFFFF, np.uint32)
    for doc in range(len(signatures)):
        start, stop, signature = offsets[doc], offsets[doc + 1], signatures[doc]
        for at in range(start, max(stop - _SHINGLE, start) + 1):
            shingle = np.uint32(_hash_run(word_hashes, tokens, at, min(at + _SHINGLE, stop)))
            for i in range(len(multipliers)):
                signature[i] = min(signature[i], np.uint32(shingle * multipliers[i]))
    return signatures


def text_prints(corpus: Corpus) -> Array:
    return fingerprints(corpus.word_hashes, corpus.tokens, corpus.doc_token_offsets)


def sentence_prints(corpus: Corpus) -> Array:
    return fingerprints(corpus.word_hashes, corpus.tokens, corpus.token_offsets)


@once_for_a_corpus
def copy_groups(corpus: Corpus) -> Array:
    """Number the documents from 0, so that copies and near-copies share a number."""
    n_docs = len(corpus)
    multipliers = np.random.default_rng(0).integers(1 << 32, size=_N_HASHES, dtype=np.uint32) | 1
    signatures = _signatures(
        corpus.word_hashes, corpus.tokens, corpus.doc_token_offsets, multipliers
    )
    pairs = []
    for band in range(0, _N_HASHES - _BAND + 1, _BAND):
        keys = np.zeros(n_docs, np.uint64)
        for column in range(band, band + _BAND):
            keys = keys * _MIX + signatures[:, column]
        # Each text is checked against the first of its bucket only, which keeps this linear.
        buckets = pd.factorize(keys)[0]
        leaders = np.unique(buckets, return_index=True)[1][buckets]
        docs = np.flatnonzero(leaders != np.arange(n_docs))
        docs = docs[(signatures[docs] == signatures[leaders[docs]]).mean(axis=1) >= _LEAST_OVERLAP]
        pairs.append(np.stack([docs, leaders[docs]]))
    edges = np.hstack(pairs)
    graph = sparse.coo_array((np.ones(edges.shape[1], bool), tuple(edges)), shape=(n_docs, n_docs))
    return connected_components(graph, directed=False)[1].astype(np.int64)
