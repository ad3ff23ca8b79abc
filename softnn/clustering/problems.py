"""A batch of clustering problems, and the frame in which they are solved."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from softnn.core.arrays import Array
from softnn.core.errors import InputError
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
        if not np.isfinite(means).all():
            raise InputError("The points hold NaN or infinity. Drop or fill those rows first.")
        variances = means[:, d] - (means[:, :d] ** 2).sum(axis=1)
        radii = np.sqrt(np.where(variances > 0, variances, 1))
        return cls(points, weights, points[:, 0] + means[:, :d], radii)

    def into_frame(self, centres: Array) -> Array:
        """`centres` is (b, …, k, d)."""
        shape = (len(self.radii), *[1] * (centres.ndim - 2), -1)
        return (centres - self.origins.reshape(shape)) / self.radii.reshape(shape)

    def sample(self, size: int) -> "Problems":
        """Up to `size` of the points that have weight, the same ones each time."""
        b, n, _ = self.points.shape
        if n <= size:
            return self
        keys = np.random.default_rng(0).random(n) + (self.weights == 0)
        rows = np.arange(b)[:, None], np.sort(np.argpartition(keys, size)[:, :size])
        return Problems(self.points[rows], self.weights[rows], self.origins, self.radii)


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
