"""Long work reports its steps here. Nothing is shown unless a command is listening."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Listener = Callable[[str, int, int | None], None]  # what is being done, steps done, steps in all

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_hearer: ContextVar[Callable[[list[str]], None] | None] = ContextVar("hearer", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def announce(activity: str, done: int = 0, total: int | None = None) -> None:
    listener = _listener.get()
    if listener is not None:
        listener(activity, done, total)


@contextmanager
def hearing(hearer: Callable[[list[str]], None]) -> Iterator[None]:
    token = _hearer.set(hearer)
    try:
        yield
    finally:
        _hearer.reset(token)


def tell(notes: list[str]) -> None:
    """Those of a run's notes that should not wait for its end."""
    if hearer := _hearer.get():
        hearer(notes)


def track(items: Iterable[Item], activity: str, total: int | None = None) -> Iterator[Item]:
    """Yield `items`, and announce each step."""
    for done, item in enumerate(items):
        announce(activity, done, total)
        yield item


@contextmanager
def within(stage: str) -> Iterator[None]:
    """Put `stage` before all that is announced inside the block."""
    outer = _listener.get() or (lambda *_: None)
    with listening(lambda activity, done, total: outer(f"{stage}: {activity}", done, total)):
        yield
