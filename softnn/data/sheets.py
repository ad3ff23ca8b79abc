"""Reading workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pandas as pd

from softnn.core.errors import InputError, listing
from softnn.data.cells import as_typed
from softnn.data.grids import ROWS_ABOVE_HEADER, IsHeader, header_place, tables_of

Merge = tuple[int, int, int]  # its first row, its last row, and its first column
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_SPANS_ROWS = re.compile(rb"number-rows-spanned=.(?!1\D)")


def read_workbook(path: Path, is_header: IsHeader) -> Iterator[pd.DataFrame]:
    """Of several sheets, the one that is shown and has the wanted column."""
    is_ods = path.suffix.lower() == ".ods"
    with ThreadPoolExecutor(1) as beside:
        search = beside.submit(_may_have_merges, path)
        sheets = _visible_sheets(path, with_merges=False)
    if (has_merges := search.result()) and not is_ods:
        sheets = _visible_sheets(path, with_merges=True)
    fitting = [
        sheet
        for sheet in sheets.values()
        if header_place(sheet.to_python(nrows=ROWS_ABOVE_HEADER), is_header) is not None
    ]
    if len(fitting) != 1 and len(sheets) != 1:
        raise InputError(
            f"{len(fitting) or 'None'} of the sheets of {path.name} have the column to read. Its "
            f"sheets are: {listing(sheets)}. Check the column's name, or save the sheet that you "
            "want as its own file."
        )
    sheet = (fitting or list(sheets.values()))[0]
    rows = sheet.to_python()
    if has_merges and rows:
        merges = _ods_merges(path, sheet.name) if is_ods else _merges(sheet)
        _fill(
            rows, merges, sheet.start or (0, 0), header_place(rows[:ROWS_ABOVE_HEADER], is_header)
        )
    columns = (
        [cell or None if type(cell) is str else as_typed(cell) for cell in column]
        for column in zip(*rows, strict=True)
    )
    yield from tables_of(zip(*columns, strict=True), is_header, path.name)


def _visible_sheets(path: Path, with_merges: bool) -> dict[str, Any]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with CalamineWorkbook.from_path(path) as book:
            return {
                own.name: book.get_sheet_by_name(own.name, load_merged_cells=with_merges)
                for own in book.sheets_metadata
                if own.visible == SheetVisibleEnum.Visible
            }
    except CalamineError as error:
        raise InputError(
            f"{path.name} is not a workbook that can be read ({error}). It may be damaged or have "
            "a password: open it, and save it again as xlsx or CSV."
        ) from None


def _may_have_merges(path: Path) -> bool:
    """To list them, the library parses each sheet a second time."""
    suffix = path.suffix.lower()
    if suffix in (".xls", ".xlsb"):
        return True
    with suppress(zipfile.BadZipFile, zlib.error, KeyError), zipfile.ZipFile(path) as book:
        if suffix == ".ods":
            return bool(_SPANS_ROWS.search(book.read("content.xml")))
        sheets = (book.read(name) for name in book.namelist() if "worksheets/" in name)
        return any(b"mergeCell" in xml[xml.rfind(b"sheetData") :] for xml in sheets)
    return False


def _merges(sheet: Any) -> Iterator[Merge]:
    return ((first, last, column) for (first, column), (last, _) in sheet.merged_cell_ranges)


def _ods_merges(path: Path, name: str) -> Iterator[Merge]:
    """The library lists none for this format."""
    with zipfile.ZipFile(path) as book:
        tables = ElementTree.fromstring(book.read("content.xml")).iter(f"{_TABLE}table")
    table, row = next(own for own in tables if own.get(f"{_TABLE}name") == name), 0
    for cells in table.iter(f"{_TABLE}table-row"):
        column = 0
        for cell in cells:
            yield row, row + int(cell.get(f"{_TABLE}number-rows-spanned", 1)) - 1, column
            column += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        row += int(cells.get(f"{_TABLE}number-rows-repeated", 1))


def _fill(
    rows: list[list[Any]], merges: Iterator[Merge], start: tuple[int, int], header: int | None
) -> None:
    """A cell that is merged down holds for all its rows. `rows` begin at the cell `start`."""
    for first, last, column in merges:
        first, last, column = first - start[0], last - start[0], column - start[1]
        if first > (header or 0) and 0 <= column < len(rows[0]):
            for row in rows[first + 1 : last + 1]:
                row[column] = rows[first][column]
