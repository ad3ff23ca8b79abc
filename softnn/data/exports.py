"""What a tool's export needs before it is a plain table, in whatever format it was saved."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from softnn.core.arrays import Array
from softnn.core.errors import InputError, listing
from softnn.data.cells import cells_of, stripped
from softnn.data.columns import column_key, distinct_names, named, repeated_columns
from softnn.data.headers import OTHER_NAMES, ROWS_TO_JUDGE, read_header
from softnn.data.labels import label_key
from softnn.data.layouts.ticks import LISTS, is_missing
from softnn.data.nested import field, home_of, nested_names

_REFUSALS = ("reject", "ignore")
_PRODIGY_COLUMNS = ("label", "accept", "spans", "_task_hash", "_input_hash")


class Wanted(NamedTuple):
    """The names that a run looks for."""

    texts: tuple[str, ...]  # the first that is there; any of them marks the header row
    labels: tuple[str, ...] = ()
    others: tuple[str, ...] = ()


@dataclass(frozen=True)
class Export:
    """Decided from the top of a file, and then the same for every chunk."""

    names: list[str]  # of the file's own columns
    header: list[list[str]]  # its rows, to know them when they come again
    tool: str
    constants: dict[str, Any]  # from the names of its folders
    fields: dict[str, tuple[str, str]]  # each new column's home, and its name in there
    joined: list[str]  # the text's columns, where it has several
    verdict: str | None  # Prodigy's column

    @classmethod
    def of(cls, top: pd.DataFrame, wanted: Wanted, constants: Mapping[str, Any]) -> Self:
        typed, rows = distinct_names(list(map(str, top.columns))), _rows(top[:ROWS_TO_JUDGE])
        header = read_header(typed, rows)
        others = top.attrs.get(OTHER_NAMES, {}) | header.other_names
        every = [name for own in wanted for name in own]
        names = distinct_names(_as_asked(header.names, others, every))
        body = top.set_axis(names, axis=1)[header.n_rows :]
        missing = [name for name in every if not any(map(named(name), names))]
        fields = {name: home for name in missing if "." in name and (home := home_of(body, name))}
        text = next((name for name in wanted.texts if name in fields or name not in missing), None)
        joined = repeated_columns(names, text) if text else []
        if text is None:  # the error then lists them
            fields |= {name: home for name in nested_names(body) if (home := home_of(body, name))}
        elif len(joined) == 1:
            _check_flat(body[joined], text)
        return cls(
            names,
            [typed, *(["" if c is None else str(c) for c in row] for row in rows[: header.n_rows])],
            header.tool,
            {key: value for key, value in constants.items() if not any(map(named(key), names))},
            fields,
            [text] if text and text in fields else joined if len(joined) > 1 else [],
            _prodigy_column(body, every),
        )

    @property
    def columns(self) -> list[str]:
        every = [*self.names, *self.constants, *self.fields]
        return [name for name in every if name not in self.joined[1:]]

    def tidied(
        self, chunks: Iterable[pd.DataFrame], source: str, skipped: Counter[str]
    ) -> Iterator[pd.DataFrame]:
        """Counts in `skipped` the rows that it leaves out, by their reasons."""
        for number, chunk in enumerate(chunks):
            if chunk.attrs or chunk.columns.tolist() != self.names:
                chunk = chunk.set_axis(self.names, axis=1)
                chunk.attrs = {}
            if number == 0 and (n_rows := len(self.header) - 1):
                chunk = chunk[n_rows:]
                skipped[f"of {self.tool}'s header"] += n_rows
            reasons = {"with the header again": self._headers(chunk, source)}
            if self.verdict:
                refused = _verdicts(chunk[self.verdict]).isin(_REFUSALS).to_numpy()
                reasons["rejected or ignored in Prodigy"] = refused
            if (is_skipped := np.any(list(reasons.values()), axis=0)).any():
                skipped += Counter({why: int(rows.sum()) for why, rows in reasons.items()})
                chunk = chunk[~is_skipped]
            if len(chunk):
                yield self._with_columns(chunk)

    def _headers(self, chunk: pd.DataFrame, source: str) -> Array:
        """Where files were put end to end. In a lone column, such a row may be an answer."""
        found = np.zeros(len(chunk), bool)
        if len(self.names) < 2 or any(kind.kind != "O" for kind in chunk.dtypes):
            return found
        header, at, spellings = self._known_again
        for row in np.flatnonzero(chunk.iloc[:, at].isin(spellings)):
            own = _keys(cells_of(chunk.iloc[row]))
            found[row] = own in header
            if not found[row] and sorted(own) == sorted(header[0]):
                raise InputError(
                    f"{source} has its header again further down, with the columns in another "
                    f"order: {listing(own, 6)}. Give the files that it was joined from, as in "
                    '"data.path=[a.csv,b.csv]".'
                )
        return found

    @cached_property
    def _known_again(self) -> tuple[list[list[str]], int, set[str]]:
        """The header's rows; a column that they all fill; and what may stand there."""
        header = list(map(_keys, self.header))
        at = int(np.argmax([all(cells) for cells in zip(*header, strict=True)]))
        firsts = [*self.header[0], *(row[at] for row in self.header[1:])]
        return header, at, {cell for name in firsts if name for cell in _spellings(name)}

    def _with_columns(self, chunk: pd.DataFrame) -> pd.DataFrame:
        if not (self.constants or self.fields or self.joined):
            return chunk
        chunk = chunk.copy()
        for name, value in self.constants.items():
            chunk[name] = pd.Series(value, chunk.index, object)
        for name, (home, rest) in self.fields.items():
            cells = [field(cell, rest) for cell in cells_of(chunk[home])]
            chunk[name] = pd.Series(cells, chunk.index, object)
        if self.joined:
            parts = zip(*(cells_of(chunk[name]) for name in self.joined), strict=True)
            chunk[self.joined[0]] = pd.Series(list(map(_one_text, parts)), chunk.index, object)
        return chunk[self.columns]


