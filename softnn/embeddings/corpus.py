"""Word vectors learned from the user's own texts."""

import numpy as np
from scipy import sparse

from softnn.core.arrays import Array, normalise_rows, owners
from softnn.core.linalg import leading_directions, unit_length
from softnn.text.tfidf import document_counts, scaled, tfidf, with_values

_WINDOW = 3  # words on each side
_CONTEXT_POWER = 0.75  # so that a rare neighbour does not look telling by chance
_FEW_NEIGHBOURS = 12


def corpus_vectors(counts: sparse.csr_array, dimensions: int, rng: np.random.Generator) -> Array:
    """Latent semantic analysis of `counts` (n_docs, n_terms): a vector for each term.

    Terms that stand in the same documents get like vectors, of length 1 at most.
    """
    directions, strengths = leading_directions(tfidf(counts), dimensions, rng)
    doc_counts = document_counts(counts)[:, None]
    trust = doc_counts / (doc_counts + 1.5)  # a few documents say little about a word
    return (unit_length(directions * strengths) * trust).astype(np.float32)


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
    as_context = normalise_rows(totals**_CONTEXT_POWER)
    ratios = scaled(counts, 1 / totals.clip(min=1), 1 / as_context.clip(min=1e-12))
    pmi = with_values(ratios, np.log(ratios.data).clip(min=0))
    pmi.eliminate_zeros()
    directions, strengths = leading_directions(pmi.T.tocsr(), dimensions, rng)
    trust = totals / (totals + _FEW_NEIGHBOURS)
    return (unit_length(directions * np.sqrt(strengths)) * trust[:, None]).astype(np.float32)
