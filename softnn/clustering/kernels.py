"""One iteration of fuzzy k-means, fused: distances, memberships and sums never leave the cache.

Points come in blocks of shape (rows, 2 vectors): a row for each coordinate, then a row of ones,
whose weighted sum is the cluster's mass. Distances are taken directly, as Σ(x − c)², so they
keep their precision where clusters are tight and far apart.
"""

from typing import Any

import numpy as np

from softnn.core.arrays import Array
from softnn.core.jit import inlined, kernel
from softnn.core.simd import (
    add_lanes,
    aligned_zeros,
    equal,
    exponent,
    lanes,
    load,
    maximum,
    minimum,
    splat,
    store,
    whole_power_of_two,
)

AT_ONCE = 4  # centres that share each load of the points
HARD = 1.0  # the `m` that stands for hard k-means
TINY = 1e-30  # keeps float32 clear of division by zero, and of slow subnormal numbers
_TILE_POINTS = 256
_LOG_2 = float(np.log(2))


@kernel
def fill_blocks(points: Array, origin: Array, scale: float, blocks: Array) -> None:
    width, d = blocks.shape[2], points.shape[1]
    for block in range(len(blocks)):
        part = points[block * width : (block + 1) * width]
        for j in range(d):
            for i in range(len(part)):
                blocks[block, j, i] = (part[i, j] - origin[j]) * scale
        blocks[block, d] = 1


@inlined
def _power(base: Any, power: float, terms: int) -> Any:
    """base ** power for 0 < base ≤ 1, from the series of log and exp. Never below 2⁻¹⁰⁰."""
    octave = exponent(base * 2**0.5)
    near_one = base * whole_power_of_two(0 - octave)
    z = (near_one - 1) / (near_one + 1)
    series = splat(base, 0)
    for term in range(terms, 0, -1):
        series = series * (z * z) + 2 / _LOG_2 / (2 * term - 1)
    log = maximum((octave + z * series) * power, -100)
    whole = whole_power_of_two(log + 0.5)
    rest, series = (log - exponent(whole)) * _LOG_2, splat(base, 1)
    for term in range(terms + 3, 0, -1):
        series = series * (rest * (1 / term)) + 1
    return whole * series


@inlined
def block_distances(blocks: Array, block: int, centres: Array, out: Array, start: int) -> None:
    """Squared distances from a block to each centre, as rows of `out` from the place `start`."""
    n = lanes(blocks)
    first, d = block * blocks.shape[1] * 2 * n, centres.shape[1]
    for c in range(0, len(centres), AT_ONCE):
        a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = splat(blocks, TINY)
        for j in range(d):
            x, y = load(blocks, first + j * 2 * n), load(blocks, first + j * 2 * n + n)
            c0, c1, c2, c3 = centres[c, j], centres[c + 1, j], centres[c + 2, j], centres[c + 3, j]
            a0, b0 = a0 + (x - c0) * (x - c0), b0 + (y - c0) * (y - c0)
            a1, b1 = a1 + (x - c1) * (x - c1), b1 + (y - c1) * (y - c1)
            a2, b2 = a2 + (x - c2) * (x - c2), b2 + (y - c2) * (y - c2)
            a3, b3 = a3 + (x - c3) * (x - c3), b3 + (y - c3) * (y - c3)
        for place, vector in enumerate((a0, b0, a1, b1, a2, b2, a3, b3)):
            store(out, start + (2 * c + place) * n, vector)


@inlined
def _weigh(cells: Array, at: int, k: int, m: float, weight: Any, to_power_m: bool) -> Any:
    """Turn a vector of points' distances into `weight` × memberships, or × memberships ** m.

    Ratios to the nearest distance are at most 1, so no power of them overflows.
    Returns the points' part of the objective.
    """
    stride, terms = 2 * lanes(cells), cells.itemsize
    nearest = load(cells, at)
    for c in range(1, k):
        nearest = minimum(nearest, load(cells, at + c * stride))
    total = splat(cells, 0)
    for c in range(k):
        ratio = nearest / load(cells, at + c * stride)
        if m == 2:
            raised = ratio = maximum(ratio, TINY**0.5)
        elif m == HARD:
            raised = equal(ratio, 1)
        else:
            raised = _power(maximum(ratio, TINY), 1 / (m - 1), terms)
        total += raised
        store(cells, at + c * stride, raised * ratio if to_power_m else raised)
    scale = 1 / total
    if to_power_m and m != HARD:
        scale = scale * scale if m == 2 else _power(scale, m, terms)
    scale *= weight
    for c in range(k):
        store(cells, at + c * stride, load(cells, at + c * stride) * scale)
    return nearest * total * scale


