"""The part of each text that is in one class."""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from softnn.core.arrays import Array, offsets_of
from softnn.embeddings.pooling import document_vectors
from softnn.text.corpus import Corpus, once_for_a_corpus
from softnn.text.tfidf import with_values


def column_of(weights: sparse.csc_array, place: int) -> tuple[Array, Array]:
    """The sentences of one class, and how far each is in it."""
    entries = slice(*weights.indptr[place : place + 2])
    return weights.indices[entries], weights.data[entries]


class ClassTexts(NamedTuple):
    docs: Array
    counts: sparse.csr_array  # repeats count less and less, so that one list cannot make a topic
    belonging: Array  # that of the text's surest sentence
    sizes: Array  # the fraction of the text's words
    meanings: Array | None  # of length 1, from an encoder

    @classmethod
    def of(
        cls,
        corpus: Corpus,
        sentence_counts: sparse.csr_array,
        sentences: Array,
        weights: Array,
        vectors: Array | None = None,
    ) -> Self:
        """`sentences` are sorted, and `weights` say how far each is in the class."""
        docs, lengths = np.unique(corpus.sentence_docs[sentences], return_counts=True)
        offsets = offsets_of(lengths)
        tops = np.maximum.reduceat(weights, offsets[:-1]) if len(docs) else weights
        parts = weights / np.repeat(tops, lengths)
        gather = sparse.csr_array((parts, sentences, offsets), (len(docs), corpus.n_sentences))
        counts = gather @ sentence_counts
        damped = np.minimum(counts.data, 1 + np.log(np.maximum(counts.data, 1)))
        damped = (damped * np.repeat(tops, np.diff(counts.indptr))).astype(np.float32)
        meanings = None
        if vectors is not None:
            # By its terms, so that a formula or a stray word weighs little.
            n_terms = np.diff(sentence_counts.indptr)[sentences] + 0.2
            meanings = document_vectors(vectors[sentences], n_terms * parts**2, offsets)
        sizes = tops * (gather @ corpus.word_counts) / _doc_words(corpus)[docs]
        return cls(docs, with_values(counts, damped), tops, sizes, meanings)

    def take(self, rows: Array) -> Self:
        parts: list[Any] = [None if own is None else own[rows] for own in self]
        return type(self)(*parts)


@once_for_a_corpus
def _doc_words(corpus: Corpus) -> Array:
    return np.bincount(corpus.sentence_docs, corpus.word_counts, len(corpus))
