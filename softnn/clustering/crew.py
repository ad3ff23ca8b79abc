"""Threads that last for a whole run, since starting one can take as long as an iteration."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from softnn.core.threads import n_threads

Map = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]


@contextmanager
def crew() -> Iterator[Map]:
    """Gives a function like `map_threads`, for short jobs."""
    size = n_threads()

    def apply(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        results, waiting = [None] * len(items), iter(range(len(items)))

        def work() -> None:
            for place in waiting:
                results[place] = function(items[place])

        helpers = [pool.submit(work) for _ in range(min(size, len(items)) - 1)]
        work()
        for helper in helpers:
            if not helper.cancel():  # one that has not woken yet is not waited for
                helper.result()
        return results

    with ThreadPoolExecutor(max(size - 1, 1)) as pool:
        yield apply
