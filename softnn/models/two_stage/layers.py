"""Layers that take their randomness from a generator, and never from torch's global one.

Several networks train at once, on threads, and a fit must leave the caller's seed as it was.
"""

import numpy as np
import torch
from torch import Tensor, nn

from softnn.core.arrays import Array
from softnn.core.device import sent


class _StartsAtZero(nn.Module):
    def reset_parameters(self) -> None:
        for parameter in self.parameters():
            nn.init.zeros_(parameter)


class Linear(_StartsAtZero, nn.Linear):
    pass


class Conv1d(_StartsAtZero, nn.Conv1d):
    pass


class Embedding(_StartsAtZero, nn.Embedding):
    pass


class Dropout(nn.Module):
    def __init__(self, p: float, rng: np.random.Generator | None) -> None:
        super().__init__()
        self.p, self.rng = p, rng

    def forward(self, inputs: Tensor) -> Tensor:
        if not (self.training and self.rng):
            return inputs
        kept = self.rng.random(inputs.shape, np.float32) >= self.p
        return inputs * sent(kept / np.float32(1 - self.p), inputs.device)


def he_normal(layer: Linear, rng: np.random.Generator, gain: float) -> None:
    spread = gain * (2 / layer.weight[0].numel()) ** 0.5
    layer.weight.data.copy_(torch.from_numpy(rng.normal(0, spread, layer.weight.shape)))


def arrays_of(network: nn.Module) -> dict[str, Array]:
    return {name: tensor.cpu().numpy().copy() for name, tensor in network.state_dict().items()}


def load_arrays(network: nn.Module, arrays: dict[str, Array], device: torch.device) -> None:
    try:
        network.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
    except RuntimeError as error:
        raise ValueError("its weights do not fit their network") from error
    network.to(device).eval()
