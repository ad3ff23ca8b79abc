"""One iteration of fuzzy k-means, fused: distances, memberships and sums never leave the cache.

Points come in blocks of shape (rows, a bundle of vectors): a row for each coordinate, then a row
of ones, whose weighted sum is the cluster's mass. Distances are taken directly, as Σ(x − c)², so
they keep their precision where clusters are tight and far apart.
"""

from typing import Any

import numpy as np

from softnn.core.arrays import Array
from softnn.core.jit import inlined, kernel
from softnn.core.simd import (
    BUNDLE,
    VECTOR_BYTES,
    add_lanes,
    aligned_zeros,
    equal,
    exponent,
    fold,
    lanes,
    load_bundle,
    maximum,
    minimum,
    prefetch,
    splat_bundle,
    store,
    whole_power_of_two,
)

AT_ONCE = 4  # centres that share each load of the points
HARD = 1.0  # the `m` that stands for hard k-means
TINY = 1e-30  # keeps float32 clear of division by zero, and of slow subnormal numbers
_TILE_BYTES = 400_000  # of a tile's points and cells, which stay in the second cache
_LEAST_TILE, _MOST_TILE = 2, 8  # blocks; with fewer, folding the sums costs too much
_LEAST_LEAD = 64  # rows, between the one in use and the one that is prefetched
_SLAB = 64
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
    series = splat_bundle(base, 0)
    for term in range(terms, 0, -1):
        series = series * (z * z) + 2 / _LOG_2 / (2 * term - 1)
    log = maximum((octave + z * series) * power, -100)
    whole = whole_power_of_two(log + 0.5)
    rest, series = (log - exponent(whole)) * _LOG_2, splat_bundle(base, 1)
    for term in range(terms + 3, 0, -1):
        series = series * (rest * (1 / term)) + 1
    return whole * series


