"""The one way in which softnn compiles a CPU kernel."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numba import config, njit
from numba.core.caching import FunctionCache

# Lets sums vectorise, but keeps infinities and NaN meaningful.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


class _ExpendableCache(FunctionCache):
    """A damaged cache or a full disk costs a compilation, and no more."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling raises nearly any kind
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(Exception):  # it reads the index again, which may be beyond repair
            super().save_overload(signature, result)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` on first use: serial, free of the GIL, and cached on disk."""
    if config.DISABLE_JIT:
        return np.errstate(all="ignore")(function)  # hashes overflow on purpose
    compiled = njit(nogil=True, fastmath=_FAST_MATH, error_model="numpy")(function)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles anew
        compiled._cache = _ExpendableCache(function)
    return compiled


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A piece of a kernel. It is compiled into each caller, and may not allocate."""
    return njit(fastmath=_FAST_MATH, error_model="numpy", forceinline=True, _nrt=False)(function)
