"""What the driver asks of a device, and the iterations that most devices share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Protocol

import numpy as np

from softnn.clustering.kernels import move_centres
from softnn.core.arrays import Array


class Step(Protocol):
    """Centres are (runs, k, d) in the problems' frame, with a problem and an `m` for each run."""

    def converge(
        self, problems: Array, centres: Array, m: Array, max_iter: int, tol: float
    ) -> Array:
        """Move `centres` in place. Returns the iterations of each run."""

    def objectives(self, problems: Array, centres: Array, m: Array) -> Array:
        """Each run's Σ weight × membership ** m × squared distance."""

    def memberships(self, centres: Array, m: Array) -> Array:
        """(b, n, k), from one run of each problem."""


class SummingStep(ABC):
    """A step that is built on `sums`."""

    @abstractmethod
    def sums(self, problems: Array, centres: Array, m: Array) -> tuple[Array, Array]:
        """Each cluster's weighted sums and mass (runs, k, d + 1), and each run's objective."""

    def converge(
        self, problems: Array, centres: Array, m: Array, max_iter: int, tol: float
    ) -> Array:
        return iterate(self.sums, problems, centres, m, max_iter, tol)

    def objectives(self, problems: Array, centres: Array, m: Array) -> Array:
        return self.sums(problems, centres, m)[1]


def iterate(
    sums_of: Callable[..., tuple[Array, Array]],
    problems: Array,
    centres: Array,
    m: Array,
    max_iter: int,
    tol: float,
) -> Array:
    """All runs together, each until it has converged."""
    n_iter, active = np.zeros(len(centres), np.int64), np.arange(len(centres))
    while len(active) and n_iter[active[0]] < max_iter:
        sums, _ = sums_of(problems[active], centres[active], m[active])
        moves = [move_centres(centres[run], own) for run, own in zip(active, sums, strict=True)]
        n_iter[active] += 1
        active = active[np.array(moves) >= tol]
    return n_iter
