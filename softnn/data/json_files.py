"""JSON: an object on each line, or one document that holds the rows somewhere."""

import json
from collections.abc import Iterator
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd

from softnn.core.errors import InputError, listing
from softnn.data.grids import ROWS_AT_A_TIME, IsHeader
from softnn.data.headers import OTHER_NAMES
from softnn.data.nested import field_names
from softnn.data.text_files import open_text, suffix_of

Record = dict[str, Any]
_RECORDS_TO_SEARCH = 50
_LARGE = 1_000_000  # bytes
# A run opens a file several times, and only all its lines tell its columns.
_known_names: dict[tuple[Path, int, int], list[str]] = {}


def read_json(path: Path, is_header: IsHeader) -> Iterator[pd.DataFrame]:
    parse_whole = cache(json.loads)  # the records are gone through twice
    prefix = ""

    def records() -> Iterator[Record]:
        nonlocal prefix
        with open_text(path) as file:
            lines = ((number, line) for number, line in enumerate(file, 1) if not line.isspace())
            first = number, line = next(lines, (0, "[]"))
            try:
                if _is_whole(line) and (following := next(lines, None)):
                    for number, line in chain([first, following], lines):  # noqa: B007
                        yield {**json.loads(line)}
                else:
                    prefix, rows = _rows_of(parse_whole(line + file.read()), is_header, path.name)
                    yield from ({**row} for row in rows)
            except (ValueError, TypeError, RecursionError) as error:
                if isinstance(error, InputError | UnicodeError):
                    raise
                if number == first[0] and suffix_of(path) == ".json":
                    number += getattr(error, "lineno", 1) - 1
                raise InputError(
                    f"Line {number} of {path.name} is not a JSON object, nor part of an array of "
                    'them. Each row should look like {"text": "…", "label": "…"}.'
                ) from None

    key = path.resolve(), (about := path.stat()).st_size, about.st_mtime_ns
    if (names := _known_names.get(key)) is None:
        names = list(dict.fromkeys(chain.from_iterable(records())))  # a key may come late
        if about.st_size > _LARGE and not parse_whole.cache_info().currsize:
            _known_names[key] = names
    rows = (list(map(found.get, names)) for found in records())
    while chunk := list(islice(rows, ROWS_AT_A_TIME)):
        table = pd.DataFrame(chunk, columns=names, dtype=object)
        if prefix:
            table.attrs[OTHER_NAMES] = {name: [prefix + name] for name in names}
        yield table


def _is_whole(line: str) -> bool:
    try:
        return line.lstrip().startswith("{") and isinstance(json.loads(line), dict)
    except ValueError:
        return False


def _rows_of(whole: Any, is_header: IsHeader, source: str) -> tuple[str, Any]:
    """With the dotted name of where they stand, as in {"tickets": [...]}."""
    if not isinstance(whole, dict):
        return "", whole
    if {"columns", "data"} <= whole.keys() and not _is_table(whole["data"]):  # pandas' "split"
        return "", [dict(zip(whole["columns"], row, strict=True)) for row in whole["data"]]
    if any(map(is_header, whole)) and _is_by_column(whole):
        table = pd.DataFrame(whole, dtype=object)
        return "", table.where(table.notna(), None).to_dict("records")
    if any(map(is_header, field_names(whole))):
        return "", [whole]
    tables = dict(_tables_in(whole))

    def has_column(rows: list[Record], prefix: str = "") -> bool:
        names = (name for row in rows[:_RECORDS_TO_SEARCH] for name in field_names(row))
        return any(is_header(prefix + name) for name in names)

    fitting = [key for key, rows in tables.items() if has_column(rows) or has_column(rows, key)]
    if len(fitting) > 1:
        column = next(filter(is_header, tables[fitting[0]][0]), "COLUMN")
        raise InputError(
            f"{source} holds several tables: {listing(key[:-1] for key in fitting)}. Name the one "
            f"to read, as in data.text={fitting[0]}{column}"
        )
    if not fitting and _is_table(rows := list(whole.values())):  # a row under each id
        return "", [{"id": key} | row for key, row in zip(whole, rows, strict=True)]
    best = max(fitting or tables, key=lambda key: len(tables[key]), default="")
    return best, tables.get(best, [whole])


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, dict) for v in value)


def _is_by_column(whole: Record) -> bool:
    return {type(column) for column in whole.values()} in ({list}, {dict})


def _tables_in(whole: Record, prefix: str = "") -> Iterator[tuple[str, list[Record]]]:
    for key, value in whole.items():
        if _is_table(value):
            yield f"{prefix}{key}.", value
        elif isinstance(value, dict):
            yield from _tables_in(value, f"{prefix}{key}.")
