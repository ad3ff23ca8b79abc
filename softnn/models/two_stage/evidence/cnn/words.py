"""The vector of each word, as the CNN reads it. No label shapes it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from softnn.core.arrays import Array
from softnn.core.linalg import unit_length
from softnn.embeddings.corpus import corpus_vectors, window_vectors
from softnn.embeddings.vectors import WordEncoder
from softnn.models.two_stage.evidence.source import TrainingSet
from softnn.models.two_stage.terms import Terms
from softnn.text.tfidf import binary, commonest, document_counts, inverse_frequency, unit_rows

BLANK = 0  # the row that is all zeros
_MOST_STEMS, _MOST_PIECES = 20_000, 20_000
_MOST_TOKENS = 600_000  # to learn the vectors from
_OWN_LENGTH, _OUTSIDE_LENGTH, _SPELLING_LENGTH = 0.7, 0.7, 0.5  # of the kinds of vectors
_SENTENCES_PER_DIMENSION, _FEW_DIMENSIONS = 40, 16


@dataclass(frozen=True, eq=False)
class WordTable:
    """A word has its stem's vector, plus one from its spelling; and a static encoder's beside."""

    stem_rows: Array  # (n_stems,)
    vectors: Array  # (n_rows, dimensions)
    idf: Array  # (n_rows,) 1 at most
    pieces: Array  # those of the lexicon that have vectors
    piece_vectors: Array

    @classmethod
    def blank(cls, terms: Terms, stems: Array, dimensions: int) -> Self:
        """With a row of zeros for each of these stems."""
        stem_rows = np.full(len(terms.lexicon.stems), BLANK, np.int32)
        stem_rows[stems] = 1 + np.arange(len(stems))
        idf = inverse_frequency(document_counts(terms.counts)[stems], len(terms.corpus))
        vectors = np.zeros((len(stems) + 1, dimensions), np.float32)
        return cls(
            stem_rows, vectors, np.pad(idf / idf.max(initial=1), (1, 0)), stems[:0], vectors[:0]
        )

    @classmethod
    def learn(cls, data: TrainingSet, rng: np.random.Generator) -> Self:
        """From all the texts: by the words that stand beside a stem, and by its passages."""
        terms, corpus = data.terms, data.terms.corpus
        docs = rng.permutation(len(corpus))
        docs = docs[: np.searchsorted(corpus.doc_lengths[docs].cumsum(), _MOST_TOKENS) + 1]
        sample = terms.take(docs) if len(docs) < len(corpus) else terms
        present = sample.sentences.stems
        stems = commonest(document_counts(present), 2, _MOST_STEMS)
        table, present = cls.blank(terms, stems, 0), present[:, stems]
        size = data.runtime.embedding.dimensions // 2
        size = max(min(size, max(present.shape[0] // _SENTENCES_PER_DIMENSION, _FEW_DIMENSIONS)), 1)
        ids, offsets = table.rows(terms)[sample.corpus.tokens] - 1, sample.corpus.token_offsets
        docs_of = sample.corpus.sentence_docs
        follows = sparse.diags_array(docs_of[1:] == docs_of[:-1], offsets=-1, dtype=np.float32)
        kinds = [
            _OWN_LENGTH * window_vectors(ids, offsets, len(stems), size, rng),
            _OWN_LENGTH * corpus_vectors(binary((present + follows @ present).tocsr()), size, rng),
        ]
        if isinstance(data.encoder, WordEncoder):
            rows = data.encoder.rows(terms.lexicon.stems[stems])
            kinds.append(_OUTSIDE_LENGTH * data.encoder.vectors[rows] * (rows >= 0)[:, None])
        vectors = np.pad(np.hstack(kinds, dtype=np.float32), ((1, 0), (0, 0)))

        # Only words that have a stem's vector count, and so none that is private.
        rows = table.rows(terms)
        spelt = binary(terms.word_pieces[rows != BLANK])
        counts = document_counts(spelt)
        pieces = commonest(counts, 2, _MOST_PIECES)
        means = unit_rows(spelt[:, pieces].T.tocsr()) @ vectors[rows[rows != BLANK]]
        means *= inverse_frequency(counts[pieces], spelt.shape[0])[:, None]
        return replace(table, vectors=vectors, pieces=pieces, piece_vectors=means)

    def rows(self, terms: Terms) -> Array:
        """Of each word of the vocabulary."""
        return np.append(self.stem_rows, BLANK)[terms.word_stems]

    def __call__(self, terms: Terms) -> Array:
        """(n_words, dimensions)."""
        vectors = terms.word_tables.get(self)
        if vectors is None:
            vectors = self.vectors[self.rows(terms)]
            if len(self.pieces):
                spelling = binary(terms.word_pieces[:, self.pieces]) @ self.piece_vectors
                vectors += _SPELLING_LENGTH * unit_length(spelling)
            if terms.word_vectors is not None:
                vectors = np.hstack([unit_length(terms.word_vectors), vectors])
            terms.word_tables[self] = vectors
        return vectors
