"""The vectors of a corpus's sentences, to be found again in mixtures that have no texts."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from softnn.core.arrays import Array
from softnn.text.copies import fingerprints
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
        prints, firsts = np.unique(np.concatenate(list(map(_prints, forms))), return_index=True)
        return cls(prints, np.vstack(list(map(encode, forms)))[firsts])

    def __call__(self, corpus: Corpus) -> Array:
        return self.vectors[np.searchsorted(self.prints, _prints(corpus))]


def _prints(corpus: Corpus) -> Array:
    return fingerprints(corpus.word_hashes, corpus.tokens, corpus.token_offsets)
