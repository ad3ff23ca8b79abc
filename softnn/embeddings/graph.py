"""Word vectors from a graph of related words: a decaying walk, positive PMI, and PCA."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from softnn.core.arrays import Array
from softnn.core.errors import InputError, listing
from softnn.core.jit import kernel
from softnn.core.linalg import leading_directions, unit_length
from softnn.core.progress import announce
from softnn.core.threads import map_threads, spread
from softnn.embeddings.vectors import WordVectors
from softnn.text.tfidf import unit_rows, with_values

DECAY = 0.75
_STEPS = 6
_LEAST_MASS = 5e-4  # a walk leaves less than this where it is, which keeps the matrix sparse
_BREADTH = 400  # the most words that a row reaches


def walk(
    links: sparse.csr_array, steps: int = _STEPS, least: float = _LEAST_MASS
) -> sparse.csr_array:
    """The first terms of (I − 0.75 P)⁻¹, where P is `links` with rows that sum to 1."""
    n = links.shape[0]
    moves = sparse.diags_array(DECAY / np.maximum(links.sum(axis=1), 1e-12)) @ links

    def part(rows: slice) -> sparse.csr_array:
        found = _walk(moves.indptr, moves.indices, moves.data, rows.start, rows.stop, steps, least)
        return sparse.csr_array(found, (rows.stop - rows.start, n))

    return sparse.vstack(map_threads(part, spread(n, 10_000 * n)), format="csr")


@kernel
def _walk(
    indptr: Array,
    ends: Array,
    transitions: Array,
    first: int,
    stop: int,
    steps: int,
    least: float,
) -> tuple[Array, Array, Array]:
    n = len(indptr) - 1
    values = np.empty((stop - first) * _BREADTH, np.float32)
    columns, offsets = np.empty(len(values), np.int32), np.zeros(stop - first + 1, np.int32)
    total, ahead = np.zeros(n), np.zeros(n)
    reached, front, mass = np.empty(n, np.int32), np.empty(n + 1, np.int32), np.empty(n)
    for row in range(first, stop):
        total[row], reached[0], front[0], mass[0], n_reached, n_front = 1, row, row, 1, 1, 1
        for _step in range(steps):
            here, n_front = front[:n_front].copy(), 0
            for place, word in enumerate(here):
                for at in range(indptr[word], indptr[word + 1]):
                    if mass[place] * transitions[at] > least / 8:
                        front[n_front] = ends[at]
                        n_front += ahead[ends[at]] == 0
                        ahead[ends[at]] += mass[place] * transitions[at]
            arrived, n_front = front[:n_front].copy(), 0
            for word in arrived:
                if total[word] == 0:
                    reached[n_reached] = word
                    n_reached += 1
                total[word] += ahead[word]
                if ahead[word] > least:
                    front[n_front], mass[n_front] = word, ahead[word]
                    n_front += 1
                ahead[word] = 0
        kept = reached[:n_reached]
        if n_reached > _BREADTH:
            kept = kept[np.argpartition(-total[kept], _BREADTH)[:_BREADTH]]
        start = offsets[row - first]
        columns[start : start + len(kept)], values[start : start + len(kept)] = kept, total[kept]
        offsets[row - first + 1] = start + len(kept)
        total[reached[:n_reached]] = 0
    return values[: offsets[-1]].copy(), columns[: offsets[-1]].copy(), offsets


def factorise(pairs: pd.DataFrame, relations: Sequence[str], dimensions: int) -> WordVectors:
    """`pairs` has the columns of `mine_relations`. A word that leads to no other gets no vector."""
    announce("Factorising the graph")
    pairs = pairs[pairs["relation"].isin(relations)]
    if pairs["word"].nunique() < 2:
        raise InputError(
            f"The source has too few pairs of the kind {listing(relations)}. "
            "Give more text, or patterns in its language with embedding.patterns."
        )
    ids, words = pd.factorize(pd.concat([pairs["word"], pairs["related"]]))
    weights = 1 + np.log(pairs["count"].to_numpy(float))
    links = sparse.csr_array((weights, tuple(ids.reshape(2, -1))), (len(words), len(words)))
    degrees = links.sum(axis=1)
    kept = np.argsort(-degrees, kind="stable")[: np.count_nonzero(degrees)]
    reach = walk(links)[kept]
    expected = np.repeat(reach.sum(axis=1) / reach.sum(), np.diff(reach.indptr))
    expected *= reach.sum(axis=0)[reach.indices]
    rows = unit_rows(with_values(reach, np.log(reach.data / expected).clip(min=0)))
    dimensions = min(dimensions, len(kept) // 4 + 1)  # with one for each word, none would be alike
    vectors = rows @ leading_directions(rows, dimensions, np.random.default_rng(0))[0]
    return WordVectors(words[kept].tolist(), unit_length(vectors - vectors.mean(axis=0)))
