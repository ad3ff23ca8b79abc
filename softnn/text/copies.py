"""Copies and near-copies, such as the variants of a form letter, in linear time (MinHash)."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from softnn.core.arrays import Array
from softnn.core.jit import kernel
from softnn.text.boilerplate import own_tokens
from softnn.text.corpus import Corpus, once_for_a_corpus
from softnn.text.fingerprints import MIX, fingerprint_runs, hash_run

_SHINGLE = 3  # words
_N_HASHES = 64
_BAND = 3
_LEAST_OVERLAP = 0.6  # the Jaccard similarity of shingles at which two texts are near-copies
_LEAST_SHARED = 12  # shingles; with fewer, one other word can make another question


@kernel
def _signatures(word_hashes: Array, tokens: Array, offsets: Array, multipliers: Array) -> Array:
    signatures = np.full((len(offsets) - 1, len(multipliers)), 0xFFFFFFFF, np.uint32)
    for doc in range(len(signatures)):
        start, stop, signature = offsets[doc], offsets[doc + 1], signatures[doc]
        for at in range(start, max(stop - _SHINGLE, start) + 1):
            shingle = np.uint32(hash_run(word_hashes, tokens, at, min(at + _SHINGLE, stop)))
            for i in range(len(multipliers)):
                signature[i] = min(signature[i], np.uint32(shingle * multipliers[i]))
    return signatures


def text_fingerprints(corpus: Corpus) -> Array:
    return fingerprint_runs(corpus.word_hashes, corpus.tokens, corpus.doc_token_offsets)


def sentence_fingerprints(corpus: Corpus) -> Array:
    return fingerprint_runs(corpus.word_hashes, corpus.tokens, corpus.token_offsets)


@once_for_a_corpus
def copy_groups(corpus: Corpus) -> Array:
    """Number the documents from 0, so that copies and near-copies share a number.

    Boilerplate plays no part. Short texts must be the same, word for word.
    """
    n_docs, (tokens, offsets) = len(corpus), own_tokens(corpus)
    multipliers = np.random.default_rng(0).integers(1 << 32, size=_N_HASHES, dtype=np.uint32) | 1
    signatures = _signatures(corpus.word_hashes, tokens, offsets, multipliers)
    n_shingles = np.diff(offsets) - _SHINGLE + 1
    # Other punctuation can make other sentences, and so other boilerplate, of the same words.
    pairs = [_with_leaders(text_fingerprints(corpus))]
    for band in range(0, _N_HASHES - _BAND + 1, _BAND):
        keys = np.zeros(n_docs, np.uint64)
        for column in range(band, band + _BAND):
            keys = keys * MIX + signatures[:, column]
        docs, leaders = found = _with_leaders(keys)
        overlap = (signatures[docs] == signatures[leaders]).mean(axis=1)
        shared = overlap / (1 + overlap) * (n_shingles[docs] + n_shingles[leaders])
        is_near = (overlap >= _LEAST_OVERLAP) & (shared >= _LEAST_SHARED)
        pairs.append(found[:, is_near | (overlap == 1)])
    edges = np.hstack(pairs)
    graph = sparse.coo_array((np.ones(edges.shape[1], bool), tuple(edges)), shape=(n_docs, n_docs))
    return connected_components(graph, directed=False)[1].astype(np.int64)


def copy_weights(corpus: Corpus, among: Array | None = None) -> Array:
    return group_weights(copy_groups(corpus), among)


def group_weights(groups: Array, among: Array | None = None) -> Array:
    """For each text, 1 ÷ the size of its group of near-copies, or of those in the mask `among`."""
    return 1 / np.maximum(np.bincount(groups, among), 1)[groups]


def one_of_each(groups: Array) -> Array:
    """The place of each group's first member, in the order of the groups' numbers."""
    return np.unique(groups, return_index=True)[1]


def _with_leaders(keys: Array) -> Array:
    """Each text, over the first that has its key. To check only that one keeps the time linear."""
    buckets = pd.factorize(keys)[0]
    leaders = one_of_each(buckets)[buckets]
    docs = np.flatnonzero(leaders != np.arange(len(keys)))
    return np.stack([docs, leaders[docs]])
