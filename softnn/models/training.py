"""Fitting the two stages, so that the second learns only from texts that the first did not see."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from softnn.core.arrays import Array
from softnn.core.device import map_torch, one_torch_thread
from softnn.core.progress import announce
from softnn.core.threads import map_threads
from softnn.data.labels import Targets
from softnn.models.cnn.evidence import CnnEvidence
from softnn.models.cnn.train import CnnTrainer
from softnn.models.context.apply import Context, window_shares
from softnn.models.context.blend import Blend
from softnn.models.context.exercises import Exercise, is_single_sentences, make_exercises
from softnn.models.context.network import new_weights
from softnn.models.context.train import train_context
from softnn.models.context.windows import Windows
from softnn.models.evidence import Evidence
from softnn.models.linear.fit import LinearTrainer
from softnn.models.linear.terms import Lexicon
from softnn.models.options import CnnOptions, LinearOptions, Settings
from softnn.models.protocol import Trial
from softnn.models.weights import to_device
from softnn.text.copies import copy_groups
from softnn.text.corpus import Corpus
from softnn.text.folds import assign_blocks

_MOST_TERMS = 200_000  # of each kind
_MOST_TABLE_CELLS = 5_000_000  # terms × classes
_LEAST_HELD_OUT = 20  # documents; with fewer, only the first stage is fitted
_SENTENCES_TO_BLEND = 4000
_MOST_MIXTURES = 12_000
_MOST_STEPS = 900
_EVERY_ROW_COUNTS = 4000  # up to this many documents, it pays to train the CNN again on all
_TOWARD_CNN = 0.5  # of its worth for one sentence: its errors repeat through a document
# Trained on single sentences, the context stage has only guessed how real texts run.
_OWN_PART_IF_GUESSED = 0.4

Lesson = tuple[Exercise, Windows]


class Stages(NamedTuple):
    lexicon: Lexicon
    evidence: Evidence
    blend: Blend
    context: Context
    cnn_losses: list[float]


class Training:
    def __init__(
        self, corpus: Corpus, targets: Targets, options: LinearOptions, settings: Settings
    ) -> None:
        announce("Counting terms")
        self.corpus, self.targets, self.options, self.settings = corpus, targets, options, settings
        self.rng = np.random.default_rng(settings.seed)
        self.n_classes = len(targets.classes)
        self.lexicon = Lexicon.learn(corpus, min(_MOST_TERMS, _MOST_TABLE_CELLS // self.n_classes))
        self.terms = self.lexicon.read(corpus)

        groups = copy_groups(corpus)
        copies = np.bincount(groups, targets.labelled)[groups]
        # The hundredth copy of a form letter says little that the first did not.
        self.doc_weights = np.maximum(copies, 1) ** -0.5
        self.prior = self.doc_weights @ targets.shares / (self.doc_weights @ targets.labelled)
        self.linear = LinearTrainer(self.lexicon, self.terms, targets, self.doc_weights)

        classes = np.where(targets.labelled, targets.shares.argmax(axis=1), -1)
        self.folds = assign_blocks(classes, groups, options.folds)
        self.held_out = [self._held_out(fold) for fold in range(options.folds)]
        self.n_held_out = sum(map(len, self.held_out))

    def _held_out(self, fold: int) -> Array:
        """A fold's labelled documents, but for those of a class that no other fold has."""
        inside, shares = self.folds == fold, self.targets.shares
        unlearned = ~shares[~inside].any(axis=0)
        return np.flatnonzero(inside & self.targets.labelled & ~shares[:, unlearned].any(axis=1))

    def run(self) -> tuple[Stages, Iterable[Trial]]:
        *rngs, final_rng, cnn_rng = self.rng.spawn(self.options.folds + 2)
        context = self._new_context()
        if self.n_held_out < _LEAST_HELD_OUT or len(self.held_out[0]) == 0:
            evidence = self._fit_linear(None, final_rng)
            blend = self._fit_blend(evidence, np.flatnonzero(self.targets.labelled))
            return Stages(self.lexicon, evidence, blend, context, []), []

        announce("Fitting the linear evidence")
        first, final = map_threads(
            lambda job: self._fit_linear(*job), ((0, rngs[0]), (None, final_rng))
        )
        blend = self._fit_blend(first, self.held_out[0])

        def lessons_of(fold: int) -> list[Lesson]:
            evidence = self._fit_linear(fold, rngs[fold]) if fold else first
            return self._lessons(evidence, blend, self._exercises(fold, rngs[fold]))

        by_fold = map_torch(lessons_of, [f for f, docs in enumerate(self.held_out) if len(docs)])
        if self.options.context:
            n_steps = min(_MOST_STEPS, 150 + self.n_held_out // 4)
            with one_torch_thread():
                train_context(context.weights, list(chain(*by_fold)), n_steps, self.rng)

        # One held-out fold is too little to teach the context stage a new input. So the CNN
        # joins through the blend, whose output that stage already knows how to read.
        losses: list[float] = []
        if isinstance(self.options, CnnOptions):
            checked, cnn, losses = self._fit_cnn(self.options, cnn_rng)
            first, final = replace(first, cnn=checked), replace(final, cnn=cnn)
            blend = blend.toward(self._fit_blend(first, self.held_out[0]), _TOWARD_CNN)
            by_fold[0] = self._lessons(first, blend, [exercise for exercise, _ in by_fold[0]])
        announce("Calibrating")
        trials = (self._trial(context, *lesson) for lesson in chain(*by_fold))  # each is large
        return Stages(self.lexicon, final, blend, context, losses), trials

    def _fit_cnn(
        self, options: CnnOptions, rng: np.random.Generator
    ) -> tuple[CnnEvidence, CnnEvidence, list[float]]:
        """The CNN that has not seen the first fold, the one to keep, and the held-out losses."""
        announce("Building word vectors")
        epochs = options.epochs
        if isinstance(epochs, str):
            epochs = int(np.clip(500 / np.sqrt(self.targets.labelled.sum()), 4, 14))
        trainer = CnnTrainer(
            self.terms,
            len(self.lexicon.stems),
            self.targets,
            self.doc_weights,
            self.settings.embedding.dimensions,
            options.filters,
            self.settings.device,
            rng,
        )
        held_out = np.isin(np.arange(len(self.corpus)), self.held_out[0])
        if self.n_held_out > _EVERY_ROW_COUNTS:
            checked, losses = trainer.fit(held_out, epochs)
            return checked, checked, losses
        with one_torch_thread():  # a small corpus has small batches
            checked, losses = trainer.fit(held_out, epochs)
            return checked, trainer.fit(held_out & False, 1 + int(np.argmin(losses)))[0], losses

    def _fit_linear(self, without_fold: int | None, rng: np.random.Generator) -> Evidence:
        docs = np.flatnonzero(self.targets.labelled & (self.folds != without_fold))
        return Evidence(self.linear.fit(docs, rng))

    def _fit_blend(self, evidence: Evidence, docs: Array) -> Blend:
        held = self.corpus.take(docs)
        sizes = np.diff(held.sentence_offsets)[held.sentence_docs]
        # Long documents have many sentences, and must not decide alone.
        order = np.argsort(self.rng.exponential(size=held.n_sentences) * np.sqrt(sizes))
        sample = order[: min(_SENTENCES_TO_BLEND, 400_000 // self.n_classes)]
        alone = held.regroup(sample, np.arange(len(sample) + 1))
        terms = self.lexicon.reread(self.terms, alone)
        scores = evidence.score(terms, evidence.linear.word_table(terms), 0, len(alone))
        shares = self.targets.shares[docs[held.sentence_docs[sample]]]
        weights = shares @ self.prior**-0.7 * np.minimum(alone.word_counts, 20)
        return Blend.fit(scores.sentences, shares, weights, self.prior)

    def _new_context(self) -> Context:
        if not self.options.context:
            return Context({}, 1.0)
        weights = new_weights(self.n_classes, self.rng)
        own_part = _OWN_PART_IF_GUESSED if is_single_sentences(self.corpus) else 0.0
        return Context(to_device(weights, self.settings.device), own_part)

    def _exercises(self, fold: int, rng: np.random.Generator) -> list[Exercise]:
        n_mixtures = min(_MOST_MIXTURES, 30 * self.n_held_out) // self.options.folds
        docs = self.held_out[fold]
        return make_exercises(self.corpus, self.targets, self.doc_weights, docs, n_mixtures, rng)

    def _lessons(self, evidence: Evidence, blend: Blend, exercises: list[Exercise]) -> list[Lesson]:
        word_table, lessons = evidence.linear.word_table(self.terms), []
        for exercise in exercises:
            terms = self.lexicon.reread(self.terms, exercise.corpus)
            parts = [
                evidence.windows(terms, word_table, blend, *run) for run in evidence.runs(terms)
            ]
            lessons.append((exercise, Windows.join(parts)))
        return lessons

    @one_torch_thread()
    def _trial(self, context: Context, exercise: Exercise, windows: Windows) -> Trial:
        shares = window_shares(context, windows, self.n_classes)
        return Trial(exercise.corpus, shares, exercise.targets.shares, exercise.is_real)
