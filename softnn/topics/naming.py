"""A name for each topic: a short phrase of its texts that is typical of it and not of the rest."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from softnn.core.arrays import Array, owners, take_rows
from softnn.text.content import ContentWords
from softnn.text.corpus import Corpus, once_for_a_vocabulary
from softnn.text.fingerprints import MIX
from softnn.text.frequencies import word_frequencies
from softnn.text.grammar import FUNCTION_WORDS, FunctionWords
from softnn.text.private import MANY_COPIES
from softnn.text.words import hash_words

_ARTICLE, _BEFORE_NOUN, _BEFORE_VERB, _LINK = 1, 2, 4, 8  # in the order of `FunctionWords`
_MOST_TERMS = 3  # of a phrase
_LEAST_TEXTS = 1.5  # that are no copies of each other, so that no name quotes a single person
_TOKENS_FOR_A_TOPIC = 10_000  # more are sampled
_MOST_TRIED, _USES_READ = 12, 6
_ATTESTATION = 0.4  # the power of a phrase's texts, over those of the topic's most telling word
_TYPICAL = 0.12  # under this, it loses faster
_BY_LENGTH = np.array([0, 1, 4.0, 3.0])
_BY_CHANCE = 0.75  # texts
_PRECISION = 0.5  # the power of the part of its texts that are the topic's
_EVERYDAY = 5e-5  # of running text
_LINKED = 0.85
_LEAST_NOUN, _MOST_VERB = 0.15, 0.8
_REPEAT = 0.5  # for each word that a sibling's name has
_WORDS_IN_A_LIST = 3
_AS_SPACES = str.maketrans("-\n\t\xa0'’", " " * 6)


def listed_names(word_lists: list[list[str]]) -> list[str]:
    """The first few words of each."""
    return made_distinct([", ".join(words[:_WORDS_IN_A_LIST]) for words in word_lists], word_lists)


def made_distinct(names: Sequence[str], word_lists: list[list[str]]) -> list[str]:
    """A name that an earlier topic has gets more of its topic's words, or else a number."""
    found: dict[str, None] = {}
    for number, (name, words) in enumerate(zip(names, word_lists, strict=True), 1):
        has = name.lower().replace(",", "").split()
        more = [word for word in words if word not in has]
        choices = (", ".join([name, *more[:n]]) for n in range(len(more) + 1))
        found[next((one for one in choices if one not in found), f"{name} ({number})")] = None
    return list(found)


@dataclass(frozen=True, eq=False)
class Namer:
    source: Corpus  # with the texts as they were written
    content: ContentWords  # the same sentences
    doc_weights: Array

    @classmethod
    def of(cls, source: Corpus, content: ContentWords, groups: Array) -> Self:
        """Near-copies count as one text, but a campaign of many for more."""
        sizes = np.bincount(groups)[groups]
        return cls(source, content, np.where(sizes < MANY_COPIES, 1 / sizes, sizes**-0.5))

    def __call__(
        self,
        sentences: Array,
        memberships: Array,
        rows: Array,
        word_lists: list[list[str]],
        kept: dict[int, str] | None = None,
    ) -> list[str]:
        """Each of the sorted `sentences` is in the topics by its row of `memberships`.

        The topics in `kept` have their names. One with no phrase is named by its first words.
        """
        corpus, k, names = self.content.corpus, len(word_lists), dict(kept or {})
        step = np.diff(corpus.token_offsets)[sentences].sum() // (_TOKENS_FOR_A_TOPIC * k) + 1
        is_sampled = pd.factorize(corpus.sentence_docs[sentences])[0] % step == 0
        found = _Phrases.of(self.content, sentences[is_sampled])
        scores = found.scores(self.doc_weights, memberships, rows[is_sampled])
        best = np.argsort(-scores, axis=0, kind="stable")[:_MOST_TRIED].T
        scores, terms = np.take_along_axis(scores.T, best, axis=1), found.terms[best]
        scores[list(names)] = 0
        while scores.any():
            topic, rank = np.unravel_index(scores.argmax(), scores.shape)
            name = self._spelt(found, best[topic, rank])
            scores[best == best[topic, rank]] = 0
            if name and name.lower() not in map(str.lower, names.values()):
                names[int(topic)], scores[topic], own = name, 0, terms[topic, rank]
                scores *= _REPEAT ** np.isin(terms, own[own >= 0]).sum(axis=2)
        order = [*names, *(topic for topic in range(k) if topic not in names)]
        chosen = [names.get(topic) or word_lists[topic][0] for topic in order]
        distinct = made_distinct(chosen, [word_lists[topic] for topic in order])
        return [distinct[at] for at in np.argsort(order)]

    def _spelt(self, found: "_Phrases", phrase: int) -> str | None:
        """As most texts write it. None where they mostly have punctuation between its words."""
        vocabulary, uses = self.content.corpus.vocabulary, found.uses_of(phrase)[:_USES_READ]
        sentences = found.sentences[found.rows[uses]]
        forms: list[str] = []
        for use, text in zip(uses, self.source.sentence_texts(sentences), strict=True):
            words = [vocabulary[word] for word in found.words[found.starts[use] : found.ends[use]]]
            forms += filter(None, [_as_written(words, text)])
        if 2 * len(forms) <= len(uses):
            return None
        plain = Counter(form.lower() for form in forms).most_common(1)[0][0]
        spellings = zip(*(form.split(" ") for form in forms if form.lower() == plain), strict=True)
        return " ".join(map(_usual_case, spellings))


