"""Fitting the two stages, so that the second learns only from texts that the first did not see."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from softnn.core.arrays import Array, normalise_rows
from softnn.core.device import map_torch, one_torch_thread
from softnn.core.progress import announce
from softnn.data.labels import Targets
from softnn.embeddings.build import encoder_for
from softnn.embeddings.pretrained import SentenceEncoder
from softnn.embeddings.vectors import WordEncoder
from softnn.models.cnn.evidence import CnnEvidence
from softnn.models.cnn.train import CnnTrainer
from softnn.models.context.apply import Context, window_shares
from softnn.models.context.blend import Blend
from softnn.models.context.exercises import Exercise, is_single_sentences, make_exercises
from softnn.models.context.network import new_weights
from softnn.models.context.train import train_context
from softnn.models.context.windows import Windows
from softnn.models.dense.fit import DenseTrainer
from softnn.models.dense.lookup import SentenceVectors
from softnn.models.evidence import Evidence
from softnn.models.linear.fit import LinearTrainer
from softnn.models.linear.terms import Lexicon, Terms
from softnn.models.options import CnnOptions, LinearOptions, Settings
from softnn.models.protocol import Trial
from softnn.models.trials import LEAST_HELD_OUT
from softnn.models.weights import to_device
from softnn.text.copies import copy_groups
from softnn.text.corpus import Corpus
from softnn.text.folds import assign_blocks

_MOST_TERMS = 200_000  # of each kind
_MOST_TABLE_CELLS = 5_000_000  # terms × classes
_SENTENCES_TO_BLEND = 4000
_MOST_MIXTURES = 12_000
_MOST_CLASSES_SIDE_BY_SIDE = 200  # with more, two folds at once take gigabytes
_MOST_STEPS = 900
_MOST_TO_NEST, _INNER_FOLDS, _MOST_INNER_STEPS = 1000, 3, 40
_EVERY_ROW_COUNTS = 4000  # up to this many documents, it pays to train the CNN again on all
_TOWARD_CNN = 0.5  # of its worth for one sentence: its errors repeat through a document
# Trained on single sentences, the context stage has only guessed how real texts run.
_OWN_PART_IF_GUESSED = 0.4
_OWN_PART_WITH_ENCODER = 0.7  # a sentence alone then says more

_OFTEN_SEVERAL = 0.03  # of the labelled documents

Lesson = tuple[Exercise, Windows]


class Stages(NamedTuple):
    lexicon: Lexicon
    encoder: SentenceEncoder | WordEncoder | None
    evidence: Evidence
    blend: Blend
    context: Context
    cnn_losses: list[float]
    context_losses: list[float]


class Guesses(NamedTuple):
    """For targets that are mostly guessed. Only the known ones give trials."""

    is_known: Array
    without: Callable[[Array], Targets]  # the guesses, had the labels of this mask not been known


class Training:
    def __init__(
        self,
        corpus: Corpus,
        targets: Targets,
        options: LinearOptions,
        settings: Settings,
        guesses: Guesses | None = None,
    ) -> None:
        self.guesses = guesses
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
        self.linear = LinearTrainer(self.lexicon, self.terms, self.doc_weights)

        self.encoder = encoder_for(settings.embedding, corpus, settings.device, settings.seed)
        self.dense = None
        if self.encoder:
            self.vectors = SentenceVectors.of(corpus, self.encoder)
            self.dense = DenseTrainer(
                corpus, self.vectors(corpus), self.doc_weights, settings.device
            )
        classes = np.where(targets.labelled, targets.shares.argmax(axis=1), -1)
        self.folds = assign_blocks(classes, groups, options.folds)
        self.held_out = [self._held_out(fold) for fold in range(options.folds)]
        self.n_held_out = len(np.unique(groups[np.concatenate(self.held_out)]))
        self.groups = groups

    def _held_out(self, fold: int) -> Array:
        """A fold's labelled documents, but for those of a class that no other fold has."""
        inside, shares = self.folds == fold, self.targets.shares
        unlearned = ~shares[~inside].any(axis=0)
        return np.flatnonzero(inside & self.targets.labelled & ~shares[:, unlearned].any(axis=1))

    def run(self) -> tuple[Stages, Iterable[Trial]]:
        *rngs, final_rng, cnn_rng = self.rng.spawn(self.options.folds + 2)
        folds = [fold for fold, docs in enumerate(self.held_out) if len(docs)]
        if self.n_held_out < LEAST_HELD_OUT or len(folds) < 2:
            evidence = self._fit_linear([], final_rng)
            blend = self._fit_blend(evidence, np.flatnonzero(self.targets.labelled), self.rng)
            context = self._fit_context([], 0, self.rng)[0]
            return Stages(self.lexicon, self.encoder, evidence, blend, context, [], []), []

        announce("Fitting the linear evidence")
        *firsts, final = map_torch(
            lambda job: self._fit_linear(*job),
            [*(([fold], rngs[fold]) for fold in folds[:2]), ([], final_rng)],
        )
        ready = dict(zip(folds, firsts, strict=False))
        blend, spare = (
            self._fit_blend(ready[fold], self.held_out[fold], self.rng) for fold in ready
        )
        n_steps = min(_MOST_STEPS, 150 + self.n_held_out // 4, self.n_held_out // 2)
        is_nested = self.n_held_out <= _MOST_TO_NEST and len(folds) > 2

        def lessons_of(fold: int) -> tuple[list[Lesson], list[Lesson], Context | None]:
            """Those that teach the context stage; those that calibrate, and who answers them."""
            docs, rng = self.held_out[fold], rngs[fold]
            evidence = ready.get(fold) or self._fit_linear([fold], rng)
            own, judge = spare if fold == folds[0] else blend, None
            exercises = self._exercises(docs, rng)
            checks = lessons = self._lessons(evidence, own, exercises)
            if is_nested:
                own, judge = self._nested(fold, folds, n_steps, rng)
            if self.guesses:
                docs = docs[self.guesses.is_known[docs]]
                exercises = self._exercises(docs, rng) if len(docs) else []
            if is_nested or self.guesses:
                checks = self._lessons(evidence, own, exercises)
            # A label that only this fold has stands for those that the model has never met.
            rest = np.setdiff1d(np.flatnonzero((self.folds == fold) & self.targets.labelled), docs)
            if len(rest) and not self.guesses:
                checks = checks + self._lessons(evidence, own, self._exercises(rest, rng)[:1])
            return lessons, checks, judge

        if self.n_classes > _MOST_CLASSES_SIDE_BY_SIDE:
            by_fold = list(map(one_torch_thread()(lessons_of), folds))
        else:
            by_fold = map_torch(lessons_of, folds)
        lessons, checks, judges = zip(*by_fold, strict=True)
        jobs = [(lessons, n_steps)]
        jobs += [] if is_nested else [(lessons[half::2], n_steps // 2) for half in (1, 0)]
        (context, errors), *halves = map_torch(
            lambda job: self._fit_context(list(chain(*job[0][0])), job[0][1], job[1]),
            list(zip(jobs, self.rng.spawn(len(jobs)), strict=True)),
        )

        # One held-out fold is too little to teach the context stage a new input. So the CNN
        # joins through the blend, whose output that stage already knows how to read.
        losses: list[float] = []
        if isinstance(self.options, CnnOptions):
            docs = self.held_out[folds[0]]
            checked, cnn, losses = self._fit_cnn(self.options, docs, cnn_rng)
            first, final = replace(firsts[0], cnn=checked), replace(final, cnn=cnn)
            blend = blend.toward(self._fit_blend(first, docs, self.rng), _TOWARD_CNN)
        announce("Calibrating")
        if self.guesses and len(np.unique(self.groups[self.guesses.is_known])) < LEAST_HELD_OUT:
            checks = ()
        trials = (  # each is large
            self._trial(judges[place] or halves[place % 2][0], *lesson)
            for place, own in enumerate(checks)
            for lesson in own
        )
        return Stages(self.lexicon, self.encoder, final, blend, context, losses, errors), trials

    def _nested(
        self, fold: int, folds: list[int], n_steps: int, rng: np.random.Generator
    ) -> tuple[Blend, Context]:
        """A second stage that knows nothing of `fold`, not even through the evidence it learns."""
        others = [other for other in folds if other != fold]
        others = (others[fold:] + others[:fold])[:_INNER_FOLDS]
        inner = [(self._fit_linear([fold, other], rng), self.held_out[other]) for other in others]
        prior = normalise_rows(
            (self.doc_weights * (self.folds != fold)) @ self.targets.shares + 0.1
        )
        blend = self._fit_blend(*inner[0], rng).with_prior(prior)
        lessons = [
            lesson
            for evidence, docs in inner
            for lesson in self._lessons(evidence, blend, self._exercises(docs, rng, 10))
        ]
        return blend, self._fit_context(lessons, min(n_steps, _MOST_INNER_STEPS), rng)[0]

    def _fit_cnn(
        self, options: CnnOptions, docs: Array, rng: np.random.Generator
    ) -> tuple[CnnEvidence, CnnEvidence, list[float]]:
        """The CNN that has not seen the first fold, the one to keep, and the held-out losses."""
        announce("Building word vectors")
        epochs = options.epochs
        if isinstance(epochs, str):
            epochs = int(np.clip(500 / np.sqrt(self.targets.labelled.sum()), 4, 14))
        trainer = CnnTrainer(
            self.terms,
            self.lexicon.stems,
            self.encoder if isinstance(self.encoder, WordEncoder) else None,
            self.targets,
            self.doc_weights,
            self.settings.embedding.dimensions,
            options.filters,
            self.settings.device,
            rng,
        )
        held_out = np.isin(np.arange(len(self.corpus)), docs)
        if self.n_held_out > _EVERY_ROW_COUNTS:
            checked, losses = trainer.fit(held_out, epochs)
            return checked, checked, losses
        with one_torch_thread():  # a small corpus has small batches
            checked, losses = trainer.fit(held_out, epochs)
            return checked, trainer.fit(held_out & False, 1 + int(np.argmin(losses)))[0], losses

    def _fit_linear(self, without: list[int], rng: np.random.Generator) -> Evidence:
        targets, hidden = self.targets, np.isin(self.folds, without)
        if self.guesses and (hidden & self.guesses.is_known).any():
            targets = self.guesses.without(hidden)
        docs = np.flatnonzero(targets.labelled & ~hidden)
        linear = self.linear.fit(docs, targets.take(docs), rng)
        return Evidence(linear, self.dense.fit(docs, targets.shares, rng) if self.dense else None)

    def _terms_of(self, regrouped: Corpus) -> Terms:
        terms = self.lexicon.reread(self.terms, regrouped)
        return replace(terms, vectors=self.vectors(regrouped)) if self.dense else terms

    def _fit_blend(self, evidence: Evidence, docs: Array, rng: np.random.Generator) -> Blend:
        held = self.corpus.take(docs)
        sizes = np.diff(held.sentence_offsets)[held.sentence_docs]
        # Long documents have many sentences, and must not decide alone.
        order = np.argsort(rng.exponential(size=held.n_sentences) * np.sqrt(sizes))
        sample = order[: min(_SENTENCES_TO_BLEND, 400_000 // self.n_classes)]
        alone = held.regroup(sample, np.arange(len(sample) + 1))
        terms = self._terms_of(alone)
        scores = evidence.score(terms, evidence.linear.word_table(terms), 0, len(alone))
        shares = self.targets.shares[docs[held.sentence_docs[sample]]]
        weights = shares @ self.prior**-0.7 * np.minimum(alone.word_counts, 20)
        return Blend.fit(scores.sentences, shares, weights, self.prior)

    def _fit_context(
        self, lessons: list[Lesson], n_steps: int, rng: np.random.Generator
    ) -> tuple[Context, list[float]]:
        if not self.options.context:
            return Context({}, 1.0), []
        arrays = new_weights(self.n_classes, self.dense is not None, rng)
        weights = to_device(arrays, self.settings.device)
        errors = train_context(weights, lessons, n_steps, rng) if lessons else []
        own_part = 0.0
        if is_single_sentences(self.corpus):
            is_pretrained = isinstance(self.encoder, SentenceEncoder)
            own_part = _OWN_PART_WITH_ENCODER if is_pretrained else _OWN_PART_IF_GUESSED
        return Context(weights, own_part), errors

    def _exercises(self, docs: Array, rng: np.random.Generator, each: int = 30) -> list[Exercise]:
        n_mixtures = min(_MOST_MIXTURES // self.options.folds, each * len(docs))
        return make_exercises(self.corpus, self.targets, self.doc_weights, docs, n_mixtures, rng)

    def _lessons(self, evidence: Evidence, blend: Blend, exercises: list[Exercise]) -> list[Lesson]:
        word_table, lessons = evidence.linear.word_table(self.terms), []
        for exercise in exercises:
            terms = self._terms_of(exercise.corpus)
            parts = [
                evidence.windows(terms, word_table, blend, *run) for run in evidence.runs(terms)
            ]
            if (
                exercise.is_real
                and self.targets.is_list[self.targets.labelled].mean() >= _OFTEN_SEVERAL
            ):
                exercise = exercise._replace(margins=evidence.margins(terms, word_table))
            lessons.append((exercise, Windows.join(parts)))
        return lessons

    @one_torch_thread()
    def _trial(self, context: Context, exercise: Exercise, windows: Windows) -> Trial:
        shares = window_shares(context, windows, self.n_classes)
        return Trial(
            exercise.corpus, shares, exercise.targets.shares, exercise.is_real, exercise.margins
        )
