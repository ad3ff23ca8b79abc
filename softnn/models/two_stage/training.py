"""The one training loop of every network."""

from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from typing import Protocol, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from softnn.core.errors import InputError
from softnn.core.extras import load_library
from softnn.core.progress import announce

Batch = TypeVar("Batch")
Loss = tuple[Tensor, int]  # summed over a batch, and the number of its examples

_BETAS = (0.9, 0.98)
_WARM_UP, _COOL_DOWN = 0.05, 2 / 3  # of the steps, over which the learning rate rises and falls
_PATIENCE = 3  # epochs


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
    validation: Sequence[Batch] = (),
) -> list[float]:
    """Fit `network` in place by AdamW, and return the mean loss of each epoch.

    With `validation`, that is the loss on those batches, and the best epoch's weights are kept.
    """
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
    best = None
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
        with torch.no_grad():
            totals, sizes = zip(*(map(loss_of, validation) if validation else losses), strict=True)
        curve.append(float(torch.stack(totals).sum()) / sum(sizes))
        if not np.isfinite(curve[-1]):
            raise InputError(f"Training the {name} diverged. Lower its learning_rate in trainer.*")
        if validation and curve[-1] <= min(curve):
            best = deepcopy(network.state_dict())
        elif validation and len(curve) - np.argmin(curve) > _PATIENCE:
            break
    network.load_state_dict(best or network.state_dict())
    network.zero_grad()
    return curve


def _rate(progress: float) -> float:
    return min(_WARM_UP + progress / _WARM_UP, 1, (1 - progress) / _COOL_DOWN)
