"""A batch of clustering problems, and the frame in which they are solved."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from softnn.clustering.sparse_points import SparseBatch, check_finite
from softnn.core.arrays import Array
from softnn.core.jit import kernel
from softnn.core.threads import map_threads, spread


@dataclass(frozen=True, eq=False)
class Problems:
    """Steps see `(points - origins) / radii`, so neither offset nor units cost precision."""

    points: Array  # (b, n, d) float32 or float64, as given
    weights: Array  # (b, n) with a mean of 1
    origins: Array  # (b, d) float64
    radii: Array  # (b,) the root mean square distance from the origin

    @classmethod
    def centred(cls, points: Array, weights: Array) -> Self:
        b, n, d = points.shape
        parts = [(p, rows) for p in range(b) for rows in spread(n, n * d)]

        def moments(part: tuple[int, slice]) -> Array:
            problem, rows = part
            return _moments(points[problem, rows], weights[problem, rows], points[problem, 0])

        found = map_threads(moments, parts) if len(parts) > b else list(map(moments, parts))
        means = np.array(found).reshape(b, -1, d + 1).sum(axis=1) / n
        return cls._from_moments(points, weights, points[:, 0], means)

    @classmethod
    def _from_moments(cls, points: Any, weights: Array, anchors: Array, means: Array) -> Self:
        """`means` (b, d + 1) are of the offsets from `anchors`, and last, of their squares."""
        check_finite(means)
        variances = means[:, -1] - (means[:, :-1] ** 2).sum(axis=1)
        radii = np.sqrt(np.where(variances > 0, variances, 1))
        return cls(points, weights, anchors + means[:, :-1], radii)

    def into_frame(self, centres: Array) -> Array:
        """`centres` is (b, …, k, d)."""
        shape = (len(self.radii), *[1] * (centres.ndim - 2), -1)
        moved = centres - self.origins.reshape(shape)
        moved /= self.radii.reshape(shape)
        return moved

    def sample(self, size: int) -> Self:
        """Up to `size` of the points that have weight, the same ones each time."""
        n = self.points.shape[1]
        if n <= size:
            return self
        keys = np.random.default_rng(0).random(n) + (self.weights == 0)
        return self.take(np.sort(np.argpartition(keys, size)[:, :size]))

    def take(self, rows: Array) -> Self:
        """The `rows` (b, any) of each problem, in the same frame."""
        weights = np.take_along_axis(self.weights, rows, axis=1)
        return type(self)(self._points_at(rows), weights, self.origins, self.radii)

    def _points_at(self, rows: Array) -> Any:
        return self.points[np.arange(len(rows))[:, None], rows]

    def project(self, direction: Array) -> Array:
        """Each point's place (b, n) along a direction, from any fixed start."""
        # BLAS would leave threads spinning.
        return np.einsum("bnd,d->bn", self.points, direction.astype(self.points.dtype))


class SparseProblems(Problems):
    points: SparseBatch  # type: ignore[assignment]

    @classmethod
    def centred(cls, points: Any, weights: Array) -> Self:
        means = [
            np.append(own_weights @ own.matrix, (own_weights * own.squares).sum())
            for own, own_weights in zip(points.members, weights, strict=True)
        ]
        shifts = np.array([own.shift for own in points.members])
        return cls._from_moments(points, weights, shifts, np.array(means) / points.shape[1])

    def _points_at(self, rows: Array) -> SparseBatch:
        pairs = zip(self.points.members, rows, strict=True)
        return SparseBatch([own.take(own_rows) for own, own_rows in pairs], self.points.dtype)

    def project(self, direction: Array) -> Array:
        return np.array([own.matrix @ direction for own in self.points.members])


def kind_for(points: Array | SparseBatch) -> type[Problems]:
    return SparseProblems if isinstance(points, SparseBatch) else Problems


@kernel
def _moments(points: Array, weights: Array, anchor: Array) -> Array:
    """Weighted sums of the offsets from `anchor`, and last, of their squared lengths."""
    sums, squares = np.zeros(points.shape[1] + 1), 0.0
    for i in range(len(points)):
        for j in range(points.shape[1]):
            offset = np.float64(points[i, j]) - anchor[j]
            sums[j] += weights[i] * offset
            squares += weights[i] * offset * offset
    sums[-1] = squares
    return sums
