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
    VECTOR_BYTES,
    add_lanes,
    aligned_zeros,
    equal,
    exponent,
    fold,
    lanes,
    load,
    maximum,
    minimum,
    prefetch,
    splat,
    store,
    whole_power_of_two,
)

AT_ONCE = 4  # centres that share each load of the points
HARD = 1.0  # the `m` that stands for hard k-means
TINY = 1e-30  # keeps float32 clear of division by zero, and of slow subnormal numbers
_CELL_BYTES, _POINT_BYTES = 28_000, 300_000  # of a tile: for the first and the second cache
_LEAST_TILE, _MOST_TILE = 2, 32  # blocks
_ONE_TILE = 8  # blocks that are not worth cutting up
_SLAB = 128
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
def _whole_power(base: Any, power: int) -> Any:
    result = square = base
    rest = power - 1
    while rest:
        if rest & 1:
            result = result * square
        rest = rest >> 1
        if rest:
            square = square * square
    return result


@inlined
def _power(base: Any, power: float) -> Any:
    """base ** power for 0 < base ≤ 1, from the series of log and exp. Never below 2⁻¹⁰⁰."""
    terms = VECTOR_BYTES // lanes(base)  # about one for each byte of precision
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
    # A slab of coordinates stays in the cache for all centres, and its sum rounds less.
    for slab in range(0, d, _SLAB):
        for c in range(0, len(centres), AT_ONCE):
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = splat(blocks, TINY)
            row0, row1, row2, row3 = centres[c], centres[c + 1], centres[c + 2], centres[c + 3]
            for j in range(slab, min(slab + _SLAB, d)):
                x = load(blocks, first + j * 2 * n)
                y = load(blocks, first + j * 2 * n + n)
                at = np.uint64(j)
                c0, c1, c2, c3 = row0[at], row1[at], row2[at], row3[at]
                a0, b0 = a0 + (x - c0) * (x - c0), b0 + (y - c0) * (y - c0)
                a1, b1 = a1 + (x - c1) * (x - c1), b1 + (y - c1) * (y - c1)
                a2, b2 = a2 + (x - c2) * (x - c2), b2 + (y - c2) * (y - c2)
                a3, b3 = a3 + (x - c3) * (x - c3), b3 + (y - c3) * (y - c3)
            for place, vector in enumerate((a0, b0, a1, b1, a2, b2, a3, b3)):
                to = start + (2 * c + place) * n
                store(out, to, vector + load(out, to) if slab else vector)


