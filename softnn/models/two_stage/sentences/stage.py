"""What the stages for highlights and for codes share: fitting, judging and reading."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from softnn.core.arrays import Array, normalise_rows, offsets_of, take_rows
from softnn.core.device import map_torch, one_torch_thread
from softnn.data.labels import Targets
from softnn.models.folds import LEAST_HELD_OUT
from softnn.models.protocol import HeldOut, Output
from softnn.models.two_stage.context.windows import cut_windows
from softnn.models.two_stage.cross_fit import CrossFit, Fold, Sources
from softnn.models.two_stage.evidence.source import Scores, score_all
from softnn.models.two_stage.terms import Terms

_LONGEST_SECTION = 512  # sentences; context ends there
_MOST_SENTENCES, _MOST_CELLS = 20_000, 1_000_000  # of a fold; sentences × classes
_RATES = 1e-6, 12  # between which a mention's logit is finite


class Scored(NamedTuple):
    """Labelled documents, scored by sources that did not see them."""

    terms: Terms
    scores: Scores
    targets: Targets
    weights: Array
    sentences: sparse.csr_array | None


class SentenceStage(ABC):
    n_topics: int
    losses: list[float]

    @classmethod
    @abstractmethod
    def fit(cls, parts: Sequence[Scored], fit: CrossFit, rng: np.random.Generator) -> Self: ...

    @abstractmethod
    def predict(self, terms: Terms, scores: Scores) -> tuple[Array, Array]:
        """(n_sentences, n_topics) twice: shares that sum to `on_topic`; and rates of mention.

        A text lacks a topic with the probability exp(-sum of its sentences' rates).
        """

    def tune(self, judged: Sequence[tuple[Self, Scored]]) -> None:  # noqa: B027
        """Make any last choice, from how other stages do on texts that they did not see."""

    def read(self, sources: Sources, terms: Terms) -> Output:
        corpus = terms.corpus
        docs, lengths = cut_windows(corpus.sentence_offsets, _LONGEST_SECTION)
        texts, offsets = [corpus.texts[doc] for doc in docs.tolist()], offsets_of(lengths)
        cut = replace(terms, corpus=replace(corpus, texts=texts, sentence_offsets=offsets))
        shares = np.empty((corpus.n_sentences, self.n_topics), np.float32)
        by_section = np.empty((len(docs), self.n_topics), np.float32)

        def fill(run: tuple[int, int]) -> None:
            part = cut.part(*run)
            shares[slice(*offsets[list(run)])], rates = self.predict(part, score_all(sources, part))
            by_section[slice(*run)] = part.corpus.by_document(rates)

        map_torch(fill, cut.runs(self.n_topics))
        rates = np.zeros((len(corpus), self.n_topics), np.float32)
        np.add.at(rates, docs, by_section)
        return Output(shares, _logits(rates))


def _logits(rates: Array) -> Array:
    return np.log(np.expm1(rates.clip(*_RATES)))


def fit_stage(kind: type[SentenceStage], fit: CrossFit) -> tuple[SentenceStage, Iterable[HeldOut]]:
    """Each fold is answered by a stage that was fitted to other folds alone."""

    def score(fold: Fold, rng: np.random.Generator) -> Scored:
        sources, docs = fold[0], rng.permutation(fold[1])
        ends = np.cumsum(np.diff(fit.corpus.sentence_offsets)[docs])
        docs = docs[: np.searchsorted(ends, min(_MOST_SENTENCES, _MOST_CELLS // fit.n_classes)) + 1]
        terms, rows = (
            fit.terms_of(fit.corpus.take(docs)),
            take_rows(fit.corpus.sentence_offsets, docs)[0],
        )
        sentences = None if fit.sentences is None else fit.sentences[rows]
        # With many labels, a fold's tables of the whole vocabulary are too large to keep.
        scores = score_all(sources, replace(terms, word_tables=WeakKeyDictionary()))
        return Scored(terms, scores, fit.targets.take(docs), fit.weights[docs], sentences)

    every = fit.final, np.flatnonzero(fit.targets.is_read)
    scored = fit.map(score, list(fit.outer.values()) or [every])
    if fit.n_texts < LEAST_HELD_OUT or not fit.outer:
        with one_torch_thread():
            return kind.fit(scored, fit, fit.rng), []
    lessons = [scored[1::2], scored[::2]]
    if fit.is_nested:
        lessons = [fit.map(score, inner) for inner in fit.inner.values()]
    stage, *judges = fit.map(lambda parts, rng: kind.fit(parts, fit, rng), [scored, *lessons])
    judged = [(judges[place % len(judges)], part) for place, part in enumerate(scored)]
    with one_torch_thread():
        stage.tune(judged)

    def held_out(pair: tuple[SentenceStage, Scored], rng: np.random.Generator) -> HeldOut:
        judge, (terms, scores, targets, *_) = pair
        shares, rates = judge.predict(terms, scores)
        true = normalise_rows(targets.shares[:, : stage.n_topics])
        return HeldOut(terms.corpus, shares, true, True, _logits(terms.corpus.by_document(rates)))

    return stage, fit.map(held_out, judged)
