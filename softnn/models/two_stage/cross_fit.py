"""Fitting both stages, so that each learns only from texts that the one before it did not see.

The same goes for what is calibrated above them: no part that answers a held-out text has
learned from it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import chain, combinations
from typing import Any, NamedTuple

import numpy as np

from softnn.core.arrays import Array
from softnn.core.device import map_torch, one_torch_thread
from softnn.core.progress import announce
from softnn.data.labels import Targets
from softnn.embeddings.build import encoder_for
from softnn.embeddings.pretrained import SentenceEncoder
from softnn.models.folds import LEAST_HELD_OUT, label_folds
from softnn.models.options import LinearOptions
from softnn.models.protocol import HeldOut, Runtime
from softnn.models.registry import evidence_class
from softnn.models.two_stage.context.examples import (
    Examples,
    is_single_sentences,
    mixtures_of,
    real_examples,
)
from softnn.models.two_stage.context.stage import ContextStage
from softnn.models.two_stage.context.windows import Windows, build_windows
from softnn.models.two_stage.evidence.blend import Blend
from softnn.models.two_stage.evidence.source import Evidence, TrainingSet, score_all
from softnn.models.two_stage.stages import Stages
from softnn.models.two_stage.terms import Lexicon, SentenceVectors, Terms
from softnn.text.copies import copy_groups, copy_weights
from softnn.text.corpus import Corpus

_MOST_TERMS = 200_000  # of each kind
_MOST_TABLE_CELLS = 5_000_000  # terms × classes
_MOST_SENTENCES_TO_BLEND, _MOST_CELLS_TO_BLEND = 4000, 400_000
_FULL_SENTENCE = 20  # words; a longer one weighs no more
_MOST_CLASSES_SIDE_BY_SIDE = 200  # with more, two folds at once take gigabytes
_OFTEN_SEVERAL = 0.03  # of the labelled documents
# A fold's labels shape the evidence of the other folds, and a second stage that learns from that
# evidence finds traces of them. Up to this many texts the traces matter, so the folds are nested.
_MOST_TO_NEST = 1000
_INNER_STEPS, _INNER_MIXTURES = 40, 0.25  # at most; and their part of the usual number

Sources = dict[str, Evidence]
Scored = tuple[Examples, Windows]


class Guesses(NamedTuple):
    """For targets that are mostly guessed. Only the known ones calibrate."""

    is_known: Array
    without: Callable[[Array], Targets]  # the guesses, had the labels of this mask not been known


class CrossFit:
    def __init__(
        self,
        corpus: Corpus,
        targets: Targets,
        options: LinearOptions,
        runtime: Runtime,
        guesses: Guesses | None = None,
    ) -> None:
        announce("Counting terms")
        self.corpus, self.targets, self.guesses = corpus, targets, guesses
        self.options, self.settings, self.runtime = options, options.trainer, runtime
        self.rng, self.n_classes = np.random.default_rng(runtime.seed), len(targets.classes)
        lexicon = Lexicon.learn(corpus, min(_MOST_TERMS, _MOST_TABLE_CELLS // self.n_classes))
        self.encoder = encoder_for(runtime.embedding, corpus, runtime.device, runtime.seed)
        self.vectors = SentenceVectors(corpus, self.encoder) if self.encoder else None
        self.terms = lexicon.read(corpus, self.vectors(corpus) if self.vectors else None)
        names = ["linear", *["encoder"] * bool(self.encoder), *options.sources]
        self.kinds = {name: evidence_class(name) for name in names}
        # The hundredth copy of a form letter says little that the first did not.
        self.weights = copy_weights(corpus, targets.labelled) ** 0.5
        self.folds = label_folds(corpus, targets, options.folds)
        self.held_out = {
            fold: docs for fold in range(options.folds) if len(docs := self._learnable(fold))
        }
        self.has_lists = targets.is_list[targets.labelled].mean() >= _OFTEN_SEVERAL

    def _learnable(self, fold: int) -> Array:
        """A fold's labelled documents, but for those of a class that no other fold has."""
        inside, shares = self.folds == fold, self.targets.shares
        unlearned = ~shares[~inside].any(axis=0)
        return np.flatnonzero(inside & self.targets.labelled & ~shares[:, unlearned].any(axis=1))

    def _count(self, docs: Iterable[Array]) -> int:
        """Near-copies count once."""
        return len(np.unique(copy_groups(self.corpus)[list(chain(*docs))]))

    def run(self) -> tuple[Stages, Iterable[HeldOut]]:
        folds, n_texts = list(self.held_out), self._count(self.held_out.values())
        if n_texts < LEAST_HELD_OUT or len(folds) < 2:
            sources, docs = self._fit_sources((), self.rng), np.flatnonzero(self.targets.labelled)
            blend = self._fit_blend([(sources, docs)], (), self.rng)
            return self._stages(sources, blend, self._fit_context(blend, [], 0, self.rng)), []

        announce("Fitting the evidence")
        is_nested = n_texts <= _MOST_TO_NEST and len(folds) > 2
        pairs = [(a, b) for a, b in combinations(folds, 2) if is_nested and _are_near(a, b, folds)]
        hidden = [(), *((fold,) for fold in folds), *pairs]
        fitted = dict(zip(hidden, self._map(self._fit_sources, hidden), strict=True))
        outer = {fold: (fitted[fold,], docs) for fold, docs in self.held_out.items()}
        blend = self._fit_blend(list(outer.values()), (), self.rng)
        n_steps = self.settings.context.n_steps(n_texts)
        second_stage = self._nested if is_nested else self._by_halves
        context, checks = second_stage(fitted, blend, n_steps)
        sources, blend = self._with_late_sources(fitted[()], blend, folds[0], fitted[folds[0],])
        announce("Calibrating")
        if self.guesses and self._count([np.flatnonzero(self.guesses.is_known)]) < LEAST_HELD_OUT:
            checks = []
        return self._stages(sources, blend, context), self._held_out_predictions(checks)

    def _nested(
        self, fitted: dict[Any, Sources], blend: Blend, n_steps: int
    ) -> tuple[ContextStage, list[tuple[ContextStage, list[Scored]]]]:
        """The stage to keep; and for each fold, one that knows nothing of it, with its examples."""

        def of_fold(fold: int, rng: np.random.Generator) -> tuple[list[Scored], Any]:
            inner = [
                (sources, self.held_out[sum(pair) - fold])
                for pair, sources in fitted.items()
                if len(pair) == 2 and fold in pair
            ]
            own = self._fit_blend(inner, (fold,), rng)
            scored = [
                self._score(sources, own, self._examples(docs, rng, _INNER_MIXTURES))
                for sources, docs in inner
            ]
            judge = self._fit_context(own, scored, min(n_steps, _INNER_STEPS), rng)
            examples = self._examples(self.held_out[fold], rng)
            checks = self._score(fitted[fold,], own, self._checks(fold, examples, rng))
            return self._score(fitted[fold,], blend, examples), (judge, checks)

        scored, checks = zip(*self._map(of_fold, list(self.held_out)), strict=True)
        with one_torch_thread():
            return self._fit_context(blend, scored, n_steps, self.rng), list(checks)

    def _by_halves(
        self, fitted: dict[Any, Sources], blend: Blend, n_steps: int
    ) -> tuple[ContextStage, list[tuple[ContextStage, list[Scored]]]]:
        """As `_nested`, but each half of the folds is answered by a stage fitted to the other."""
        folds = list(self.held_out)
        halves = [tuple(folds[::2]), tuple(folds[1::2])]
        blends = [
            self._fit_blend([(fitted[f,], self.held_out[f]) for f in other], half, self.rng)
            for half, other in zip(halves, halves[::-1], strict=True)
        ]

        def of_fold(fold: int, rng: np.random.Generator) -> tuple[list[Scored], list[Scored]]:
            sources, own = fitted[fold,], blends[folds.index(fold) % 2]
            examples = self._examples(self.held_out[fold], rng)
            scored, checks = self._score(sources, own, examples), self._checks(fold, examples, rng)
            if self.guesses:
                return scored, self._score(sources, own, checks)
            return scored, scored + self._score(sources, own, checks[len(examples) :])

        scored, checks = zip(*self._map(of_fold, folds), strict=True)
        jobs = [(scored, n_steps), (scored[1::2], n_steps // 2), (scored[::2], n_steps // 2)]
        context, *judges = self._map(
            lambda job, rng: self._fit_context(blend, job[0], job[1], rng), jobs
        )
        return context, [(judges[place % 2], own) for place, own in enumerate(checks)]

    def _with_late_sources(
        self, sources: Sources, blend: Blend, fold: int, checked: Sources
    ) -> tuple[Sources, Blend]:
        """One fold cannot teach the context stage a new input, but it can read the blend."""
        late = {name: kind for name, kind in self.kinds.items() if kind.is_late}
        if not late:
            return sources, blend
        is_held_out = np.isin(np.arange(len(self.corpus)), self.held_out[fold])
        data = self._training_set((fold,))._replace(validation=self.targets.only(is_held_out))
        first = {name: kind.fit(data, self.rng) for name, kind in late.items()}
        wider = self._fit_blend([(checked | first, self.held_out[fold])], (), self.rng)
        final = {name: one.refit(self._training_set(()), self.rng) for name, one in first.items()}
        return sources | final, blend.toward(wider, self.settings.blend.late_weight)

    def _map(self, function: Callable[[Any, np.random.Generator], Any], items: Sequence) -> list:
        """Each item has a generator of its own, so the number of threads changes nothing."""
        jobs = list(zip(items, self.rng.spawn(len(items)), strict=True))
        if self.n_classes > _MOST_CLASSES_SIDE_BY_SIDE:
            return [one_torch_thread()(function)(*job) for job in jobs]
        return map_torch(lambda job: function(*job), jobs)

    def _training_set(self, without: tuple[int, ...]) -> TrainingSet:
        targets, hidden = self.targets, np.isin(self.folds, without)
        if self.guesses and (hidden & self.guesses.is_known).any():
            targets = self.guesses.without(hidden)
        known = targets.only(~hidden)
        return TrainingSet(
            self.terms, known, self.weights, self.encoder, self.settings, self.runtime
        )

    def _fit_sources(self, without: tuple[int, ...], rng: np.random.Generator) -> Sources:
        data = self._training_set(without)
        return {name: kind.fit(data, rng) for name, kind in self.kinds.items() if not kind.is_late}

    def _terms_of(self, regrouped: Corpus) -> Terms:
        return self.terms.of(regrouped, self.vectors(regrouped) if self.vectors else None)

    def _fit_blend(
        self, parts: list[tuple[Sources, Array]], without: tuple[int, ...], rng: np.random.Generator
    ) -> Blend:
        """On a sample of the sentences of each part's documents, as its sources score them."""
        size = min(_MOST_SENTENCES_TO_BLEND, _MOST_CELLS_TO_BLEND // self.n_classes) // len(parts)
        scores, owners, words = [], [], []
        for sources, docs in parts:
            held = self.corpus.take(docs)
            lengths = np.diff(held.sentence_offsets)[held.sentence_docs]
            # Long documents have many sentences, and must not decide alone.
            sample = np.argsort(rng.exponential(size=len(lengths)) * np.sqrt(lengths))[:size]
            alone = held.regroup(sample, np.arange(len(sample) + 1))
            scores.append(score_all(sources, self._terms_of(alone)))
            owners.append(docs[held.sentence_docs[sample]])
            words.append(np.minimum(alone.word_counts, _FULL_SENTENCE))
        docs, settings = np.concatenate(owners), self.settings.blend
        prior = self.targets.prior(self.weights * ~np.isin(self.folds, without))
        shares = self.targets.shares[docs]
        weights = shares @ prior**-settings.balance * np.concatenate(words)
        weights *= self.weights[docs] ** 2 / weights.mean()  # copies add nothing to the sample
        joined = scores[0]._replace(sentences=np.vstack([part.sentences for part in scores]))
        return Blend.fit(joined, shares, weights, prior, settings.ridge, settings.prior_weight)

    def _fit_context(
        self, blend: Blend, scored: Sequence[list[Scored]], n_steps: int, rng: np.random.Generator
    ) -> ContextStage:
        settings, own_part = self.settings.context, 0.0
        if not self.options.context:
            own_part = 1.0
        elif is_single_sentences(self.corpus):
            is_pretrained = isinstance(self.encoder, SentenceEncoder)
            own_part = (
                settings.own_part_if_pretrained if is_pretrained else settings.own_part_if_short
            )
        shape = self.n_classes, len(blend.channels), 1 + bool(self.encoder)
        stage = ContextStage.untrained(shape, own_part, settings, self.runtime.device, rng)
        return stage.fit(list(chain(*scored)), n_steps, rng)

    def _examples(self, docs: Array, rng: np.random.Generator, part: float = 1) -> list[Examples]:
        settings = self.settings.mixtures
        size = min(settings.most // self.options.folds, settings.per_text * len(docs))
        real = real_examples(self.corpus, self.targets, self.weights, docs, rng)
        return [real, *mixtures_of(real, int(part * size), settings, rng)]

    def _checks(
        self, fold: int, examples: list[Examples], rng: np.random.Generator
    ) -> list[Examples]:
        """What calibrates, of a fold with these examples."""
        docs = self.held_out[fold]
        if self.guesses:
            known = docs[self.guesses.is_known[docs]]
            return self._examples(known, rng) if len(known) else []
        # A label that only this fold has stands for those that the model has never met.
        rest = np.setdiff1d(np.flatnonzero((self.folds == fold) & self.targets.labelled), docs)
        return examples + (self._examples(rest, rng)[:1] if len(rest) else [])

    def _score(self, sources: Sources, blend: Blend, examples: list[Examples]) -> list[Scored]:
        scored, n_channels = [], len(blend.channels)
        for some in examples:
            terms = self._terms_of(some.corpus)
            runs = (terms.part(*run) for run in terms.runs(self.n_classes))
            parts = [build_windows(run, score_all(sources, run), blend, n_channels) for run in runs]
            scored.append((some, Windows.join(parts)))
        return scored

    def _held_out_predictions(
        self, checks: list[tuple[ContextStage, list[Scored]]]
    ) -> Iterator[HeldOut]:
        """One at a time, as each is large."""
        for judge, scored in checks:
            for examples, windows in scored:
                with one_torch_thread():
                    shares = judge.sentence_shares(windows)
                margins = windows.margins if examples.is_real and self.has_lists else None
                yield HeldOut(
                    examples.corpus, shares, examples.targets.shares, examples.is_real, margins
                )

    def _stages(self, sources: Sources, blend: Blend, context: ContextStage) -> Stages:
        lexicon, trainer = self.terms.lexicon, asdict(self.settings)
        return Stages(lexicon, self.encoder, sources, blend, context, self.has_lists, trainer)


def _are_near(first: int, second: int, folds: list[int]) -> bool:
    """Each fold has four neighbours, which keeps the number of fits linear in the folds."""
    distance = folds.index(second) - folds.index(first)
    return min(distance, len(folds) - distance) <= 2
