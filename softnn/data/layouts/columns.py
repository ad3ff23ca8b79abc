"""Labels that are spread over several columns: a tick column for each, or Code 1, Code 2, …"""

import re
from collections import defaultdict
from collections.abc import Callable
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from softnn.core.arrays import Array
from softnn.core.errors import InputError, listing
from softnn.data.cells import cells_of, stripped
from softnn.data.columns import column_key
from softnn.data.layouts.cells import plain_cells, pooled
from softnn.data.layouts.ticks import BLANKS, BOXES, TICKS, tick_key

# These are codes too, unless they fill every place that a row does not use.
_FILLERS = ("none", "n/a", "-", ".", "0", "-1", "-9", "99", "-99", "999")
_WHOLE, _SHARE = re.compile(r"-?\d+"), re.compile(r"\d*[.,]?\d+(?:e-\d+)? ?%?")
_NUMBERED = re.compile(r"(.*?)[\s_.#-]*\d+")
_MOSTLY = 0.5  # then the other cells or rows are slips
_ROUNDING = 2  # per cent
_MOST_REPEATS = 0.1  # of the rows, that have one number twice; more are ratings or counts
_ROWS_FOR_A_HINT = 1000


def across_columns(
    table: pd.DataFrame, split: Callable[[list[Any]], list[Any]] = list
) -> list[Any] | None:
    """A plain cell for each row. None where the columns hold shares."""
    keys, names = _keys(table), list(table.columns)
    distinct = set(keys.ravel())
    if distinct <= BOXES:
        ticks = np.isin(keys, list(TICKS)).tolist()
        return [list(compress(names, row)) or None for row in ticks]
    if _are_shares(keys, distinct):
        return None
    _check_codes(table, keys, distinct)
    is_blank = _blanks(keys)
    columns = [
        plain_cells(split(np.where(is_blank[:, at], np.array(None), _objects(column)).tolist()))
        for at, (_, column) in enumerate(table.items())
    ]
    return [pooled(list(row)) for row in zip(*columns, strict=True)]


def is_spread(table: pd.DataFrame) -> bool:
    """Whether these columns are plainly ticks or codes, though nobody has said so."""
    is_numbered = len(_numbered(list(table.columns))) == table.shape[1]
    if all(map(pd.api.types.is_numeric_dtype, table.dtypes)):
        return is_numbered and bool((table.max() > 1).any())
    if is_numbered:
        return True
    keys = _keys(table[:_ROWS_FOR_A_HINT])
    in_others = set(keys[:, 1:].ravel()) - BLANKS
    return set(keys.ravel()) <= BOXES or bool(set(keys[:, 0]) & in_others)


def likely_columns(table: pd.DataFrame) -> list[str]:
    """The tick columns of a table, or else its numbered ones, for a hint."""
    keys = _keys(table[:_ROWS_FOR_A_HINT])
    ticked = [
        name
        for name, own in zip(table.columns, map(set, keys.T), strict=True)
        if (own <= BOXES and own & TICKS) or own - BLANKS == {column_key(name)}
    ]
    return ticked if len(ticked) > 1 else _numbered(list(table.columns))


def _numbered(names: list[Any]) -> list[str]:
    """The most names that differ only in a number, but for a survey's Q1, Q2, …"""
    alike = defaultdict(list)
    for name in names:
        found = _NUMBERED.fullmatch(column_key(name))
        if found and len(found[1]) > 1 and found[1] not in ("column", "unnamed:"):
            alike[found[1]].append(name)
    return max((own for own in alike.values() if len(own) > 1), key=len, default=[])


def _objects(column: pd.Series) -> Array:
    return np.fromiter(cells_of(column), object, len(column))


def _keys(table: pd.DataFrame) -> Array:
    columns = [pd.factorize(stripped(column)) for _, column in table.items()]
    keys = [np.array(list(map(tick_key, typed)), object)[ids] for ids, typed in columns]
    return np.column_stack(keys)


def _are_shares(keys: Array, distinct: set[str]) -> bool:
    if not all(map(_SHARE.fullmatch, distinct - BLANKS)):
        return False
    sizes = {key: float(key.rstrip("% ").replace(",", ".")) for key in distinct - BLANKS}
    if max(sizes.values()) <= 1 or any("%" in key for key in sizes):
        return True
    totals = np.array([sum(sizes.get(key, 0) for key in row) for row in keys.tolist()])
    return bool(((abs(totals - 100) <= _ROUNDING) | (totals == 0)).mean() > _MOSTLY)


def _check_codes(table: pd.DataFrame, keys: Array, distinct: set[str]) -> None:
    is_box, is_filled = np.isin(keys, list(BOXES)), ~np.isin(keys, list(BLANKS))
    if all(map(_WHOLE.fullmatch, distinct - BLANKS)):
        codes = np.where(_blanks(keys), "", keys).tolist()
        repeats = [len(set(row) - {""}) < len(row) - row.count("") for row in codes]
        is_slip = np.mean(repeats) > _MOST_REPEATS or np.mean(keys[:, 0] == "0") > _MOSTLY
    else:
        is_slip = is_box[is_filled].mean() > _MOSTLY and np.isin(keys, list(TICKS)).any()
    if is_slip:
        row, place = np.argwhere(~is_box)[0]
        raise InputError(
            f"The columns {listing(table.columns, 4)} look like a box for each label, but row "
            f"{row + 1} of {table.columns[place]!r} has {keys[row, place][:40]!r}. Write a tick "
            "as 1, x, yes or TRUE, and none as 0 or nothing; or name other columns in data.label."
        )


def _blanks(keys: Array) -> Array:
    is_blank = np.isin(keys, list(BLANKS))
    for filler in () if is_blank[:, -1].any() else _FILLERS:
        is_filler = keys == filler
        if is_filler[:, -1].any() and not (is_filler[:, :-1] & ~is_filler[:, 1:]).any():
            return is_blank | is_filler
    return is_blank
