"""The CPU step for large problems in float64: float32 first brings the centres near."""

from functools import cached_property

import numpy as np

from softnn.clustering.fused import FusedStep
from softnn.clustering.fuzziness import has_merged
from softnn.clustering.kernels import HARD
from softnn.clustering.problems import Problems
from softnn.core.arrays import Array

_LEAST_PRODUCTS = 100_000_000  # points × clusters × dimensions; less does not repay a second copy
_FINEST_TOL = 1e-5  # of the radius; float32 places a centre within about a hundredth of this
_HANDOVER = 2  # × tol, so that the iteration which would have been the last is in float64


class MixedStep(FusedStep):
    """Every run ends in float64, and stops by float64's moves. So do the memberships."""

    @staticmethod
    def takes(problems: Problems, k: int) -> bool:
        _, n, d = problems.points.shape
        return problems.points.dtype == np.float64 and n * k * d >= _LEAST_PRODUCTS

    @cached_property
    def rough(self) -> FusedStep:
        return FusedStep(self.problems, np.float32)

    def converge(
        self, problems: Array, centres: Array, m: Array, max_iter: int, tol: float
    ) -> Array:
        n_iter = np.zeros(len(centres), np.int64)

        def advance(step: FusedStep, runs: Array, most: int, until: float) -> None:
            own = centres[runs]
            n_iter[runs] += FusedStep.converge(step, problems[runs], own, m[runs], most, until)
            centres[runs] = own

        if tol >= _FINEST_TOL and max_iter > 1:
            # Rounding could join close centres for good, or flip a hard label.
            suited = ~has_merged(centres) & (m != HARD)
            if suited.any():
                advance(self.rough, suited, max_iter - 1, _HANDOVER * tol)
        for done, runs in [(done, n_iter == done) for done in np.unique(n_iter).tolist()]:
            advance(self, runs, max_iter - done, tol)
        return n_iter
