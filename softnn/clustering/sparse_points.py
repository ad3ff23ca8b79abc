"""Sparse points in the one form that the clustering uses, and distances from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from softnn.core.arrays import Array, owners
from softnn.core.errors import InputError

ROUNDING = 1e-14  # of the squared lengths; a smaller distance is that of a point on a centre


@dataclass(frozen=True, eq=False)
class SparsePoints:
    """The points are `matrix + shift`.

    Distances come from |x|² − 2 x·c + |c|², which loses digits far from zero. Only a column that
    is mostly full can be far from zero for its spread, so each such column has its median taken
    off. That at most doubles its entries.
    """

    matrix: sparse.csr_array  # (n, d) float64, with no duplicate entries
    shift: Array  # (d,)

    @classmethod
    def of(cls, values: Any) -> Self:
        """From any format and any real type. `values` is left as it is."""
        if values.ndim != 2 or values.dtype.kind not in "biuf":
            raise InputError(
                f"Sparse points must be a table of real numbers, not {values.dtype} of the shape "
                f"{values.shape}. Give a row for each point."
            )
        matrix = sparse.csr_array(values, copy=True)
        try:
            matrix.check_format()  # the kernels do not check their bounds
        except ValueError as error:
            raise InputError(f"The sparse matrix is damaged ({error}). Build it again.") from None
        matrix.sum_duplicates()
        matrix = matrix.astype(float, copy=False)
        check_finite(matrix.data)
        n, d = matrix.shape
        shift = np.zeros(d)
        if len(full := np.flatnonzero(np.bincount(matrix.indices) > n / 2)):
            shift[full] = np.median(matrix[:, full].toarray(), axis=0)
            matrix = matrix - sparse.csr_array(np.ones((n, 1))) @ sparse.csr_array(shift[None])
        return cls(matrix, shift)

    @cached_property
    def squares(self) -> Array:
        """The squared length of each row of `matrix`."""
        matrix = self.matrix
        return np.bincount(owners(matrix.indptr), matrix.data**2, matrix.shape[0]).astype(float)

    def take(self, rows: Array) -> "SparsePoints":
        return SparsePoints(self.matrix[rows], self.shift)

    def squared_distances(self, centres: Array) -> Array:
        """(n, k), to dense centres (k, d)."""
        shifted = centres - self.shift
        lengths = np.einsum("kd,kd->k", shifted, shifted)
        return np.maximum(self.squares[:, None] - 2 * (self.matrix @ shifted.T) + lengths, 0)


@dataclass(frozen=True, eq=False)
class SparseBatch:
    """Stands where a dense batch has an array (b, n, d)."""

    members: Sequence[SparsePoints]
    dtype: np.dtype[Any]  # of the results; the work is in float64
    ndim = 3

    @classmethod
    def of(cls, values: Any) -> Self:
        """From one matrix, a list of matrices, or a sparse array (b, n, d)."""
        if sparse.issparse(values) and values.ndim == 3:
            b, n, d = values.shape
            stacked = values.reshape((b * n, d)).tocsr()
            values = [stacked[p * n : (p + 1) * n] for p in range(b)]
        matrices = [values] if sparse.issparse(values) else values
        if not all(map(sparse.issparse, matrices)) or len({m.shape for m in matrices}) != 1:
            raise InputError(
                "A sparse batch must hold one or more matrices, all sparse and of one shape. "
                "Cluster the others in calls of their own."
            )
        is_single = all(matrix.dtype == np.float32 for matrix in matrices)
        return cls(list(map(SparsePoints.of, matrices)), np.dtype("f4" if is_single else "f8"))

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.members), *self.members[0].matrix.shape


def holds_sparse(values: Any) -> bool:
    is_list = isinstance(values, list | tuple)
    return any(map(sparse.issparse, values)) if is_list else sparse.issparse(values)


def check_finite(values: Array) -> None:
    if not np.isfinite(values).all():
        raise InputError("The points hold NaN or infinity. Drop or fill those rows first.")
