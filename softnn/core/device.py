"""Choosing where torch runs, and on how many threads."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from threadpoolctl import ThreadpoolController

from softnn.core.errors import InputError, SoftnnError
from softnn.core.threads import Item, Result, SharedSetting, ahead, map_threads

if TYPE_CHECKING:
    import torch

    from softnn.core.arrays import Array

_NO_MEMORY = re.compile("out of memory|ALLOC(ATION)?_FAILED")  # from torch, CUDA, cuBLAS or cuDNN


@cache
def _is_cpu_build() -> bool:
    return version("torch").endswith("+cpu")


def may_be_cuda(name: "str | torch.device") -> bool:
    """False where it is known to be the CPU, without the seconds that torch takes to load."""
    return not (str(name) == "cpu" or (name == "auto" and _is_cpu_build()))


def resolve_device(name: "str | torch.device" = "auto") -> "torch.device":
    """`auto` is CUDA where there is a card that torch can run on, and otherwise the CPU."""
    import torch

    if name == "auto":
        numbers = range(torch.cuda.device_count() if torch.cuda.is_available() else 0)
        cards = ["cuda", *(f"cuda:{number}" for number in numbers)] if numbers else []
        return torch.device(next((card for card in cards if not _fault_of(card)), "cpu"))
    kind, _, number = str(name).partition(":")
    if kind not in ("cpu", "cuda") or not (number or "0").isdigit():
        raise InputError(f"device cannot be {name!r}. Choose from: auto, cpu, cuda, cuda:<number>.")
    if kind == "cuda" and int(number or 0) >= torch.cuda.device_count():
        raise InputError(
            f"device={name} was asked for, but torch sees {torch.cuda.device_count()} CUDA cards. "
            "Use device=auto, or install a CUDA build of torch."
        )
    if kind == "cuda" and (fault := _fault_of(str(name))):
        raise InputError(
            f"device={name} was asked for, but torch {torch.__version__} cannot run on that card "
            f"({fault}). Use device=auto, or install a build of torch that supports the card."
        )
    return torch.device(name)


@cache
def _fault_of(card: str) -> str | None:
    """torch also counts the cards that it has no code for, so run something."""
    import torch

    try:
        with _reporting_memory():
            torch.ones(1, device=card).add(1).item()
    except RuntimeError as error:
        return str(error).strip().partition("\n")[0] or repr(error)
    return None


@contextmanager
def _reporting_memory() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if not _NO_MEMORY.search(str(error)):
            raise
        raise SoftnnError(
            "The GPU ran out of memory. Stop other programs that use it, or use device=cpu."
        ) from None


@contextmanager
def computing_on(name: "str | torch.device") -> Iterator[None]:
    """On a card: float32 in full, sums in a fixed order, and one clear error if memory runs out."""
    if not may_be_cuda(name) or resolve_device(name).type != "cuda":
        yield
        return
    with _exactly(), _reporting_memory():
        yield


def _make_exact(undo: ExitStack) -> None:
    import torch

    backends: Any = torch.backends
    cudnn, matmul = backends.cudnn, backends.cuda.matmul
    wanted: list[tuple[object, str, object]] = [(cudnn, "benchmark", False)]
    if hasattr(backends, "fp32_precision"):
        # Each inherits from those before it, and would stop doing so if it were set needlessly.
        wanted += [
            (part, "fp32_precision", "ieee") for part in (backends, cudnn, cudnn.conv, matmul)
        ]
    else:  # before torch 2.9
        wanted.append((cudnn, "allow_tf32", False))
        undo.callback(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision())
        torch.set_float32_matmul_precision("highest")
    for part, setting, value in wanted:
        if (before := getattr(part, setting)) != value:
            undo.callback(setattr, part, setting, before)
            setattr(part, setting, value)
    if torch.get_deterministic_debug_mode() == 0:
        undo.callback(torch.set_deterministic_debug_mode, 0)
        torch.set_deterministic_debug_mode("warn")
        # False alarms here: no two sentences share a token, and cuBLAS has only one stream.
        undo.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", "embedding_bag_backward_cuda_max|Deterministic.*CuBLAS")


_exactly = SharedSetting(_make_exact)


def has_bfloat16(device: "torch.device") -> bool:
    """In hardware."""
    import torch

    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return torch.cpu._is_avx512_bf16_supported()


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

    is_fast = device.type == "cuda" and has_bfloat16(device)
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
