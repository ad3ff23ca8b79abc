"""Choosing `m` so that the memberships do not all collapse to 1/k.

Let λ be the largest eigenvalue of the mean outer product of the centred, unit-length rows. When
λ < 0.5, the collapse is a stable solution for every m ≥ 1 / (1 − 2λ).
"""

import numpy as np
from scipy.sparse.linalg import eigsh

from softnn.clustering.problems import Problems
from softnn.core.arrays import Array
from softnn.core.jit import kernel

USUAL_M = 2.0
_LEAST_SAMPLE, _SAMPLE_PER_DIMENSION = 4096, 16
_ALWAYS_SAFE_DIMENSIONS = 3  # λ is at least 1 / d
_WIDE = 100  # dimensions; past this, finding every eigenvalue costs more than the fit
_MERGED = 0.01  # of the data's radius


def safe_fuzziness(problems: Problems) -> Array:
    """For each problem 2, or half-way from 1 to the bound where that is less."""
    b, _, d = problems.points.shape
    if d <= _ALWAYS_SAFE_DIMENSIONS:
        return np.full(b, USUAL_M)
    sample = problems.sample(max(_LEAST_SAMPLE, _SAMPLE_PER_DIMENSION * d))
    parts = sample.weights / sample.weights.sum(axis=1, keepdims=True)
    is_wide = min(sample.points.shape[1:]) > _WIDE
    rows: Array = sample.into_frame(sample.points).astype(np.float32 if is_wide else np.float64)
    rows *= np.sqrt(parts / np.maximum(np.einsum("bnd,bnd->bn", rows, rows), 1e-24))[..., None]
    rows = rows if rows.shape[1] >= d else rows.transpose(0, 2, 1)
    if is_wide:
        largest = np.array([_largest_eigenvalue(part.T @ part) for part in rows])
    else:
        largest = np.linalg.eigvalsh(rows.transpose(0, 2, 1) @ rows)[:, -1]
    largest = np.where(largest > 0, np.minimum(largest, 1 / 3), 1 / 3)
    return np.round((1 + 1 / (1 - 2 * largest)) / 2, 6)


def _largest_eigenvalue(matrix: Array) -> float:
    start = np.random.default_rng(0).normal(size=len(matrix)).astype(matrix.dtype)
    if not matrix.any():
        return 0.0
    return float(eigsh(matrix, 1, v0=start, tol=1e-2, return_eigenvectors=False)[0])


@kernel
def has_merged(centres: Array) -> Array:
    """For each problem, whether two of its centres (b, k, d), in its frame, have become one."""
    b, k, d = centres.shape
    merged = np.zeros(b, np.bool_)
    for p in range(b):
        for first in range(k):
            for second in range(first):
                square = 0.0
                for j in range(d):
                    square += (centres[p, first, j] - centres[p, second, j]) ** 2
                merged[p] |= square < _MERGED**2
    return merged
