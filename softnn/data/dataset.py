"""A user's table, with its texts, labels and split picked out."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from softnn.core.arrays import Array
from softnn.core.errors import InputError, listing
from softnn.data.cells import stripped
from softnn.data.columns import column_hint, find_column, require_column
from softnn.data.highlights import check_inside, is_written_out
from softnn.data.labels import Targets, as_targets, share_columns
from softnn.data.read import join_chunks
from softnn.data.sources import Source, all_chunks

# `predict` writes these before its shares.
ANSWER_COLUMNS = ("predicted", "status", "confidence", "topics")
CLASH_PREFIX = "input_"


@dataclass(frozen=True)
class Columns:
    """Where a table keeps its texts and labels."""

    text: str = "text"
    label: str = "label"
    label_separator: str | None = None


@dataclass(frozen=True)
class Dataset:
    table: pd.DataFrame
    name: str
    columns: Columns

    n_repeats: int = 0  # rows that were dropped, as their ids came again

    @classmethod
    def header(cls, sources: list[Source], columns: Columns) -> "Dataset":
        """With no rows yet."""
        table = pd.DataFrame(columns=sources[0].columns)
        name = listing((s.path.name for s in sources), 3)
        return cls(table, name, columns, sum(len(source.dropped) for source in sources))

    @classmethod
    def of(cls, sources: list[Source], columns: Columns) -> "Dataset":
        return replace(cls.header(sources, columns), table=join_chunks(all_chunks(sources)))

    def has(self, column: str) -> bool:
        return find_column(self.table, column) is not None

    def texts(self) -> pd.Series:
        return self.table[require_column(self.table, self.columns.text, "data.text", self.name)]

    def has_text(self) -> Array:
        """All True where there is no text column, as a table of true shares needs none."""
        if not self.has(self.columns.text):
            return np.ones(len(self.table), bool)
        return np.asarray(stripped(self.texts()) != "")

    def targets(self, compact: bool = False) -> Targets | None:
        """The label column, or else the soft labels; None where there is neither."""
        label = self.columns.label
        if column := find_column(self.table, label):
            cells, separator = self.table[column].tolist(), self.columns.label_separator
            if separator:
                cells = [
                    c.split(separator) if isinstance(c, str) and not is_written_out(c) else c
                    for c in cells
                ]
            targets = as_targets(cells, compact)
            if targets.marks is not None and self.has(self.columns.text):
                check_inside(targets.marks, self.texts(), self.name)
            return targets
        truth = true_shares(self.table)
        return None if truth is None or label != Columns.label else as_targets(truth, compact)

    def required_targets(self, advice: str, compact: bool = False) -> Targets:
        targets = self.targets(compact)
        if targets is None or not targets.labelled.any():
            label = self.columns.label
            lack = f"no column {label!r}" if targets is None else "no label in any row"
            raise InputError(
                f"{self.name} has {lack}. {column_hint(self.table, label, 'data.label')}{advice}"
            )
        return targets

    def is_test(self, split: str) -> Array:
        column = self.table[require_column(self.table, split, "data.split", self.name)]
        values = column.astype(str).str.strip().str.lower()
        found = sorted(set(values.fillna("")))
        if found != ["test", "train"]:
            raise InputError(
                f"The column {split!r} must hold both train and test, and nothing else, but it "
                f"has: {listing(map(repr, found), 6)}. Mend it, or leave out data.split."
            )
        return np.asarray(values == "test")


def is_predict_output(table: pd.DataFrame) -> bool:
    return all(name in table.columns for name in ANSWER_COLUMNS)


def true_shares(table: pd.DataFrame) -> pd.DataFrame | None:
    """The soft labels of a table. Those that `predict` wrote are never the truth."""
    if is_predict_output(table):
        before = table.iloc[:, : table.columns.get_loc(ANSWER_COLUMNS[0])]
        return true_shares(before.rename(columns=lambda name: name.removeprefix(CLASH_PREFIX)))
    columns = share_columns(table.columns)
    return table[columns] if columns else None


def predicted_shares(table: pd.DataFrame) -> pd.DataFrame:
    """The share columns of a file of predictions, without any that came from its input."""
    start = table.columns.get_loc(ANSWER_COLUMNS[0]) if is_predict_output(table) else 0
    return table[share_columns(table.columns[start:])]


def with_answers(table: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """The input's columns, renamed where they clash, and then the answers."""
    taken = {*table.columns, *answers.columns}
    renamed = {}
    for name in table.columns.intersection(answers.columns):
        renamed[name] = name
        while renamed[name] in taken:
            renamed[name] = CLASH_PREFIX + renamed[name]
        taken.add(renamed[name])
    return pd.concat([table.rename(columns=renamed), answers.set_axis(table.index)], axis=1)
