"""`review.xlsx`: rows for a person to label, and the way of their labels back into a run."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from softnn.core.arrays import Array
from softnn.core.cache import digest
from softnn.core.errors import InputError, listing
from softnn.data.cells import cells_of, stripped
from softnn.data.columns import column_key, find_column, named, require_column
from softnn.data.highlights import (
    Marks,
    as_list,
    check_inside,
    has_highlights,
    is_written_out,
    read_marks,
)
from softnn.data.labels import Targets, as_targets, label_key
from softnn.data.read import as_paths, read_table
from softnn.data.workbooks import XLSX_CHARACTERS, Form, write_workbook

SEPARATOR = ";"
MOST_TO_REVIEW = 2000
_MOST_DROP_DOWNS = 8  # in a row
_FURTHER_LABEL = re.compile(r"label \d+")


def text_key(text: Any) -> str:
    """Finds a row again, though its text was cut short and the table was sorted."""
    return "k" + digest(" ".join(str(text).split()))[:15]


def write_review(
    path: Path, rows: pd.DataFrame, earlier: pd.DataFrame | None, choices: Sequence[Any]
) -> None:
    """`rows` has `label`, `suggestion` and `text`, then whatever else helps the reader."""
    table = rows.assign(key=rows["text"].map(text_key))
    if earlier is not None:
        table = pd.concat([table[~table["key"].isin(earlier["key"])].astype(object), earlier])
    table["text"] = [text[:XLSX_CHARACTERS] for text in table["text"]]
    further = range(1, min(len(choices), _MOST_DROP_DOWNS))
    labels = [_one_to_a_cell(cell, len(further) + 1) for cell in cells_of(table["label"])]
    table["label"] = pd.Series([own[0] for own in labels], table.index, object)
    for at in further:
        table.insert(2 + at, f"label {at + 1}", [own[at] for own in labels])
    widths = (22, 26, 80, *[18] * len(further), 12, 18)
    write_workbook([table], path, Form(choices, (0, *(2 + at for at in further)), widths))


def _one_to_a_cell(label: Any, n_cells: int) -> list[Any]:
    """Highlights, and more labels than there are cells, stay in the first."""
    fits = isinstance(label, list) and len(label) <= n_cells and not has_highlights(label)
    return [*(label if fits else [label]), *[None] * n_cells]


def read_corrections(paths: Any, text_column: str, label_column: str) -> pd.DataFrame:
    """The filled rows of the files: `label`, `text` and `key`. A later one overrides an earlier."""
    parts = []
    for path in as_paths(paths):
        table = read_table(path, named("text", text_column))
        text = find_column(table, "text") or require_column(
            table, text_column, "data.text", path.name
        )
        label = find_column(table, "label") or find_column(table, label_column)
        if label is None:
            raise InputError(
                f"{path.name} has no column 'label' for the corrections. Its columns are: "
                f"{listing(table.columns)}. Give the review.xlsx of a run, with its header kept."
            )
        texts, keys = stripped(table[text]), stripped(table.get("key", table[text].iloc[:0]))
        keys = keys.reindex(texts.index, fill_value="")
        keys = keys.where(keys != "", texts.map(text_key))
        further = [name for name in table.columns if _FURTHER_LABEL.fullmatch(column_key(name))]
        cells = zip(*(cells_of(table[name]) for name in [label, *further]), strict=True)
        labels = pd.Series(list(map(_joined, cells)), table.index, object)
        if marks := read_marks(labels.tolist()):
            check_inside(marks, table[text], path.name)
            texts = texts.where([one is None for one in marks], table[text])  # spaces count
        rows = pd.DataFrame({"label": labels, "text": texts, "key": keys})
        rows = rows[labels.notna() & (texts != "")]
        if rows.empty:
            raise InputError(
                f"{path.name} has no corrections: its column {label!r} is empty. Fill some cells, "
                "also where the suggestion is right, and save the file."
            )
        parts.append(rows)
    return pd.concat(parts).drop_duplicates("key", keep="last").reset_index(drop=True)


def _joined(cells: Sequence[Any]) -> Any:
    """A row's drop-downs as one cell. None where they say nothing."""
    lists = (cell.tolist() if isinstance(cell, np.ndarray) else as_list(cell) for cell in cells)
    filled = [cell for cell in lists if cell not in (None, []) and str(cell).strip()]
    if len(filled) < 2 or has_highlights(filled[0]):
        return filled[0] if filled else None
    return [name for cell in filled for name in (cell if isinstance(cell, list) else [cell])]


def _split(cell: Any, known: set[str]) -> Any:
    """Several labels may be typed into any cell."""
    if isinstance(cell, list) and not has_highlights(cell):
        return [name for item in cell for name in np.array(_split(item, known), object).ravel()]
    is_typed = isinstance(cell, str) and not is_written_out(cell) and label_key(cell) not in known
    return cell.split(SEPARATOR) if is_typed else cell


def _fixes(
    texts: list[str], targets: Targets | None, corrections: pd.DataFrame, places: Array
) -> Targets:
    """A row for each of `places`. Corrected highlights join those that the row has."""
    known = {label_key(name) for name in (targets.classes if targets else [])}
    given = [_split(cell, known) for cell in corrections["label"]]
    cells, marks = [given[at] if at >= 0 else None for at in places], read_marks(given)
    is_partial = np.ones(len(places), bool)
    for row in np.flatnonzero(places >= 0) if marks else ():
        if not marks or (one := marks[places[row]]) is None or row >= len(texts):
            continue
        one = one.moved(corrections["text"].iloc[places[row]], texts[row])
        own: Marks | None = targets.marks[row] if targets and targets.marks is not None else None
        if own and own.highlights:
            one, is_partial[row] = one.over(own), own.is_partial
        cells[row] = one.as_cell()
    return as_targets(cells).partly_marked(is_partial).over(targets.classes if targets else [])


def with_corrections(
    texts: list[str], targets: Targets | None, corrections: pd.DataFrame
) -> tuple[list[str], Targets]:
    """The texts of the corrections that match no row, and the labels of the rows and of those."""
    places = pd.Index(corrections["key"]).get_indexer(list(map(text_key, texts)))
    others = np.setdiff1d(np.arange(len(corrections)), places)
    places = np.concatenate([places, others])
    fixes = _fixes(texts, targets, corrections, places)
    classes, shares, is_list, marks = fixes.classes, fixes.shares, fixes.is_list, fixes.marks
    if targets:
        kept = np.flatnonzero(places < 0)
        shares[kept, : len(targets.classes)] = targets.shares[kept]
        is_list[kept] = targets.is_list[kept]
        if targets.marks is not None:
            marks = np.full(len(places), None) if marks is None else marks
            marks[kept] = targets.marks[kept]
    if len(set(map(type, classes))) > 1:
        classes = list(map(str, classes))
    return corrections["text"].iloc[others].tolist(), Targets(classes, shares, is_list, marks)
