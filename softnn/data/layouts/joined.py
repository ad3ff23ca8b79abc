"""Several labels in one cell, with a separator between them."""

import shlex
from collections.abc import Iterable
from typing import Any

from softnn.core.errors import InputError
from softnn.data.columns import column_key
from softnn.data.layouts.cells import FASTTEXT_PREFIX
from softnn.data.layouts.written import is_written_out

KEEP_WHOLE = "none"
_SEPARATORS = (";", "|", "#", ",", "\n", "/", "+", "&", " ")


def split_cells(cells: list[Any], separator: str | None) -> list[Any]:
    if separator in (None, "", KEEP_WHOLE):
        return cells
    separator = "\n" if separator == r"\n" else separator
    texts = {cell for cell in cells if isinstance(cell, str) and cell.strip()}
    parts = {text: text.split(separator) for text in texts if not is_written_out(text)}
    return [parts.get(cell, cell) if isinstance(cell, str) else cell for cell in cells]


def check_not_joined(cells: Iterable[Any], in_python: bool = False) -> None:
    """`pool#fees` beside `pool` and `fees` is most likely two labels, but may be a third."""
    distinct = {cell for cell in cells if isinstance(cell, str | int)}
    texts = sorted(text for text in map(str, distinct) if FASTTEXT_PREFIX not in text)
    keys = {column_key(text): text for text in texts if not is_written_out(text)}
    for separator in _SEPARATORS:
        parts = [
            (text, [column_key(part) for part in text.split(separator) if part.strip()])
            for text in keys.values()
            if separator in text.strip()
        ]
        joined = [text for text, own in parts if len(own) > 1 and all(p in keys for p in own)]
        if len(joined) > (separator == " ") and 2 * len(joined) >= len(parts):
            option = shlex.quote(f"data.label_separator={repr(separator)[1:-1]}")
            advice = (
                f"Give lists, as labels.str.split({separator!r}) makes them. To keep such labels "
                "whole, put each in a list of its own."
                if in_python
                else f"To split such labels, give {option}. To keep them whole, give "
                f"data.label_separator={KEEP_WHOLE}"
            )
            raise InputError(f"The label {joined[0][:80]!r} is made of other labels. {advice}")
