"""The one writer of tables. A user's text stays text in a spreadsheet."""

import csv
import datetime
import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from softnn.core.atomic import atomic_file
from softnn.core.errors import InputError, listing
from softnn.data.read import SUFFIXES

LIST_SEPARATOR = "; "
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d+)*|\.\d+)([eE][+-]?\d+)?%?")
_XLSX_ROWS, _XLSX_CHARACTERS = 1_048_575, 32_767


def check_format(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(
            f"out={path} must end in the suffix of a table: {listing(SUFFIXES)}. "
            f"For example: out={path.stem or 'shares'}.csv"
        )


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write `table` whole or not at all, in the format that the suffix names."""
    check_format(path)
    suffix = path.suffix.lower()
    with atomic_file(path) as scratch:
        if suffix == ".parquet":
            _write_parquet(table, scratch)
        elif suffix == ".jsonl":
            _write_json_lines(table, scratch)
        elif suffix == ".xlsx":
            _write_workbook(table, scratch)
        else:
            _write_delimited(table, scratch, "," if suffix == ".csv" else "\t")


def _cells(column: pd.Series) -> list[Any]:
    """Python values, with None for what is missing."""
    return column.astype(object).where(column.notna(), None).tolist()


def _flat(cell: Any) -> Any:
    if isinstance(cell, list | tuple | np.ndarray):
        return LIST_SEPARATOR.join(map(str, cell))
    return json.dumps(cell, default=_plain, ensure_ascii=False) if isinstance(cell, dict) else cell


def _plain(cell: Any) -> Any:
    return cell.tolist() if hasattr(cell, "tolist") else str(cell)


def _guarded(cell: Any) -> Any:
    cell = _flat(cell)
    risky = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if risky else cell


def _write_delimited(table: pd.DataFrame, path: Path, delimiter: str) -> None:
    columns = [
        _cells(column) if column.dtype.kind in "fiu" else map(_guarded, _cells(column))
        for _, column in table.items()
    ]
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter)
        writer.writerow(map(_guarded, table.columns))
        writer.writerows(zip(*columns, strict=True))


def _write_json_lines(table: pd.DataFrame, path: Path) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
        for row in zip(*(_cells(column) for _, column in table.items()), strict=True):
            record = dict(zip(table.columns, row, strict=True))
            file.write(json.dumps(record, default=_plain, ensure_ascii=False) + "\n")


def _write_parquet(table: pd.DataFrame, path: Path) -> None:
    import pyarrow.parquet

    def typed(column: pd.Series) -> Any:
        try:
            return pyarrow.array(column, from_pandas=True)
        except (pyarrow.ArrowException, OverflowError):  # numbers and text in one column
            return pyarrow.array([c if c is None else str(_flat(c)) for c in _cells(column)])

    pyarrow.parquet.write_table(pyarrow.table({n: typed(c) for n, c in table.items()}), path)


def _write_workbook(table: pd.DataFrame, path: Path) -> None:
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    columns = [[name, *map(_flat, _cells(column))] for name, column in table.items()]
    longest = max(len(cell) for column in columns for cell in column if isinstance(cell, str))
    if len(table) > _XLSX_ROWS or longest > _XLSX_CHARACTERS:
        raise InputError(
            f"A sheet holds {_XLSX_ROWS:,} rows and {_XLSX_CHARACTERS:,} characters in a cell; "
            f"this table has {len(table):,} and {longest:,}. Write it as .csv or .parquet."
        )
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("softnn")
    sheet.freeze_panes = "A2"

    def typed(cell: Any) -> Any:
        is_time = isinstance(cell, datetime.date | datetime.time | datetime.timedelta)
        fits = isinstance(cell, int | float) and abs(cell) < 1e15  # a sheet keeps 15 digits
        if cell is None or fits or (is_time and getattr(cell, "tzinfo", None) is None):
            return cell
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", str(cell)))
        text.data_type = "s"  # never a formula
        return text

    for row in zip(*columns, strict=True):
        sheet.append([typed(cell) for cell in row])
    book.save(path)
