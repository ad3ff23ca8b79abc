"""The one training loop of every network."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import count
from typing import Protocol, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from softnn.core.arrays import Array
from softnn.core.errors import InputError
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
    # The optimiser's class would import torch's compiler, which takes as long as a small fit.
    weights: list[Tensor] = [one for one in network.parameters() if one.requires_grad]
    means, squares = ([torch.zeros_like(one) for one in weights] for _ in range(2))
    counts, steps = [one.new_zeros(()) for one in weights], count()
    update = partial(
        adamw,
        fused=True,
        amsgrad=False,
        maximize=False,
        beta1=_BETAS[0],
        beta2=_BETAS[1],
        eps=1e-8,
        weight_decay=settings.weight_decay,
    )
    curve: list[float] = []
    for batches in epochs:
        network.train()
        losses = []
        for batch in batches:
            announce(f"Training the {name}", step := next(steps), n_steps)
            loss, size = loss_of(batch)
            gradients = torch.autograd.grad(loss, weights, materialize_grads=True)
            rate = settings.learning_rate * _rate(step / n_steps)
            with torch.no_grad():
                update(
                    weights,
                    [one.contiguous() for one in gradients],
                    means,
                    squares,
                    [],
                    counts,
                    lr=rate,
                )
            losses.append((loss.detach(), size))
        network.eval()
        totals, sizes = zip(*losses, strict=True)
        curve.append(float(torch.stack(totals).sum()) / sum(sizes))
        if not np.isfinite(curve[-1]):
            raise InputError(f"Training the {name} diverged. Lower its learning_rate in trainer.*")
    return curve


def shuffled_batches(uses: Array, size: int, rng: np.random.Generator) -> Iterator[Array]:
    """Without end. Each example is drawn `uses` times in an epoch, which need not be whole."""
    while True:
        counts = (uses + rng.random(len(uses))).astype(np.int64)
        order = rng.permutation(np.repeat(np.arange(len(uses)), counts))
        yield from np.array_split(order, max(round(len(order) / size), 1)) if len(order) else ()


def _rate(progress: float) -> float:
    return min(_WARM_UP + progress / _WARM_UP, 1, (1 - progress) / _COOL_DOWN)
