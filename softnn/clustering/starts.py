"""Greedy k-means++ starts."""

from dataclasses import replace

import numpy as np

from softnn.clustering.fused import block_points
from softnn.clustering.kernels import AT_ONCE, block_distances
from softnn.clustering.problems import Problems
from softnn.core.arrays import Array
from softnn.core.jit import kernel
from softnn.core.simd import add_lanes, aligned_zeros, lanes, load, minimum, splat, store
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
    direction = rng.normal(size=d).astype(sample.points.dtype)
    places = np.einsum("bnd,d->bn", sample.points, direction)  # BLAS would leave threads spinning
    rows = np.arange(b)[:, None], np.argsort(places)
    blocks, weights = block_points(
        replace(sample, points=sample.points[rows], weights=sample.weights[rows])
    )
    draws = np.sort(rng.random((b * n_init, k, AT_ONCE)))
    draws[:, 0] = rng.random((b * n_init, 1))  # the first centre has no rivals
    owners, starts = np.arange(b).repeat(n_init), np.empty((b * n_init, k, d))
    map_threads(
        lambda runs: _choose(blocks, weights, owners[runs], draws[runs], starts[runs]),
        spread(len(starts), starts.size * n),
    )
    return starts.reshape(b, n_init, k, d)


@kernel
def _draw(masses: Array, totals: Array, draws: Array, blocks: Array, out: Array) -> None:
    """Copy to `out` the points at the sorted quantiles `draws`. `totals` sums each block."""
    width, whole, block, before = blocks.shape[2], totals.sum(), 0, 0.0
    for rival in range(len(draws)):
        target = draws[rival] * whole
        while block < len(totals) - 1 and before + totals[block] <= target:
            before += totals[block]
            block += 1
        chosen, reached = 0, before
        for i in range(width):
            if masses[block * width + i] > 0 and reached <= target:
                chosen = i
            reached += masses[block * width + i]
        for j in range(out.shape[1]):
            out[rival, j] = blocks[block, j, chosen]


@kernel
def _choose(blocks: Array, weights: Array, owners: Array, draws: Array, starts: Array) -> None:
    n, (_, n_blocks, _, width) = lanes(blocks), blocks.shape
    rivals = np.empty((AT_ONCE, starts.shape[2]), blocks.dtype)
    masses, totals = aligned_zeros(n_blocks * width, blocks), np.empty(n_blocks)
    cells = aligned_zeros(n_blocks * AT_ONCE * width, blocks)
    costs = aligned_zeros(AT_ONCE * n, blocks)
    for run, p in enumerate(owners):
        own_blocks, own_weights = blocks[p], weights[p].ravel()
        for i in range(len(masses)):
            masses[i] = own_weights[i]
        for centre in range(starts.shape[1]):
            for block in range(n_blocks):
                at = block * width
                totals[block] = add_lanes(load(masses, at) + load(masses, at + n))
            _draw(masses, totals, draws[run, centre], own_blocks, rivals)
            costs[:] = 0
            for block in range(n_blocks):
                block_distances(own_blocks, block, rivals, cells, block * AT_ONCE * width)
                for place in range(2 * AT_ONCE):
                    point, at = block * width + place % 2 * n, (block * 2 * AT_ONCE + place) * n
                    cost = load(cells, at) * load(own_weights, point)
                    cost = minimum(cost, load(masses, point) if centre else splat(cells, np.inf))
                    store(cells, at, cost)
                    store(costs, place // 2 * n, load(costs, place // 2 * n) + cost)
            best, least = 0, np.inf
            for rival in range(AT_ONCE):
                total = add_lanes(load(costs, rival * n))
                if total < least * (1 - NEAR_TIE):
                    best, least = rival, total
            for j in range(starts.shape[2]):
                starts[run, centre, j] = rivals[best, j]
            for half in range(2 * n_blocks):
                at = (half // 2 * AT_ONCE + best) * width + half % 2 * n
                store(masses, half * n, load(cells, at))
