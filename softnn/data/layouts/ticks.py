"""What people and programs write for a box that is ticked, and for one that is not."""

import re
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from softnn.data.columns import column_key

LISTS = list | tuple | set | frozenset | np.ndarray
TICKS = {
    *("1", "x", "yes", "y", "true", "✓", "✔", "☑", "checked", "selected", "mentioned", "quoted"),
    *("oui", "ja", "si", "sí", "sì", "sim", "vrai", "wahr", "verdadero", "vero", "waar"),
}
BLANKS = {"", "na", "<na>", "nan", "null", "#n/a", "#null!"}
NO_TICKS = BLANKS | {
    *("0", "no", "n", "false", "-", "n/a", "☐", "unchecked", "-99"),
    *("not selected", "not mentioned", "not quoted"),
    *("non", "nein", "não", "nee", "faux", "falsch", "falso", "onwaar"),
}
BOXES = TICKS | NO_TICKS


def is_missing(cell: Any) -> bool:
    if isinstance(cell, str):
        return not cell.strip()
    return not isinstance(cell, LISTS | Mapping) and pd.isna(cell) is True


def tick_key(cell: Any) -> str:
    """As the sets above spell it."""
    if isinstance(cell, Real) and cell in (0, 1):  # a row may have a thousand of these
        return "1" if cell else "0"
    return "" if is_missing(cell) else re.sub(r"^(-?\d+)[.,]0+$", r"\1", column_key(cell))
