"""The CPU step for few points in many dimensions.

A centre is a mean of points, so the iterations can run in the space that the n points span. The
change of basis keeps every distance.
"""

import numpy as np

from softnn.clustering.fused import FusedStep
from softnn.clustering.kernels import AT_ONCE, TINY
from softnn.clustering.problems import Problems
from softnn.core.arrays import Array
from softnn.core.jit import kernel

_LEAST_SAVING = 3  # dimensions ÷ points
_MOST_NUMBERS = 1_000_000  # the basis is read once for each point, so it should fit the cache
_BASIS_COST = 3  # for each point, in iterations of one centre
_USUAL_ITERATIONS = 10  # of a run that stops when it has converged


class SpanStep(FusedStep):
    @staticmethod
    def takes(problems: Problems) -> bool:
        b, n, d = problems.points.shape
        return b == 1 and _LEAST_SAVING * n <= d and n * d <= _MOST_NUMBERS

    def converge(
        self, problems: Array, centres: Array, m: Array, max_iter: int, tol: float
    ) -> Array:
        (n_runs, k, d), n = centres.shape, self.n_points
        iterations = min(max_iter, _USUAL_ITERATIONS) if tol else max_iter
        if n_runs * max(k, AT_ONCE) * iterations < _BASIS_COST * n:
            return super().converge(problems, centres, m, max_iter, tol)
        given = self.problems
        rows = np.concatenate([given.into_frame(given.points)[0], centres.reshape(-1, d)])
        places = _orthogonalise(rows, n)
        points = places[None, :n].astype(given.points.dtype)
        narrow = FusedStep(Problems(points, given.weights, np.zeros((1, n + 1)), np.ones(1)))
        n_iter = narrow.converge(problems, places[n:].reshape(n_runs, k, -1), m, max_iter, tol)
        _restore(places, rows, n)
        centres[:] = rows[n:].reshape(centres.shape)
        return n_iter


@kernel
def _orthogonalise(rows: Array, n: int) -> Array:
    """Modified Gram-Schmidt: the first `n` rows become a basis, and the others what lies outside.

    Returns each row's coordinates, and last, its distance from the span. These stay accurate
    where rows depend on one another, although the basis is then not orthogonal.
    """
    places = np.zeros((len(rows), n + 1))
    for i in range(len(rows)):
        row, own = rows[i], min(i, n)
        for axis in range(own):
            unit, along = rows[axis], 0.0
            for j in range(len(row)):
                along += unit[j] * row[j]
            for j in range(len(row)):
                row[j] -= along * unit[j]
            places[i, axis] = along
        square = 0.0
        for j in range(len(row)):
            square += row[j] * row[j]
        places[i, own] = np.sqrt(square)
        scale = 1 / places[i, own] if square > TINY else 0.0
        for j in range(len(row)):
            row[j] *= scale
    return places


@kernel
def _restore(places: Array, rows: Array, n: int) -> None:
    """Set the rows after the basis from their coordinates."""
    for i in range(n, len(rows)):
        row = rows[i]
        for j in range(len(row)):
            row[j] *= places[i, n]
        for axis in range(n):
            unit, along = rows[axis], places[i, axis]
            for j in range(len(row)):
                row[j] += along * unit[j]
