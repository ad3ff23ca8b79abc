"""The one training loop of every network."""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from softnn.core.arrays import Array
from softnn.core.errors import InputError
from softnn.core.extras import load_library
from softnn.core.progress import announce

Batch = TypeVar("Batch")
Loss = tuple[Tensor, int]  # summed over a batch, and the number of its examples

_BETAS = (0.9, 0.98)
_WARM_UP, _COOL_DOWN = 0.05, 2 / 3  # of the steps, over which the learning rate rises and falls


class Optimised(Protocol):
    @property
    def learning_rate(self) -> float: ...

    @property
    def weight_decay(self) -> float: ...


def train(
    network: nn.Module,
    loss_of: Callable[[Batch], Loss],
    epochs: Iterable[Iterable[Batch]],
    n_steps: int,
    settings: Optimised,
    name: str,
) -> list[float]:
    """Fit `network` in place by AdamW, and return the mean loss of each epoch."""
    load_library("torch._dynamo")  # torch.optim would import it, and upset Python's seed
    optimiser = torch.optim.AdamW(
        network.parameters(),
        settings.learning_rate,
        _BETAS,
        weight_decay=settings.weight_decay,
        fused=True,
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: _rate(step / n_steps))
    curve: list[float] = []
    for batches in epochs:
        network.train()
        losses = []
        for batch in batches:
            announce(f"Training the {name}", schedule.last_epoch, n_steps)
            loss, size = loss_of(batch)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            losses.append((loss.detach(), size))
        network.eval()
        totals, sizes = zip(*losses, strict=True)
        curve.append(float(torch.stack(totals).sum()) / sum(sizes))
        if not np.isfinite(curve[-1]):
            raise InputError(f"Training the {name} diverged. Lower its learning_rate in trainer.*")
    network.zero_grad()
    return curve


def shuffled_batches(uses: Array, size: int, rng: np.random.Generator) -> Iterator[Array]:
    """Without end. Each example is drawn `uses` times in an epoch, which need not be whole."""
    while True:
        counts = (uses + rng.random(len(uses))).astype(np.int64)
        order = rng.permutation(np.repeat(np.arange(len(uses)), counts))
        yield from np.array_split(order, max(round(len(order) / size), 1)) if len(order) else ()


def _rate(progress: float) -> float:
    return min(_WARM_UP + progress / _WARM_UP, 1, (1 - progress) / _COOL_DOWN)
