"""Choosing where torch runs, and on how many threads."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING

from threadpoolctl import ThreadpoolController

from softnn.core.errors import InputError
from softnn.core.threads import Item, Result, ahead, map_threads

if TYPE_CHECKING:
    import torch

    from softnn.core.arrays import Array


@cache
def _is_cpu_build() -> bool:
    return version("torch").endswith("+cpu")


def may_be_cuda(name: "str | torch.device") -> bool:
    """False where it is known to be the CPU, without the seconds that torch takes to load."""
    return not (str(name) == "cpu" or (name == "auto" and _is_cpu_build()))


def resolve_device(name: "str | torch.device" = "auto") -> "torch.device":
    """`auto` is CUDA where there is a card, and otherwise the CPU."""
    import torch

    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    kind, _, number = str(name).partition(":")
    if kind not in ("cpu", "cuda") or not (number or "0").isdigit():
        raise InputError(f"device cannot be {name!r}. Choose from: auto, cpu, cuda, cuda:<number>.")
    if kind == "cuda" and int(number or 0) >= torch.cuda.device_count():
        raise InputError(
            f"device={name} was asked for, but torch sees {torch.cuda.device_count()} CUDA cards. "
            "Use device=auto, or install a CUDA build of torch."
        )
    return torch.device(name)


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """For small tensors. Torch's threads gain nothing on them, and stall where a core is busy.

    OpenMP keeps its count for each thread, so no other thread feels the limit.
    """
    import torch

    torch.get_num_threads()  # torch sets a thread's count at its first use
    with _openmp().limit(limits=1):
        yield


def mixed_precision(device: "torch.device") -> "torch.autocast":
    """For training on a card. Predicting stays in float32, so that it agrees with the CPU."""
    import torch

    is_fast = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast(device.type, torch.bfloat16, enabled=is_fast)


def sent(array: "Array", device: "torch.device") -> "torch.Tensor":
    """The copy to a card does not hold up the host."""
    import torch

    tensor = torch.from_numpy(array)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


def prepared(
    prepare: Callable[[Item], Result], items: Iterable[Item], device: "torch.device"
) -> Iterator[Result]:
    """In order. While a card works on one batch, a thread prepares the next."""
    return map(prepare, items) if device.type == "cpu" else ahead(prepare, items)


def map_torch(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`map_threads` for work that calls torch, whose own threads would fight over the cores."""
    return map_threads(one_torch_thread()(function), items)


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")
