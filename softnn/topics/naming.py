"""A name for each topic: a short phrase of its texts that is typical of it and not of the rest."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from softnn.core.arrays import Array
from softnn.text.content import ContentWords
from softnn.text.corpus import Corpus
from softnn.text.private import MANY_COPIES
from softnn.topics.candidates import Candidates

_LEAST_TEXTS = 1.5  # that are no copies of each other, so that no name quotes a single person
_TOKENS_FOR_A_TOPIC = 10_000  # more are sampled
_MOST_TRIED = 12  # phrases for a topic
_USES_READ = 6  # to find how a phrase is written
# A phrase's reach is its texts, over those of the topic's most telling word.
_BY_CHANCE = 0.75  # texts, which do not count toward it
_REACH_POWER = 0.4
_TYPICAL = 0.12  # under this reach, a phrase would promise a narrower topic than there is
_PRECISION_POWER = 0.5  # of the part of its texts that are the topic's
_REPEAT = 0.5  # for each word that a sibling's name has
_WORDS_IN_A_LIST = 3
_AS_SPACE = re.compile("[-\n\t\xa0'’]")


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

        The topics in `kept` have their names. One with no phrase is named by its first word.
        """
        corpus, k, names = self.content.corpus, len(word_lists), dict(kept or {})
        step = np.diff(corpus.token_offsets)[sentences].sum() // (_TOKENS_FOR_A_TOPIC * k) + 1
        is_sampled = pd.factorize(corpus.sentence_docs[sentences])[0] % step == 0
        sentences, rows = sentences[is_sampled], rows[is_sampled]
        found = Candidates.of(self.content, sentences)
        scores = self._scores(found, memberships, rows)
        self._choose(found, scores, sentences, names)
        order = [*names, *(topic for topic in range(k) if topic not in names)]
        chosen = [names.get(topic) or [*word_lists[topic], "other"][0] for topic in order]
        distinct = made_distinct(chosen, [word_lists[topic] for topic in order])
        return [distinct[at] for at in np.argsort(order)]

    def _choose(
        self, found: Candidates, scores: Array, sentences: Array, names: dict[int, str]
    ) -> None:
        """Adds to `names`, the best first. A score is lowered only when it comes up."""
        best = np.argsort(-scores, axis=0, kind="stable")[:_MOST_TRIED]
        costs = -np.take_along_axis(scores, best, axis=0)
        ranks, topics = np.nonzero(costs)
        columns = costs[ranks, topics], topics, best[ranks, topics], 0 * ranks
        waiting = sorted(zip(*(column.tolist() for column in columns), strict=True))
        taken, used = {name.lower() for name in names.values()}, Counter[int]()
        while waiting and len(names) < scores.shape[1]:
            cost, topic, phrase, n_counted = heappop(waiting)
            if topic in names:
                continue
            terms = [term for term in found.terms[phrase].tolist() if term >= 0]
            if (n_repeats := sum(map(used.__getitem__, terms))) > n_counted:
                cost *= _REPEAT ** (n_repeats - n_counted)
                heappush(waiting, (cost, topic, phrase, n_repeats))
            elif (name := self._spelt(found, phrase, sentences)) and name.lower() not in taken:
                names[topic] = name
                taken.add(name.lower())
                used.update(terms)

    def _scores(self, found: Candidates, memberships: Array, rows: Array) -> Array:
        """(n_phrases, k): 0 where the phrase is no name for the topic."""
        weights = self.doc_weights[found.docs].astype(np.float32)
        shape = len(found.form), len(memberships)
        uses = sparse.csr_array((weights, rows[found.rows], found.offsets), shape)
        texts, is_term = uses @ memberships, found.terms[:, 1] < 0
        if not len(texts):
            return texts
        everywhere, sizes = texts.sum(axis=1, keepdims=True), texts[is_term].sum(axis=0) + 1e-6
        elsewhere = (everywhere - texts + 1) * sizes / (sizes.sum() - sizes + sizes.mean())
        telling = texts * np.log(np.maximum(texts / elsewhere, 1)) if len(sizes) > 1 else texts
        most = texts[telling.argmax(axis=0), np.arange(len(sizes))] + 1e-6
        reach = (texts - _BY_CHANCE).clip(min=texts / 10) / most
        scores = np.pad(telling[is_term], ((0, 1), (0, 0)))[found.terms].sum(axis=1) / sizes
        scores *= reach.clip(max=1) ** _REACH_POWER * (reach / _TYPICAL).clip(max=1)
        scores *= (texts / (everywhere + 1)) ** _PRECISION_POWER * (telling > 0)
        return scores * (found.form * (uses.sum(axis=1) >= _LEAST_TEXTS))[:, None]

    def _spelt(self, found: Candidates, phrase: int, sentences: Array) -> str | None:
        """As most texts write it. None where they mostly have punctuation between its words."""
        first, stop = found.offsets[phrase : phrase + 2].tolist()
        uses, spell = slice(first, min(stop, first + _USES_READ)), self.content.corpus.vocabulary
        written = self.source.sentence_texts(sentences[found.rows[uses]])
        spans = zip(found.starts[uses].tolist(), found.ends[uses].tolist(), strict=True)
        words = ([spell[word] for word in found.words[start:end].tolist()] for start, end in spans)
        forms = [form for form in map(_as_written, words, written) if form]
        if 2 * len(forms) <= len(written):
            return None
        if len(set(forms)) == 1:
            return forms[0]
        plain = Counter(form.lower() for form in forms).most_common(1)[0][0]
        spellings = zip(*(form.split(" ") for form in forms if form.lower() == plain), strict=True)
        return " ".join(map(_usual_case, spellings))


def _as_written(words: list[str], sentence: str) -> str | None:
    """A capital that only starts the sentence is dropped, and so are those of a shout."""
    sentence = sentence.lower() if sentence.isupper() else sentence
    lower = _AS_SPACE.sub(" ", sentence.lower())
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
