"""Sentences that have no topic whatever a model makes of them: courtesies, and canned lines."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np
import pandas as pd
import regex
from scipy import sparse

from softnn.core.arrays import Array, offsets_of
from softnn.core.lookup import find_sorted
from softnn.data.labels import Targets
from softnn.text.boilerplate import boilerplate
from softnn.text.corpus import Corpus
from softnn.text.fingerprints import MIX
from softnn.text.highlights import sentence_labels
from softnn.text.layout import Layout
from softnn.text.non_answers import non_answers
from softnn.text.seen import SeenTexts
from softnn.text.stock_phrases import (
    GREETINGS,
    SERVICE_WORDS,
    SIGN_OFFS,
    THANKS,
    is_service_line,
    phrases,
)
from softnn.text.words import hash_words

_COURTESIES = GREETINGS, THANKS, SIGN_OFFS  # a checkpoint knows each kind by its place
_SERVICE = len(_COURTESIES) + 1  # the last kind: the stock lines of staff and mail servers
_PADDING = """there, all, everyone, team, folks, guys, sir, sirs, madam, or, and, again, in advance,
    very much, so much, a lot, for your help, for your time, for reading, for listening, à tous,
    beaucoup, d'avance, par avance, zusammen, im voraus, a todos, de antemano, mille"""
_MOST_TOKENS, _MOST_SERVICE_TOKENS = 12, 80  # of a courtesy, and of a stock line
_LEAST_TOKENS = 4  # of a canned line
_LEAST_TEXTS, _LEAST_NEW_TEXTS = 5, 10
_LEAST_RUN_IN_PART = 0.5  # of new texts, for a sentence that no line break sets apart
_LEAST_PART, _LEAST_UNLABELLED_PART = 0.01, 0.1  # of the texts, that have a canned line
# Labels claim a line when nearly all its texts have one label that the others often lack.
_NEARLY_ALL, _LEAST_LIFT = 0.8, 0.15
_NEGLIGIBLE = 0.02  # of the words
_ALONE = 0.05  # or when this part of its uses are a whole labelled text


@dataclass(frozen=True, eq=False)
class Asides:
    keys: Array  # sorted: kinds of courtesy, from 1, and the hashes of canned lines

    @classmethod
    def fit(cls, corpus: Corpus, targets: Targets | None, typed: Corpus, seen: SeenTexts) -> Self:
        """`targets` has only topics. `typed` has the user's names and descriptions of them."""
        kinds, hashes = _courtesies(corpus), seen.sentence_fingerprints(corpus)
        is_canned = boilerplate(corpus) & (np.diff(corpus.token_offsets) >= _LEAST_TOKENS)
        keys = np.where(kinds > 0, kinds, hashes * np.isin(hashes, hashes[is_canned]))
        distinct, uses = _uses(keys)
        is_claimed, is_judged = _claims(corpus, targets, uses, keys > 0)
        least = np.where(is_judged, _LEAST_PART, _LEAST_UNLABELLED_PART) * len(corpus)
        canned = distinct[uses.sum(axis=1) >= np.maximum(least, _LEAST_TEXTS)]
        every = np.union1d(canned, np.arange(1, _SERVICE + 1, dtype=np.uint64))
        return cls(np.setdiff1d(every, np.append(distinct[is_claimed], _courtesies(typed))))

    def find(self, corpus: Corpus, seen: SeenTexts, claimed: Collection[str] = ()) -> Array:
        """A mask of the sentences. A text that is a `claimed` non-answer has none."""
        keys = _courtesies(corpus)
        found = find_sorted(self.keys, keys) >= 0
        if self.keys.max(initial=0) > _SERVICE:
            found |= find_sorted(self.keys, seen.sentence_fingerprints(corpus)) >= 0
        if claimed and found.any() and corpus.texts:
            found &= ~(non_answers(corpus) & ~non_answers(corpus, claimed))[corpus.sentence_docs]
        return found

    def new_lines(self, corpus: Corpus, seen: SeenTexts) -> Array:
        """For each sentence, its hash where it is canned in these texts but was not trained on."""
        hashes = seen.sentence_fingerprints(corpus)
        ids, distinct = pd.factorize(hashes)
        n_uses, n_texts = np.bincount(ids)[ids], corpus.has_text.sum()
        is_new = n_uses >= max(_LEAST_UNLABELLED_PART * n_texts, _LEAST_NEW_TEXTS)
        is_new &= (np.diff(corpus.token_offsets) >= _LEAST_TOKENS) & ~seen.has_sentence(hashes)
        if is_new.any():
            opens = Layout.of(corpus).opens_line
            in_lines = corpus.by_document(opens)[corpus.sentence_docs] > 1
            is_apart = np.bincount(ids, in_lines, len(distinct))[ids] >= _NEARLY_ALL * n_uses
            is_new &= is_apart | (n_uses >= _LEAST_RUN_IN_PART * n_texts)
            is_new &= boilerplate(corpus) & ~self.find(corpus, seen)
        return hashes * np.isin(hashes, hashes[is_new])


def unclaimed(corpus: Corpus, targets: Targets, keys: Array) -> Array:
    """Of the keys of the sentences, those that do not go with one label."""
    distinct, uses = _uses(keys)
    return distinct[~_claims(corpus, targets, uses, keys > 0)[0]]


def hidden(corpus: Corpus, is_aside: Array) -> Array:
    """The asides that a model is not shown: all, but in a text that has nothing else."""
    return is_aside & (corpus.by_document(~is_aside) > 0)[corpus.sentence_docs]


