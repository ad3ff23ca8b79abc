"""A user's table, with its texts, labels and split picked out."""

import shlex
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from softnn.core.arrays import Array
from softnn.core.errors import InputError, listing
from softnn.data.cells import stripped
from softnn.data.columns import column_hint, find_column, label_columns, require_column
from softnn.data.highlights import check_inside
from softnn.data.labels import SHARE_PREFIX, Targets, as_targets, label_of, share_columns
from softnn.data.layouts.cells import HOLDERS
from softnn.data.layouts.columns import across_columns, likely_columns
from softnn.data.layouts.joined import check_not_joined, split_cells
from softnn.data.read import join_chunks
from softnn.data.sources import Source, all_chunks

# `predict` writes these before its shares.
ANSWER_COLUMNS = ("predicted", "status", "confidence", "topics")
CLASH_PREFIX = "input_"


@dataclass(frozen=True)
class Columns:
    """Where a table keeps its texts and labels."""

    text: str = "text"
    label: Any = "label"  # one name, or several
    label_separator: str | None = None


@dataclass(frozen=True)
class Dataset:
    table: pd.DataFrame
    name: str
    columns: Columns
    skipped: Counter[str] = field(default_factory=Counter)  # all rows left out, by their reasons

    @classmethod
    def header(cls, sources: list[Source], columns: Columns) -> "Dataset":
        """With no rows yet."""
        table = pd.DataFrame(columns=sources[0].columns)
        name = listing((s.path.name for s in sources), 3)
        heirs = np.concatenate([source.repeats.heirs for source in sources])
        n_repeats, n_pooled = int((heirs < 0).sum()), int((heirs >= 0).sum())
        repeats = {
            "whose data.id came again later": n_repeats,
            "with the same text as a later row, which took the labels of both": n_pooled,
        }
        skipped = sum((source.skipped for source in sources), Counter[str]()) + Counter(repeats)
        return cls(table, name, columns, skipped)

    @classmethod
    def of(cls, sources: list[Source], columns: Columns) -> "Dataset":
        table = join_chunks(all_chunks(sources))
        return replace(cls.header(sources, columns), table=table)

    def label_columns(self) -> list[str]:
        """None, unless all that were named are there."""
        found = label_columns(list(self.table.columns), self.columns.label).values()
        return list(dict.fromkeys(name for own in found for name in own)) if all(found) else []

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
        names, separator = self.label_columns(), self.columns.label_separator
        if not names:
            truth = true_shares(self.table) if self.columns.label == Columns.label else None
            return None if truth is None else as_targets(truth, compact)
        split = partial(split_cells, separator=separator)
        prefix = f"{self.columns.label}."  # cats.pool is the label pool
        given = self.table[names].rename(columns=lambda name: label_of(name.removeprefix(prefix)))
        cells = across_columns(given, split) if names[1:] else split(given.iloc[:, 0].tolist())
        if cells is None:
            return as_targets(given.add_prefix(SHARE_PREFIX), compact)
        if not separator:
            check_not_joined(cells)
        targets = as_targets(pd.Series(cells, dtype=object), compact)
        if targets.marks is not None and self.has(self.columns.text):
            check_inside(targets.marks, self.texts(), self.name)
        return targets

    def required_targets(self, advice: str, compact: bool = False) -> Targets:
        targets = self.targets(compact)
        if targets is None or not targets.labelled.any():
            raise self.no_labels(advice, is_empty=targets is not None)
        return targets

    def no_labels(self, advice: str = "", is_empty: bool = False) -> InputError:
        """Says which columns look like labels."""
        table, found = self.table, label_columns(list(self.table.columns), self.columns.label)
        name = min(found, key=lambda name: bool(found[name]), default="")
        likely = next((own for own in HOLDERS if own in table and own not in found), None)
        hint = column_hint(table, name, "data.label", likely)
        if spread := likely_columns(table):
            listed = ",".join(f'"{own}"' if "," in own else own for own in spread)
            option = f"data.label=[{listed}]"
            quoted = shlex.quote(option) if set(option) & set('"$`!\\') else f'"{option}"'
            hint += f", or several with {quoted}"
        lack = "no label in any row" if is_empty else f"no column {name!r}"
        return InputError(f"{self.name} has {lack}. {hint}{advice}")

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
