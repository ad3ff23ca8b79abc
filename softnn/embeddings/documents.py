"""A point for each text, near those of texts that are alike."""

import numpy as np
from scipy import sparse

from softnn.core.arrays import Array
from softnn.core.linalg import leading_directions, unit_length
from softnn.core.threads import map_threads
from softnn.text.content import ContentWords
from softnn.text.corpus import Corpus
from softnn.text.tfidf import document_counts, tfidf

_DIMENSIONS = 150
_WORDING_WEIGHT = 0.6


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

    def block(first: int) -> sparse.csr_array:
        cosines = points[first : first + 500] @ points.T
        np.fill_diagonal(cosines[:, first:], -1)
        nearest = np.argpartition(cosines, -count, axis=1)[:, -count:]
        weights = np.take_along_axis(cosines, nearest, axis=1).clip(min=1e-3) ** 2
        offsets = np.arange(len(cosines) + 1) * count
        return sparse.csr_array((weights.ravel(), nearest.ravel(), offsets), cosines.shape)

    graph = sparse.vstack(map_threads(block, range(0, len(points), 500)), format="csr")
    graph = graph + graph.T
    return sparse.diags_array(1 / graph.sum(axis=1)) @ graph


def smoothed(points: Array, graph: sparse.csr_array) -> Array:
    """Each point drawn toward its neighbours and theirs, so that clusters stand out."""
    return unit_length(points + graph @ (points + graph @ points)).astype(np.float32)
