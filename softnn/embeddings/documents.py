"""A point for each text, near those of texts that are alike."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from softnn.core.arrays import Array
from softnn.core.linalg import leading_directions, unit_length
from softnn.core.threads import map_threads
from softnn.text.content import ContentWords
from softnn.text.corpus import Corpus
from softnn.text.tfidf import document_counts, scaled, tfidf

_DIMENSIONS = 150
_WORDING_WEIGHT = 0.6
_FIRST_RANK = 3  # a neighbour's weight is 1 ÷ its rank, counted from this
_WALK = 3  # steps
_ROUNDS, _STEPS_IN_A_ROUND = 4, 6
_LAZINESS = 0.3  # so that negative eigenvalues fade first


def document_points(corpus: Corpus, meanings: Array | None, rng: np.random.Generator) -> Array:
    """Of length 1: the main directions of tf-idf, beside an encoder's vectors if there are any."""
    counts = ContentWords.of(corpus).counts(corpus.doc_token_offsets)
    rows = tfidf(counts[:, document_counts(counts) >= 2])
    wording = unit_length(
        rows @ leading_directions(rows, min(_DIMENSIONS, len(corpus) // 4), rng)[0]
    )
    parts = [_WORDING_WEIGHT * unit_length(wording - wording.mean(axis=0))]
    if meanings is not None:
        parts.append(unit_length(meanings - meanings.mean(axis=0)))
    return unit_length(np.hstack(parts)).astype(np.float32)


def neighbour_graph(points: Array, count: int) -> sparse.csr_array:
    """A symmetric graph of nearest texts, with rows that sum to 1."""
    graph = _nearest(points, count, lambda cosines: cosines.clip(min=1e-3) ** 2)
    return sparse.diags_array(1 / graph.sum(axis=1)) @ graph


def _nearest(points: Array, count: int, weigh: Callable[[Array], Array]) -> sparse.csr_array:
    def block(first: int) -> sparse.csr_array:
        cosines = points[first : first + 500] @ points.T
        np.fill_diagonal(cosines[:, first:], -1)
        nearest = np.argpartition(cosines, -count, axis=1)[:, -count:]
        weights = weigh(np.take_along_axis(cosines, nearest, axis=1))
        offsets = np.arange(len(cosines) + 1) * count
        return sparse.csr_array((weights.ravel(), nearest.ravel(), offsets), cosines.shape)

    graph = sparse.vstack(map_threads(block, range(0, len(points), 500)), format="csr")
    return graph + graph.T


def diffusion_map(
    points: Array, n_neighbours: int, dimensions: int, rng: np.random.Generator
) -> Array:
    """Places of length 1, near where a short walk over nearest neighbours leads alike."""

    def by_rank(cosines: Array) -> Array:
        return 1 / (np.argsort(np.argsort(-cosines)).astype(np.float32) + _FIRST_RANK)

    graph = _nearest(points, min(n_neighbours, len(points)), by_rank)
    scales = graph.sum(axis=1) ** -0.5
    graph = scaled(graph, scales, scales)
    axes = rng.standard_normal((len(points), min(dimensions, len(points))), np.float32)
    for _ in range(_ROUNDS):  # subspace iteration; ARPACK stalls on a graph that falls apart
        for _ in range(_STEPS_IN_A_ROUND):
            axes = graph @ axes + _LAZINESS * axes
        axes = np.linalg.qr(axes)[0]
    values, turn = np.linalg.eigh(axes.T @ (graph @ axes))
    return unit_length(axes @ turn * values.clip(min=1e-2) ** _WALK)


def smoothed(points: Array, graph: sparse.csr_array) -> Array:
    """Each point drawn toward its neighbours and theirs, so that clusters stand out."""
    return unit_length(points + graph @ (points + graph @ points)).astype(np.float32)
