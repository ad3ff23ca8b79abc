"""Rows that come again: by their ids, or as one text with a row for each of its labels."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from softnn.core.arrays import Array
from softnn.data.cells import cells_of, stripped
from softnn.data.layouts.cells import plain_cells, pooled
from softnn.data.layouts.joined import split_cells
from softnn.data.layouts.ticks import BOXES, TICKS, tick_key


@dataclass(frozen=True, eq=False)
class Repeats:
    """Of one file."""

    dropped: Array = field(default_factory=lambda: np.zeros(0, int))  # sorted rows
    heirs: Array = field(default_factory=lambda: np.zeros(0, int))  # the row with each's labels; -1
    labels: tuple[str, ...] = ()  # the columns
    separator: str | None = None

    def without(self, chunks: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        """The chunks are indexed by their rows' places in the file. An heir is a later row."""
        waiting: dict[int, list[Any]] = {}
        for chunk in chunks:
            here = slice(*np.searchsorted(self.dropped, [chunk.index[0], chunk.index[-1] + 1]))
            rows, heirs = self.dropped[here], self.heirs[here]
            if self.labels and (heirs >= 0).any():
                cells = self._labels(chunk.loc[rows[heirs >= 0]])
                for heir, own in zip(heirs[heirs >= 0].tolist(), cells, strict=True):
                    waiting.setdefault(heir, []).append(own)
            chunk = chunk.drop(index=rows) if len(rows) else chunk
            yield self._inheriting(chunk, waiting) if waiting else chunk

    def _labels(self, rows: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
        return zip(*(cells_of(rows[name]) for name in self.labels), strict=True)

    def _inheriting(self, chunk: pd.DataFrame, waiting: dict[int, list[Any]]) -> pd.DataFrame:
        columns = [cells_of(chunk[name]) for name in self.labels]
        for place, row in enumerate(chunk.index):
            for column, *earlier in zip(columns, *waiting.pop(row, ()), strict=True):
                column[place] = self._pooled([*earlier, column[place]])
        chunk = chunk.copy()
        for name, column in zip(self.labels, columns, strict=True):
            chunk[name] = pd.Series(column, chunk.index, object)
        return chunk

    def _pooled(self, cells: list[Any]) -> Any:
        if len(set(map(str, cells))) == 1:
            return cells[-1]
        if len(self.labels) > 1 and set(map(tick_key, cells)) <= BOXES:
            return max(cells, key=lambda cell: tick_key(cell) in TICKS)
        return pooled(plain_cells(split_cells(cells, self.separator)))


def find_repeats(
    ids: list[Array], texts: Callable[[int], Array], is_global: bool
) -> Iterator[tuple[Array, Array]]:
    """`dropped` and `heirs` for each file, from hashes of its ids and, on demand, of its texts.

    The last row of each id stays, as a later export is the more up to date. Without `is_global`,
    an id means nothing beyond its file.
    """
    every = np.concatenate(ids)
    is_dropped = pd.Series(every).duplicated(keep="last").to_numpy() & (every != 0)
    parts = np.split(is_dropped, np.cumsum(list(map(len, ids)))[:-1])
    for number, (own, dropped) in enumerate(zip(ids, parts, strict=True)):
        again = pd.Series(own).duplicated(keep="last").to_numpy() & (own != 0)
        dropped, heirs = dropped if is_global else again, np.full(len(own), -1)
        if again.any():
            lasts = pd.Series(np.arange(len(own))).groupby([own, texts(number)]).transform("last")
            heirs = np.where(dropped[lasts], -1, lasts)
        yield np.flatnonzero(dropped), heirs[dropped]


def cell_hashes(cells: pd.Series) -> Array:
    """0 for an empty cell. A workbook's 17 is a CSV's `17` and `17.0`."""
    typed = stripped(cells).str.replace(r"^(\d+)\.0$", r"\1", regex=True).to_numpy(object)
    return np.where(typed == "", np.uint64(0), pd.util.hash_array(typed, categorize=False))
