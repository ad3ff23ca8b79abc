"""The step for any device: two matrix products in torch, a tile of points at a time."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from softnn.clustering.kernels import HARD, TINY
from softnn.clustering.problems import Problems
from softnn.clustering.step import SummingStep
from softnn.core.arrays import Array

_TILE_CELLS = {"cpu": 1 << 19, "cuda": 1 << 26}


class TiledStep(SummingStep):
    def __init__(self, problems: Problems, device: torch.device) -> None:
        b, n, d = problems.points.shape
        # A last column of ones makes the second product give each cluster's mass as well.
        points = np.ones((b, n, d + 1), problems.points.dtype)
        np.subtract(problems.points, problems.origins[:, None], points[..., :d], casting="unsafe")
        points[..., :d] /= problems.radii[:, None, None]
        self.points = torch.from_numpy(points).to(device)
        self.squares = torch.linalg.vector_norm(self.points[..., :d], dim=2) ** 2
        self.weights = self.points.new_tensor(problems.weights)
        self.tile_cells = _TILE_CELLS[device.type]

    def _tiles(
        self, problems: Array, centres: Array, m: Array
    ) -> Iterator[tuple[slice, Tensor | slice, slice, Tensor, Tensor, Tensor]]:
        """Runs, their problems, rows, points, memberships (runs, k, rows), squared distances."""
        (n_runs, k, d), n = centres.shape, self.points.shape[1]
        rows_at_once = min(n, max(256, self.tile_cells // max(k, d)))
        runs_at_once = max(1, self.tile_cells // (rows_at_once * max(k, d)))
        extended = np.dstack([-2 * centres, (centres**2).sum(axis=2)])
        for first in range(0, n_runs, runs_at_once):
            runs = slice(first, first + runs_at_once)
            own = problems[runs]
            # A slice is a view, so one large problem is not copied.
            index = (
                slice(own[0], own[0] + 1)
                if len(own) == 1
                else torch.as_tensor(own, device=self.points.device)
            )
            own_centres = self.points.new_tensor(extended[runs])
            powers = self.points.new_tensor(1 / np.maximum(m[runs] - 1, TINY))[:, None, None]
            for start in range(0, n, rows_at_once):
                rows = slice(start, start + rows_at_once)
                points = self.points[index, rows]
                distances = own_centres @ points.transpose(1, 2)
                distances.add_(self.squares[index, None, rows]).clamp_(min=TINY)
                raised = distances.amin(1, keepdim=True) / distances
                if m[0] == HARD:
                    raised.floor_()
                elif (m != 2).any():
                    raised.log_().mul_(powers).clamp_(min=-35).exp_()
                yield runs, index, rows, points, raised.div_(raised.sum(1, keepdim=True)), distances

    def sums(self, problems: Array, centres: Array, m: Array) -> tuple[Array, Array]:
        n_runs, k, d = centres.shape
        sums = self.points.new_zeros((n_runs, k, d + 1), dtype=torch.float64)
        objectives, powers = sums.new_zeros(n_runs), self.points.new_tensor(m)[:, None, None]
        for runs, index, rows, points, cells, distances in self._tiles(problems, centres, m):
            cells = cells.square_() if (m == 2).all() else cells.log_().mul_(powers[runs]).exp_()
            cells.mul_(self.weights[index, None, rows])
            sums[runs] += cells @ points
            objectives[runs] += distances.mul_(cells).sum((1, 2))
        return sums.cpu().numpy(), objectives.cpu().numpy()

    def memberships(self, centres: Array, m: Array) -> Array:
        b, k, _ = centres.shape
        out = torch.empty((b, self.points.shape[1], k), dtype=self.points.dtype)
        for runs, _, rows, _, cells, _ in self._tiles(np.arange(b), centres, m):
            out[runs, rows] = cells.transpose(1, 2).cpu()
        return out.numpy()
