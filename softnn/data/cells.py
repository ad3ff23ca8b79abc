"""A table's cells as plain values, for the formats that have no lists or missing numbers."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from softnn.data.highlights import has_highlights

LIST_SEPARATOR = "; "


def cells_of(column: pd.Series) -> list[Any]:
    """Python values, with None for what is missing."""
    return column.astype(object).where(column.notna(), None).tolist()


def as_typed(cell: Any) -> Any:
    """A sheet has no type for whole numbers, and neither has SPSS."""
    return int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 1e15 else cell


def stripped(column: pd.Series) -> pd.Series:
    """Each cell as text with no space around it. What is missing is empty."""
    return column.astype(object).where(column.notna(), "").map(lambda cell: str(cell).strip())


def flat(cell: Any) -> Any:
    """A list of labels is joined. One that would not read back so, as [1, 0, 0], is JSON."""
    is_list = isinstance(cell, list | tuple | np.ndarray) and not has_highlights(cell)
    if is_list and len(set(cell)) == len(cell):
        return LIST_SEPARATOR.join(map(str, cell))
    return as_json(cell)


def as_json(cell: Any) -> Any:
    is_nested = isinstance(cell, dict | list | tuple | np.ndarray)
    return json.dumps(cell, default=plain, ensure_ascii=False) if is_nested else cell


def holds_highlights(column: pd.Series) -> bool:
    """Its other lists are then written as JSON too, as an empty one differs from an empty cell."""
    is_nested = column.dtype == object and pd.api.types.infer_dtype(column) != "string"
    return is_nested and any(map(has_highlights, column.tolist()))


def plain(cell: Any) -> Any:
    return cell.tolist() if hasattr(cell, "tolist") else str(cell)


def as_strings(column: pd.Series, spelt: Callable[[Any], Any] = flat) -> Any:
    """An Arrow array of text."""
    import pyarrow

    try:
        return pyarrow.array(column, pyarrow.large_string(), from_pandas=True)
    except (pyarrow.ArrowException, UnicodeError, TypeError):
        texts = [
            c if c is None else str(spelt(c)).encode(errors="replace") for c in cells_of(column)
        ]
        return pyarrow.array(texts, pyarrow.large_string())
