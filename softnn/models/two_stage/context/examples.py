"""What the context network learns from: held-out documents, and mixtures of their sentences."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from softnn.core.arrays import Array, offsets_of
from softnn.data.labels import Targets
from softnn.models.two_stage.context.windows import LONGEST_SECTION, cut_sections
from softnn.models.two_stage.settings import MixtureSettings
from softnn.references.mixtures import Mixtures, Pool, draw_mixtures
from softnn.text.corpus import Corpus

_MOST_REAL_SENTENCES = 25_000  # in one fold
_FEW_SENTENCES = 1.5  # in the mean text
_USUAL, _LONG, _CLAUSES = (3, 14), (14, LONGEST_SECTION), (2, 4)  # sentences in a mixture


class Examples(NamedTuple):
    corpus: Corpus
    targets: Targets
    sentence_classes: Array  # -1 where only the document's labels are known
    weights: Array  # (n_docs,)
    is_real: bool


class _Recipe(NamedTuple):
    part: float
    passages: bool = False
    sentences: tuple[int, int] = _USUAL
    max_topics: int = 3
    as_common: bool = False  # the classes are drawn as often as they occur, and not evenly
    shuffled: bool = True


def is_single_sentences(corpus: Corpus) -> bool:
    return bool((~corpus.continues).sum() < _FEW_SENTENCES * corpus.has_text.sum())


def real_examples(
    corpus: Corpus, targets: Targets, weights: Array, docs: Array, rng: np.random.Generator
) -> Examples:
    docs = rng.permutation(docs)
    ends = np.cumsum(np.diff(corpus.sentence_offsets)[docs])
    docs = docs[: np.searchsorted(ends, _MOST_REAL_SENTENCES) + 1]
    sections, real = cut_sections(corpus.take(docs))
    docs, weights = docs[sections], weights[docs[sections]] / np.bincount(sections)[sections]
    targets = targets.take(docs)
    return Examples(real, targets, targets.single[real.sentence_docs], weights, True)


def mixtures_of(
    real: Examples, size: int, settings: MixtureSettings, rng: np.random.Generator
) -> list[Examples]:
    classes, single = real.targets.classes, real.targets.single
    # Copies are thinned out, so that a form letter does not fill the mixtures.
    sources = (single >= 0) & (rng.random(len(single)) < real.weights)
    if len(np.unique(single[sources])) < 2:
        return []
    clauses = real.corpus.take(sources)
    sentences, frequency = (
        clauses.join_clauses(),
        np.bincount(single[sources], minlength=len(classes)),
    )
    rambling = settings.rambling_if_short if is_single_sentences(sentences) else settings.rambling
    usual = max(1 - rambling - settings.long - settings.clauses, 0)
    drawn: dict[Corpus, list[Mixtures]] = {}
    for recipe in (
        _Recipe(usual / 2, passages=True),
        _Recipe(usual / 2),
        _Recipe(rambling, max_topics=9, as_common=True),
        _Recipe(settings.long / 3, passages=True, sentences=_LONG),
        _Recipe(settings.long / 3, sentences=_LONG),
        _Recipe(settings.long / 3, sentences=_LONG, shuffled=False),
        _Recipe(settings.clauses, sentences=_CLAUSES),
    ):
        units = clauses if recipe.sentences == _CLAUSES else sentences
        mixtures = draw_mixtures(
            Pool.of(units.sentence_offsets, single[sources], len(classes)),
            rng.integers(*recipe.sentences, 1 + int(size * recipe.part)),
            rng,
            passages=recipe.passages,
            shuffled=recipe.shuffled,
            max_topics=recipe.max_topics,
            concentration=2,
            topic_weights=1.0 * (frequency if recipe.as_common else frequency > 0),
            weight_on_shares=0.5,
        )
        drawn.setdefault(units, []).append(mixtures)
    return [_joined(units, parts, units is clauses, classes) for units, parts in drawn.items()]


def _joined(units: Corpus, parts: list[Mixtures], are_clauses: bool, classes: list) -> Examples:
    offsets = offsets_of(np.concatenate([np.diff(part.offsets) for part in parts]))
    mixed = units.regroup(np.concatenate([part.sentences for part in parts]), offsets)
    continues = np.full(mixed.n_sentences, are_clauses)
    continues[offsets[:-1]] = False
    shares = np.vstack([part.realised(units.word_counts) for part in parts], dtype=np.float32)
    targets = Targets(classes, shares, np.zeros(len(mixed), bool))
    topics = np.concatenate([part.topics for part in parts])
    return Examples(
        replace(mixed, continues=continues), targets, topics, np.ones(len(mixed)), False
    )
