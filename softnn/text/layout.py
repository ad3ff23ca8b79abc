"""Where each sentence stands in its text, and the marks in it that its tokens leave out."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from softnn.core.arrays import Array, offsets_of
from softnn.text.characters import DIGIT, LETTER, SPACE, encode
from softnn.text.corpus import Corpus, count_matrix
from softnn.text.tfidf import binary

N_MARKS = 3 * (_KINDS_OF_MARK := 251)  # as a sentence's first, its last, and anywhere in it
_N_TENTS = 5


@dataclass(frozen=True, eq=False)
class Layout:
    corpus: Corpus
    place: Array  # (n_sentences,) in its text, from 0
    size: Array  # (n_sentences,) of its text, in sentences

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        docs, offsets = corpus.sentence_docs, corpus.sentence_offsets
        return cls(corpus, np.arange(len(docs)) - offsets[docs], np.diff(offsets)[docs])

    @property
    def along(self) -> Array:
        return (self.place + 0.5) / self.size

    @property
    def position(self) -> Array:
        """(n_sentences, 7): nearness to five points along the text; is first; is last."""
        tents = 1 - np.abs((_N_TENTS - 1) * self.along[:, None] - np.arange(_N_TENTS))
        ends = self.place == 0, self.place == self.size - 1
        return np.column_stack([tents.clip(min=0), *ends]).astype(np.float32)

    @cached_property
    def opens_line(self) -> Array:
        texts, (starts, ends) = self.corpus.texts, self.corpus.spans.T
        gaps = zip(
            self.corpus.sentence_docs.tolist(),
            np.roll(ends, 1).tolist(),
            starts.tolist(),
            strict=True,
        )
        return np.array([texts[doc].find("\n", *gap) >= 0 for doc, *gap in gaps], bool) | (
            self.place == 0
        )

    @cached_property
    def previous(self) -> sparse.csr_array:
        """Times a row for each sentence, this gives the row of the one before, or zeros."""
        follows = self.place > 0
        return count_matrix(np.flatnonzero(follows) - 1, offsets_of(follows), len(follows))

    @cached_property
    def marks(self) -> sparse.csr_array:
        """(n_sentences, N_MARKS). Letters show only their case, and all digits are alike."""
        sentences = self.corpus.sentence_texts()
        codes, kinds, _ = encode("".join(sentences))
        offsets, kinds = (
            offsets_of(np.fromiter(map(len, sentences), int, len(sentences))),
            kinds[codes],
        )
        marks = np.where(kinds >= LETTER, kinds, codes % _KINDS_OF_MARK).astype(np.int32)
        anywhere = np.where((kinds > SPACE) & (kinds < LETTER) | (kinds == DIGIT), marks, -1)
        edges = np.column_stack([marks[offsets[:-1]], marks[offsets[1:] - 1] + _KINDS_OF_MARK])
        return sparse.hstack(
            [
                count_matrix(edges.ravel(), 2 * np.arange(len(offsets)), 2 * _KINDS_OF_MARK),
                binary(count_matrix(anywhere, offsets, _KINDS_OF_MARK)),
            ],
            "csr",
        )
