"""Remembering which texts a model trained on, as hashes that confirm no guess at what is private.

A blank stands for each private word. The others are listed, so no later word list can change a
fingerprint.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from softnn.core.arrays import Array
from softnn.core.lookup import find_sorted
from softnn.text.boilerplate import boilerplate, own_offsets
from softnn.text.copies import copy_groups, sentence_fingerprints, text_fingerprints
from softnn.text.corpus import Corpus
from softnn.text.private import BLANK, blanked, in_several, without_private

_LEAST_TOKENS = 4
TELLING_TOKENS = 10  # shorter sentences, such as "Thank you for your help", recur by chance


@dataclass(frozen=True, eq=False)
class SeenTexts:
    """Short sentences, boilerplate and templates are weak: they count only with nothing new."""

    # Sorted hashes of the listed words, of texts and of sentences; those of weak ones inverted.
    # Formats 1 and 2 blanked nothing, and so do not list the blank.
    hashes: Array

    @classmethod
    def of(cls, corpus: Corpus) -> "SeenTexts":
        whole, groups = without_private(corpus).join_clauses(), copy_groups(corpus)
        words = np.append(whole.word_hashes[pd.unique(whole.tokens)], BLANK)
        own = np.diff(own_offsets(whole, whole.token_offsets))
        lengths, n_words = np.diff(whole.token_offsets), _n_words(whole, whole.token_offsets)
        is_weak = boilerplate(whole) | (lengths < _LEAST_TOKENS)
        is_weak |= own < np.minimum(lengths, TELLING_TOKENS)  # long only by a joined footer
        sentences, texts = sentence_fingerprints(whole), text_fingerprints(whole)
        ids = pd.factorize(sentences)[0]
        recurs = in_several(ids, groups[whole.sentence_docs], len(ids))[ids]
        is_weak |= (n_words < lengths) & (recurs | (n_words < TELLING_TOKENS))
        sentences = np.where(is_weak, ~sentences, sentences)
        # A row of blanks would match every other of its length.
        offsets = whole.doc_token_offsets
        kept = (_n_words(whole, offsets) > 0) | (whole.doc_lengths < _LEAST_TOKENS)
        return cls(
            np.sort(pd.unique(np.concatenate([words, sentences, texts[kept & (texts != 0)]])))
        )

    def fingerprints(self, corpus: Corpus) -> Array:
        """A hash of each text that may be stored. Texts that differ only in blanks share one."""
        return text_fingerprints(self._as_stored(corpus))

    def sentence_fingerprints(self, corpus: Corpus) -> Array:
        return sentence_fingerprints(self._as_stored(corpus))

    def find(self, corpus: Corpus) -> Array:
        """True for a text that was trained on, has a long such sentence, or is mostly such."""
        whole = self._as_stored(corpus).join_clauses()
        fingerprints, n_words = sentence_fingerprints(whole), _n_words(whole, whole.token_offsets)
        is_weak = self._has(~fingerprints)
        seen = self._has(fingerprints) & ~is_weak
        old, new = whole.document_shares(np.stack([seen, ~seen & ~is_weak], axis=1)).T
        found = self._has(text_fingerprints(whole)) | (old > new)
        n_blanks = np.diff(whole.token_offsets) - n_words
        found[whole.sentence_docs[seen & (n_words >= TELLING_TOKENS * n_blanks.clip(1))]] = True
        docs = whole.sentence_docs[is_weak & (n_words >= _LEAST_TOKENS)]
        found[docs[new[docs] == 0]] = True
        return found

    def has_sentence(self, fingerprints: Array) -> Array:
        return self._has(fingerprints) | self._has(~fingerprints)

    def _has(self, hashes: Array) -> Array:
        return find_sorted(self.hashes, hashes) >= 0

    def _as_stored(self, corpus: Corpus) -> Corpus:
        if not self._has(np.array(BLANK)):
            return corpus
        return blanked(corpus, self._has(corpus.word_hashes))


def _n_words(corpus: Corpus, offsets: Array) -> Array:
    """In each run of tokens, the blanks left out."""
    blanks = np.flatnonzero((corpus.word_hashes == BLANK)[corpus.tokens])
    return np.diff(offsets - np.searchsorted(blanks, offsets))
