"""What the context network learns from: held-out documents, and mixtures of their sentences."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from softnn.core.arrays import Array
from softnn.data.labels import Targets
from softnn.models.context.windows import LONGEST_SECTION, cut_sections
from softnn.references.mixtures import Pool, draw_mixtures
from softnn.text.corpus import Corpus

_MOST_REAL_SENTENCES = 25_000  # in one fold
# Without long mixtures, the network would learn that a long text has one topic.
_LONG = (14, LONGEST_SECTION)


class Exercise(NamedTuple):
    corpus: Corpus
    targets: Targets
    sentence_classes: Array  # -1 where only the document's labels are known
    doc_weights: Array
    is_real: bool
    margins: Array | None = None  # for its trial


class _Recipe(NamedTuple):
    part: float
    passages: bool
    max_topics: int = 3
    skew: float = 0.1  # 0 draws the classes evenly, and 1 as often as they occur
    sentences: tuple[int, int] = (3, 14)
    as_clauses: bool = False
    shuffled: bool = True


def is_single_sentences(corpus: Corpus) -> bool:
    return bool((~corpus.continues).sum() < 1.5 * corpus.has_text.sum())


def make_exercises(
    corpus: Corpus,
    targets: Targets,
    doc_weights: Array,
    docs: Array,
    n_mixtures: int,
    rng: np.random.Generator,
) -> list[Exercise]:
    """Exercises from the labelled documents `docs`. The real ones come first."""
    docs = rng.permutation(docs)
    ends = np.cumsum(np.diff(corpus.sentence_offsets)[docs])
    docs = docs[: np.searchsorted(ends, _MOST_REAL_SENTENCES) + 1]
    sections, real = cut_sections(corpus.take(docs))
    docs, weights = docs[sections], doc_weights[docs[sections]] / np.bincount(sections)[sections]
    single = targets.take(docs).single
    exercises = [Exercise(real, targets.take(docs), single[real.sentence_docs], weights, True)]

    # Copies are thinned out, so that a form letter does not fill the mixtures.
    sources = (single >= 0) & (rng.random(len(docs)) < weights)
    if len(np.unique(single[sources])) < 2:
        return exercises
    clauses = real.take(sources)
    sentences = clauses.join_clauses()
    frequency = np.bincount(single[sources], minlength=len(targets.classes))
    # Where the rows show nothing of how longer texts run, expect any number of topics.
    rambling = 0.75 if is_single_sentences(sentences) else 0.05
    for recipe in (
        _Recipe((0.91 - rambling) / 2, passages=True),
        _Recipe((0.91 - rambling) / 2, passages=False),
        _Recipe(rambling, passages=False, max_topics=9, skew=1),
        _Recipe(0.02, passages=True, sentences=_LONG),
        _Recipe(0.01, passages=False, sentences=_LONG),
        _Recipe(0.02, passages=False, sentences=_LONG, shuffled=False),
        _Recipe(0.04, passages=False, sentences=(2, 4), as_clauses=True),
    ):
        units = clauses if recipe.as_clauses else sentences
        mixtures = draw_mixtures(
            Pool.of(units.sentence_offsets, single[sources], len(frequency)),
            rng.integers(*recipe.sentences, 1 + int(n_mixtures * recipe.part)),
            rng,
            passages=recipe.passages,
            shuffled=recipe.shuffled,
            max_topics=recipe.max_topics,
            concentration=2,
            topic_weights=frequency**recipe.skew,
            weight_on_shares=0.5,
        )
        mixed = units.regroup(mixtures.sentences, mixtures.offsets)
        continues = np.full(mixed.n_sentences, recipe.as_clauses)
        continues[mixtures.offsets[:-1]] = False
        shares = mixtures.realised(units.word_counts).astype(np.float32)
        exercises.append(
            Exercise(
                replace(mixed, continues=continues),
                Targets(targets.classes, shares, np.zeros(len(mixed), bool)),
                mixtures.topics,
                np.ones(len(mixed)),
                False,
            )
        )
    return exercises