def _as_written(words: list[str], sentence: str) -> str | None:
    """A capital that only starts the sentence is dropped, and so are those of a shout."""
    sentence = sentence.lower() if sentence.isupper() else sentence
    lower = sentence.lower().translate(_AS_SPACES)
    sentence = sentence if len(lower) == len(sentence) else lower
    for phrase in (" ".join(words), "".join(words))[: 1 + (not lower.isascii())]:
        if (start := lower.find(phrase)) >= 0:
            form = " ".join(sentence[start : start + len(phrase)].split())
            is_first = not any(map(str.isalpha, lower[:start])) and form[1:].islower()
            return form[0].lower() + form[1:] if is_first else form
    return None


def _usual_case(spellings: tuple[str, ...]) -> str:
    usual, count = Counter(spellings).most_common(1)[0]
    return usual if 3 * count >= 2 * len(spellings) else usual.lower()


@once_for_a_vocabulary
def _roles(corpus: Corpus) -> Array:
    roles = np.zeros(len(corpus.vocabulary), np.uint8)
    for place, listed in enumerate(FUNCTION_WORDS.get(corpus.language, FunctionWords())):
        roles[np.isin(corpus.word_hashes, hash_words(listed.split()))] |= 1 << place
    return roles


@once_for_a_vocabulary
def _specificity(corpus: Corpus) -> Array:
    """An everyday word, such as "days", says little on its own."""
    frequencies = word_frequencies(corpus.vocabulary, corpus.language, "small")
    return (1 + frequencies / _EVERYDAY) ** -0.5


