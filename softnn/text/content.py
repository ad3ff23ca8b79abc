"""The words that can name a topic, with their inflections merged."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import regex
from scipy import sparse

from softnn.core.arrays import Array, offsets_of
from softnn.text.corpus import Corpus, count_matrix, once_for_a_vocabulary
from softnn.text.language import stop_words
from softnn.text.words import stem_hashes

# Three letters or more; or two, in scripts that pack more into a character. Not "xxxx" or "aaah",
# nor hiragana alone, which is grammar.
_READABLE = regex.compile(
    r"(?!(.)\1\1)(?!.*xxx)(?!\p{Hiragana}+$)"
    r"(?:[\p{L}\p{M}]{3,40}|[\p{Han}\p{Hangul}\p{Katakana}\p{Thai}]\p{L})"
)


@dataclass(frozen=True, eq=False)
class ContentWords:
    corpus: Corpus
    word_terms: Array  # (n_words,) the term of each word of the vocabulary, or -1
    term_hashes: Array  # (n_terms,) the hash of each term's stem

    @classmethod
    def of(cls, corpus: Corpus, stemmer: str | None = None) -> Self:
        return cls(corpus, *(_terms(corpus, stemmer) if stemmer else _usual_terms(corpus)))

    def as_terms(self, counts: sparse.csr_array, term_hashes: Array | pd.Index) -> sparse.csr_array:
        """`counts` with the columns of a fitted model, which knows its terms by their hashes."""
        index = term_hashes if isinstance(term_hashes, pd.Index) else pd.Index(term_hashes)
        columns = index.get_indexer(self.term_hashes)[counts.indices]
        known = columns >= 0
        return sparse.csr_array(
            (counts.data[known], columns[known], offsets_of(known)[counts.indptr]),
            shape=(counts.shape[0], len(term_hashes)),
        )

    def counts(self, token_offsets: Array) -> sparse.csr_array:
        """(n_runs, n_terms), for runs of tokens such as sentences or documents."""
        terms = self.word_terms[self.corpus.tokens]
        return count_matrix(terms, token_offsets, len(self.term_hashes))

    def spellings(self, tokens: Array) -> Array:
        """For each term, the place in the vocabulary of its commonest spelling there, or -1."""
        word_counts = np.bincount(tokens, minlength=len(self.word_terms))
        words = np.flatnonzero((self.word_terms >= 0) & (word_counts > 0))
        words = words[np.argsort(-word_counts[words], kind="stable")]
        terms, firsts = np.unique(self.word_terms[words], return_index=True)
        commonest = np.full(len(self.term_hashes), -1)
        commonest[terms] = words[firsts]
        return commonest


def _terms(corpus: Corpus, stemmer: str) -> tuple[Array, Array]:
    stops, vocabulary = stop_words(corpus.language), corpus.vocabulary
    kept = [
        place
        for place, word in enumerate(vocabulary)
        if word not in stops and _READABLE.fullmatch(word)
    ]
    hashes = stem_hashes([vocabulary[place] for place in kept], stemmer)
    word_terms = np.full(len(vocabulary), -1, np.int32)
    term_hashes, word_terms[kept] = np.unique(hashes, return_inverse=True)
    return word_terms, term_hashes


@once_for_a_vocabulary
def _usual_terms(corpus: Corpus) -> tuple[Array, Array]:
    return _terms(corpus, corpus.language)
