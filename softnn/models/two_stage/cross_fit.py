"""Fitting every source of evidence without each fold in turn, and on all the labels.

A second stage then learns only from scores for texts that the sources did not see.
"""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from softnn.core.arrays import Array
from softnn.core.device import map_torch, one_torch_thread
from softnn.core.progress import announce
from softnn.data.labels import Targets
from softnn.embeddings.build import encoder_for
from softnn.models.folds import LEAST_HELD_OUT, label_folds
from softnn.models.options import LinearOptions
from softnn.models.protocol import Runtime
from softnn.models.registry import evidence_class
from softnn.models.two_stage.evidence.source import Evidence, TrainingSet
from softnn.models.two_stage.supervision import Supervision
from softnn.models.two_stage.terms import Lexicon, SentenceVectors, Terms
from softnn.text.copies import copy_groups, copy_weights
from softnn.text.corpus import Corpus
from softnn.text.tfidf import scaled

_MOST_TERMS = 200_000  # of each kind
_MOST_TABLE_CELLS = 5_000_000  # terms × classes
_MOST_CLASSES_SIDE_BY_SIDE = 200  # with more, two folds at once take gigabytes
# A fold's labels shape the evidence of the other folds, and a second stage that learns from that
# evidence finds traces of them. Up to this many labels the traces matter, so folds are nested.
_MOST_TO_NEST = 1000  # texts; or where each has several, sentences
_LEAST_TO_CROSS_FIT = 10  # texts with several labels
_NEAR_FOLDS = 2  # on each side make a fold's inner folds, so the fits are linear in the folds

Sources = dict[str, Evidence]
Fold = tuple[Sources, Array]  # documents, with sources that did not see them


class Guesses(NamedTuple):
    """For targets that are mostly guessed. Only the known ones calibrate."""

    is_known: Array
    without: Callable[[Array], Targets]  # the guesses, had the labels of this mask not been known


class CrossFit:
    """`final` has the sources to keep, and `outer` has the folds, if the texts are enough."""

    def __init__(
        self,
        corpus: Corpus,
        supervision: Supervision,
        options: LinearOptions,
        runtime: Runtime,
        guesses: Guesses | None = None,
    ) -> None:
        announce("Counting terms")
        kind, targets, self.sentences = supervision
        self.corpus, self.targets, self.guesses = corpus, targets, guesses
        self.options, self.settings, self.runtime = options, options.trainer, runtime
        self.rng, self.n_classes = np.random.default_rng(runtime.seed), len(targets.classes)
        most_terms = min(_MOST_TERMS, _MOST_TABLE_CELLS // self.n_classes)
        lexicon = Lexicon.learn(corpus, most_terms, supervision.piece_sizes(corpus.language))
        self.encoder = encoder_for(runtime.embedding, corpus, runtime.device, runtime.seed)
        self.vectors = SentenceVectors(corpus, self.encoder) if self.encoder else None
        self.terms = lexicon.read(
            corpus, self.vectors(corpus) if self.vectors else None, self.encoder
        )
        names = supervision.sources(bool(self.encoder), [*options.sources])
        self.kinds = {name: evidence_class(name) for name in names}
        # The hundredth copy of a form letter says little that the first did not.
        self.weights = copy_weights(corpus, targets.is_read) ** 0.5
        self.folds = label_folds(corpus, targets, options.folds)

        announce("Fitting the evidence")
        nothing = targets.only(np.zeros(len(corpus), bool))
        self.unlabelled = TrainingSet(
            self.terms, nothing, self.weights, self.encoder, self.settings, runtime, kind=kind
        )
        self.prepared = {n: one.prepare(self.unlabelled, self.rng) for n, one in self.kinds.items()}
        usable = self._learnable if kind == "labels" else self._read
        held = {fold: docs for fold in range(options.folds) if len(docs := usable(fold))}
        docs = np.concatenate([self.folds[:0], *held.values()])
        self.n_texts, size = self.count(docs), np.diff(corpus.sentence_offsets)[docs].sum()
        least, size = (
            (LEAST_HELD_OUT, self.n_texts) if kind == "labels" else (_LEAST_TO_CROSS_FIT, size)
        )
        folds = list(held) if self.n_texts >= least and len(held) > 1 else []
        self.is_nested = size <= _MOST_TO_NEST and len(folds) > 2 and self.n_texts >= LEAST_HELD_OUT
        pairs = [
            (folds[a], folds[b])
            for a, b in combinations(range(len(folds) * self.is_nested), 2)
            if min(b - a, len(folds) + a - b) <= _NEAR_FOLDS
        ]
        hidden = [(), *((fold,) for fold in folds), *pairs]
        fitted = dict(zip(hidden, self.map(self._fit_sources, hidden), strict=True))
        self.final, self.outer = fitted[()], {fold: (fitted[fold,], held[fold]) for fold in folds}
        # For each fold: other folds, with sources that saw neither them nor it.
        self.inner = {
            fold: [(fitted[pair], held[sum(pair) - fold]) for pair in pairs if fold in pair]
            for fold in folds
        }

    def _learnable(self, fold: int) -> Array:
        """A fold's labelled documents, but for those of a class that no other fold has."""
        inside, shares = self.folds == fold, self.targets.shares
        unlearned = ~shares[~inside].any(axis=0)
        return np.flatnonzero(inside & self.targets.labelled & ~shares[:, unlearned].any(axis=1))

    def _read(self, fold: int) -> Array:
        return np.flatnonzero((self.folds == fold) & self.targets.is_read & self.corpus.has_text)

    def count(self, docs: Array) -> int:
        """Near-copies count once."""
        return len(np.unique(copy_groups(self.corpus)[docs]))

    def map(self, function: Callable[[Any, np.random.Generator], Any], items: Sequence) -> list:
        """Each item has a generator of its own, so the number of threads changes nothing."""
        jobs = list(zip(items, self.rng.spawn(len(items)), strict=True))
        if self.n_classes > _MOST_CLASSES_SIDE_BY_SIDE:
            return [one_torch_thread()(function)(*job) for job in jobs]
        return map_torch(lambda job: function(*job), jobs)

    def terms_of(self, regrouped: Corpus) -> Terms:
        return self.terms.of(regrouped, self.vectors(regrouped) if self.vectors else None)

    def _training_set(self, without: tuple[int, ...]) -> TrainingSet:
        targets, hidden = self.targets, np.isin(self.folds, without)
        if self.guesses and (hidden & self.guesses.is_known).any():
            targets = self.guesses.without(hidden)
        known, sentences = targets.only(~hidden), self.sentences
        if sentences is not None:
            sentences = scaled(sentences.copy(), ~hidden[self.corpus.sentence_docs])
            sentences.eliminate_zeros()
        return self.unlabelled._replace(targets=known, sentences=sentences)

    def _fit_sources(self, without: tuple[int, ...], rng: np.random.Generator) -> Sources:
        data = self._training_set(without)
        return {
            name: kind.fit(data._replace(prepared=self.prepared[name]), rng)
            for name, kind in self.kinds.items()
        }
