"""Network weights as plain named tensors, and the optimiser for them.

`torch.nn` layers draw on the global random state, and `torch.optim` takes seconds to import.
"""

import numpy as np
import torch
from torch import Tensor

from softnn.core.arrays import Array

Weights = dict[str, Tensor]


def dense(n_in: int, n_out: int, rng: np.random.Generator, gain: float = 1.0) -> Array:
    return rng.normal(0, gain * (2 / n_in) ** 0.5, (n_out, n_in))


def to_device(arrays: dict[str, Array], device: torch.device) -> Weights:
    return {
        name: torch.tensor(array, dtype=torch.float32, device=device)
        for name, array in arrays.items()
    }


def to_arrays(weights: Weights) -> dict[str, Array]:
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in weights.items()}


class Adam:
    """Adam with decoupled weight decay. The rate rises briefly, then falls to 0 at `n_steps`."""

    def __init__(self, weights: Weights, rate: float, n_steps: int, decay: float = 0.0) -> None:
        self.tensors = [tensor.requires_grad_() for tensor in weights.values()]
        self.sizes = [tensor.numel() for tensor in self.tensors]
        self.mean, self.square = self.tensors[0].new_zeros((2, sum(self.sizes)))
        self.rate, self.n_steps, self.decay, self.done = rate, n_steps, decay, 0

    def step(self, loss: Tensor) -> None:
        slopes = torch.autograd.grad(loss, self.tensors, materialize_grads=True)
        progress = self.done / self.n_steps
        rate = self.rate * min(20 * progress + 0.05, 1, 1.5 * (1 - progress))
        self.done += 1
        with torch.no_grad():
            slope = torch.cat([slope.flatten() for slope in slopes])
            self.mean.lerp_(slope, 0.1 / (1 - 0.9**self.done))
            self.square.lerp_(slope.square_(), 0.02 / (1 - 0.98**self.done))
            change = self.mean / self.square.sqrt().add_(1e-8)
            for tensor, part in zip(self.tensors, change.split(self.sizes), strict=True):
                tensor.mul_(1 - rate * self.decay).sub_(part.view_as(tensor), alpha=rate)
