"""Highlights: spans of a text, each with a label."""

import re
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from softnn.core.errors import InputError
from softnn.data.layouts.written import is_written_out as is_written_out

UNMARKED = ("no_topic", "unknown")
_FORM = '[{"start": 0, "end": 32, "label": "billing"}]'
_WRITTEN_OUT = re.compile(
    r"""\s*(?:\[?\s*\{.*["']start(?:_offset)?["']\s*:|\[\s*[\[(]\s*\d+\s*,)""", re.DOTALL
)
_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")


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

    def aligned(self, text: str) -> "Marks":
        """doccano counts an emoji twice, as a browser does. Where the words start and end tells."""
        wide = [] if text.isascii() else [found.start() for found in _TWO_UNITS.finditer(text)]
        if not wide:
            return self
        edges = np.array([span[:2] for span in self.highlights], int).reshape(-1, 2)
        fewer = edges - np.searchsorted(np.array(wide) + np.arange(len(wide)) + 1, edges)

        def fit(spans: Any) -> int:
            inside = (text[start:end] for start, end in spans if end <= len(text))
            around = (text[max(start - 1, 0) : start] + text[end : end + 1] for start, end in spans)
            n_clean = sum(part == part.strip() != "" for part in inside)
            return n_clean - sum(map(str.isalnum, "".join(around)))

        if fit(fewer) <= fit(edges):
            return self
        pairs = zip(self.highlights, fewer.tolist(), strict=True)
        moved = (span._replace(start=start, end=end) for span, (start, end) in pairs)
        return self._replace(highlights=tuple(moved))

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
    """Of plain cells. None for each of another kind; and for them all, where none has a highlight.

    Only beside highlights does an empty list mean that a text was read and has no topic.
    """
    if not any(has_highlights(cell) for cell in cells if type(cell) is list):
        return None
    return [
        Marks(tuple(_highlight(span, row) for span in cell))
        if type(cell) is list and (not cell or has_highlights(cell))
        else None
        for row, cell in enumerate(cells)
    ]


def has_highlights(cell: Any) -> bool:
    if isinstance(cell, list | tuple | np.ndarray):
        return any(isinstance(item, Mapping | list | tuple | np.ndarray) for item in cell)
    return isinstance(cell, str) and bool(_WRITTEN_OUT.match(cell))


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
