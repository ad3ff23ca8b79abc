"""Delimited files, and any grid of cells in which the header has to be found."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from threading import Lock
from typing import Any

import pandas as pd

from softnn.core.errors import InputError
from softnn.data.columns import distinct_names
from softnn.data.fasttext_files import fasttext_rows, is_fasttext
from softnn.data.headers import looks_like_data, read_header
from softnn.data.quotes import NO_DELIMITER, read_rows
from softnn.data.text_files import open_text, suffix_of

Row = Sequence[Any]
IsHeader = Callable[[str], bool]  # does this cell mark its row as the header?

ROWS_AT_A_TIME = 4096
_DELIMITERS = ",;\t|"
ROWS_ABOVE_HEADER = 50
_FIELD_LIMIT = Lock()
# The writer puts an apostrophe before what a spreadsheet would run as a formula.
_GUARD = re.compile(r"'+[=+\-@\t\r]")


def read_delimited(path: Path, is_header: IsHeader) -> Iterator[pd.DataFrame]:
    """The csv module's limit of 128 kB would refuse long texts. It is lifted only while reading."""
    chunks = _read_delimited(path, is_header)
    while True:
        with _FIELD_LIMIT:
            usual = csv.field_size_limit(2**31 - 1)
            try:
                chunk = next(chunks, None)
            finally:
                csv.field_size_limit(usual)
        if chunk is None:
            return
        yield chunk


def _read_delimited(path: Path, is_header: IsHeader) -> Iterator[pd.DataFrame]:
    with open_text(path) as file:
        head = file.read(1 << 16) + file.readline()
        if suffix_of(path) != ".csv" and is_fasttext(head):
            yield from tables_of(fasttext_rows(chain(_lines(head), file)), is_header, path.name)
            return
        declared = re.match(r'"?sep=(.)"?.*\r?\n', head)
        head = head[declared.end() :] if declared else head
        delimiter = declared[1] if declared else _delimiter(head, suffix_of(path), is_header)
        rows = read_rows(chain(_lines(head), file), delimiter, path, bool(declared))
        yield from tables_of(_unguarded(rows), is_header, path.name)


def _unguarded(rows: Iterable[list[str]]) -> Iterator[list[str]]:
    for row in rows:
        for cell in row:
            if cell[:1] == "'":
                row = [own[1:] if _GUARD.match(own) else own for own in row]
                break
        yield row


def _lines(text: str) -> io.StringIO:
    return io.StringIO(text, newline="")


def _delimiter(head: str, suffix: str, is_header: IsHeader) -> str:
    """The one that lays bare the header, and the widest header where several do."""

    def merit(delimiter: str) -> tuple[bool, int]:
        rows = list(islice(csv.reader(_lines(head), delimiter=delimiter), ROWS_ABOVE_HEADER))
        place = header_place(rows, is_header)
        header = next((row for row in rows if any(row)), []) if place is None else rows[place]
        return place is not None, len(header)

    best = max("\t" + _DELIMITERS if suffix in (".tsv", ".tab") else _DELIMITERS, key=merit)
    return NO_DELIMITER if merit(best) == (True, 1) else best  # one column: a comma is a comma


def _filled(row: Row) -> int:
    return sum(cell is not None and cell != "" for cell in row)


def header_place(rows: Sequence[Row], is_header: IsHeader) -> int | None:
    """The row that names the wanted column. A title may be that word too, but stands alone."""
    places = [
        place
        for place, row in enumerate(rows)
        if any(isinstance(cell, str) and is_header(cell) for cell in row)
    ]
    if places and _filled(rows[places[0]]) == 1:
        below = next((at for at in range(places[0] + 1, len(rows)) if _filled(rows[at]) > 1), None)
        return below if below in places else places[0]
    return next(iter(places), None)


def tables_of(rows: Iterator[Row], is_header: IsHeader, source: str) -> Iterator[pd.DataFrame]:
    top = list(islice(rows, ROWS_ABOVE_HEADER))
    if not any(map(_filled, top)):
        return
    place = header_place(top, is_header)
    found = place is not None
    if place is None:  # the widest early row, so that the error can list the columns
        place = max(range(min(len(top), 10)), key=lambda at: _filled(top[at]))
        _check_is_header(top[place:], source)
    if place and read_header(_names(top[place - 1]), top[place:]).n_rows:
        place -= 1  # a column was named by its question, which stands in the header's second row
    names = _names(top[place])
    width = len(names)

    def fitted(number: int, row: Row) -> Row:
        if found and len(row) > width and _filled(row[width:]):
            raise InputError(
                f"Row {number} of {source} has more cells than the {width} of its header: "
                f"{str(list(row))[:80]}. Put a text that holds the delimiter in quotes, "
                "or give every column a name."
            )
        return [*row[:width], *[""] * (width - len(row))]

    n_rows = 0
    for chunk in _without_padding(chain(top[place + 1 :], rows), width):
        if set(map(len, chunk)) != {width}:
            chunk = [fitted(number, row) for number, row in enumerate(chunk, n_rows + 1)]
        n_rows += len(chunk)
        yield pd.DataFrame(chunk, columns=names, dtype=object)


def _names(row: Row) -> list[str]:
    return distinct_names(["" if cell is None else str(cell) for cell in row])


def _check_is_header(rows: Sequence[Row], source: str) -> None:
    if looks_like_data(rows):
        shown = " | ".join(" ".join(name.split())[:60] for name in _names(rows[0])[:8])
        raise InputError(
            f"The header of {source} seems to be missing: its first row is {shown}. Add a first "
            "row that names the columns, such as text and label. If this is the header, name its "
            "column of texts with data.text="
        )


def _without_padding(rows: Iterator[Row], width: int) -> Iterator[list[Row]]:
    """In chunks, without empty rows at the end, or blank lines but those of a lone column."""
    n_empty = 0
    while chunk := list(islice(rows, ROWS_AT_A_TIME)):
        if not n_empty and all(map(any, chunk)) and (width == 1 or min(map(len, chunk)) > 1):
            yield chunk
            continue
        kept: list[Row] = []
        for row in chunk:
            if len(row) == 1 < width and not str(row[0] or "").strip():
                continue
            if any(row) or _filled(row):
                kept += [*[()] * n_empty, row]
                n_empty = 0
            else:
                n_empty += bool(row) or width == 1
        if kept:
            yield kept