@inlined
def _weigh(cells: Array, at: int, k: int, m: float, weight: Any, to_power_m: bool) -> Any:
    """Turn a vector of points' distances into memberships, or into `weight` × memberships ** m.

    Ratios to the nearest distance are at most 1, so no power of them overflows.
    Returns the points' part of the objective.
    """
    stride, total = 2 * lanes(cells), splat(cells, 0)
    if m == 2:  # no powers, so no need of ratios
        for c in range(k):
            nearness = 1 / load(cells, at + c * stride)
            store(cells, at + c * stride, nearness)
            total += nearness
        scale = 1 / total
        for c in range(k):
            share = load(cells, at + c * stride) * scale
            store(cells, at + c * stride, share * share * weight if to_power_m else share)
        return scale * weight

    nearest = load(cells, at)
    for c in range(1, k):
        nearest = minimum(nearest, load(cells, at + c * stride))
    power = 1 / (m - 1)
    is_whole = power < 20.5 and abs(power - np.rint(power)) < 1e-12  # as for m = 1.5 or 1.1
    least = 1 / (1 << 100 // int(power + 1.5)) if is_whole else TINY
    for c in range(k):
        ratio = maximum(nearest / load(cells, at + c * stride), least)
        if is_whole:
            raised = _whole_power(ratio, int(power + 0.5))
        else:
            raised = equal(ratio, 1) if m == HARD else _power(ratio, power)
        total += raised
        store(cells, at + c * stride, raised * ratio if to_power_m else raised)
    scale = weight * (_power(1 / total, m) if to_power_m and m != HARD else 1 / total)
    for c in range(k):
        store(cells, at + c * stride, load(cells, at + c * stride) * scale)
    return nearest * total * scale


@inlined
def _add_sums(blocks: Array, first: int, count: int, cells: Array, rows: int, sums: Array) -> None:
    """sums[j, c] += points[j] × cells[c] over a tile. Each sum is a quarter of a vector."""
    n, height = lanes(blocks), blocks.shape[1]
    ahead = (first + count) * height * 2 * n
    is_cached = blocks.size * blocks.itemsize < 3 * _POINT_BYTES
    per_round = 0 if is_cached else -(-count * 4 * AT_ONCE * n // rows)
    for j in range(0, height, 2):
        for c in range(0, rows, AT_ONCE):
            # The next tile comes from memory meanwhile.
            for at in range(ahead, ahead + per_round, 64 // blocks.itemsize):
                prefetch(blocks, at)
            ahead += per_round
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = splat(blocks, 0)
            for block in range(count):
                for half in range(2):
                    point = ((first + block) * height + j) * 2 * n + half * n
                    cell = (block * rows + c) * 2 * n + half * n
                    x, y = load(blocks, point), load(blocks, point + 2 * n)
                    w0, w1 = load(cells, cell), load(cells, cell + 2 * n)
                    w2, w3 = load(cells, cell + 4 * n), load(cells, cell + 6 * n)
                    a0, a1, a2, a3 = a0 + w0 * x, a1 + w1 * x, a2 + w2 * x, a3 + w3 * x
                    b0, b1, b2, b3 = b0 + w0 * y, b1 + w1 * y, b2 + w2 * y, b3 + w3 * y
            at, below = (j * rows + c) * n // AT_ONCE, ((j + 1) * rows + c) * n // AT_ONCE
            store(sums, at, load(sums, at) + fold(fold(a0, a1), fold(a2, a3)))
            store(sums, below, load(sums, below) + fold(fold(b0, b1), fold(b2, b3)))


@kernel
def new_workspace(blocks: Array, k: int, d: int) -> tuple[Array, Array, Array]:
    """Centres padded to a multiple of `AT_ONCE`, a tile's cells, and the sums' vectors."""
    rows = -(-k // AT_ONCE) * AT_ONCE
    width = blocks.shape[2]
    tile = min(_CELL_BYTES // rows, _POINT_BYTES // blocks.shape[1]) // (width * blocks.itemsize)
    tile = _ONE_TILE if len(blocks) <= _ONE_TILE else min(max(tile, _LEAST_TILE), _MOST_TILE)
    cells = aligned_zeros(tile * rows * width, blocks)
    sums = aligned_zeros(rows * blocks.shape[1] * lanes(blocks) // AT_ONCE, blocks)
    return np.zeros((rows, d), blocks.dtype), cells, sums


@kernel
def accumulate(
    blocks: Array, weights: Array, centres: Array, m: float, workspace: tuple, out: Array
) -> float:
    """Set `out` (k, d + 1) to each cluster's weighted sums and mass. Returns the objective."""
    padded, cells, sums = workspace
    (k, d), n, rows = centres.shape, lanes(blocks), len(padded)
    for c in range(k):
        for j in range(d):
            padded[c, j] = centres[c, j]
    sums[:] = 0
    objective, tile = splat(blocks, 0), len(cells) // (rows * 2 * n)
    for first in range(0, len(blocks), tile):
        count = min(tile, len(blocks) - first)
        for block in range(count):
            block_distances(blocks, first + block, padded, cells, block * rows * 2 * n)
        for half in range(2 * count):
            weight = load(weights, (2 * first + half) * n)
            objective += _weigh(cells, (half // 2 * rows * 2 + half % 2) * n, k, m, weight, True)
        _add_sums(blocks, first, count, cells, rows, sums)
    quarter = n // AT_ONCE
    for j in range(d + 1):
        for c in range(k):
            total = 0.0
            for lane in range(quarter):
                total += sums[np.uint64((j * rows + c) * quarter + lane)]
            out[np.uint64(c), np.uint64(j)] = total
    return float(add_lanes(objective))


@kernel
def move_centres(centres: Array, sums: Array) -> float:
    """Returns the longest move. A centre with no mass stays where it is."""
    (k, d), longest = centres.shape, 0.0
    for c in range(k):
        if sums[c, d] > 0:
            square, scale, centre, total = 0.0, 1 / sums[c, d], centres[c], sums[c]
            for j in range(d):
                move = total[j] * scale - centre[j]
                square += move * move
                centre[j] = total[j] * scale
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
