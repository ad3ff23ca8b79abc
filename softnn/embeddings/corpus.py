"""Word vectors learned from the user's own texts."""

import numpy as np
from scipy import sparse

from softnn.core.arrays import Array
from softnn.core.linalg import leading_directions, unit_length
from softnn.text.tfidf import document_counts, tfidf


def corpus_vectors(counts: sparse.csr_array, dimensions: int, rng: np.random.Generator) -> Array:
    """Latent semantic analysis of `counts` (n_docs, n_terms): a vector for each term.

    Terms that stand in the same documents get like vectors, of length 1 at most.
    """
    directions, strengths = leading_directions(tfidf(counts), dimensions, rng)
    doc_counts = document_counts(counts)[:, None]
    trust = doc_counts / (doc_counts + 1.5)  # a few documents say little about a word
    return (unit_length(directions * strengths) * trust).astype(np.float32)
