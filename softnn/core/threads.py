"""Numba kernels are serial and release the GIL; a thread pool spreads them over the cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable
from threading import Thread
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORK_OF_A_PART = 2_000_000
_MOST_PARTS = 16


def n_threads() -> int:
    """The cores that this process may use, or `OMP_NUM_THREADS` where that is set."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    if asked.isdigit() and int(asked) > 0:
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Apply `function` to each item on all cores, and keep the order."""
    items = list(items)
    workers = min(n_threads(), len(items))
    if workers <= 1:
        return [function(item) for item in items]
    # An executor takes longer to start than some of these jobs take to run.
    results: list[Any] = [None] * len(items)
    waiting, failures = deque(enumerate(items)), []

    def work() -> None:
        try:
            while waiting:
                try:
                    place, item = waiting.popleft()
                except IndexError:
                    return
                results[place] = function(item)
        except BaseException as failure:  # Ctrl-C too: the others must not go on with the queue
            waiting.clear()
            failures.append(failure)

    helpers = [Thread(target=work) for _ in range(workers - 1)]
    for helper in helpers:
        helper.start()
    work()
    for helper in helpers:
        helper.join()
    if failures:
        raise failures[0]
    return results


def spread(n_items: int, work: int) -> list[slice]:
    """Cut items into parts that are worth a thread, given the `work` of all in simple operations.

    The parts do not depend on the number of threads, so neither do sums over them.
    """
    most = max(1, min(n_items, _MOST_PARTS, work // _WORK_OF_A_PART))
    n_parts = 1 << int(most).bit_length() - 1  # a power of two shares out evenly
    return [slice(n_items * p // n_parts, n_items * (p + 1) // n_parts) for p in range(n_parts)]
