"""Writing xlsx. A user's text is never a formula."""

import datetime
import re
from collections.abc import Iterable, Sequence
from itertools import accumulate
from pathlib import Path
from string import ascii_uppercase
from typing import Any, NamedTuple

import pandas as pd

from softnn.core.errors import InputError
from softnn.data.cells import cells_of, flat

XLSX_ROWS, XLSX_CHARACTERS = 1_048_575, 32_767
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Form(NamedTuple):
    """A sheet to fill in: the columns at the places `filled` have a drop-down list."""

    choices: Sequence[Any]
    filled: Sequence[int]
    widths: Sequence[int]


def check_sheet_rows(counts: Iterable[int]) -> None:
    if any(total > XLSX_ROWS for total in accumulate(counts)):
        raise _too_large("more rows")


def write_workbook(chunks: Iterable[pd.DataFrame], path: Path, form: Form | None = None) -> None:
    import openpyxl
    from openpyxl.cell.cell import WriteOnlyCell
    from openpyxl.styles import Alignment

    book = openpyxl.Workbook(write_only=True)
    sheet, n_rows = book.create_sheet("softnn"), 0
    sheet.freeze_panes = "A2"
    wrapped = Alignment(wrap_text=True, vertical="top")
    for letter, width in zip(ascii_uppercase, form.widths if form else (), strict=False):
        sheet.column_dimensions[letter].width = width

    def typed(cell: Any, home: Any = sheet) -> Any:
        is_time = isinstance(cell, datetime.date | datetime.time | datetime.timedelta)
        fits = isinstance(cell, int | float) and abs(cell) < 1e15  # a sheet keeps 15 digits
        if cell is None or fits or (is_time and getattr(cell, "tzinfo", None) is None):
            return cell
        text = _NOT_XML.sub(" ", str(flat(cell)).encode(errors="replace").decode())
        if len(text) > XLSX_CHARACTERS:
            raise _too_large(f"a cell of {len(text):,} characters")
        written = WriteOnlyCell(home, text)
        written.data_type = "s"
        if form:
            written.alignment = wrapped
        return written

    try:
        for number, table in enumerate(chunks):
            check_sheet_rows([n_rows := n_rows + len(table)])
            if number == 0:
                sheet.append(list(map(typed, table.columns)))
            for row in zip(*(cells_of(column) for _, column in table.items()), strict=True):
                sheet.append(list(map(typed, row)))
        if form:
            choices = book.create_sheet("choices")
            choices.sheet_state = "hidden"
            for choice in form.choices:
                choices.append([typed(choice, choices)])
            for place in form.filled:
                sheet.data_validations.append(_drop_down(place, n_rows, len(form.choices)))
    finally:
        book.save(path)  # which also closes the library's scratch files


def _drop_down(place: int, n_rows: int, n_choices: int) -> Any:
    """It lets a person type a new label, or several, too."""
    from openpyxl.worksheet.datavalidation import DataValidation

    cells = "{0}2:{0}{1}".format(ascii_uppercase[place], max(n_rows, 1) + 1)
    return DataValidation("list", f"choices!$A$1:$A${n_choices}", allow_blank=True, sqref=cells)


def _too_large(what: str) -> InputError:
    return InputError(
        f"A sheet holds {XLSX_ROWS:,} rows and {XLSX_CHARACTERS:,} characters in a cell, and this "
        f"table has {what}. Write it as .csv or .parquet."
    )
