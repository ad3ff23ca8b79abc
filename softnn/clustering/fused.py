"""The CPU step: the fused kernel, over all cores."""

import math
from functools import partial
from typing import Any

import numpy as np

from softnn.clustering.crew import Map, crew
from softnn.clustering.kernels import (
    accumulate,
    fill_blocks,
    move_centres,
    new_workspace,
    write_memberships,
)
from softnn.clustering.problems import Problems
from softnn.clustering.step import SummingStep, iterate
from softnn.core.arrays import Array
from softnn.core.jit import kernel
from softnn.core.simd import BUNDLE, VECTOR_BYTES, aligned_array
from softnn.core.threads import map_threads, spread

_LEAST_WORTH = 4000  # caps a point's work, so that a part has enough points to repay its set-up
_OVERHEAD = 8  # a membership costs about as much as this many coordinates


def block_points(problems: Problems, dtype: Any = None) -> tuple[Array, Array]:
    """Points (b, n_blocks, rows, width) and weights (b, n_blocks, width). Padding has no weight."""
    points, dtype = problems.points, np.dtype(dtype or problems.points.dtype)
    (b, n, d), width = points.shape, BUNDLE * VECTOR_BYTES // dtype.itemsize
    shape = (b, -(-n // width), (d // BUNDLE + 1) * BUNDLE, width)
    blocks = aligned_array(math.prod(shape), dtype).reshape(shape)
    weights = aligned_array(b * shape[1] * width, dtype).reshape(b, -1)
    weights[:, :n] = problems.weights

    def fill(part: slice) -> None:
        rows = slice(part.start * width, part.stop * width)
        for p in range(b):
            fill_blocks(
                points[p, rows], problems.origins[p], 1 / problems.radii[p], blocks[p, part]
            )

    map_threads(fill, spread(shape[1], n * d))
    return blocks, weights.reshape(b, -1, width)


class FusedStep(SummingStep):
    def __init__(self, problems: Problems, dtype: Any = None) -> None:
        self.blocks, self.weights = block_points(problems, dtype)
        self.problems, self.n_points = problems, problems.points.shape[1]

    def _work(self, centres: Array) -> int:
        """Of one iteration of one run. With few centres, it waits for memory instead."""
        k, d = centres.shape[1:]
        return self.n_points * max(k, 8) * (d + _OVERHEAD) // 3

    def _parts(self, centres: Array) -> list[slice]:
        work = min(self._work(centres), _LEAST_WORTH * self.n_points)
        return spread(self.blocks.shape[1], work)

    def converge(
        self, problems: Array, centres: Array, m: Array, max_iter: int, tol: float
    ) -> Array:
        """Where iterations take microseconds, threads take whole runs, and loop in the kernel."""
        if len(self._parts(centres)) > 1:
            with crew() as apply:
                return iterate(partial(self.sums, apply=apply), problems, centres, m, max_iter, tol)
        parts = map_threads(
            lambda runs: _converge(
                self.blocks, self.weights, problems[runs], centres[runs], m[runs], max_iter, tol
            ),
            spread(len(centres), len(centres) * self._work(centres) * max_iter),
        )
        return np.concatenate(parts)

    def sums(
        self, problems: Array, centres: Array, m: Array, apply: Map = map_threads
    ) -> tuple[Array, Array]:
        parts = apply(
            lambda part: _sums(
                self.blocks, self.weights, part.start, part.stop, problems, centres, m
            ),
            self._parts(centres),
        )
        sums, objectives = zip(*parts, strict=True)
        return sum(sums[1:], sums[0]), sum(objectives[1:], objectives[0])

    def memberships(self, centres: Array, m: Array) -> Array:
        out = np.empty((len(centres), self.n_points, centres.shape[1]), self.blocks.dtype)
        width = self.blocks.shape[3]

        def write(part: slice) -> None:
            rows = slice(part.start * width, part.stop * width)
            for p in range(len(centres)):
                write_memberships(self.blocks[p, part], centres[p], m[p], out[p, rows])

        map_threads(write, spread(self.blocks.shape[1], 4 * self._work(centres)))
        return out


@kernel
def _sums(
    blocks: Array, weights: Array, start: int, stop: int, problems: Array, centres: Array, m: Array
) -> tuple[Array, Array]:
    n_runs, k, d = centres.shape
    workspace = new_workspace(blocks[0], k, d)
    sums, objectives = np.empty((n_runs, k, d + 1)), np.empty(n_runs)
    for run, p in enumerate(problems):
        objectives[run] = accumulate(
            blocks[p, start:stop],
            weights[p, start:stop],
            centres[run],
            m[run],
            workspace,
            sums[run],
        )
    return sums, objectives


@kernel
def _converge(
    blocks: Array,
    weights: Array,
    problems: Array,
    centres: Array,
    m: Array,
    max_iter: int,
    tol: float,
) -> Array:
    n_runs, k, d = centres.shape
    workspace, sums = new_workspace(blocks[0], k, d), np.empty((k, d + 1))
    n_iter = np.zeros(n_runs, np.int64)
    for run, p in enumerate(problems):
        own_blocks, own_weights, own_centres = blocks[p], weights[p], centres[run]
        while n_iter[run] < max_iter:
            accumulate(own_blocks, own_weights, own_centres, m[run], workspace, sums)
            n_iter[run] += 1
            if move_centres(own_centres, sums) < tol:
                break
    return n_iter
