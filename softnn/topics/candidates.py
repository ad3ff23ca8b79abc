"""The phrases that could name a topic, and how much each reads like a whole noun phrase."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from softnn.core.arrays import Array, owners, take_rows
from softnn.text.content import ContentWords
from softnn.text.corpus import Corpus, once_for_a_vocabulary
from softnn.text.fingerprints import MIX
from softnn.text.frequencies import word_frequencies
from softnn.text.grammar import FUNCTION_WORDS, FunctionWords
from softnn.text.words import hash_words

_ARTICLE, _BEFORE_NOUN, _BEFORE_VERB, _LINK = 1, 2, 4, 8  # in the order of `FunctionWords`
_MOST_TERMS = 3
# What follows are factors of a phrase's form.
_BY_LENGTH = np.array([0, 1, 4.0, 3.0])  # in terms
_LINKED = 0.85
_OPENING, _CLOSING = 2, 3  # where no further term stands directly before it, and after it
_LEAST_NOUN, _MOST_VERB = 0.15, 0.8
_EVERYDAY = 5e-5  # of running text; a word as common, such as "days", says little alone


@dataclass(frozen=True, eq=False)
class Candidates:
    """Single terms, and the runs of two or three, with one link at most, that stand twice."""

    words: Array  # the tokens of the sentences that were read
    # Of the first use in each text, sorted by phrase:
    offsets: Array
    rows: Array  # among those sentences
    docs: Array
    starts: Array  # in `words`
    ends: Array
    # Of each phrase. The single terms come first, so a term's number is its phrase's.
    terms: Array  # (n_phrases, 3), padded with -1
    form: Array

    @classmethod
    def of(cls, content: ContentWords, sentences: Array) -> Self:
        corpus, line = content.corpus, _Terms.of(content, sentences)
        firsts, lasts, ids = line.runs()
        wholeness = np.where(line.opens[firsts], _OPENING, 1)
        wholeness *= np.where(line.closes[lasts], _CLOSING, 1)
        whole = np.bincount(ids, wholeness) / np.bincount(ids)

        docs = corpus.sentence_docs[sentences][line.rows[firsts]]
        order = np.flatnonzero(~pd.Index(ids * len(corpus) + docs).duplicated())
        order = order[np.argsort(ids[order], kind="stable")]
        firsts, lasts = firsts[order], lasts[order]
        offsets = np.searchsorted(ids[order], np.arange(len(whole) + 1))
        terms, form = line.described(firsts[offsets[:-1]], lasts[offsets[:-1]], corpus)
        starts, ends = line.places[firsts], line.places[lasts] + 1
        rows = line.rows[firsts]
        return cls(line.words, offsets, rows, docs[order], starts, ends, terms, whole * form)


class _Terms(NamedTuple):
    """The terms of some sentences in their order, and how each is tied to its neighbours."""

    words: Array  # every token
    places: Array  # in `words`
    rows: Array
    ids: Array  # numbered from 0
    closes: Array  # no term follows directly
    is_linked: Array  # one follows after a link, with or without an article
    before: Array  # the role of the word before

    @classmethod
    def of(cls, content: ContentWords, sentences: Array) -> Self:
        tokens, offsets = take_rows(content.corpus.token_offsets, sentences)
        words = content.corpus.tokens[tokens]
        roles = np.pad(_roles(content.corpus)[words], (0, 2))
        at = np.flatnonzero(content.word_terms[words] >= 0)
        rows = owners(offsets)[at]
        gaps = np.where(np.diff(rows, append=-1) == 0, np.diff(at, append=0) - 1, -1)
        is_near = (gaps == 1) | ((gaps == 2) & (roles[at + 2] & _ARTICLE > 0))
        is_linked = is_near & (roles[at + 1] & _LINK > 0)
        before = np.where(at > offsets[rows], roles[at - 1], 0)
        ids = pd.factorize(content.word_terms[words[at]])[0]
        return cls(words, at, rows, ids, gaps != 0, is_linked, before)

    @property
    def opens(self) -> Array:
        return np.roll(self.closes, 1)

    def runs(self) -> tuple[Array, Array, Array]:
        """The first and the last term of each use of a phrase, and the phrase's number."""
        firsts: Array = np.arange(len(self.ids))
        keys: Array = self.ids.astype(np.uint64)
        n_links, n_phrases = np.zeros_like(firsts), self.ids.max(initial=-1) + 1
        found = [(firsts, firsts, self.ids)]
        for step in range(1, _MOST_TERMS):
            lasts = firsts + step - 1
            n_links = n_links + self.is_linked[lasts]
            goes_on = (~self.closes[lasts] | self.is_linked[lasts]) & (n_links <= 1)
            firsts, keys, n_links, lasts = (own[goes_on] for own in (firsts, keys, n_links, lasts))
            links = np.where(self.is_linked[lasts], self.words[self.places[lasts] + 1] + 1, 0)
            keys = (keys + np.uint64(1)) * MIX + links.astype(np.uint64)
            keys = keys * MIX + self.ids[lasts + 1].astype(np.uint64)
            ids = pd.factorize(keys)[0]
            recurs = np.bincount(ids)[ids] > 1
            firsts, keys, n_links = firsts[recurs], keys[recurs], n_links[recurs]
            ids, distinct = pd.factorize(keys)
            found.append((firsts, firsts + step, n_phrases + ids))
            n_phrases += len(distinct)
        firsts, lasts, ids = map(np.concatenate, zip(*found, strict=True))
        return firsts, lasts, ids

    def parts_of_speech(self) -> tuple[Array, Array]:
        """For each term, how often it ends a run that an article opens, and follows a pronoun."""
        opener = self.before[np.flatnonzero(self.opens)[np.cumsum(self.opens) - 1]]
        is_noun = self.closes & (opener > 0) & (opener & _BEFORE_VERB == 0)
        uses, is_verb = np.bincount(self.ids) + 1, self.before & _BEFORE_VERB > 0
        return np.bincount(self.ids, is_noun) / uses, np.bincount(self.ids, is_verb) / uses

    def described(self, first: Array, last: Array, corpus: Corpus) -> tuple[Array, Array]:
        """The terms of these runs, and what they give to the form."""
        inside = first[:, None] + np.arange(_MOST_TERMS)
        terms = np.where(inside <= last[:, None], self.ids.take(inside, mode="clip"), -1)
        # The head is the last word before any link: "hours" on hold.
        links = np.where(self.is_linked.take(inside, mode="clip"), inside, len(self.ids))
        head, (noun, verb) = np.minimum(links.min(axis=1), last), self.parts_of_speech()
        form = np.sqrt((_LEAST_NOUN + noun[self.ids[[head, last]]]).prod(axis=0))
        form *= (1 - _MOST_VERB * verb[self.ids[first]]) * _BY_LENGTH[last - first + 1]
        form *= np.where(head < last, _LINKED, 1)
        alone = _specificity(corpus)[self.words[self.places[first]]]
        return terms, form * np.where(first == last, alone, 1)


@once_for_a_vocabulary
def _roles(corpus: Corpus) -> Array:
    roles = np.zeros(len(corpus.vocabulary), np.uint8)
    for place, listed in enumerate(FUNCTION_WORDS.get(corpus.language, FunctionWords())):
        roles[np.isin(corpus.word_hashes, hash_words(listed.split()))] |= 1 << place
    return roles


@once_for_a_vocabulary
def _specificity(corpus: Corpus) -> Array:
    return (1 + word_frequencies(corpus.vocabulary, corpus.language, "small") / _EVERYDAY) ** -0.5
