"""Anyone's files of predictions, lined up with the rows of the truth."""

from pathlib import Path

import pandas as pd

from softnn.core.errors import InputError, listing
from softnn.data.columns import column_key, find_column
from softnn.data.dataset import Dataset, predicted_shares
from softnn.data.labels import is_share_column, label_key
from softnn.data.read import read_table

_CRISP_COLUMNS = ("predicted", "label")
_BESIDE = ("confidence", "topics", "on_topic", "coded_by")


def read_predictions(paths: list[Path], truth: Dataset) -> dict[str, pd.DataFrame]:
    """For each file, its shares or `predicted`, and any of `_BESIDE`."""
    stems = [path.stem for path in paths]
    names = stems if len(set(stems)) == len(stems) else list(map(str, paths))
    return {name: _read(path, truth) for name, path in zip(names, paths, strict=True)}


def _is_header(cell: str) -> bool:
    return is_share_column(cell) or column_key(cell) in _CRISP_COLUMNS


def _read(path: Path, truth: Dataset) -> pd.DataFrame:
    table = _in_order(read_table(path, _is_header), truth, path.name)
    shares = predicted_shares(table)
    if len(shares.columns):
        return shares.join(table.filter(_BESIDE))
    for name in _CRISP_COLUMNS:
        if column := find_column(table, name):
            return table.filter(_BESIDE[1:]).assign(predicted=table[column])
    raise InputError(
        f"{path.name} has no predictions. Its columns are: {listing(table.columns)}. "
        "It needs a column share_<label> for each label, or a column `predicted`."
    )


def _in_order(table: pd.DataFrame, truth: Dataset, name: str) -> pd.DataFrame:
    """Rows are paired by `id` where both tables have the same ids, and otherwise by position."""
    if len(table) != len(truth.table):
        raise InputError(
            f"{name} has {len(table):,} rows, but {truth.name} has {len(truth.table):,}. "
            "Give one prediction for each row."
        )
    own_ids, true_ids = (_keys(t, "id") for t in (table, truth.table))
    if own_ids is not None and true_ids is not None and own_ids.is_unique:
        places = own_ids.get_indexer(true_ids)
        if (places >= 0).all():
            table = table.iloc[places].reset_index(drop=True)
    own_texts, true_texts = (_keys(t, truth.columns.text) for t in (table, truth.table))
    if own_texts is not None and true_texts is not None and (own_texts != true_texts).mean() > 0.01:
        raise InputError(
            f"Row {(own_texts != true_texts).argmax() + 1} of {name} has another text than that of "
            f"{truth.name}. Keep the rows in one order, or give both files an id column."
        )
    return table


def _keys(table: pd.DataFrame, name: str) -> pd.Index | None:
    column = find_column(table, name)
    return None if column is None else pd.Index(table[column].fillna("").map(label_key))
