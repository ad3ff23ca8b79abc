"""Whether a corpus's texts have one topic each, or mix several."""

import numpy as np

from softnn.core.arrays import Array, normalise_rows
from softnn.core.linalg import unit_length
from softnn.data.labels import Targets
from softnn.models.descriptions.settings import GateSettings
from softnn.models.two_stage.supervision import Supervision
from softnn.text.corpus import Corpus


def is_mixed(
    corpus: Corpus, vectors: Array, meanings: Array, labels: Targets, settings: GateSettings
) -> bool:
    """One-topic texts hang together along the labels' directions, and more than along others."""
    if labels.is_read.sum() >= settings.least_texts and (
        Supervision.of(corpus, labels).kind != "labels"
    ):
        return True
    several = np.diff(corpus.sentence_offsets) > 1
    if several.sum() < max(settings.least_texts, settings.several_sentences * len(corpus)):
        return False
    usual = _agreement(corpus, vectors, several)

    def along(axes: Array, docs: Array) -> float:
        return _agreement(corpus, vectors @ (axes - axes.mean(axis=0)).T, docs)

    if labels.labelled.sum() >= settings.least_labelled:  # the names may say nothing
        shown = np.isin(np.arange(len(corpus)), np.flatnonzero(labels.labelled)[::2])
        members = normalise_rows(labels.only(shown).used().shares.T)
        found = along(members @ unit_length(corpus.by_document(vectors)), several & ~shown)
        if found > max(settings.labelled_agreement, settings.labelled_above_usual * usual):
            return False
    most = np.clip(settings.above_usual * usual, settings.agreement, settings.clear_agreement)
    return bool(along(meanings, several) <= most)


def _agreement(corpus: Corpus, points: Array, docs: Array) -> float:
    """The correlation between two sentences of one text. Each of `docs` counts once."""
    points, sizes = points - points.mean(axis=0), np.diff(corpus.sentence_offsets)[docs]
    squares = corpus.by_document(np.einsum("nd,nd->n", points, points))[docs]
    products = (corpus.by_document(points)[docs] ** 2).sum(axis=1) - squares
    return (products / sizes / (sizes - 1)).sum() / ((squares / sizes).sum() + 1e-12)
