"""The one driver: a batch of problems × restarts, each of which stops when it has converged."""

import os
from typing import Any, NamedTuple

import numpy as np

from softnn.clustering.fused import FusedStep
from softnn.clustering.mixed import MixedStep
from softnn.clustering.problems import Problems, SparseProblems
from softnn.clustering.span import SpanStep
from softnn.clustering.sparse_step import SparseStep
from softnn.clustering.starts import NEAR_TIE
from softnn.clustering.step import Step
from softnn.core.arrays import Array
from softnn.core.device import may_be_cuda, resolve_device

# Past this many centre coordinates, torch's matrix products catch up with the fused kernel.
_MOST_FUSED_COORDINATES = 1_000_000


class Solution(NamedTuple):
    """The best restart of each problem, in its frame."""

    centres: Array
    objective: Array
    n_iter: Array


def choose_step(problems: Problems, k: int, device: Any) -> Step:
    if isinstance(problems, SparseProblems):
        return SparseStep(problems)
    wide = k * problems.points.shape[2] > _MOST_FUSED_COORDINATES
    if wide or may_be_cuda(device):
        resolved = resolve_device(device)
        # Only on request, until `scripts/benchmark gpu` has passed on a real card.
        if resolved.type == "cuda" and os.environ.get("SOFTNN_TRITON") == "1":
            from softnn.clustering.triton_step import TritonStep

            if TritonStep.takes(problems, k):
                return TritonStep(problems, resolved)
        if wide or resolved.type != "cpu":
            from softnn.clustering.tiled import TiledStep

            return TiledStep(problems, resolved)
    if SpanStep.takes(problems):
        return SpanStep(problems)
    return MixedStep(problems) if MixedStep.takes(problems, k) else FusedStep(problems)


def solve(
    step: Step, problems: Array, starts: Array, m: Array, max_iter: int, tol: float
) -> Solution:
    """Run the numbered `problems` from `starts` (problems, restarts, k, d), with an `m` each."""
    b, n_init, k, d = starts.shape
    centres = starts.reshape(-1, k, d).copy()
    owners, m = problems.repeat(n_init), m.repeat(n_init)
    n_iter = step.converge(owners, centres, m, max_iter, tol)
    objectives = step.objectives(owners, centres, m).reshape(b, n_init)
    is_best = objectives <= objectives.min(axis=1, keepdims=True) * (1 + NEAR_TIE)
    best = np.arange(b) * n_init + is_best.argmax(axis=1)
    return Solution(centres[best], objectives.ravel()[best], n_iter[best])
