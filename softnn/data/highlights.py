"""Highlights: spans of a text, each with a label."""

import json
import re
from ast import literal_eval
from collections.abc import Iterable, Mapping
from contextlib import suppress
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from softnn.core.errors import InputError

UNMARKED = ("no_topic", "unknown")
_FORM = '[{"start": 0, "end": 32, "label": "billing"}]'
_WRITTEN_OUT = re.compile(r"\s*\[?\s*\{.*[\"']start[\"']\s*:", re.DOTALL)
_LIST = re.compile(r"""\s*\[\s*(["'\d].*)?\]\s*""", re.DOTALL)


class Highlight(NamedTuple):
    start: int  # in characters
    end: int
    label: Any
    sentiment: Any = None


class Marks(NamedTuple):
    """What a reader marked in one text."""

    highlights: tuple[Highlight, ...]
    is_partial: bool = False  # its other sentences may have topics too

    def as_cell(self) -> list[dict[str, Any]]:
        return [span._asdict() for span in self.highlights]

    def moved(self, source: str, text: str) -> "Marks":
        """From one text to another that differs only in its spacing."""
        old, new = (np.flatnonzero([not c.isspace() for c in one]) for one in (source, text))
        spans = []
        for span in self.highlights:
            first, stop = np.searchsorted(old, span[:2]).clip(max=len(new))
            if first < stop:
                spans.append(span._replace(start=int(new[first]), end=int(new[stop - 1]) + 1))
        return self._replace(highlights=tuple(spans))

    def over(self, earlier: "Marks") -> "Marks":
        """With the earlier highlights that these leave alone."""
        kept = [
            old
            for old in earlier.highlights
            if not any(new.start < old.end and old.start < new.end for new in self.highlights)
        ]
        return earlier._replace(highlights=(*kept, *self.highlights))


def check_inside(marks: Iterable[Marks | None], texts: Iterable[Any], source: str = "") -> None:
    """An end may run a little over: some tools count an emoji or a line break twice."""
    for row, (one, text) in enumerate(zip(marks, texts, strict=True), 1):
        for start, end, *_ in one.highlights if one else ():
            length = 0 if pd.isna(text) else len(str(text))
            if start >= length or end > 2 * length:
                raise InputError(
                    f"Row {row}{source and f' of {source}'} has a highlight from {start} to {end}, "
                    f"but its text has {length} characters. Check that the highlights were made "
                    "on this column, and that they count characters."
                )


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
    """Whether this is a spreadsheet's cell with highlights or a list in it."""
    return isinstance(cell, str) and bool(_WRITTEN_OUT.match(cell) or as_list(cell) is not cell)


def as_list(cell: Any) -> Any:
    """A list of labels that was written out, as `["a", "b"]`. Any other cell stays as it is."""
    found = _literal(cell) if isinstance(cell, str) and _LIST.fullmatch(cell) else None
    is_list = isinstance(found, list) and all(isinstance(item, str | Real) for item in found)
    return found if is_list else cell


def has_highlights(cell: Any) -> bool:
    if isinstance(cell, list | tuple | np.ndarray):
        return any(isinstance(item, Mapping) for item in cell)
    return isinstance(cell, str) and bool(_WRITTEN_OUT.match(cell))


def _is_empty_list(cell: Any) -> bool:
    cell = as_list(cell)
    return isinstance(cell, list | tuple | np.ndarray) and len(cell) == 0


def _spans_of(cell: Any, row: int) -> list[Any] | None:
    if isinstance(cell, str):
        if not _WRITTEN_OUT.match(cell):
            return None
        cell = _parsed(cell, row)
    if isinstance(cell, Mapping):  # otherwise a mapping holds shares
        return [cell] if {"start", "end", "label"} <= set(cell) else None
    return list(cell) if has_highlights(cell) else None


def _literal(cell: str) -> Any:
    for parse in (json.loads, literal_eval):  # pandas writes a list to CSV as Python does
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse(cell.strip())
    return None


def _parsed(cell: str, row: int) -> Any:
    if (found := _literal(cell)) is not None:
        return found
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
