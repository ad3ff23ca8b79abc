"""The rows of a delimited file, none of them lost to a stray quotation mark.

A cell that opens with a quote runs to the next lone one. Where both are part of texts, such as
`"Great service` and `a screen of 15"`, the file is valid CSV, and the rows between are one cell.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from softnn.core.errors import InputError
from softnn.data.text_files import open_text

NO_DELIMITER = "\0"
# Lines of one cell that all have a row's delimiters are rows: a few where the delimiters do not
# stand as in prose, and many wherever they stand.
_FEW_LINES, _MANY_LINES, _LEAST_FITTING = 4, 30, 0.9
_PROSE = re.compile(r"[,;|](?:\s|$)|(?<=\d),\d{3}\b|(?:^|\n)\t")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


def read_rows(
    lines: Iterable[str], delimiter: str, path: Path, n_skipped: int
) -> Iterator[list[str]]:
    """`lines` are those of `path`, after the first `n_skipped`."""
    reader = csv.reader(lines, delimiter=delimiter, strict=True)
    n_read, width, doubted, has_breaks = 0, 0, 0, False
    try:
        for row in reader:
            if (reached := reader.line_num) > n_read + 1:
                n_rows = _swallowed_rows(row, delimiter)
                if n_rows >= (_MANY_LINES if has_breaks else _FEW_LINES):
                    raise csv.Error
                doubted = doubted or (n_rows and n_skipped + n_read + 1)
                has_breaks |= not n_rows
            n_read, width = reached, len(row) or width
            yield row
    except csv.Error:
        if delimiter != "\t":
            raise _stray_quote(path, n_skipped + n_read + 1) from None
        yield from _unquoted_rows(path, n_skipped + n_read, width)
    if doubted and not has_breaks:  # no other cell has a line break, so this one is unlikely to
        raise _stray_quote(path, doubted)


def _swallowed_rows(row: list[str], delimiter: str) -> int:
    """How many lines of this row would be whole rows, if its quotes were plain text."""
    place = next(at for at, cell in enumerate(row) if "\n" in cell or "\r" in cell)
    cell = row[place]
    if delimiter == NO_DELIMITER:  # with one column, only an inch mark gives it away
        return int(cell[-1].isdigit() and len(cell.splitlines()) >= _FEW_LINES)
    lines = (f"x{delimiter}" * place + cell + f"{delimiter}x" * (len(row) - place - 1)).splitlines()
    n_delimiters = lines[0].count(delimiter)
    if n_delimiters < max(len(row) - 1, 1) or lines[-1].count(delimiter) != n_delimiters:
        return 0
    fitting = [line for line in lines if line.count(delimiter) == n_delimiters]
    if len(fitting) < _MANY_LINES and 2 * _PROSE.sub("", cell).count(delimiter) < len(lines):
        return 0
    return len(fitting) * (len(fitting) >= _LEAST_FITTING * sum(map(bool, lines)))


def _unquoted_rows(path: Path, n_read: int, width: int) -> Iterator[list[str]]:
    """The rest of a file with tabs, a row on each line. Many programs write these unquoted."""
    with open_text(path) as file:
        for line in islice(file, n_read, None):
            cells = line.rstrip("\r\n").split("\t")
            if line.strip() and len(cells) != width:
                raise _stray_quote(path, n_read + 1)
            yield [m[1].replace('""', '"') if (m := _QUOTED.fullmatch(c)) else c for c in cells]


def _stray_quote(path: Path, line: int) -> InputError:
    return InputError(
        f"A quotation mark opens a cell in line {line:,} of {path.name}, and is not closed where "
        'that cell ends. Put the cell in quotes and double the quotes inside it (""), or save the '
        "table as xlsx."
    )
