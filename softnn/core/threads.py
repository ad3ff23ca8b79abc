"""Numba kernels are serial and release the GIL; a thread pool spreads them over the cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain, islice
from threading import Lock, Thread, local
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORK_OF_A_PART = 2_000_000
_MOST_PARTS = 16
_ROWS_FOR_THREADS = 2000
_MOST_STREAMS = 6  # more would only wait for the interpreter
_thread = local()  # one of a stream starts no threads, as the others fill the cores


class SharedSetting:
    """Of the whole process: the first call in makes the change, and the last out undoes it."""

    def __init__(self, change: Callable[[ExitStack], Any]) -> None:
        self.change, self.undo, self.lock, self.n_calls = change, ExitStack(), Lock(), 0

    @contextmanager
    def __call__(self) -> Iterator[None]:
        try:
            with self.lock:
                self.n_calls += 1
                if self.n_calls == 1:
                    self.change(self.undo)
            yield
        finally:
            with self.lock:
                self.n_calls -= 1
                if self.n_calls == 0:
                    self.undo.close()


# For many small products on softnn's own threads, which BLAS's would fight over the cores.
one_blas_thread = SharedSetting(lambda undo: undo.enter_context(threadpool_limits(1, "blas")))


def n_threads() -> int:
    """The cores that this process may use, or `OMP_NUM_THREADS` where that is set."""
    if getattr(_thread, "is_alone", False):
        return 1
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


def stream_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As `map_threads`, but only a few items are held at a time."""
    items = iter(items)
    if len(first := list(islice(items, 2))) < 2:
        yield from map(function, first)
        return
    yield from ahead(
        function, chain((first.pop(0) for _ in range(2)), items), min(n_threads(), _MOST_STREAMS)
    )


def ahead(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int = 1
) -> Iterator[Result]:
    """Results in order, each made by a thread while the caller uses the one before."""
    pool = ThreadPoolExecutor(workers, initializer=partial(setattr, _thread, "is_alone", True))
    running: deque[Future[Result]] = deque()
    try:
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) > workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def spread(n_items: int, work: int) -> list[slice]:
    """Cut items into parts that are worth a thread, given the `work` of all in simple operations.

    The parts do not depend on the number of threads, so neither do sums over them.
    """
    most = max(1, min(n_items, _MOST_PARTS, work // _WORK_OF_A_PART))
    n_parts = 1 << int(most).bit_length() - 1  # a power of two shares out evenly
    return [slice(n_items * p // n_parts, n_items * (p + 1) // n_parts) for p in range(n_parts)]


def side_by_side(n_rows: int, *jobs: Callable[[], Any]) -> list[Any]:
    """The results of different jobs, on threads where the rows are enough to pay for them."""
    apply = map_threads if n_rows >= _ROWS_FOR_THREADS else map
    return list(apply(lambda job: job(), jobs))