@inlined
def _add_sums(blocks: Array, first: int, count: int, cells: Array, rows: int, sums: Array) -> None:
    """sums[c, j] += cells[c] × points[j] over a tile. Each sum stays a vector until the end."""
    n, height = lanes(blocks), blocks.shape[1]
    for c in range(0, rows, AT_ONCE):
        for j in range(0, height, 2):
            at = (c * height + j * AT_ONCE) * n
            a0, a1, a2, a3 = (
                load(sums, at),
                load(sums, at + n),
                load(sums, at + 2 * n),
                load(sums, at + 3 * n),
            )
            b0, b1, b2, b3 = (
                load(sums, at + 4 * n),
                load(sums, at + 5 * n),
                load(sums, at + 6 * n),
                load(sums, at + 7 * n),
            )
            for block in range(count):
                for half in range(2):
                    point = ((first + block) * height + j) * 2 * n + half * n
                    cell = (block * rows + c) * 2 * n + half * n
                    x, y = load(blocks, point), load(blocks, point + 2 * n)
                    w0, w1 = load(cells, cell), load(cells, cell + 2 * n)
                    w2, w3 = load(cells, cell + 4 * n), load(cells, cell + 6 * n)
                    a0, a1, a2, a3 = a0 + w0 * x, a1 + w1 * x, a2 + w2 * x, a3 + w3 * x
                    b0, b1, b2, b3 = b0 + w0 * y, b1 + w1 * y, b2 + w2 * y, b3 + w3 * y
            for place, vector in enumerate((a0, a1, a2, a3, b0, b1, b2, b3)):
                store(sums, at + place * n, vector)


@kernel
def new_workspace(blocks: Array, k: int, d: int) -> tuple[Array, Array, Array]:
    """Centres padded to a multiple of `AT_ONCE`, a tile's cells, and the sums' vectors."""
    rows = -(-k // AT_ONCE) * AT_ONCE
    cells = aligned_zeros(rows * _TILE_POINTS, blocks)
    sums = aligned_zeros(rows * blocks.shape[-2] * lanes(blocks), blocks)
    return np.zeros((rows, d), blocks.dtype), cells, sums


@kernel
def accumulate(
    blocks: Array, weights: Array, centres: Array, m: float, workspace: tuple, out: Array
) -> float:
    """Set `out` (k, d + 1) to each cluster's weighted sums and mass. Returns the objective."""
    padded, cells, sums = workspace
    (k, d), n, rows, height = centres.shape, lanes(blocks), len(padded), blocks.shape[1]
    for c in range(k):
        for j in range(d):
            padded[c, j] = centres[c, j]
    sums[:] = 0
    objective, tile = splat(blocks, 0), _TILE_POINTS // (2 * n)
    for first in range(0, len(blocks), tile):
        count = min(tile, len(blocks) - first)
        for block in range(count):
            block_distances(blocks, first + block, padded, cells, block * rows * 2 * n)
        for half in range(2 * count):
            weight = load(weights, (2 * first + half) * n)
            objective += _weigh(cells, (half // 2 * rows * 2 + half % 2) * n, k, m, weight, True)
        _add_sums(blocks, first, count, cells, rows, sums)
    for c in range(k):
        for j in range(d + 1):
            at = (c // AT_ONCE * AT_ONCE * height + j * AT_ONCE + c % AT_ONCE) * n
            out[c, j] = add_lanes(load(sums, at))
    return float(add_lanes(objective))


@kernel
def move_centres(centres: Array, sums: Array) -> float:
    """Returns the longest move. A centre with no mass stays where it is."""
    (k, d), longest = centres.shape, 0.0
    for c in range(k):
        if sums[c, d] > 0:
            square = 0.0
            for j in range(d):
                new = sums[c, j] / sums[c, d]
                square += (new - centres[c, j]) ** 2
                centres[c, j] = new
            longest = max(longest, square)
    return np.sqrt(longest)


@kernel
def write_memberships(blocks: Array, centres: Array, m: float, out: Array) -> None:
    (k, d), n = centres.shape, lanes(blocks)
    padded, cells, _ = new_workspace(blocks, k, d)
    for c in range(k):
        for j in range(d):
            padded[c, j] = centres[c, j]
    for block in range(len(blocks)):
        block_distances(blocks, block, padded, cells, 0)
        for half in range(2):
            _weigh(cells, half * n, k, m, splat(blocks, 1), False)
        for i in range(min(2 * n, len(out) - block * 2 * n)):
            for c in range(k):
                out[block * 2 * n + i, c] = cells[c * 2 * n + i]
