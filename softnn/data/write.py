"""The one writer of tables. A user's text stays text in a spreadsheet."""

import codecs
import json
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from softnn.core.atomic import atomic_file
from softnn.core.errors import InputError, listing
from softnn.data.cells import as_json, as_strings, cells_of, holds_highlights, plain
from softnn.data.labels import row_blocks
from softnn.data.parquet import join_parquet, write_parquet
from softnn.data.read import SUFFIXES
from softnn.data.workbooks import write_workbook

_FORMULA = r"^'*[=+\-@\t\r]"
_NUMBER = r"^[+-]?(\d+([.,]\d+)*|\.\d+)([eE][+-]?\d+)?%?$"
_CELLS_IN_A_TEXT = 30  # about how many numbers take the room of one text


def check_format(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(
            f"out={path} must end in the suffix of a table: {listing(SUFFIXES)}. "
            f"For example: out={path.stem or 'shares'}.csv"
        )


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write `table` whole or not at all, in the format that the suffix names."""
    blocks = row_blocks(len(table), max(table.shape[1], _CELLS_IN_A_TEXT))
    write_chunks((table.iloc[rows] for rows in blocks), path)


def write_chunks(chunks: Iterable[pd.DataFrame], path: Path) -> None:
    """The same for a table that comes in one chunk or more, all with the same columns."""
    check_format(path)
    suffix = path.suffix.lower()
    if suffix not in (".parquet", ".jsonl"):
        chunks = _highlights_as_json(chunks)
    with atomic_file(path) as scratch:
        if suffix == ".parquet":
            write_parquet(chunks, scratch)
        elif suffix == ".xlsx":
            write_workbook(chunks, scratch)
        else:
            with scratch.open("wb") as file:
                for number, chunk in enumerate(chunks):
                    if suffix == ".jsonl":
                        file.write(_json_lines(chunk))
                        continue
                    if number == 0:
                        file.write(_header(chunk.columns, suffix))
                    file.write(_delimited(chunk, suffix))


def _highlights_as_json(chunks: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    places: set[int] = set()  # a later chunk may have only empty lists
    for chunk in chunks:
        places |= {at for at, (_, column) in enumerate(chunk.items()) if holds_highlights(column)}
        spelt = chunk.copy(deep=False)
        for at in places:
            spelt.isetitem(at, chunk.iloc[:, at].map(as_json))
        yield spelt


def join_tables(parts: list[Path], path: Path) -> None:
    """Put tables that were written here, with the same columns and not as xlsx, end to end."""
    suffix = path.suffix.lower()
    with atomic_file(path) as scratch:
        if suffix == ".parquet":
            return join_parquet(parts, scratch)
        with scratch.open("wb") as whole:
            for number, part in enumerate(parts):
                with part.open("rb") as file:
                    header = file.readline() if number and suffix != ".jsonl" else b""
                    while header.count(b'"') % 2:  # a column's name has a line break
                        header += file.readline()
                    shutil.copyfileobj(file, whole)


def _header(names: Iterable[Any], suffix: str) -> bytes:
    return codecs.BOM_UTF8 + _delimited(pd.DataFrame([list(map(str, names))], dtype=object), suffix)


def _delimited(table: pd.DataFrame, suffix: str) -> bytes:
    """In Arrow, which is several times as fast as the csv module and frees the other threads."""
    delimiter = "," if suffix == ".csv" else "\t"

    def joined(*parts: Any, between: str = "") -> Any:
        typed = (
            pa.scalar(p, pa.large_string()) if isinstance(p, str) else p for p in (*parts, between)
        )
        return pc.binary_join_element_wise(*typed)

    def spelt(column: pd.Series) -> Any:
        if column.dtype.kind in "fiu":
            return pa.array(column, from_pandas=True).cast(pa.large_string()).fill_null("")
        cells = as_strings(column).fill_null("")
        risky = pc.and_not(*(pc.match_substring_regex(cells, p) for p in (_FORMULA, _NUMBER)))
        cells = pc.if_else(risky, joined("'", cells), cells)
        quoted = joined('"', pc.replace_substring(cells, '"', '""'), '"')
        return pc.if_else(pc.match_substring_regex(cells, f'["\r\n{delimiter}]'), quoted, cells)

    lines = joined(*(spelt(column) for _, column in table.items()), between=delimiter)
    return b"".join(joined(lines, "\r\n").cast(pa.large_binary()).to_pylist())


def _json_lines(table: pd.DataFrame) -> bytes:
    names, encode = list(table.columns), json.JSONEncoder(default=plain, ensure_ascii=False).encode
    rows = zip(*(cells_of(column) for _, column in table.items()), strict=True)
    lines = (encode(dict(zip(names, row, strict=True))) + "\n" for row in rows)
    return "".join(lines).encode(errors="backslashreplace")
