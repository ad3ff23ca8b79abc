"""The vectors of a corpus's sentences, to be found again in mixtures that have no texts."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from softnn.core.arrays import Array
from softnn.text.copies import sentence_prints
from softnn.text.corpus import Corpus


class SentenceVectors(NamedTuple):
    prints: Array  # sorted
    vectors: Array

    @classmethod
    def of(cls, corpus: Corpus, encode: Callable[[Corpus], Array]) -> Self:
        """Mixtures use both clauses and the sentences that they were cut from."""
        forms = [corpus]
        if corpus.continues.any():
            forms.append(
                corpus.take(np.unique(corpus.sentence_docs[corpus.continues])).join_clauses()
            )
        prints, firsts = np.unique(
            np.concatenate(list(map(sentence_prints, forms))), return_index=True
        )
        return cls(prints, np.vstack(list(map(encode, forms)))[firsts])

    def __call__(self, corpus: Corpus) -> Array:
        return self.vectors[np.searchsorted(self.prints, sentence_prints(corpus))]
