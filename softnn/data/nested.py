"""Fields inside a cell, by a dotted name such as `data.text`."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from softnn.data.cells import cells_of
from softnn.data.columns import column_key
from softnn.data.layouts.label_studio import is_annotations, of_question
from softnn.data.layouts.ticks import LISTS
from softnn.data.layouts.written import read_written

_DEEPEST = 6
_ROWS_FOR_NAMES = 20


def field_names(record: Mapping[Any, Any], depth: int = _DEEPEST) -> Iterator[str]:
    """Its keys, and the dotted names of those of the objects inside."""
    for key, value in record.items():
        yield str(key)
        if isinstance(value, Mapping) and depth:
            yield from (f"{key}.{name}" for name in field_names(value, depth - 1))


def nested_names(table: pd.DataFrame) -> list[str]:
    records = table[:_ROWS_FOR_NAMES].astype(object).map(read_written).to_dict("records")
    names = dict.fromkeys(name for record in records for name in field_names(record))
    return [name for name in names if name not in table.columns]


def home_of(table: pd.DataFrame, name: str) -> tuple[str, str] | None:
    """The column that holds this field, and the rest of the name."""
    for column, rest in _starts(table.columns, name):
        if rest and any(field(cell, rest) is not None for cell in cells_of(table[column])):
            return column, rest
    return None


def field(cell: Any, name: str) -> Any:
    """Of a list of objects, a list of that field. None where there is no such field."""
    cell = read_written(cell)
    if is_annotations(cell) and (answers := of_question(cell, name)):
        return answers
    if isinstance(cell, LISTS):
        return [found for item in cell if (found := field(item, name)) is not None] or None
    for key, rest in _starts(cell if isinstance(cell, Mapping) else (), name):
        if (found := field(cell[key], rest) if rest else cell[key]) is not None:
            return found
    return None


def _starts(keys: Any, name: str) -> Iterator[tuple[Any, str]]:
    """A key may have dots of its own."""
    wanted = f"{column_key(name)}."
    for key in keys:
        if wanted.startswith(start := f"{column_key(key)}."):
            yield key, wanted[len(start) : -1]