def for_training(corpus: Corpus, is_aside: Array) -> Corpus:
    """A few greetings teach a model nothing, and all that is known of a corpus is kept with it."""
    is_hidden = hidden(corpus, is_aside)
    is_few = corpus.word_counts[is_hidden].sum() <= _NEGLIGIBLE * corpus.word_counts.sum()
    return corpus if is_few else without(corpus, is_hidden)


def without(corpus: Corpus, is_aside: Array) -> Corpus:
    """The same documents, with only their other sentences."""
    if not is_aside.any():
        return corpus
    kept = corpus.regroup(np.flatnonzero(~is_aside), offsets_of(~is_aside)[corpus.sentence_offsets])
    return replace(kept, texts=corpus.texts)


def _uses(keys: Array) -> tuple[Array, sparse.csr_array]:
    """The distinct keys but 0, and the sentences that have each."""
    rows = np.flatnonzero(keys)
    ids, distinct = pd.factorize(keys[rows])
    return distinct, sparse.csr_array((np.ones(len(rows)), (ids, rows)), (len(distinct), len(keys)))


def _claims(
    corpus: Corpus, targets: Targets | None, uses: sparse.csr_array, is_aside: Array
) -> tuple[Array, Array]:
    """For each row of `uses`: whether the labels give it a topic, and whether they are enough."""
    if targets is None or not targets.labelled.any():
        return np.zeros(uses.shape[0], bool), np.zeros(uses.shape[0], bool)
    docs, labelled = corpus.sentence_docs, targets.labelled
    has = sparse.csr_array(targets.shares > 0, dtype=float)
    n_labelled = uses @ labelled[docs]
    rates = (uses @ has[docs]).toarray() / n_labelled.clip(min=1)[:, None]
    usual = has.sum(axis=0) / labelled.sum()
    is_judged = n_labelled >= _LEAST_TEXTS
    is_claimed = is_judged & ((rates >= _NEARLY_ALL) & (rates >= usual + _LEAST_LIFT)).any(axis=1)
    is_alone = labelled & (corpus.by_document(~is_aside) == 0)
    is_claimed |= uses @ is_alone[docs] > _ALONE * n_labelled
    if targets.is_marked.any():  # highlights say it outright
        marks = uses @ sentence_labels(corpus, targets)
        n_marked = marks.sum(axis=1)
        is_claimed = np.where(n_marked > 0, 2 * marks[:, :-1].sum(axis=1) > n_marked, is_claimed)
    return is_claimed, is_judged


@cache
def _pattern() -> tuple[regex.Pattern, Array]:
    """With a group for each kind; and the hashes of the words that a courtesy can start with."""

    def any_of(listed: str) -> str:
        return f"(?i:{'|'.join(phrases(listed))})".replace(" ", r"[\s,]+").replace("'", "['’]")

    more = rf"(?:[\s,]+{any_of(','.join([*_COURTESIES, _PADDING]))})*"
    name = r"(?:\p{Lu}\p{Ll}+\.? ){0,2}\p{Lu}\p{Ll}+"
    # After "Hello," or "Thanks," a word with a capital may be what the text is about.
    names = (f" {name}", "", rf",?\s+{name}")
    kinds = (
        f"({any_of(own)}{more}(?:{after})?)" for own, after in zip(_COURTESIES, names, strict=True)
    )
    pattern = regex.compile(rf"(?:{'|'.join(kinds)})[\p{{P}}\s]*")
    every = Corpus.from_texts(phrases(",".join(_COURTESIES)), "en")
    first, both = _openings(every, every.doc_token_offsets[:-1])
    return pattern, np.unique(np.where(every.doc_lengths > 1, both, first))


def _openings(corpus: Corpus, starts: Array) -> tuple[Array, Array]:
    """The hashes of the word at each of these tokens, and of it with the next."""
    first, second = (
        corpus.word_hashes[corpus.tokens.take(starts + n, mode="clip")] for n in (0, 1)
    )
    return first, first * MIX + second


def _courtesies(corpus: Corpus) -> Array:
    """The kind of each whole sentence that is one, and else 0."""
    (pattern, firsts), lengths = _pattern(), np.diff(corpus.token_offsets)
    kinds = np.zeros(corpus.n_sentences, np.uint64)
    is_whole = ~corpus.continues & ~np.roll(corpus.continues, -1)
    rows = np.flatnonzero(is_whole & (lengths > 0) & (lengths <= _MOST_TOKENS))
    rows = rows[np.isin(_openings(corpus, corpus.token_offsets[rows]), firsts).any(axis=0)]
    if corpus.texts:  # generated mixtures have none
        matches = map(pattern.fullmatch, corpus.sentence_texts(rows))
        kinds[rows] = [found.lastindex if found else 0 for found in matches]
        rows = _may_be_service(corpus)
        rows = rows[(kinds[rows] == 0) & (lengths[rows] <= _MOST_SERVICE_TOKENS)]
        kinds[rows] = [_SERVICE * is_service_line(own) for own in corpus.sentence_texts(rows)]
    return kinds


def _may_be_service(corpus: Corpus) -> Array:
    """The sentences that have a word of a stock line, and are not all of their text."""
    places = np.flatnonzero(np.isin(corpus.word_hashes, _service_words())[corpus.tokens])
    rows = pd.unique(np.searchsorted(corpus.token_offsets, places, "right") - 1)
    n_whole = np.diff(offsets_of(~corpus.continues)[corpus.sentence_offsets])
    return rows[n_whole[corpus.sentence_docs[rows]] > 1]


@cache
def _service_words() -> Array:
    return hash_words(SERVICE_WORDS)
