"""Highlights: spans of a text, each with a label."""

import json
import re
from ast import literal_eval
from collections.abc import Mapping
from contextlib import suppress
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from softnn.core.errors import InputError

UNMARKED = ("no_topic", "unknown")
_FORM = '[{"start": 0, "end": 32, "label": "billing"}]'
_WRITTEN_OUT = re.compile(r"\s*\[?\s*\{.*[\"']start[\"']\s*:", re.DOTALL)


class Highlight(NamedTuple):
    start: int  # in characters
    end: int
    label: Any
    sentiment: Any = None


class Marks(NamedTuple):
    """What a reader marked in one text."""

    highlights: tuple[Highlight, ...]
    is_partial: bool = False  # its other sentences may have topics too


def read_marks(cells: list[Any]) -> list[Marks | None] | None:
    """None for each cell of another kind; and for them all, where none has a highlight.

    Only beside highlights does an empty list mean that a text was read and has no topic.
    """
    spans = {row: found for row, cell in enumerate(cells) if (found := _spans_of(cell, row))}
    if not spans:
        return None
    return [
        Marks(tuple(_highlight(span, row) for span in spans.get(row, ())))
        if row in spans or _is_empty_list(cell)
        else None
        for row, cell in enumerate(cells)
    ]


def is_written_out(cell: Any) -> bool:
    """Whether this is a spreadsheet's cell with highlights in it, or an empty list of them."""
    return isinstance(cell, str) and bool(_WRITTEN_OUT.match(cell) or _is_empty_list(cell))


def _is_empty_list(cell: Any) -> bool:
    if isinstance(cell, str):
        return "".join(cell.split()) == "[]"
    return isinstance(cell, list | tuple | np.ndarray) and len(cell) == 0


def _spans_of(cell: Any, row: int) -> list[Any] | None:
    if isinstance(cell, str):
        if not _WRITTEN_OUT.match(cell):
            return None
        cell = _parsed(cell, row)
    if isinstance(cell, Mapping):  # otherwise a mapping holds shares
        return [cell] if {"start", "end", "label"} <= set(cell) else None
    is_list = isinstance(cell, list | tuple | np.ndarray)
    return list(cell) if is_list and any(isinstance(item, Mapping) for item in cell) else None


def _parsed(cell: str, row: int) -> Any:
    for parse in (json.loads, literal_eval):  # pandas writes a list to CSV as Python does
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse(cell.strip())
    raise InputError(
        f"The highlights of row {row + 1} cannot be read: {cell[:60]!r}. The cell may have been "
        f"cut short. Write them as {_FORM}"
    )


def _highlight(span: Any, row: int) -> Highlight:
    given = span if isinstance(span, Mapping) else {}
    start, end, label = (given.get(key) for key in ("start", "end", "label"))
    are_whole = all(isinstance(at, Real) and float(at).is_integer() for at in (start, end))
    has_label = bool(label.strip()) if isinstance(label, str) else isinstance(label, Real)
    if not (are_whole and has_label and 0 <= given["start"] < given["end"] < 2**31):
        raise InputError(
            f"Row {row + 1} has the highlight {str(span)[:80]}. Each needs a label, and a start "
            f"before its end, in characters from 0: {_FORM}"
        )
    return Highlight(int(given["start"]), int(given["end"]), label, given.get("sentiment"))
