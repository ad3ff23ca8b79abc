"""Remembering which texts a model trained on, as hashes that confirm no guess at what is private.

A blank stands for each number and address, and for each word that is in only one text and is not
common in the language. The other words are listed, so no later word list can change a fingerprint.
"""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from softnn.core.arrays import Array
from softnn.text.boilerplate import boilerplate, own_offsets
from softnn.text.copies import copy_groups, sentence_prints, text_prints
from softnn.text.corpus import Corpus
from softnn.text.frequencies import is_common

_LEAST_TOKENS = 4
_TELLING_TOKENS = 10  # shorter sentences, such as "Thank you for your help", recur by chance
_BLANK = np.uint64(1)  # in place of a word's hash
_ADDRESS_SIGNS = "@", "\uff20", "%40", "://", "www."
_ADDRESS = re.compile(rf"(?<!\S)(?=\S*(?:{'|'.join(map(re.escape, _ADDRESS_SIGNS))}))\S*\w")
_DIGIT = re.compile(r"\d")


@dataclass(frozen=True, eq=False)
class SeenTexts:
    """Short sentences, boilerplate and templates are weak: they count only with nothing new."""

    # Sorted hashes of the listed words, of texts and of sentences; those of weak ones inverted.
    # Formats 1 and 2 blanked nothing, and so do not list the blank.
    prints: Array

    @classmethod
    def of(cls, corpus: Corpus) -> "SeenTexts":
        plain, groups = _without_addresses(corpus), copy_groups(corpus)
        words = np.append(plain.word_hashes[_storable(plain, groups)], _BLANK)
        whole = _blanked(plain, np.isin(plain.word_hashes, words)).join_clauses()
        own = np.diff(own_offsets(whole, whole.token_offsets))
        lengths, n_words = np.diff(whole.token_offsets), _n_words(whole, whole.token_offsets)
        is_weak = boilerplate(whole) | (lengths < _LEAST_TOKENS)
        is_weak |= own < np.minimum(lengths, _TELLING_TOKENS)  # long only by a joined footer
        sentences, texts = sentence_prints(whole), text_prints(whole)
        ids = pd.factorize(sentences)[0]
        recurs = _in_several(ids, groups[whole.sentence_docs], len(ids))[ids]
        is_weak |= (n_words < lengths) & (recurs | (n_words < _TELLING_TOKENS))
        sentences = np.where(is_weak, ~sentences, sentences)
        # A row of blanks would match every other of its length.
        offsets = whole.doc_token_offsets
        kept = (_n_words(whole, offsets) > 0) | (np.diff(offsets) < _LEAST_TOKENS)
        return cls(
            np.sort(pd.unique(np.concatenate([words, sentences, texts[kept & (texts != 0)]])))
        )

    def fingerprints(self, corpus: Corpus) -> Array:
        """A hash of each text that may be stored. Texts that differ only in blanks share one."""
        return text_prints(self._as_stored(corpus))

    def find(self, corpus: Corpus) -> Array:
        """True for a text that was trained on, has a long such sentence, or is mostly such."""
        whole = self._as_stored(corpus).join_clauses()
        prints, n_words = sentence_prints(whole), _n_words(whole, whole.token_offsets)
        is_weak = self._has(~prints)
        seen = self._has(prints) & ~is_weak
        old, new = whole.document_shares(np.stack([seen, ~seen & ~is_weak], axis=1)).T
        found = self._has(text_prints(whole)) | (old > new)
        n_blanks = np.diff(whole.token_offsets) - n_words
        found[whole.sentence_docs[seen & (n_words >= _TELLING_TOKENS * n_blanks.clip(1))]] = True
        docs = whole.sentence_docs[is_weak & (n_words >= _LEAST_TOKENS)]
        found[docs[new[docs] == 0]] = True
        return found

    def _has(self, hashes: Array) -> Array:
        return np.searchsorted(self.prints, hashes, "right") > np.searchsorted(self.prints, hashes)

    def _as_stored(self, corpus: Corpus) -> Corpus:
        if not self._has(np.array(_BLANK)):
            return corpus
        plain = _without_addresses(corpus)
        return _blanked(plain, self._has(plain.word_hashes))


def _without_addresses(corpus: Corpus) -> Corpus:
    """With a number for each, as the words of jane.smith@example.com are all common."""
    texts = corpus.texts
    docs = sorted({doc for s in _ADDRESS_SIGNS for doc, text in enumerate(texts) if s in text})
    if not docs:
        return corpus
    changed = Corpus.from_texts([_ADDRESS.sub("000", texts[doc]) for doc in docs], corpus.language)
    order = np.arange(len(corpus))
    order[docs] = len(corpus) + np.arange(len(docs))
    return corpus.extended(changed).take(order)


def _storable(corpus: Corpus, groups: Array) -> Array:
    """The places of the words with no digit that are common, or in texts that are no copies."""
    groups, size = np.repeat(groups, np.diff(corpus.doc_token_offsets)), len(corpus.vocabulary)
    kept = _in_several(corpus.tokens, groups, size)
    lone = np.flatnonzero(~kept & (np.bincount(corpus.tokens, minlength=size) > 0))
    kept[lone] = is_common([corpus.vocabulary[word] for word in lone.tolist()], corpus.language)
    places = np.flatnonzero(kept)
    return places[[not _DIGIT.search(corpus.vocabulary[word]) for word in places.tolist()]]


def _in_several(ids: Array, groups: Array, n_ids: int) -> Array:
    """True for each id that stands in more than one group."""
    one_group, found = np.zeros(n_ids, groups.dtype), np.zeros(n_ids, bool)
    one_group[ids] = groups
    found[ids[one_group[ids] != groups]] = True
    return found


def _blanked(corpus: Corpus, is_listed: Array) -> Corpus:
    blank = len(corpus.vocabulary)
    return replace(
        corpus,
        vocabulary=[*corpus.vocabulary, "0"],
        word_hashes=np.append(corpus.word_hashes, _BLANK),
        tokens=np.where(is_listed, np.arange(blank), blank).astype(np.int32)[corpus.tokens],
    )


def _n_words(corpus: Corpus, offsets: Array) -> Array:
    """In each run of tokens, the blanks left out."""
    blanks = np.flatnonzero((corpus.word_hashes == _BLANK)[corpus.tokens])
    return np.diff(offsets - np.searchsorted(blanks, offsets))
