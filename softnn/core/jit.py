"""The one way in which softnn compiles a CPU kernel."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit

# Lets sums vectorise, but keeps infinities and NaN meaningful.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` on first use: serial, free of the GIL, and cached on disk."""
    compiled = njit(nogil=True, fastmath=_FAST_MATH, error_model="numpy")(function)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles anew
        compiled.enable_caching()
    return compiled


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A piece of a kernel. It is compiled into each caller, and may not allocate."""
    return njit(fastmath=_FAST_MATH, error_model="numpy", forceinline=True, _nrt=False)(function)
