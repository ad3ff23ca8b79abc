"""Progress and tables in a terminal."""

import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from softnn.core.progress import listening

if TYPE_CHECKING:
    import pandas as pd

_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_QUIET_SECONDS = 5  # a log gets no progress from a short run


def printable(text: str) -> str:
    """A label or a column's name must not steer the terminal, or fail to be encoded for it."""
    encoding = sys.stdout.encoding or "utf-8"
    return _CONTROLS.sub(" ", text).encode(encoding, "replace").decode(encoding)


def as_text(table: "pd.DataFrame") -> str:
    def cell(value: object) -> str:
        if isinstance(value, float):
            return (
                "" if value != value else f"{value:.3f}" if abs(value) >= 1e-3 else f"{value:.1g}"
            )
        return " ".join(str(value).split())

    rows = [list(map(cell, row)) for row in (table.columns, *table.itertuples(index=False))]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    return "\n".join(lines)


@contextmanager
def showing_progress() -> Iterator[None]:
    """A bar on a terminal; elsewhere, a line for each stage. Both go to standard error."""
    with _bar() if sys.stderr.isatty() else _lines():
        yield


@contextmanager
def _bar() -> Iterator[None]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        progress.add_task("Starting", total=None)
        task = progress.tasks[0]

        def show(activity: str, done: int, total: int | None) -> None:
            task.description, task.completed, task.total = activity, done, total

        with listening(show):
            yield


@contextmanager
def _lines() -> Iterator[None]:
    start, latest = time.monotonic(), ""

    def show(activity: str, done: int, total: int | None) -> None:
        nonlocal latest
        if activity != latest and (elapsed := time.monotonic() - start) > _QUIET_SECONDS:
            latest = activity
            print(printable(f"[{elapsed:4.0f} s] {activity}"), file=sys.stderr)

    with listening(show):
        yield