@inlined
def block_distances(blocks: Array, block: int, centres: Array, out: Array, start: int) -> None:
    """Squared distances from a block to each centre, as rows of `out` from the place `start`."""
    n, width = lanes(blocks), BUNDLE * lanes(blocks)
    first, d = block * blocks.shape[1] * width, centres.shape[1]
    # Later points come from memory meanwhile, at an even pace.
    ahead = first + max(blocks.shape[1], _LEAST_LEAD) * width
    pace = min(width * AT_ONCE // len(centres) + 1, n)
    # A slab of coordinates stays in the cache for all centres, and its sum rounds less.
    for slab in range(0, d, _SLAB):
        for c in range(0, len(centres), AT_ONCE):
            a0 = a1 = a2 = a3 = splat_bundle(blocks, TINY)
            row0, row1, row2, row3 = centres[c], centres[c + 1], centres[c + 2], centres[c + 3]
            for j in range(slab, min(slab + _SLAB, d)):
                x, at = load_bundle(blocks, first + j * width, n), np.uint64(j)
                prefetch(blocks, ahead)
                ahead += pace
                a0 = a0 + (x - row0[at]) * (x - row0[at])
                a1 = a1 + (x - row1[at]) * (x - row1[at])
                a2 = a2 + (x - row2[at]) * (x - row2[at])
                a3 = a3 + (x - row3[at]) * (x - row3[at])
            to = start + c * width
            if slab:
                a0, a1 = a0 + load_bundle(out, to, n), a1 + load_bundle(out, to + width, n)
                a2 = a2 + load_bundle(out, to + 2 * width, n)
                a3 = a3 + load_bundle(out, to + 3 * width, n)
            store(out, to, a0)
            store(out, to + width, a1)
            store(out, to + 2 * width, a2)
            store(out, to + 3 * width, a3)


@inlined
def weigh(cells: Array, at: int, k: int, m: float, weight: Any, to_power_m: bool) -> Any:
    """Turn a block's distances into memberships, or into `weight` × memberships ** m.

    Ratios to the nearest distance are at most 1, so no power of them overflows.
    Returns the points' part of the objective.
    """
    n = lanes(cells)
    stride, total = BUNDLE * n, splat_bundle(cells, 0)
    if m == 2:  # no powers, so no need of ratios
        for c in range(k):
            nearness = 1 / load_bundle(cells, at + c * stride, n)
            store(cells, at + c * stride, nearness)
            total += nearness
        scale = 1 / total
        for c in range(k):
            share = load_bundle(cells, at + c * stride, n) * scale
            store(cells, at + c * stride, share * share * weight if to_power_m else share)
        return scale * weight

    nearest = load_bundle(cells, at, n)
    for c in range(1, k):
        nearest = minimum(nearest, load_bundle(cells, at + c * stride, n))
    power = 1 / (m - 1)
    is_whole = power < 20.5 and abs(power - np.rint(power)) < 1e-12  # as for m = 1.5 or 1.1
    least = 1 / (1 << 100 // int(power + 1.5)) if is_whole else TINY
    for c in range(k):
        ratio = maximum(nearest / load_bundle(cells, at + c * stride, n), least)
        if is_whole:
            raised = _whole_power(ratio, int(power + 0.5))
        else:
            raised = equal(ratio, 1) if m == HARD else _power(ratio, power)
        total += raised
        store(cells, at + c * stride, raised * ratio if to_power_m else raised)
    scale = weight * (_power(1 / total, m) if to_power_m and m != HARD else 1 / total)
    for c in range(k):
        store(cells, at + c * stride, load_bundle(cells, at + c * stride, n) * scale)
    return nearest * total * scale


@inlined
def _add_sums(blocks: Array, first: int, count: int, cells: Array, rows: int, sums: Array) -> None:
    """sums[j, c] += points[j] × cells[c] over a tile. Each sum is a quarter of a vector."""
    n, width, height = lanes(blocks), BUNDLE * lanes(blocks), blocks.shape[1]
    to = 0
    for j in range(0, height, BUNDLE):
        for c in range(0, rows, AT_ONCE):
            a0 = a1 = a2 = a3 = splat_bundle(blocks, 0)
            for block in range(count):
                point, cell = ((first + block) * height + j) * width, (block * rows + c) * width
                for at in range(0, width, n):
                    x = load_bundle(blocks, point + at, width)
                    a0 = a0 + x * load_bundle(cells, cell + at, 0)
                    a1 = a1 + x * load_bundle(cells, cell + at + width, 0)
                    a2 = a2 + x * load_bundle(cells, cell + at + 2 * width, 0)
                    a3 = a3 + x * load_bundle(cells, cell + at + 3 * width, 0)
            store(sums, to, load_bundle(sums, to, n) + fold(fold(a0, a1), fold(a2, a3)))
            to += width


@kernel
def new_workspace(blocks: Array, k: int, d: int) -> tuple[Array, Array, Array]:
    """Centres padded to a multiple of `AT_ONCE`, a tile's cells, and the sums' vectors."""
    rows = -(-k // AT_ONCE) * AT_ONCE
    width = blocks.shape[2]
    tile = min(max(_TILE_BYTES // ((rows + d) * width * blocks.itemsize), _LEAST_TILE), _MOST_TILE)
    cells = aligned_zeros(min(tile, len(blocks)) * rows * width, blocks)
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
    width, height = BUNDLE * n, blocks.shape[1]
    objective, tile = splat_bundle(blocks, 0), len(cells) // (rows * width)
    for first in range(0, len(blocks), tile):
        count = min(tile, len(blocks) - first)
        for block in range(count):
            block_distances(blocks, first + block, padded, cells, block * rows * width)
            ahead = (first + tile + block + 1) * height * width
            for at in range(ahead - BUNDLE * width, ahead, n):  # the distances skip the last rows
                prefetch(blocks, at)
            weight = load_bundle(weights, (first + block) * width, n)
            objective += weigh(cells, block * rows * width, k, m, weight, True)
        _add_sums(blocks, first, count, cells, rows, sums)
    quarter = n // AT_ONCE
    for c in range(k):
        for j in range(d + 1):
            at, total = ((j // BUNDLE * rows + c) * BUNDLE + j % BUNDLE) * quarter, 0.0
            for lane in range(quarter):
                total += sums[np.uint64(at + lane)]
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
    (k, d), width = centres.shape, blocks.shape[2]
    padded, cells, _ = new_workspace(blocks, k, d)
    for c in range(k):
        for j in range(d):
            padded[c, j] = centres[c, j]
    for block in range(len(blocks)):
        block_distances(blocks, block, padded, cells, 0)
        weigh(cells, 0, k, m, splat_bundle(blocks, 1), False)
        for i in range(min(width, len(out) - block * width)):
            for c in range(k):
                out[block * width + i, c] = cells[c * width + i]