def _rows(table: pd.DataFrame) -> list[tuple[Any, ...]]:
    if table.empty:
        return []
    return list(zip(*(cells_of(column) for _, column in table.items()), strict=True))


def _keys(row: Iterable[Any]) -> list[str]:
    """A byte-order mark in the middle of a file keeps the quotes after it from being read."""
    cells = ("" if cell is None else str(cell).strip('\ufeff" ').lower() for cell in row)
    return [re.sub(r"^(?:column_|unnamed: )\d+$", "", cell) for cell in cells]


def _spellings(name: str) -> Iterator[str]:
    for cell in {name, name.strip(), name.lower(), name.upper(), name.capitalize()}:
        yield from (cell, f" {cell} ", f"{cell} ", f"\ufeff{cell}", f'\ufeff"{cell}"')


def _as_asked(names: list[str], others: dict[str, list[str]], wanted: list[str]) -> list[str]:
    """A column that was asked for by its question takes that name."""
    for name in wanted:
        is_asked = named(name)
        if others and not any(map(is_asked, names)):
            names = [name if any(map(is_asked, others.get(own, ()))) else own for own in names]
    return names


def _check_flat(texts: pd.DataFrame, name: str) -> None:
    cells = cells_of(texts.iloc[:ROWS_TO_JUDGE, 0])
    cell = next((cell for cell in cells if not is_missing(cell)), None)
    inner = next(iter(cell), None) if isinstance(cell, LISTS) else cell
    if isinstance(inner, Mapping) and inner:
        longest = max(inner, key=lambda key: len(str(inner[key])))
        raise InputError(
            f"The column {name!r} holds objects, with the fields {listing(inner, 8)}. Name the "
            f"one with the text, as in data.text={name}.{longest}"
        )


def _prodigy_column(table: pd.DataFrame, wanted: list[str]) -> str | None:
    column = next(filter(named("answer"), table.columns), None)
    if column is None or "answer" in map(column_key, wanted):
        return None
    if not any(map(named(*_PRODIGY_COLUMNS), table.columns)):
        return None
    verdicts = set(_verdicts(table[column])) - {".", "answer"}
    return column if verdicts and verdicts <= {"accept", *_REFUSALS} else None


def _verdicts(column: pd.Series) -> pd.Series:
    typed = stripped(column)
    return typed.map({cell: label_key(cell) for cell in set(typed)})


def _one_text(cells: Iterable[Any]) -> Any:
    """A paragraph for each. An object stays, to be refused as a text."""
    parts = [p for cell in cells for p in (cell if isinstance(cell, LISTS) else [cell])]
    filled = [part for part in parts if not is_missing(part)]
    if len(filled) == 1 or any(isinstance(part, Mapping | LISTS) for part in filled):
        return filled[0]
    return "\n\n".join(map(str, filled))
