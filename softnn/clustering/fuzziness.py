"""Choosing `m` so that the memberships do not all collapse to 1/k.

Let λ be the largest eigenvalue of the mean outer product of the centred, unit-length rows. When
λ < 0.5, the collapse is a stable solution for every m ≥ 1 / (1 − 2λ). Each further
eigenvalue gives such a bound for one more direction in which the centres can part.
"""

from functools import partial
from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

from softnn.clustering.problems import Problems, SparseProblems
from softnn.clustering.sparse_points import ROUNDING, SparsePoints
from softnn.core.arrays import Array
from softnn.core.jit import kernel

USUAL_M = 2.0
_LEAST_SAMPLE, _SAMPLE_PER_DIMENSION = 4096, 16
_ALWAYS_SAFE_DIMENSIONS = 3  # λ is at least 1 / d
_WIDE = 100  # dimensions; past this, finding every eigenvalue costs more than the fit
_ROUGH = 1e-2  # the tolerance of the search that is made instead
_VOCABULARY = 1024  # dimensions; past this, k centres need k − 1 directions, as with tf-idf
_NEARLY_ALL = 0.75  # of the spread; where those directions hold this much, fewer of them will do
_ROWS_AT_A_TIME = 128  # they stay in the cache, and need no large copy in float64
_MERGED = 0.01  # of the data's radius


def safe_fuzziness(problems: Problems, k: int = 2) -> Array:
    """For each problem 2, or half-way from 1 to the bound where that is less.

    In very many dimensions, it is also within the bound for k − 1 directions.
    """
    b, _, d = problems.points.shape
    if d <= _ALWAYS_SAFE_DIMENSIONS:
        return np.full(b, USUAL_M)
    sample = problems.sample(max(_LEAST_SAMPLE, _SAMPLE_PER_DIMENSION * d))
    count = k - 1 if d > _VOCABULARY and 1 < k < min(sample.points.shape[1:]) else 1
    values = _leading_eigenvalues(sample, count)
    bounds = 1 / (1 - 2 * np.where(values > 0, np.minimum(values, 1 / 3), 1 / 3))
    m = (1 + bounds[:, -1]) / 2
    return np.round(np.where(values.sum(axis=1) < _NEARLY_ALL, np.minimum(m, bounds[:, 0]), m), 6)


def _leading_eigenvalues(sample: Problems, count: int) -> Array:
    """(b, count), the largest last."""
    parts = sample.weights / sample.weights.sum(axis=1, keepdims=True)
    is_wide = min(sample.points.shape[1:]) > _WIDE
    if isinstance(sample, SparseProblems):
        each = sample.points.members, parts, sample.origins, sample.radii
        products = map(_outer_products, map(_sparse_unit_rows, *each))
        return np.array([_search(product, count, _ROUGH * is_wide) for product in products])
    rows: Array = np.empty(sample.points.shape, np.float32 if is_wide else np.float64)
    for first in range(0, rows.shape[1], _ROWS_AT_A_TIME):
        some = np.s_[:, first : first + _ROWS_AT_A_TIME]
        moved = sample.into_frame(sample.points[some])
        scales = _unit_scales(parts[some], np.einsum("bnd,bnd->bn", moved, moved))
        np.multiply(moved, scales[..., None], out=rows[some], casting="same_kind")
    if not is_wide:
        return np.linalg.eigvalsh([_outer_products(own) for own in rows])[:, -count:]
    # For one eigenvalue, a few products with the rows cost less than multiplying them out.
    products = map(_unmultiplied if count == 1 else _outer_products, rows)
    return np.array([_search(product, count, _ROUGH) for product in products])


def _unit_scales(parts: Array, squares: Array) -> Array:
    return np.sqrt(parts / np.maximum(squares, 1e-24))


def _sparse_unit_rows(points: SparsePoints, parts: Array, origin: Array, radius: float) -> Any:
    """The centred and scaled rows as an operator, since centring would fill them."""
    squares = points.squared_distances(origin[None])[:, 0] / radius**2
    scales = (squares > ROUNDING) * _unit_scales(parts, squares) / radius
    matrix, offset = points.matrix, origin - points.shift
    return LinearOperator(
        matrix.shape,
        matvec=lambda v: scales * (matrix @ v - (offset * v).sum()),
        rmatvec=lambda u: (scales * u) @ matrix - offset * (scales * u).sum(),
        dtype=float,
    )


def _outer_products(rows: Any) -> Any:
    """Their sum, or the smaller matrix that has the same eigenvalues."""
    return rows.T @ rows if rows.shape[0] >= rows.shape[1] else rows @ rows.T


def _unmultiplied(rows: Array) -> Any:
    """`_outer_products` as an operator. BLAS would leave threads spinning during the fit."""
    rows = np.ascontiguousarray(rows if len(rows) >= rows.shape[1] else rows.T)
    size = rows.shape[1]
    return LinearOperator((size, size), partial(_apply_outer_products, rows), dtype=rows.dtype)


@kernel
def _apply_outer_products(rows: Array, vector: Array) -> Array:
    out = np.zeros(len(vector), rows.dtype)
    for i in range(len(rows)):
        along = np.float32(0)
        for j in range(len(out)):
            along += rows[i, j] * vector[j]
        for j in range(len(out)):
            out[j] += along * rows[i, j]
    return out


def _search(product: Any, count: int, tol: float) -> Array:
    start = np.random.default_rng(0).normal(size=product.shape[0]).astype(product.dtype)
    if len(start) == 1 or not (product @ start).any():
        return np.zeros(count)
    return np.sort(eigsh(product, count, v0=start, tol=tol, return_eigenvectors=False)).astype(
        float
    )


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
