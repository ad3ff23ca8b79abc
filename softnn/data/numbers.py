"""Columns of numbers as people type them: survey weights, and ratings."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from softnn.core.arrays import Array
from softnn.core.errors import InputError
from softnn.data.cells import stripped

_SPACING = "[\\s\xa0\u202f'’]"
_GROUPED = {",": r"[+-]?[1-9]\d{0,2}(?:,\d{3})+", ".": r"[+-]?[1-9]\d{0,2}(?:\.\d{3})+"}
_OTHER_MARK = {",": ".", ".": ","}
_HEAVIEST = 1e12
_LEAST_FOR_A_TOTAL = 10  # rows; among fewer, one may weigh half by chance


def _typed(column: pd.Series) -> pd.Series:
    """The cells that are text, without spaces. A true number needs no reading."""
    is_text = np.array([isinstance(cell, str) for cell in column.tolist()], bool)
    cells = column[is_text]
    return (
        cells.astype(object).astype(str).str.normalize("NFKC").str.replace(_SPACING, "", regex=True)
    )


def decimal_mark(chunks: Iterable[pd.Series]) -> str:
    """One for the whole column: 1,250 alone could be either."""
    marks, doubtful = set(), None
    for chunk in chunks:
        cells = _typed(chunk).drop_duplicates()
        cells = cells[cells.str.fullmatch(r"[+-]?[\d.,]*\d(?:[eE][+-]?\d+)?")]
        last = cells.str.extract(r"([.,])[^.,]*$")[0]
        for mark, grouped in _GROUPED.items():
            is_grouped = cells.str.fullmatch(grouped)
            marks |= {mark} if ((last == mark) & ~is_grouped).any() else set()
            if (cells[is_grouped].str.count(f"[{mark}]") > 1).any():
                marks.add(_OTHER_MARK[mark])
            if mark == "," and is_grouped.any():
                doubtful = chunk.name, cells[is_grouped].iloc[0]
    if doubtful and not marks:
        name, cell = doubtful
        raise InputError(
            f"{cell} in the column {name!r} may be {cell.replace(',', '.')} or "
            f"{cell.replace(',', '')}. Save the column with a decimal point, and no commas."
        )
    return "," if marks == {","} else "."


def as_quantities(column: pd.Series, mark: str) -> Array:
    """NaN for a cell that is no number."""
    column = column.reset_index(drop=True)
    cells, other = _typed(column), _OTHER_MARK[mark]
    is_grouped = cells.str.fullmatch(rf"{_GROUPED[other]}(?:[{mark}]\d*)?")
    cells = cells.mask(is_grouped, cells.str.replace(other, ""))
    cells = cells.str.replace(",", ".").str.replace("−", "-")
    numbers = pd.to_numeric(column.drop(index=cells.index), errors="coerce").astype(float)
    read = pd.concat([numbers, pd.to_numeric(cells, errors="coerce").astype(float)])
    return read.sort_index().to_numpy(float)


def as_weights(column: pd.Series, has_text: Array, mark: str | None = None) -> Array:
    """A row with no text counts for nothing, so it needs no weight. The index numbers the rows."""
    weights = as_quantities(column, mark or decimal_mark([column]))
    is_wrong = has_text & ~((weights >= 0) & (weights <= _HEAVIEST))
    if is_wrong.any():
        place = int(is_wrong.argmax())
        cell = stripped(column).iloc[place][:40]
        raise InputError(
            f"Row {column.index[place] + 1} has {repr(cell) if cell else 'nothing'} in "
            f"{column.name!r}, which is no weight. Give each text a number from 0 to 1e12: 1 "
            "counts it once, and 0 leaves it out of the totals."
        )
    return np.where(has_text, weights, 0)


def check_weights(weights: Array, has_text: Array, name: object) -> None:
    """Of the whole table."""
    if has_text.any() and not weights.any():
        raise InputError(f"Every text has a weight of 0 in {name!r}. Name the column of weights.")
    rows = np.flatnonzero(weights)
    if len(rows) >= _LEAST_FOR_A_TOTAL and np.isclose(2 * weights[rows[-1]], weights.sum()):
        raise InputError(
            f"The last weight in {name!r}, {weights[rows[-1]]:g}, is the sum of all the others, so "
            "that row looks like a total. Take it out of the table."
        )


@dataclass(frozen=True)
class WeightColumn:
    """The weights of a table that is read in chunks."""

    name: str
    text: str  # the column of texts
    mark: str

    @classmethod
    def of(cls, chunks: Iterable[pd.DataFrame], name: str, text: str) -> Self:
        """Checks every row, so that a wrong one is reported before the work."""
        parts = [(chunk[name], _has_text(chunk[text])) for chunk in chunks]
        mark = decimal_mark(column for column, _ in parts)
        weights = np.concatenate([as_weights(*part, mark) for part in parts])
        check_weights(weights, np.concatenate([has_text for _, has_text in parts]), name)
        return cls(name, text, mark)

    def __call__(self, rows: pd.DataFrame) -> Array:
        return as_weights(rows[self.name], _has_text(rows[self.text]), self.mark)


def _has_text(texts: pd.Series) -> Array:
    return np.asarray(stripped(texts) != "")