@dataclass(frozen=True, eq=False)
class _Phrases:
    """Runs of up to three terms, with one link at most, that stand in several texts."""

    sentences: Array
    words: Array  # their tokens
    # Of the first use in each text, sorted by phrase:
    offsets: Array
    rows: Array  # in `sentences`
    docs: Array
    starts: Array
    ends: Array
    # Of each phrase. Each term is a phrase, whose number stands for it; -1 pads.
    terms: Array
    form: Array  # how much it reads like a whole noun phrase

    @classmethod
    def of(cls, content: ContentWords, sentences: Array) -> Self:
        corpus = content.corpus
        places, offsets = take_rows(corpus.token_offsets, sentences)
        words, rows = corpus.tokens[places], owners(offsets)
        roles = np.append(_roles(corpus)[words], [0, 0])
        at = np.flatnonzero(content.word_terms[words] >= 0)
        terms = pd.factorize(content.word_terms[words[at]])[0]
        n_terms = terms.max(initial=-1) + 1

        # How each term is tied to the next: directly, or by a link with or without an article.
        gaps = np.where(np.diff(rows[at], append=-1) == 0, np.diff(at, append=0) - 1, 9)
        is_linked = (roles[at + 1] & _LINK > 0) & (
            (gaps == 1) | ((gaps == 2) & (roles[at + 2] & _ARTICLE > 0))
        )
        before = np.where(at > offsets[rows[at]], roles[at - 1], 0)
        opens = np.roll(gaps, 1) > 0
        opener = before[np.maximum.accumulate(np.where(opens, np.arange(len(at)), 0))]
        is_noun = (gaps > 0) & (opener & ~np.uint8(_BEFORE_VERB) > 0) & (opener & _BEFORE_VERB == 0)
        uses = np.bincount(terms, minlength=n_terms) + 1
        noun = _LEAST_NOUN + np.bincount(terms, is_noun, n_terms) / uses
        verb = np.bincount(terms, before & _BEFORE_VERB > 0, n_terms) / uses

        firsts, keys, n_links = np.arange(len(at)), terms.astype(np.uint64), np.zeros(len(at), int)
        parts, n_phrases = [(firsts, firsts, terms)], n_terms
        for step in range(1, _MOST_TERMS):
            lasts = firsts + step - 1
            n_links = n_links + is_linked[lasts]
            goes_on = ((gaps[lasts] == 0) | is_linked[lasts]) & (n_links <= 1)
            firsts, keys, n_links, lasts = (a[goes_on] for a in (firsts, keys, n_links, lasts))
            link = np.where(is_linked[lasts], words[at[lasts] + 1] + 1, 0).astype(np.uint64)
            keys = ((keys + np.uint64(1)) * MIX + link) * MIX + terms[lasts + 1].astype(np.uint64)
            ids = pd.factorize(keys)[0]
            recurs = np.bincount(ids)[ids] > 1
            firsts, keys, n_links = firsts[recurs], keys[recurs], n_links[recurs]
            ids, distinct = pd.factorize(keys)
            parts.append((firsts, firsts + step, n_phrases + ids))
            n_phrases += len(distinct)
        firsts, lasts, ids = map(np.concatenate, zip(*parts, strict=True))

        wholeness = (1 + opens[firsts]) * (1 + 2 * (gaps[lasts] > 0))
        whole = np.bincount(ids, wholeness, n_phrases) / np.bincount(ids, minlength=n_phrases)
        docs = corpus.sentence_docs[sentences][rows[at[firsts]]]
        order = np.flatnonzero(~pd.Index(ids * len(corpus) + docs).duplicated())
        order = order[np.argsort(ids[order], kind="stable")]
        firsts, lasts, docs = firsts[order], lasts[order], docs[order]
        edges = np.searchsorted(ids[order], np.arange(n_phrases + 1))
        first, last = firsts[edges[:-1]], lasts[edges[:-1]]
        inside = first[:, None] + np.arange(_MOST_TERMS)
        own = np.where(inside <= last[:, None], terms.take(inside, mode="clip"), -1)
        # The head is the last word before any link: "hours" on hold.
        link_at = np.where(is_linked.take(inside, mode="clip"), inside, len(at)).min(axis=1)
        head = np.minimum(link_at, last)
        form = whole * np.sqrt(noun[terms[head]] * noun[terms[last]])
        form *= (1 - _MOST_VERB * verb[terms[first]]) * _BY_LENGTH[last - first + 1]
        form *= np.where(head < last, _LINKED, 1)
        form[:n_terms] *= _specificity(corpus)[words[at[first[:n_terms]]]]
        starts, ends = at[firsts], at[lasts] + 1
        return cls(sentences, words, edges, rows[starts], docs, starts, ends, own, form)

    def uses_of(self, phrase: int) -> Array:
        return np.arange(*self.offsets[phrase : phrase + 2])

    def scores(self, doc_weights: Array, memberships: Array, rows: Array) -> Array:
        """(n_phrases, k): 0 where the phrase is no name for the topic."""
        weights = doc_weights[self.docs].astype(np.float32)
        shape = len(self.form), len(memberships)
        uses = sparse.csr_array((weights, rows[self.rows], self.offsets), shape)
        texts, everywhere = uses @ memberships, uses @ memberships.sum(axis=1, keepdims=True)
        is_term = self.terms[:, 1] < 0
        sizes = texts[is_term].sum(axis=0) + 1e-6
        elsewhere = (everywhere - texts + 1) * sizes / (sizes.sum() - sizes + sizes.mean())
        telling = texts * np.log(np.maximum(texts / elsewhere, 1))
        if not len(texts):
            return texts
        if len(sizes) == 1:
            telling = texts
        of_words = np.pad(telling[is_term], ((0, 1), (0, 0)))[self.terms]
        # A phrase of few texts would promise a narrower topic than there is.
        most = texts[telling.argmax(axis=0), np.arange(len(sizes))] + 1e-6
        reach = (texts - _BY_CHANCE).clip(min=texts / 10) / most
        reach = reach.clip(max=1) ** _ATTESTATION * (reach / _TYPICAL).clip(max=1)
        scores = of_words.sum(axis=1) * reach * self.form[:, None]
        scores *= (texts / (everywhere + 1)) ** _PRECISION * (telling > 0)
        is_attested = uses.sum(axis=1) >= _LEAST_TEXTS
        return scores * is_attested[:, None] / sizes
