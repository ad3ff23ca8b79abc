"""Fitting the two stages, so that the second learns only from texts that the first did not see."""

from typing import NamedTuple

import numpy as np

from softnn.core.arrays import Array
from softnn.core.device import map_torch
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
from softnn.models.context.windows import Windows, n_cell_features
from softnn.models.evidence import Evidence
from softnn.models.linear.fit import LinearTrainer
from softnn.models.linear.terms import Lexicon
from softnn.models.options import CnnOptions, LinearOptions, Settings
from softnn.models.protocol import Trial
from softnn.models.weights import Weights, to_device
from softnn.text.copies import copy_groups
from softnn.text.corpus import Corpus
from softnn.text.folds import assign_blocks

_MOST_TERMS = 200_000  # of each kind
_MOST_TABLE_CELLS = 6_000_000  # terms × classes
_LEAST_HELD_OUT = 20  # documents; with fewer, only the first stage is fitted
_SENTENCES_TO_BLEND = 4000
_MOST_MIXTURES = 12_000
_MOST_STEPS = 900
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

    def run(self) -> tuple[Stages, list[Trial]]:
        if self.n_held_out < _LEAST_HELD_OUT or len(self.held_out[0]) == 0:
            evidence = self._fit_evidence(None, None, self.rng)
            blend = self._fit_blend(evidence, np.flatnonzero(self.targets.labelled))
            return Stages(self.lexicon, evidence, blend, self._new_context(blend), []), []

        cnn, losses = self._fit_cnn() if isinstance(self.options, CnnOptions) else (None, [])
        announce("Fitting the linear evidence")
        rngs = self.rng.spawn(self.options.folds + 1)
        first, final = map_threads(
            lambda fold: self._fit_evidence(fold, cnn, rngs[-1 if fold is None else fold]),
            (0, None),
        )
        blend = self._fit_blend(first, self.held_out[0])
        # The CNN has only the first fold to show what it is worth, so that fold gets more weight.
        parts = np.ones(self.options.folds)
        parts[0] = 2.0 if cnn else 1
        n_mixtures = min(_MOST_MIXTURES, 30 * self.n_held_out) * parts / parts.sum()

        def lessons_of(fold: int) -> list[Lesson]:
            evidence = self._fit_evidence(fold, None, rngs[fold]) if fold else first
            return self._lessons(evidence, blend, fold, int(n_mixtures[fold]), rngs[fold])

        folds = [fold for fold, docs in enumerate(self.held_out) if len(docs)]
        lessons = [lesson for part in map_torch(lessons_of, folds) for lesson in part]
        context = self._new_context(blend)
        if self.options.context:
            n_steps = min(_MOST_STEPS, 150 + self.n_held_out // 4)
            train_context(context.weights, lessons, n_steps, self.rng)
        announce("Calibrating")
        trials = map_torch(lambda lesson: self._trial(context, *lesson), lessons)
        return Stages(self.lexicon, final, blend, context, losses), trials

    def _fit_cnn(self) -> tuple[CnnEvidence, list[float]]:
        assert isinstance(self.options, CnnOptions)
        announce("Building word vectors")
        epochs = self.options.epochs
        if isinstance(epochs, str):
            epochs = int(np.clip(500 / np.sqrt(self.targets.labelled.sum()), 4, 14))
        trainer = CnnTrainer(
            self.terms,
            len(self.lexicon.stems),
            self.targets,
            self.doc_weights,
            self.settings.embedding.dimensions,
            self.options.filters,
            self.settings.device,
            self.rng,
        )
        return trainer.fit(np.isin(np.arange(len(self.corpus)), self.held_out[0]), epochs)

    def _fit_evidence(
        self, without_fold: int | None, cnn: CnnEvidence | None, rng: np.random.Generator
    ) -> Evidence:
        docs = np.flatnonzero(self.targets.labelled & (self.folds != without_fold))
        return Evidence(self.linear.fit(docs, rng), cnn)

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

    def _new_context(self, blend: Blend) -> Context:
        if not self.options.context:
            return Context({}, 1.0)
        weights = new_weights(n_cell_features(len(blend.weights)), self.n_classes, self.rng)
        own_part = _OWN_PART_IF_GUESSED if is_single_sentences(self.corpus) else 0.0
        return Context(to_device(weights, self.settings.device), own_part)

    def _lessons(
        self, evidence: Evidence, blend: Blend, fold: int, n_mixtures: int, rng: np.random.Generator
    ) -> list[Lesson]:
        word_table, lessons = evidence.linear.word_table(self.terms), []
        for exercise in make_exercises(
            self.corpus, self.targets, self.doc_weights, self.held_out[fold], n_mixtures, rng
        ):
            terms = self.lexicon.reread(self.terms, exercise.corpus)
            parts = [
                evidence.windows(terms, word_table, blend, *run) for run in evidence.runs(terms)
            ]
            lessons.append((exercise, Windows.join(parts)))
        return lessons

    def _trial(self, context: Context, exercise: Exercise, windows: Windows) -> Trial:
        shares = window_shares(context, windows, self.n_classes)
        return Trial(exercise.corpus, shares, exercise.targets.shares, exercise.is_real)
