"""The fused step for CUDA. Its iterations never wait for the host."""

import numpy as np
import torch
from torch import Tensor

from softnn.clustering import triton_kernel
from softnn.clustering.problems import Problems
from softnn.clustering.tiled import TiledStep
from softnn.core.arrays import Array

_MOST_SUMS = 256 * 128  # they stay in a program's registers
_PROGRAMS = 1024  # enough to fill any card
_LEAST_SPAN, _MOST_SPAN = 2048, 16_384  # rows; float32 sums of more would lose digits
_MOST_CELLS = 1 << 28
_ITERATIONS_BETWEEN_LOOKS = 8


def _padded(size: int) -> int:
    return max(16, 1 << (size - 1).bit_length())


def tile_shape(k: int, d: int) -> dict[str, int]:
    cells = _padded(k) * _padded(d)
    rows = 32 if max(k, d) > 64 else 64 if cells > 256 else 128
    shape = {"ROWS": rows, "K": _padded(k), "D": _padded(d), "SLICE": 16}
    return shape | {"num_warps": 8 if cells > 4096 else 4, "num_stages": 2}


class TritonStep(TiledStep):
    """The memberships at the end are the tiled step's."""

    def __init__(self, problems: Problems, device: torch.device) -> None:
        super().__init__(problems, device)
        self.plain = self.points[..., :-1].contiguous()  # so that rows are aligned
        self.weights = self.weights.contiguous()

    @staticmethod
    def takes(problems: Problems, k: int) -> bool:
        d = problems.points.shape[2]
        fits = _padded(k) * _padded(d) <= _MOST_SUMS and max(k, d) <= 256
        return fits and problems.points.dtype == np.float32

    def _send(self, problems: Array, centres: Array, m: Array) -> tuple[Tensor, Tensor, Tensor]:
        owners = torch.as_tensor(problems, dtype=torch.int64, device=self.plain.device)
        return owners, self.plain.new_tensor(centres).contiguous(), self.plain.new_tensor(m)

    def _span(self, n_runs: int) -> int:
        span = np.clip(self.plain.shape[1] * n_runs // _PROGRAMS, _LEAST_SPAN, _MOST_SPAN)
        return int(span) // 128 * 128

    def _sums(
        self, owners: Tensor, centres: Tensor, m: Tensor, active: Tensor
    ) -> tuple[Tensor, Tensor]:
        (_, k, d), n, span = centres.shape, self.plain.shape[1], self._span(len(centres))
        n_parts, found = -(-n // span), []
        at_once = max(1, _MOST_CELLS // (n_parts * k * (d + 1)))
        for runs in zip(
            *(tensor.split(at_once) for tensor in (owners, centres, m, active)), strict=True
        ):
            sums = centres.new_zeros((len(runs[0]), n_parts, k, d + 1))
            objectives = centres.new_zeros(sums.shape[:2])
            with torch.cuda.device_of(sums):
                triton_kernel.partial_sums[objectives.shape](
                    self.plain,
                    self.weights,
                    *runs,
                    sums,
                    objectives,
                    n,
                    k,
                    d,
                    span,
                    **tile_shape(k, d),
                )
            found.append([part.sum(1, dtype=torch.float64) for part in (sums, objectives)])
        sums, objectives = map(torch.cat, zip(*found, strict=True))
        return sums, objectives

    def sums(self, problems: Array, centres: Array, m: Array) -> tuple[Array, Array]:
        sent = self._send(problems, centres, m)
        sums, objectives = self._sums(*sent, torch.ones_like(sent[0]))
        return sums.cpu().numpy(), objectives.cpu().numpy()

    def converge(
        self, problems: Array, centres: Array, m: Array, max_iter: int, tol: float
    ) -> Array:
        owners, current, fuzziness = self._send(problems, centres, m)
        (n_runs, k, d), n, n_iter = centres.shape, self.plain.shape[1], torch.zeros_like(owners)
        if n <= self._span(n_runs):
            with torch.cuda.device_of(current):
                triton_kernel.converge[(n_runs,)](
                    self.plain,
                    self.weights,
                    owners,
                    current,
                    fuzziness,
                    n_iter,
                    n,
                    k,
                    d,
                    max_iter,
                    tol,
                    **tile_shape(k, d),
                )
        else:
            active = torch.ones_like(owners)
            for done in range(1, max_iter + 1):
                sums = self._sums(owners, current, fuzziness, active)[0]
                mass = sums[..., d:]  # 0 for a run that has stopped, which then stays as it is
                moved = torch.where(mass > 0, sums[..., :d] / mass, current).float()
                n_iter += active
                active *= (moved - current).norm(dim=2).amax(1) >= tol
                current = moved.contiguous()
                if done % _ITERATIONS_BETWEEN_LOOKS == 0 and not active.any():
                    break
        centres[:] = current.cpu().numpy()
        return n_iter.cpu().numpy()
