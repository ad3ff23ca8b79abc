"""Choosing `m` so that the memberships do not all collapse to 1/k.

Let λ be the largest eigenvalue of the mean outer product of the centred, unit-length rows. When
λ < 0.5, the collapse is a stable solution for every m ≥ 1 / (1 − 2λ).
"""

import numpy as np

from softnn.clustering.problems import Problems
from softnn.core.arrays import Array
from softnn.core.jit import kernel
from softnn.core.linalg import unit_length

USUAL_M = 2.0
_LEAST_SAMPLE, _SAMPLE_PER_DIMENSION = 4096, 16
_ALWAYS_SAFE_DIMENSIONS = 3  # λ is at least 1 / d
_MERGED = 0.01  # of the data's radius


def safe_fuzziness(problems: Problems) -> Array:
    """For each problem 2, or half-way from 1 to the bound where that is less."""
    b, _, d = problems.points.shape
    if d <= _ALWAYS_SAFE_DIMENSIONS:
        return np.full(b, USUAL_M)
    sample = problems.sample(max(_LEAST_SAMPLE, _SAMPLE_PER_DIMENSION * d))
    parts = sample.weights / sample.weights.sum(axis=1, keepdims=True)
    rows = unit_length(sample.into_frame(sample.points)) * np.sqrt(parts)[..., None]
    rows = rows if rows.shape[1] >= d else rows.transpose(0, 2, 1)
    largest = np.linalg.eigvalsh(rows.transpose(0, 2, 1) @ rows)[:, -1]
    largest = np.where(largest > 0, np.minimum(largest, 1 / 3), 1 / 3)
    return np.round((1 + 1 / (1 - 2 * largest)) / 2, 6)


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
