"""From the vectors of sentences to those of their documents."""

import numpy as np
from scipy import sparse

from softnn.core.arrays import Array
from softnn.core.linalg import unit_length

_FULL_SENTENCE = 40  # words; a longer one weighs no more


def sentence_pool(word_counts: Array, sentence_offsets: Array) -> sparse.csr_array:
    """(n_docs, n_sentences) weights. A long sentence counts more, but not in proportion."""
    weights = np.sqrt(np.minimum(word_counts, _FULL_SENTENCE), dtype=np.float32)
    shape = len(sentence_offsets) - 1, len(weights)
    return sparse.csr_array((weights, np.arange(len(weights)), sentence_offsets), shape)


def document_vectors(vectors: Array, word_counts: Array, sentence_offsets: Array) -> Array:
    return unit_length(sentence_pool(word_counts, sentence_offsets) @ vectors.astype(np.float32))
