"""What is new: phrases that rose, gathered into themes across all classes."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import bdtrc
from scipy.stats import poisson

from softnn.analysis.trends import FALSE_ALARMS, LEAST_TEXTS, Comparison
from softnn.calibration.out_of_domain import DomainModel
from softnn.core.arrays import Array
from softnn.text.boilerplate import own_offsets
from softnn.text.copies import copy_weights
from softnn.text.corpus import Corpus
from softnn.text.phrases import Phrases, Vocabulary
from softnn.text.shown_words import completed
from softnn.topics.subtopics import unlike

_LEAST_USES = 5  # in texts that are no copies of each other
LEAST_RISE = 4  # times
_STRAYS = 0.005  # the part of other texts that may pass for a theme's by chance
_MOST_TERMS, _MOST_THEMES, _MOST_SHOWN = 300, 4, 8


class Baseline(NamedTuple):
    """Earlier texts, where near-copies count as one."""

    uses: Array  # (n_terms,) the texts that have each
    n_docs: float
    n_words: float


class Theme(NamedTuple):
    comparison: Comparison | None  # with none, these texts are set against the training texts
    phrases: list[str]
    docs: Array  # a mask, of both sides
    training_rate: float  # of the first word
    sentences: Array


class EmergingPhrases:
    def __init__(
        self, corpus: Corpus, own_words: bool = False, weights: Array | float = 1.0
    ) -> None:
        """With `own_words`, only single words are read, and none in boilerplate."""
        phrases = Phrases.of(corpus)
        starts = {n: phrases.candidates(n) for n in ((1,) if own_words else (1, 2, 3))}
        if own_words:
            is_own = own_offsets(corpus, starts[1] + 1) > own_offsets(corpus, starts[1])
            starts[1] = starts[1][is_own]
        self.corpus = corpus
        self.terms = Vocabulary.of(phrases, starts)
        present = self.terms.incidence(corpus.doc_token_offsets)
        self.weights = copy_weights(corpus) * weights
        self.kept = np.flatnonzero(self.weights @ present >= _LEAST_USES)
        self.present = present[:, self.kept].tocsc()
        self.keys = self.terms.keys[self.kept]
        self.is_word = self.terms.term_lengths[self.kept] == 1
        self.n_words = present @ (self.terms.term_lengths == 1)

    @cached_property
    def _in_sentences(self) -> sparse.csr_array:
        return self.terms.incidence(self.corpus.token_offsets)

    def between(self, pairs: list[Comparison]) -> list[Theme]:
        found = []
        for pair in pairs:
            for terms in self.themes(pair.after, self.in_texts(pair.before), np.True_, len(pairs)):
                docs = self._hold(terms, pair.before, pair.after)
                phrases, sentences, _ = self._shown(terms, docs & pair.after)
                found.append(Theme(pair, phrases, docs & (pair.before | pair.after), 0, sentences))
        return found

    def since_training(self, known: DomainModel, counted: Array) -> list[Theme]:
        if min(counted.sum(), known.n_docs) < LEAST_TEXTS:
            return []
        baseline, found = self.in_training(known), []
        for terms in self.themes(counted, baseline, self.is_word, 1):
            docs = self.holders(terms, baseline) & counted
            phrases, sentences, first = self._shown(terms, docs)
            rate = float(baseline.uses[first] / known.n_docs)
            found.append(Theme(None, phrases, docs, rate, sentences))
        return found

    def in_texts(self, docs: Array) -> Baseline:
        weights = self.weights * docs
        return Baseline(weights @ self.present, weights.sum(), weights @ self.n_words)

    def in_training(self, known: DomainModel) -> Baseline:
        """A checkpoint has counts of single words only."""
        uses = np.append(known.doc_counts, 0)[known.index.get_indexer(self.keys)]
        return Baseline(uses, known.n_docs, float(known.doc_counts.sum()))

    def holders(self, terms: list[int], baseline: Baseline) -> Array:
        """The texts that have more of a theme's words than chance would give them."""
        by_chance = poisson.isf(_STRAYS, (baseline.uses[terms] + 0.5).sum() / baseline.n_docs)
        return self.present[:, terms].sum(axis=1) > min(by_chance, len(terms) // 3)

    def growth(self, weights: Array, baseline: Baseline) -> float:
        """Longer texts hold more of every word, without any having risen."""
        return max(
            weights.sum() / baseline.n_docs, weights @ self.n_words / max(baseline.n_words, 1)
        )

    def themes(
        self,
        after: Array,
        baseline: Baseline,
        usable: Array | np.bool_,
        n_tests: int,
        overlap: float = 0.5,
    ) -> list[list[int]]:
        weights, before = self.weights * after, baseline.uses
        uses, growth = weights @ self.present, self.growth(weights, baseline)
        whole = np.floor(uses + 1e-6).astype(int)
        p_values = bdtrc(
            whole - 1, whole + np.ceil(before - 1e-6).astype(int), growth / (1 + growth)
        )
        rose = usable & (uses >= _LEAST_USES) & (uses >= LEAST_RISE * growth * before)
        rose &= p_values * len(p_values) * n_tests < FALSE_ALARMS
        merit = uses * np.log((uses + 1) / (growth * before + 1))
        waiting = np.flatnonzero(rose)[np.argsort(-merit[rose], kind="stable")][:_MOST_TERMS]
        later = (sparse.diags_array(after.astype(np.float32)) @ self.present[:, waiting]).tocsc()
        themes: list[list[int]] = []
        left = np.ones(len(waiting), bool)
        while left.any() and len(themes) < _MOST_THEMES:
            members = np.arange(len(waiting)) == left.argmax()
            for _ in range(3):  # a phrase joins if enough of its texts are the theme's
                docs = later @ members.astype(np.float32) >= min(2, members.sum() - 1 or 1)
                members |= left & ((weights * docs) @ later >= overlap * (weights @ later))
            left &= ~members
            themes.append(waiting[members].tolist())
        return themes

    def _hold(self, terms: list[int], before: Array, after: Array) -> Array:
        """The texts that have so many of a theme's phrases as few earlier texts had."""
        counts = self.present[:, terms].sum(axis=1)
        enough = counts >= np.arange(1, min(len(terms), 15) + 1)[:, None]
        merit = enough[:, after].mean(axis=1) - 3 * LEAST_RISE * enough[:, before].mean(axis=1)
        return enough[merit.argmax() if merit.max() > 0 else 0]

    def _shown(self, terms: list[int], docs: Array) -> tuple[list[str], Array, int]:
        """A theme's phrases, its typical sentences, and the term of its first phrase."""
        corpus, ids = self.corpus, self.kept[terms]
        phrases: list[str] = []
        spelt = completed(self.terms.spellings(ids[:40]), corpus)
        for phrase in dict.fromkeys(filter(None, spelt)):
            words = set(phrase.split())
            inside = [at for at, other in enumerate(phrases) if set(other.split()) < words]
            if inside and inside[0] > 0 and " " not in phrases[inside[0]]:
                phrases[inside[0]] = phrase  # "student privacy" says more than "privacy"
            elif not any(words & {w for w in other.split() if len(w) > 3} for other in phrases):
                phrases.append(phrase)
        scores = self._in_sentences[:, ids] @ (1 / np.sqrt(np.arange(len(ids)) + 2))
        scores *= docs[corpus.sentence_docs] / np.sqrt(corpus.word_counts + 10)
        ranked = np.argsort(-scores, kind="stable")[: min(2000, np.count_nonzero(scores))]
        sentences = np.array(unlike(self._in_sentences, ranked, 3), int)
        return phrases[:_MOST_SHOWN], sentences, terms[np.argmax(list(map(bool, spelt)))]
