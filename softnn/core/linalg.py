"""The linear algebra that several methods share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit, log_softmax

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


def ridge_regression(
    blocks: list[Any], targets: Array, ridge: float, steps: int = 12
) -> list[Array]:
    """The weights of each block of features, dense or sparse, for all columns of `targets`.

    Conjugate gradients on the dual. scikit-learn's take one sparse block, and a column at a time.
    """
    dual, residual, direction = np.zeros_like(targets), targets.copy(), targets.copy()
    squares = (residual**2).sum(axis=0)
    for _ in range(steps):
        moved = ridge * direction + sum(block @ (block.T @ direction) for block in blocks)
        step = squares / ((direction * moved).sum(axis=0) + 1e-20)
        dual += step * direction
        residual -= step * moved
        before, squares = squares, (residual**2).sum(axis=0)
        direction = residual + squares / (before + 1e-20) * direction
    return [block.T @ dual for block in blocks]


def logistic_regression(
    design: Array,
    right: Array,
    weights: Array,
    ridge: Array,
    start: Array | float = 0.0,
    steps: int = 14,
    toward: Array | float = 0.0,
) -> Array:
    """Newton's method. scikit-learn's has one ridge for all columns."""
    found = np.zeros(design.shape[1]) + start
    for _ in range(steps):
        probabilities = expit(design @ found)
        gradient = design.T @ (weights * (probabilities - right)) + ridge * (found - toward)
        hessian = (design.T * (weights * probabilities * (1 - probabilities))) @ design
        step = np.linalg.solve(hessian + np.diag(ridge), gradient)
        found -= step / max(1, np.abs(step).max() / 2)
    return found


def softmax_regression(
    logits_of: Callable[[Array], Array],
    gradient_of: Callable[[Array], Array],
    mass: Array,
    start: Array,
    ridge: float,
    least: float | None = None,
    steps: int = 20,
) -> Array:
    """L-BFGS on the cross-entropy with `mass` (n, n_classes), with a ridge toward `start`.

    `logits_of(weights)` is linear in them, and `gradient_of(residuals)` is its transpose.
    """
    from scipy.optimize import minimize

    totals = mass.sum(axis=1, keepdims=True)

    def loss(weights: Array) -> tuple[float, Array]:
        logs, away = log_softmax(logits_of(weights), axis=1), weights - start
        gradient = gradient_of(totals * np.exp(logs) - mass).ravel() + 2 * ridge * away
        return (ridge * away @ away - (mass * logs).sum()) / len(mass), gradient / len(mass)

    bounds = None if least is None else [(least, None)] * len(start)
    options = {"maxiter": steps}
    return minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
