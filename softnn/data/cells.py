"""A table's cells as plain values, for the formats that have no lists or missing numbers."""

import json
from typing import Any

import numpy as np
import pandas as pd

LIST_SEPARATOR = "; "


def cells_of(column: pd.Series) -> list[Any]:
    """Python values, with None for what is missing."""
    return column.astype(object).where(column.notna(), None).tolist()


def stripped(column: pd.Series) -> pd.Series:
    """Each cell as text with no space around it. What is missing is empty."""
    return column.astype(object).where(column.notna(), "").map(lambda cell: str(cell).strip())


def flat(cell: Any) -> Any:
    if isinstance(cell, list | tuple | np.ndarray):
        return LIST_SEPARATOR.join(map(str, cell))
    return json.dumps(cell, default=plain, ensure_ascii=False) if isinstance(cell, dict) else cell


def plain(cell: Any) -> Any:
    return cell.tolist() if hasattr(cell, "tolist") else str(cell)


def as_strings(column: pd.Series) -> Any:
    """An Arrow array of text."""
    import pyarrow

    try:
        return pyarrow.array(column, pyarrow.large_string(), from_pandas=True)
    except (pyarrow.ArrowException, UnicodeError, TypeError):
        texts = [
            c if c is None else str(flat(c)).encode(errors="replace") for c in cells_of(column)
        ]
        return pyarrow.array(texts, pyarrow.large_string())
