"""The step for sparse points, on the CPU and in float64.

An iteration is two products of a sparse matrix with a table that has a column for each cluster:
the points' rows with the centres, then the points' columns with the pulls, which are weight ×
membership ** m. Each row of a result belongs to one thread, so no thread needs sums of its own.
"""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
from scipy import sparse

from softnn.clustering.crew import crew
from softnn.clustering.kernels import TINY, weigh
from softnn.clustering.problems import SparseProblems
from softnn.clustering.sparse_points import ROUNDING, SparsePoints
from softnn.core.arrays import Array, batches
from softnn.core.jit import inlined, kernel
from softnn.core.simd import (
    BUNDLE,
    VECTOR_BYTES,
    add_lanes,
    aligned_array,
    aligned_zeros,
    lanes,
    load,
    load_bundle,
    splat_bundle,
    store,
)
from softnn.core.threads import map_threads, spread

_LANES = VECTOR_BYTES // 8
_WIDTH = BUNDLE * _LANES  # points that are weighed together, and clusters that share a pass
_ROW_COST = 8  # a row costs about as much as this many entries

Entries = tuple[Array, Array, Array]  # offsets, indices and values
Part = tuple[int, int]  # the first row, and the one after the last


class SparseStep:
    def __init__(self, problems: SparseProblems) -> None:
        self.dtype = problems.points.dtype
        each = problems.points.members, problems.weights, problems.origins, problems.radii
        self.members = list(map(_Problem, *each))

    def converge(
        self, problems: Array, centres: Array, m: Array, max_iter: int, tol: float
    ) -> Array:
        owners = [self.members[p] for p in problems]
        return np.array(
            [own.converge(centres[i], m[i], max_iter, tol) for i, own in enumerate(owners)]
        )

    def objectives(self, problems: Array, centres: Array, m: Array) -> Array:
        owners = [self.members[p] for p in problems]
        return np.array([own.weighed(centres[i], m[i], True)[1] for i, own in enumerate(owners)])

    def memberships(self, centres: Array, m: Array) -> Array:
        found = [own.weighed(centres[p], m[p], False)[0] for p, own in enumerate(self.members)]
        return np.stack(found, dtype=self.dtype)


class _Problem:
    """The frame's origin cannot be taken off sparse points, so it is added to the centres."""

    def __init__(self, points: SparsePoints, weights: Array, origin: Array, radius: float) -> None:
        self.matrix, self.squares = points.matrix / radius, points.squares / radius**2
        self.origin = (origin - points.shift) / radius
        self.rows = _entries(self.matrix)
        self.weights = weights.copy()

    @cached_property
    def columns(self) -> Entries:
        return _entries(self.matrix.tocsc())

    def converge(self, centres: Array, m: float, max_iter: int, tol: float) -> int:
        k, (table, lengths) = len(centres), self._table(centres)
        pulls, columns = _new_table(len(self.squares), k), self.columns
        row_parts, column_parts = _parts(self.rows, k), _parts(columns, k)
        n_iter, longest = 0, np.inf
        with crew() as apply:
            while n_iter < max_iter and longest >= tol:
                weigh_rows = self._weigher(table, lengths[:k], m, True, pulls)
                masses = np.sum(apply(weigh_rows, row_parts), axis=0)[:-1]
                move = partial(_move_columns, columns, pulls, masses, table)
                moves, lengths = np.sum(apply(move, column_parts), axis=0)
                n_iter, longest = n_iter + 1, np.sqrt(moves.max())
        np.subtract(table[:, :k].T, self.origin, out=centres)
        return n_iter

    def weighed(self, centres: Array, m: float, to_power_m: bool) -> tuple[Array, float]:
        """The memberships or the pulls (n, k), and with the pulls, the objective."""
        k = len(centres)
        out = _new_table(len(self.squares), k)
        weigh_rows = self._weigher(*self._table(centres), m, to_power_m, out)
        totals = np.sum(map_threads(weigh_rows, _parts(self.rows, k)), axis=0)
        return out[:, :k], totals[-1]

    def _table(self, centres: Array) -> tuple[Array, Array]:
        """The centres as columns, and their squared lengths."""
        k, d = centres.shape
        table = _new_table(d, k)
        own = np.add(centres.T, self.origin[:, None], out=table[:, :k])
        return table, np.einsum("dk,dk->k", own, own)

    def _weigher(
        self, table: Array, lengths: Array, m: float, to_power_m: bool, out: Array
    ) -> Callable[[Part], Array]:
        points = self.rows, self.squares, self.weights
        return partial(_weigh_rows, *points, table, lengths, m, to_power_m, out)


