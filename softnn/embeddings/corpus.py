"""Word vectors learned from the user's own texts."""

import numpy as np
from scipy import sparse

from softnn.core.arrays import Array, normalise_rows, owners
from softnn.core.linalg import leading_directions, unit_length
from softnn.text.tfidf import (
    binary,
    document_counts,
    scaled,
    tfidf,
    unit_rows,
    with_values,
)

_WINDOW = 3  # words on each side
_CONTEXT_POWER = 0.75  # so that a rare neighbour does not look telling by chance
_FEW_NEIGHBOURS = 12
_KEYWORDS = 20  # of a document
_MOST_PAIRS = 2_000_000


def corpus_vectors(counts: sparse.csr_array, dimensions: int, rng: np.random.Generator) -> Array:
    """Latent semantic analysis of `counts` (n_docs, n_terms): a vector for each term.

    Terms that stand in the same documents get like vectors, of length 1 at most.
    """
    directions, strengths = leading_directions(tfidf(counts), dimensions, rng)
    return (unit_length(directions * strengths) * _trust(counts)).astype(np.float32)


def window_vectors(
    ids: Array, offsets: Array, n_terms: int, dimensions: int, rng: np.random.Generator
) -> Array:
    """The main directions of positive PMI: terms that have like neighbours get like vectors.

    `ids` are the terms of the tokens, or -1, and `offsets` cut them into sentences.
    """
    sentences, ends = owners(offsets), []
    for gap in range(1, _WINDOW + 1):
        left, right = ids[:-gap], ids[gap:]
        is_pair = (sentences[:-gap] == sentences[gap:]) & (left >= 0) & (right >= 0)
        ends.append(np.stack([left[is_pair], right[is_pair]]))
    pairs = np.hstack(ends)
    counts = sparse.csr_array((np.ones(pairs.shape[1], np.float32), tuple(pairs)), (n_terms,) * 2)
    counts = (counts + counts.T).tocsr()
    totals = counts.sum(axis=1)
    trust = totals / (totals + _FEW_NEIGHBOURS)
    return (_pmi_vectors(counts, dimensions, rng) * trust[:, None]).astype(np.float32)


def keyword_vectors(
    counts: sparse.csr_array, idf: Array, dimensions: int, rng: np.random.Generator
) -> Array:
    """The same by each document's most telling terms, so that like vectors share a subject."""
    docs = rng.permutation(counts.shape[0])
    lengths = np.minimum(np.diff(counts.indptr)[docs], _KEYWORDS)
    weights = idf * (document_counts(counts) > 1)
    rows = scaled(counts[docs[np.cumsum(lengths**2) <= _MOST_PAIRS]], None, weights)
    order = np.argsort(owners(rows.indptr) - rows.data / (rows.data.max(initial=0) + 1.0))
    ranks = np.arange(rows.nnz) - rows.indptr[:-1].repeat(np.diff(rows.indptr))
    rows.data[order[ranks >= _KEYWORDS]] = 0
    rows.eliminate_zeros()
    used = np.flatnonzero(document_counts(rows))
    rows = unit_rows(binary(rows[:, used]))
    found = _pmi_vectors((rows.T @ rows).tocsr(), dimensions, rng, passes=1) * _trust(rows)
    vectors = np.zeros((counts.shape[1], found.shape[1]), np.float32)
    vectors[used] = found
    return vectors


def _trust(counts: sparse.csr_array) -> Array:
    """A few documents say little about a word."""
    doc_counts = document_counts(counts)[:, None]
    return doc_counts / (doc_counts + 1.5)


def _pmi_vectors(
    counts: sparse.csr_array, dimensions: int, rng: np.random.Generator, passes: int = 2
) -> Array:
    totals = counts.sum(axis=1)
    as_context = normalise_rows(totals**_CONTEXT_POWER)
    ratios = scaled(counts, 1 / totals.clip(min=1), 1 / as_context.clip(min=1e-12))
    pmi = with_values(ratios, np.log(ratios.data).clip(min=0))
    pmi.eliminate_zeros()
    directions, strengths = leading_directions(pmi.T.tocsr(), dimensions, rng, passes)
    return unit_length(directions * np.sqrt(strengths))
