# mypy: disable-error-code="no-untyped-def"
"""Fuzzy k-means in Triton: distances, memberships and sums by tiles, with no n × k table.

Triton reads annotations as types of its own, so only constants have them.
"""

import triton
import triton.language as tl


@triton.jit
def _sums(
    points, weights, centres, m, first, stop, k, d,
    ROWS: tl.constexpr, K: tl.constexpr, D: tl.constexpr, SLICE: tl.constexpr,
):  # fmt: skip
    """Each cluster's weighted sums (K, D) and mass (K,), and the objective, for a run of rows."""
    clusters, dims = tl.arange(0, K), tl.arange(0, D)
    is_cluster = clusters < k
    whole = tl.load(
        centres + clusters[:, None] * d + dims, is_cluster[:, None] & (dims < d), 0.0, volatile=True
    )
    centre_squares = tl.sum(whole * whole, 1)
    sums, mass = tl.zeros((K, D), tl.float32), tl.zeros((K,), tl.float32)
    objectives = tl.zeros((ROWS,), tl.float32)
    for start in range(first, stop, ROWS):
        rows = (start + tl.arange(0, ROWS)).to(tl.int64)
        is_row = rows < stop
        products = tl.zeros((K, ROWS), tl.float32)
        for at in range(0, D, SLICE):  # all the centres at once would not fit in shared memory
            some = at + tl.arange(0, SLICE)
            left = tl.load(
                centres + clusters[:, None] * d + some,
                is_cluster[:, None] & (some < d),
                0.0,
                volatile=True,
            )
            right = tl.load(points + rows * d + some[:, None], is_row & (some[:, None] < d), 0.0)
            products = tl.dot(left, right, products, input_precision="tf32x3")
        tile = tl.load(points + rows[:, None] * d + dims, is_row[:, None] & (dims < d), 0.0)
        distances = tl.maximum(
            centre_squares[:, None] + tl.sum(tile * tile, 1) - 2 * products, 1e-30
        )
        nearest = tl.min(tl.where(is_cluster[:, None], distances, float("inf")), 0)
        logs = tl.minimum(tl.log2(nearest) - tl.log2(distances), 0.0) / tl.maximum(m - 1, 1e-9)
        logs = tl.where(is_cluster[:, None], logs, -1e9)
        cells = tl.exp2(m * (logs - tl.log2(tl.sum(tl.exp2(logs), 0))))
        cells *= tl.load(weights + rows, is_row, 0.0)
        sums = tl.dot(cells, tile, sums, input_precision="tf32x3")
        mass += tl.sum(cells, 1)
        objectives += tl.sum(cells * distances, 0)
    return sums, mass, tl.sum(objectives)


@triton.jit
def partial_sums(
    points, weights, owners, centres, ms, active, out, objectives, n, k, d, span,
    ROWS: tl.constexpr, K: tl.constexpr, D: tl.constexpr, SLICE: tl.constexpr,
):  # fmt: skip
    """A program for each run and `span` of rows. Each has its own place in `out`: no atomics."""
    run, part = tl.program_id(0).to(tl.int64), tl.program_id(1)
    if tl.load(active + run) != 0:
        problem = tl.load(owners + run)
        sums, mass, objective = _sums(
            points + problem * n * d, weights + problem * n, centres + run * k * d,
            tl.load(ms + run), part * span, tl.minimum(part * span + span, n), k, d,
            ROWS, K, D, SLICE,
        )  # fmt: skip
        place, clusters, dims = run * tl.num_programs(1) + part, tl.arange(0, K), tl.arange(0, D)
        own = out + (place * k + clusters) * (d + 1)
        tl.store(own[:, None] + dims, sums, (clusters[:, None] < k) & (dims < d))
        tl.store(own + d, mass, clusters < k)
        tl.store(objectives + place, objective)


@triton.jit
def converge(
    points, weights, owners, centres, ms, n_iter, n, k, d, max_iter, tol,
    ROWS: tl.constexpr, K: tl.constexpr, D: tl.constexpr, SLICE: tl.constexpr,
):  # fmt: skip
    """A program takes one small run through all its iterations."""
    run, clusters, dims = tl.program_id(0).to(tl.int64), tl.arange(0, K), tl.arange(0, D)
    problem, m = tl.load(owners + run), tl.load(ms + run)
    own, inside = centres + run * k * d, (clusters[:, None] < k) & (dims < d)
    current = tl.load(own + clusters[:, None] * d + dims, inside, 0.0)
    done, move = tl.zeros((), tl.int32), tl.full((), float("inf"), tl.float32)
    while (done < max_iter) & (move >= tol):
        sums, mass, _ = _sums(
            points + problem * n * d, weights + problem * n, own, m, 0, n, k, d, ROWS, K, D, SLICE
        )
        moved = tl.where(mass[:, None] > 0, sums / tl.maximum(mass[:, None], 1.2e-38), current)
        move = tl.sqrt(tl.max(tl.sum((moved - current) * (moved - current), 1)))
        current, done = moved, done + 1
        tl.debug_barrier()  # every thread has read the old centres
        tl.store(own + clusters[:, None] * d + dims, current, inside)
        tl.debug_barrier()
    tl.store(n_iter + run, done)
