"""`summary.xlsx`: a sheet for each table of the page. A user's text is never a formula."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from softnn.data.workbooks import XLSX_CHARACTERS
from softnn.report.figures import STYLES, Figure

Sheets = Mapping[str, list[list[Figure | str | None]]]  # by title; the header comes first
_LONGEST_TITLE = 28  # a sheet's name may have 31 characters, and the library numbers repeats
_NARROWEST, _WIDEST = 11, 60
_NOT_XML = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def write_summary(sheets: Sheets, path: Path) -> None:
    import openpyxl
    from openpyxl.cell.cell import WriteOnlyCell
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter

    book, bold, wrapped = (
        openpyxl.Workbook(write_only=True),
        Font(bold=True),
        Alignment(wrap_text=True),
    )

    def typed(sheet: Any, cell: Figure | str | None, is_header: bool) -> Any:
        if cell is None:
            return None
        if isinstance(cell, Figure):
            written = WriteOnlyCell(sheet, float(cell.value))
            written.number_format = STYLES[cell.style].in_a_sheet
            return written
        written = WriteOnlyCell(sheet, _NOT_XML.sub(" ", cell)[:XLSX_CHARACTERS])
        written.data_type = "s"
        if is_header:
            written.font, written.alignment = bold, wrapped
        return written

    for title, rows in sheets.items():
        name = re.sub(r"[\\/?*\[\]:']", " ", _NOT_XML.sub(" ", title))
        sheet = book.create_sheet(name[:_LONGEST_TITLE].strip())
        sheet.freeze_panes = "B2"
        for number, column in enumerate(zip(*rows[1:], strict=True), 1):
            longest = max((len(cell) for cell in column if isinstance(cell, str)), default=0)
            width = min(max(longest + 2, _NARROWEST), _WIDEST)
            sheet.column_dimensions[get_column_letter(number)].width = width
        for number, row in enumerate(rows):
            sheet.append([typed(sheet, cell, number == 0) for cell in row])
    book.save(path)
