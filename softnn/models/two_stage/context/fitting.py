"""Fitting the blend and the context stage; and others like them, to answer held-out texts."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from operator import call
from typing import Any

import numpy as np

from softnn.core.arrays import Array
from softnn.core.device import one_torch_thread
from softnn.core.progress import announce
from softnn.embeddings.pretrained import SentenceEncoder
from softnn.models.folds import LEAST_HELD_OUT
from softnn.models.protocol import HeldOut
from softnn.models.two_stage.context.examples import (
    Examples,
    is_single_sentences,
    mixtures_of,
    real_examples,
)
from softnn.models.two_stage.context.stage import ContextStage
from softnn.models.two_stage.context.windows import Windows, build_windows
from softnn.models.two_stage.cross_fit import CrossFit, Fold, Sources
from softnn.models.two_stage.evidence.blend import Blend
from softnn.models.two_stage.evidence.source import score_all

_MOST_SENTENCES_TO_BLEND, _MOST_CELLS_TO_BLEND = 4000, 400_000
_FULL_SENTENCE = 20  # words; a longer one weighs no more
_OFTEN_SEVERAL = 0.03  # of the labelled documents
_INNER_STEPS, _INNER_MIXTURES = 40, 0.25  # at most; and their part of the usual number

Scored = tuple[Examples, Windows]
Checks = list[tuple[ContextStage, list[Scored]]]  # held-out examples, with who answers them


class ContextFit:
    def __init__(self, fit: CrossFit) -> None:
        self.fit, self.settings, targets = fit, fit.settings, fit.targets
        self.has_lists = bool(targets.is_list[targets.labelled].mean() >= _OFTEN_SEVERAL)
        self.n_steps = self.settings.context.n_steps(fit.n_texts, is_single_sentences(fit.corpus))

    def run(self) -> tuple[Sources, ContextStage, Iterable[HeldOut]]:
        fit, folds = self.fit, list(self.fit.outer.values())
        if not folds:
            blend = self._blend([(fit.final, np.flatnonzero(fit.targets.labelled))], (), fit.rng)
            return fit.final, self._stage(blend, [], 0, fit.rng), []
        blend = self._blend(folds, (), fit.rng)
        stage, checks = self._nested(blend) if fit.is_nested else self._by_halves(blend)
        announce("Calibrating")
        if fit.guesses and fit.count(fit.guesses.is_known) < LEAST_HELD_OUT:
            checks = []
        return fit.final, stage, self._predict(checks)

    def _nested(self, blend: Blend) -> tuple[ContextStage, Checks]:
        """Each fold is answered by a stage that knows nothing of it."""

        fit = self.fit

        def of_fold(fold: Fold, rng: np.random.Generator) -> list[Scored]:
            return self._score(fold[0], blend, self._examples(fold[1], rng))

        scored = dict(zip(fit.outer, fit.map(of_fold, list(fit.outer.values())), strict=True))

        def judge_of(fold: int, rng: np.random.Generator) -> tuple[ContextStage, list[Scored]]:
            own = self._blend(inner := fit.inner[fold], (fold,), rng)
            parts = [self._score(s, own, self._examples(d, rng, _INNER_MIXTURES)) for s, d in inner]
            judge = self._stage(own, parts, min(self.n_steps, _INNER_STEPS), rng)
            checks = self._checks(fold, [examples for examples, _ in scored[fold]], rng)
            return judge, self._score(fit.outer[fold][0], own, checks)

        jobs: list[Any] = [partial(self._stage, blend, list(scored.values()), self.n_steps)]
        stage, *checks = fit.map(call, jobs + [partial(judge_of, fold) for fold in fit.outer])
        return stage, checks

    def _by_halves(self, blend: Blend) -> tuple[ContextStage, Checks]:
        """Each half of the folds is answered by a stage that was fitted to the other."""
        fit, folds = self.fit, tuple(self.fit.outer)
        blends = [
            self._blend([fit.outer[fold] for fold in folds[1 - half :: 2]], folds[half::2], fit.rng)
            for half in (0, 1)
        ]

        def of_fold(fold: int, rng: np.random.Generator) -> tuple[list[Scored], list[Scored]]:
            (sources, docs), own = fit.outer[fold], blends[folds.index(fold) % 2]
            examples = self._examples(docs, rng)
            scored, checks = self._score(sources, own, examples), self._checks(fold, examples, rng)
            if fit.guesses:
                return scored, self._score(sources, own, checks)
            return scored, scored + self._score(sources, own, checks[len(examples) :])

        scored, checks = zip(*fit.map(of_fold, folds), strict=True)
        jobs = [(scored, self.n_steps), *((scored[1 - h :: 2], self.n_steps // 2) for h in (0, 1))]
        stage, *judges = fit.map(lambda job, rng: self._stage(blend, job[0], job[1], rng), jobs)
        return stage, [(judges[place % 2], own) for place, own in enumerate(checks)]

    def _blend(
        self, folds: list[Fold], without: tuple[int, ...], rng: np.random.Generator
    ) -> Blend:
        """On a sample of the sentences of these folds."""
        fit, scores, owners, words = self.fit, [], [], []
        size = min(_MOST_SENTENCES_TO_BLEND, _MOST_CELLS_TO_BLEND // fit.n_classes) // len(folds)
        for sources, docs in folds:
            held = fit.corpus.take(docs)
            lengths = np.diff(held.sentence_offsets)[held.sentence_docs]
            # Long documents have many sentences, and must not decide alone.
            sample = np.argsort(rng.exponential(size=len(lengths)) * np.sqrt(lengths))[:size]
            alone = held.regroup(sample, np.arange(len(sample) + 1))
            scores.append(score_all(sources, fit.terms_of(alone)))
            owners.append(docs[held.sentence_docs[sample]])
            words.append(np.minimum(alone.word_counts, _FULL_SENTENCE))
        prior = fit.targets.prior(fit.weights * ~np.isin(fit.folds, without))
        docs, balance = np.concatenate(owners), prior**-self.settings.blend.balance
        weights = fit.targets.shares[docs] @ balance * np.concatenate(words)
        weights = weights / weights.mean() * fit.weights[docs] ** 2  # copies add nothing here
        joined = scores[0]._replace(sentences=np.vstack([part.sentences for part in scores]))
        mass = fit.targets.shares[docs] * weights[:, None]
        return Blend.fit(joined, mass, prior, self.settings.blend)

    def _stage(
        self, blend: Blend, scored: Sequence[list[Scored]], n_steps: int, rng: np.random.Generator
    ) -> ContextStage:
        fit, settings, own_part = self.fit, self.settings.context, 0.0
        if not fit.options.context:
            own_part = 1.0
        elif is_single_sentences(fit.corpus):
            is_pretrained = isinstance(fit.encoder, SentenceEncoder)
            own_part = (
                settings.own_part_if_pretrained if is_pretrained else settings.own_part_if_short
            )
        shape = fit.n_classes, len(blend.channels), 1 + bool(fit.encoder)
        stage = ContextStage(blend, shape, own_part, self.has_lists, settings, [], True)
        return stage.start(fit.runtime.device, rng).fit(list(chain(*scored)), n_steps, rng)

    def _examples(self, docs: Array, rng: np.random.Generator, part: float = 1) -> list[Examples]:
        fit, settings = self.fit, self.settings.mixtures
        size = min(settings.most // fit.options.folds, settings.per_text * len(docs))
        real = real_examples(fit.corpus, fit.targets, fit.weights, docs, rng)
        return [real, *mixtures_of(real, int(part * size), settings, rng)]

    def _checks(
        self, fold: int, examples: list[Examples], rng: np.random.Generator
    ) -> list[Examples]:
        """What calibrates, of a fold with these examples."""
        fit, docs = self.fit, self.fit.outer[fold][1]
        if fit.guesses:
            known = docs[fit.guesses.is_known[docs]]
            return self._examples(known, rng) if len(known) else []
        # A label that only this fold has stands for those that the model has never met.
        rest = np.setdiff1d(np.flatnonzero((fit.folds == fold) & fit.targets.labelled), docs)
        return examples + (self._examples(rest, rng)[:1] if len(rest) else [])

    def _score(self, sources: Sources, blend: Blend, examples: list[Examples]) -> list[Scored]:
        scored, n_channels = [], len(blend.channels)
        for some in examples:
            terms = self.fit.terms_of(some.corpus)
            runs = (terms.part(*run) for run in terms.runs(self.fit.n_classes))
            parts = [build_windows(run, score_all(sources, run), blend, n_channels) for run in runs]
            scored.append((some, Windows.join(parts)))
        return scored

    def _predict(self, checks: Checks) -> Iterator[HeldOut]:
        """One at a time, as each is large."""
        for judge, scored in checks:
            for (corpus, targets, *_, is_real), windows in scored:
                with one_torch_thread():
                    shares = judge.sentence_shares(windows)
                margins = windows.margins if is_real and self.has_lists else None
                yield HeldOut(corpus, shares, targets.shares, is_real, margins)
