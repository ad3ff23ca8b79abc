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
from softnn.data.columns import Names, column_key, find_column, require_column
from softnn.data.dataset import Columns, Dataset
from softnn.data.highlights import Marks, check_inside, has_highlights, read_marks
from softnn.data.labels import Targets, as_targets, label_key
from softnn.data.layouts.cells import plain_cells, pooled
from softnn.data.layouts.columns import across_columns
from softnn.data.layouts.ticks import is_missing
from softnn.data.read import as_paths, with_folders_opened
from softnn.data.sources import open_sources
from softnn.data.workbooks import XLSX_CHARACTERS, Form, write_workbook

SEPARATOR = ";"
MOST_TO_REVIEW = 2000
_MOST_DROP_DOWNS = 8  # in a row
_FURTHER_LABEL, _KEY = re.compile(r"label \d+"), r"k[0-9a-f]{15}"
# Where the review, Label Studio, doccano and Prodigy keep them.
_TEXT_COLUMNS = ("text", "data.text")
_LABEL_COLUMNS = ("label", "annotations", "entities", "spans", "accept")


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


def read_corrections(paths: Any, text_column: str, label_column: Names) -> pd.DataFrame:
    """The filled rows of the files: `label`, `text` and `key`. A later one overrides an earlier."""
    parts, headers = [], (*_TEXT_COLUMNS, text_column)
    for path in with_folders_opened(paths):
        sources = open_sources([path], headers, labels=label_column)
        dataset = Dataset.of(sources, Columns(text_column, label_column))
        table = dataset.table
        found = (find_column(table, name) for name in _TEXT_COLUMNS)
        text = next(filter(None, found), None) or require_column(
            table, text_column, "data.text", path.name
        )
        texts, keys = stripped(table[text]), stripped(table.get("key", table[text]))
        keys = keys.where(keys.str.fullmatch(_KEY), texts.map(text_key))
        labels = pd.Series(_labels(dataset), table.index, object)
        if marks := read_marks(labels.tolist()):
            check_inside(marks, table[text], path.name)
            texts = texts.where([one is None for one in marks], table[text])  # spaces count
        rows = pd.DataFrame({"label": labels, "text": texts, "key": keys})
        parts.append(rows[labels.notna() & (texts != "")])
        if parts[-1].empty and path in as_paths(paths):
            raise InputError(
                f"{path.name} has no corrections: its column of labels is empty. Fill some cells, "
                "also where the suggestion is right, and save the file."
            )
    return pd.concat(parts).drop_duplicates("key", keep="last").reset_index(drop=True)


def _labels(dataset: Dataset) -> list[Any]:
    """A plain cell for each row, and None where it says nothing."""
    table, own = dataset.table, dataset.label_columns()
    usual = next(filter(None, (find_column(table, name) for name in _LABEL_COLUMNS)), None)
    if usual is None and not own:
        raise InputError(
            f"{dataset.name} has no column 'label' for the corrections. Its columns are: "
            f"{listing(table.columns)}. Give the review.xlsx of a run, with its header kept, or "
            "the export of Label Studio or doccano."
        )
    if own and (usual is None or own[0].startswith(f"{usual}.")):
        cells = across_columns(table[own]) if own[1:] else plain_cells(cells_of(table[own[0]]))
        cells = cells or table[own].to_dict("records")
    else:
        further = [name for name in table.columns if _FURTHER_LABEL.fullmatch(column_key(name))]
        columns = (plain_cells(cells_of(table[name])) for name in [usual, *further])
        cells = [pooled(list(row)) for row in zip(*columns, strict=True)]
    return [None if is_missing(cell) or cell in ([], {}) else cell for cell in cells]


def _split(cell: Any, known: set[str]) -> Any:
    """Several labels may be typed into any cell."""
    if isinstance(cell, list) and not has_highlights(cell):
        return [name for item in cell for name in np.array(_split(item, known), object).ravel()]
    is_typed = isinstance(cell, str) and label_key(cell) not in known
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
        source = corrections["text"].iloc[places[row]]
        one = one.aligned(source).moved(source, texts[row])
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
