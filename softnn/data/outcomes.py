"""`report.outcome`: a rating, or a column with two values such as yes and no."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from softnn.core.arrays import Array
from softnn.core.errors import InputError, listing
from softnn.data.cells import stripped
from softnn.data.labels import label_key
from softnn.data.numbers import as_quantities, decimal_mark

_YES = {"yes", "y", "true", "oui", "ja", "si", "sí", "sim", "はい", "是"}
_NO = {"no", "n", "false", "non", "nein", "nee", "nej", "não", "いいえ", "否"}
_UNANSWERED = {"", "na", "n/a", "nan", "null", "-", ".", "don't know", "dont know", "unknown"}
_NUMBER_FIRST = r"^(\d+(?:[.,]\d+)?)(?:\s*[/=%(★☆]|\s*[-–:.)]?\s*[^\W\d_]{2})"  # 4/5, 4 - Good
_LEAST_READ = 0.8  # of the filled cells


class Outcome(NamedTuple):
    column: str
    values: Array  # NaN where a row has none
    sides: tuple[str, str] | None = None  # what 0 and 1 stand for, in a column with two values
    note: str = ""

    def take(self, rows: Array) -> "Outcome":
        return self._replace(values=self.values[rows])


def as_outcome(column: pd.Series) -> Outcome:
    """Of two values, the one that is explained is the no, or else the rarer."""
    name = "outcome" if column.name is None else str(column.name).strip()
    ids, cells = pd.factorize(stripped(column))
    sizes, typed = np.bincount(ids), pd.Series(cells, dtype=object, name=name)
    keys = typed.map(label_key)
    is_filled = ~keys.isin(_UNANSWERED).to_numpy()
    keys = keys.mask(keys.isin(_YES), "yes").mask(keys.isin(_NO), "no")
    counts = pd.Series(sizes[is_filled]).groupby(keys[is_filled].to_numpy()).sum()
    counts = counts.sort_values(ascending=False, kind="stable")
    if len(counts) < 2:
        raise InputError(
            f"The column {name!r} has {'only one value' if len(counts) else 'no values'}, so there "
            "is nothing to explain. Name a rating or a yes/no column with report.outcome."
        )
    leading = typed.str.extract(_NUMBER_FIRST)[0].fillna(typed).rename(name)
    values, sides = as_quantities(leading, decimal_mark([leading])), None
    values = np.where(np.isfinite(values), values, np.nan)
    is_yes_or_no = {"yes", "no"} <= {*counts.index}
    if is_yes_or_no or len(counts) == 2:
        pair = ["yes", "no"] if is_yes_or_no else list(counts.index)
        values = keys.map({pair[0]: 0.0, pair[1]: 1.0}).to_numpy(float)
        first, second = (cells[np.where(values == side, sizes, 0).argmax()] for side in (0, 1))
        sides = first, second
    is_unread = is_filled & np.isnan(values)
    if sizes[is_unread].sum() > (1 - _LEAST_READ) * sizes[is_filled].sum():
        raise InputError(
            f"The column {name!r} is neither a rating nor yes and no: it has "
            f"{listing((repr(cell[:30]) for cell in cells[is_filled]), 5)}. Write each rating as "
            "a number, or compare its groups with report.by."
        )
    others = listing((cell[:30] for cell in cells[is_unread]), 3)
    note = f"{sizes[is_unread].sum():,} rows with other answers ({others}) are left out."
    return Outcome(name, values[ids], sides, note if is_unread.any() else "")
