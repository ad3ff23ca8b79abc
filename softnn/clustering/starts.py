"""Greedy k-means++ starts."""

import numpy as np

from softnn.clustering.fused import block_points
from softnn.clustering.kernels import AT_ONCE, TINY, block_distances
from softnn.clustering.problems import Problems, SparseProblems
from softnn.clustering.sparse_points import SparsePoints
from softnn.core.arrays import Array
from softnn.core.jit import kernel
from softnn.core.simd import (
    BUNDLE,
    VECTOR_BYTES,
    add_lanes,
    aligned_zeros,
    lanes,
    load_bundle,
    minimum,
    splat_bundle,
    store,
)
from softnn.core.threads import map_threads, spread

_SAMPLE_NUMBERS = 1_000_000  # each centre takes a pass over these, so they should fit the cache
_LEAST_SAMPLE, _SAMPLE_PER_CLUSTER = 1024, 20
NEAR_TIE = 1e-9  # rounding must not choose between equally good answers


def plus_plus_starts(problems: Problems, k: int, n_init: int, rng: np.random.Generator) -> Array:
    """Centres (b, n_init, k, d) in the problems' frame.

    The points are put in an order of their own first. So neither the order of the rows matters,
    nor whether a row is repeated or weighted.
    """
    fitting = _SAMPLE_NUMBERS // (problems.points.shape[2] + 30)
    sample = problems.sample(max(fitting, _LEAST_SAMPLE, _SAMPLE_PER_CLUSTER * k))
    b, n, d = sample.points.shape
    sample = sample.take(np.argsort(sample.project(rng.normal(size=d))))
    draws = np.sort(rng.random((b * n_init, k, AT_ONCE)))
    draws[:, 0] = rng.random((b * n_init, 1))  # the first centre has no rivals
    if isinstance(sample, SparseProblems):
        each = sample.points.members, sample.weights, sample.radii, np.split(draws, b)
        return sample.into_frame(np.array(list(map(_choose_sparse, *each))))
    blocks, weights = block_points(sample)
    owners, starts = np.arange(b).repeat(n_init), np.empty((b * n_init, k, d))
    map_threads(
        lambda runs: _choose(blocks, weights, owners[runs], draws[runs], starts[runs]),
        spread(len(starts), starts.size * n),
    )
    return starts.reshape(b, n_init, k, d)


def _choose_sparse(points: SparsePoints, weights: Array, radius: float, draws: Array) -> Array:
    """As `_choose`, for all runs at once, and not in the frame."""
    (n_runs, k, _), n, width = draws.shape, len(weights), BUNDLE * VECTOR_BYTES // 8
    weights = np.pad(weights, (0, -n % width))
    masses, columns = np.tile(weights, (n_runs, 1)), points.matrix.T.tocsr()
    drawn, chosen = np.empty((n_runs, AT_ONCE), np.int64), np.empty((n_runs, k), np.int64)
    distances = np.zeros((drawn.size, len(weights)))
    for centre in range(k):
        for run in range(n_runs):
            _draw(masses[run], draws[run, centre], drawn[run])
        rivals = drawn.ravel()
        products = (points.matrix[rivals] @ columns).toarray()
        found = points.squares[rivals, None] - 2 * products + points.squares
        distances[:, :n] = np.maximum(found / radius**2, TINY)
        for run, own in enumerate(distances.reshape(n_runs, AT_ONCE, -1, width)):
            best = _keep_best(own.transpose(1, 0, 2).flatten(), weights, masses[run], centre == 0)
            chosen[run, centre] = drawn[run, best]
    starts = points.matrix[chosen.ravel()].toarray().reshape(n_runs, k, -1)
    starts += points.shift
    return starts


@kernel
def _draw(masses: Array, draws: Array, out: Array) -> None:
    """Set `out` to the points at the sorted quantiles `draws`. `masses` fills whole blocks."""
    n = lanes(masses)
    width, whole, start, before = BUNDLE * n, 0.0, 0, 0.0
    for at in range(0, len(masses), width):
        whole += add_lanes(load_bundle(masses, at, n))
    for rival in range(len(draws)):
        target = draws[rival] * whole
        while start + width < len(masses):
            after = before + add_lanes(load_bundle(masses, start, n))
            if after > target:
                break
            start, before = start + width, after
        chosen, reached = start, before
        for i in range(start, start + width):
            if masses[i] > 0 and reached <= target:
                chosen = i
            reached += masses[i]
        out[rival] = chosen


@kernel
def _keep_best(cells: Array, weights: Array, masses: Array, is_first: bool) -> int:
    """The rival that leaves the least mass, which is then written to `masses`.

    `cells` (blocks, rivals, width) holds the squared distances, and is overwritten.
    """
    n = lanes(cells)
    width, best, least = BUNDLE * n, 0, np.inf
    for rival in range(AT_ONCE):
        costs = splat_bundle(cells, 0)
        for point in range(0, len(masses), width):
            at = point * AT_ONCE + rival * width
            cost = load_bundle(cells, at, n) * load_bundle(weights, point, n)
            if not is_first:
                cost = minimum(cost, load_bundle(masses, point, n))
            store(cells, at, cost)
            costs += cost
        total = add_lanes(costs)
        if total < least * (1 - NEAR_TIE):
            best, least = rival, total
    for point in range(0, len(masses), width):
        store(masses, point, load_bundle(cells, point * AT_ONCE + best * width, n))
    return best


@kernel
def _choose(blocks: Array, weights: Array, owners: Array, draws: Array, starts: Array) -> None:
    (_, n_blocks, _, width), (_, k, d) = blocks.shape, starts.shape
    drawn, rivals = np.empty(AT_ONCE, np.int64), np.empty((AT_ONCE, d), blocks.dtype)
    masses = aligned_zeros(n_blocks * width, blocks)
    cells = aligned_zeros(n_blocks * AT_ONCE * width, blocks)
    for run, p in enumerate(owners):
        own_blocks, own_weights = blocks[p], weights[p].ravel()
        for i in range(len(masses)):
            masses[i] = own_weights[i]
        for centre in range(k):
            _draw(masses, draws[run, centre], drawn)
            for rival, point in enumerate(drawn):
                for j in range(d):
                    rivals[rival, j] = own_blocks[point // width, j, point % width]
            for block in range(n_blocks):
                block_distances(own_blocks, block, rivals, cells, block * AT_ONCE * width)
            best = _keep_best(cells, own_weights, masses, centre == 0)
            for j in range(d):
                starts[run, centre, j] = rivals[best, j]