def _entries(matrix: sparse.csr_array | sparse.csc_array) -> Entries:
    """Of fixed types, so that the kernels are compiled once."""
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), matrix.data


def _parts(entries: Entries, k: int) -> list[Part]:
    """Runs of rows of about equal work."""
    costs = entries[0] + _ROW_COST * np.arange(len(entries[0]))
    n_parts = len(spread(len(costs) - 1, int(costs[-1]) * max(k, _LANES) // 4))
    return batches(costs, -(-costs[-1] // n_parts))


def _new_table(n_rows: int, k: int) -> Array:
    """Rows of whole vectors. A bundle may be loaded from the last, so spare places follow it."""
    pitch = -(-k // _LANES) * _LANES
    return aligned_array(n_rows * pitch + _WIDTH, np.float64)[:-_WIDTH].reshape(n_rows, pitch)


@inlined
def _multiply_row(entries: Entries, row: int, table: Array, out: Array) -> None:
    """out = a sparse row × `table`. It writes up to a bundle of nonsense after that."""
    (offsets, indices, values), n, pitch = entries, lanes(table), table.shape[1]
    for c in range(0, pitch, BUNDLE * n):
        total, step = splat_bundle(table, 0), n if pitch - c > n else 0
        for at in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            total += load_bundle(table, np.int64(indices[at]) * pitch + c, step) * values[at]
        store(out, c, total)


@kernel
def _weigh_rows(
    rows: Entries,
    squares: Array,
    weights: Array,
    table: Array,
    lengths: Array,
    m: float,
    to_power_m: bool,
    out: Array,
    part: Part,
) -> Array:
    """Write memberships or pulls to `out`. Returns its columns' sums, and last, the objective."""
    k, pitch, (start, stop) = len(lengths), table.shape[1], part
    cells, products = aligned_zeros(k * _WIDTH, squares), aligned_zeros(pitch + _WIDTH, squares)
    totals, own_weights = np.zeros(pitch + 1), np.zeros(_WIDTH)
    for first in range(start, stop, _WIDTH):
        count = min(_WIDTH, stop - first)
        for i in range(_WIDTH):
            if i < count:
                _multiply_row(rows, first + i, table, products)
            row = first + min(i, count - 1)  # the last point fills the block, with no weight
            own_weights[i] = (weights[row] if to_power_m else 1) * (i < count)
            for c in range(k):
                both = squares[row] + lengths[c]
                distance = both - 2 * products[c]
                cells[c * _WIDTH + i] = TINY + (distance if distance > ROUNDING * both else 0)
        weight = load_bundle(own_weights, 0, _LANES)
        totals[pitch] += add_lanes(weigh(cells, 0, k, m, weight, to_power_m))
        for i in range(count):
            for c in range(k):
                out[first + i, c] = cells[c * _WIDTH + i]
                totals[c] += cells[c * _WIDTH + i]
    return totals


@kernel
def _move_columns(columns: Entries, pulls: Array, masses: Array, table: Array, part: Part) -> Array:
    """Set these coordinates of the centres. Returns their squared moves and lengths (2, pitch)."""
    pitch = len(masses)
    sums, totals = aligned_zeros(pitch + _WIDTH, masses), np.zeros((2, pitch))
    scales, stays = np.zeros(pitch), np.zeros(pitch)
    for c, mass in enumerate(masses):
        scales[c], stays[c] = (1 / mass, 0.0) if mass > 0 else (0.0, 1.0)
    for j in range(part[0], part[1]):
        _multiply_row(columns, j, pulls, sums)
        for c in range(0, pitch, _LANES):
            old = load(table, j * pitch + c)
            new = load(sums, c) * load(scales, c) + old * load(stays, c)
            store(table, j * pitch + c, new)
            store(totals, c, load(totals, c) + (new - old) * (new - old))
            store(totals, pitch + c, load(totals, pitch + c) + new * new)
    return totals
