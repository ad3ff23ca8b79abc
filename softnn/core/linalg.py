"""The linear algebra that several methods share."""

import numpy as np
from scipy import sparse
from scipy.special import expit

from softnn.core.arrays import Array


def leading_directions(
    matrix: sparse.csr_array, count: int, rng: np.random.Generator, passes: int = 2
) -> tuple[Array, Array]:
    """Up to `count` right singular vectors, as columns, and their singular values."""
    from sklearn.utils.extmath import randomized_svd  # slow to import, and predicting needs none

    count = min(count, *matrix.shape)
    if count == 0:
        return np.zeros((matrix.shape[1], 0), matrix.dtype), np.zeros(0, matrix.dtype)
    seed = int(rng.integers(1 << 31))
    _, values, directions = randomized_svd(matrix, count, n_iter=passes, random_state=seed)
    return np.ascontiguousarray(directions.T), values


def unit_length(rows: Array) -> Array:
    """Scale each row to length 1. A row of zeros stays as it is."""
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12)


def logistic_regression(
    design: Array,
    right: Array,
    weights: Array,
    ridge: Array,
    start: Array | float = 0.0,
    steps: int = 14,
) -> Array:
    """Newton's method. scikit-learn's has one ridge for all columns."""
    found = np.zeros(design.shape[1]) + start
    for _ in range(steps):
        chances = expit(design @ found)
        slope = design.T @ (weights * (chances - right)) + ridge * found
        curve = (design.T * (weights * chances * (1 - chances))) @ design + np.diag(ridge)
        step = np.linalg.solve(curve, slope)
        found -= step / max(1, np.abs(step).max() / 2)
    return found
