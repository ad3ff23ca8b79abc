"""`review.xlsx`: rows for a person to label, and the way of their labels back into a run."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from softnn.core.cache import digest
from softnn.core.errors import InputError, listing
from softnn.data.cells import stripped
from softnn.data.columns import find_column, named, require_column
from softnn.data.labels import Targets, as_targets, label_key
from softnn.data.read import as_paths, read_table
from softnn.data.workbooks import XLSX_CHARACTERS, Form, write_workbook

SEPARATOR = ";"
MOST_TO_REVIEW = 2000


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
    write_workbook([table], path, Form(choices, (26, 26, 100, 12, 18)))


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
        rows = pd.DataFrame({"label": table[label], "text": texts, "key": keys})
        rows = rows[(stripped(rows["label"]) != "") & (texts != "")]
        if rows.empty:
            raise InputError(
                f"{path.name} has no corrections: its column {label!r} is empty. Fill some cells, "
                "also where the suggestion is right, and save the file."
            )
        parts.append(rows)
    return pd.concat(parts).drop_duplicates("key", keep="last").reset_index(drop=True)


def with_corrections(
    texts: list[str], targets: Targets | None, corrections: pd.DataFrame
) -> tuple[list[str], Targets]:
    """The texts of the corrections that match no row, and the labels of the rows and of those."""
    known = {label_key(name) for name in (targets.classes if targets else [])}
    cells = [
        cell.split(SEPARATOR) if isinstance(cell, str) and label_key(cell) not in known else cell
        for cell in corrections["label"]
    ]
    fixes = as_targets(cells).over(targets.classes if targets else [])
    places = pd.Index(corrections["key"]).get_indexer(list(map(text_key, texts)))
    others = np.setdiff1d(np.arange(len(corrections)), places)
    places = np.concatenate([places, others])
    shares, is_list = np.zeros((len(places), len(fixes.classes))), np.zeros(len(places), bool)
    if targets:
        shares[: len(texts), : len(targets.classes)] = targets.shares
        is_list[: len(texts)] = targets.is_list
    fixed = places >= 0
    shares[fixed], is_list[fixed] = fixes.shares[places[fixed]], fixes.is_list[places[fixed]]
    classes = fixes.classes
    if len(set(map(type, classes))) > 1:
        classes = list(map(str, classes))
    return corrections["text"].iloc[others].tolist(), Targets(classes, shares, is_list)
