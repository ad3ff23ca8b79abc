"""Several files as one table: their shared columns, and the rows that repeat across them."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from softnn.core.arrays import Array
from softnn.core.errors import InputError, listing
from softnn.data.cells import stripped
from softnn.data.columns import column_key, named, require_column
from softnn.data.grids import IsHeader, distinct_names
from softnn.data.read import PARSED_WHOLE, read_chunks

_MOST_BYTES_HELD = 30_000_000  # on disk, of all the files


@dataclass(frozen=True, eq=False)
class Source:
    """One file, read in chunks that have the columns of all the files."""

    path: Path
    headers: tuple[str, ...]  # any of these names marks the header row
    own: list[str]  # its columns, as all the files spell them
    columns: list[str]
    dropped: Array  # sorted rows, whose ids come again later
    held: list[pd.DataFrame] | None = None  # its chunks, where they are in memory

    def chunks(self) -> Iterator[pd.DataFrame]:
        """Each is indexed by its rows' places in the file."""
        first = 0
        for chunk in self.held or read_chunks(self.path, named(*self.headers)):
            rows = pd.RangeIndex(first, first := first + len(chunk))
            chunk = chunk.set_axis(self.own, axis=1).set_axis(rows)
            if self.own != self.columns:
                missing = dict.fromkeys(set(self.columns) - set(self.own))
                chunk = chunk.assign(**missing)[self.columns]
            start, stop = np.searchsorted(self.dropped, [rows.start, rows.stop])
            yield chunk.drop(index=self.dropped[start:stop]) if stop > start else chunk


def all_chunks(sources: list[Source]) -> Iterator[pd.DataFrame]:
    return (chunk for source in sources for chunk in source.chunks())


def open_sources(
    given: list[Path] | pd.DataFrame, headers: tuple[str, ...], id_column: str | None = None
) -> list[Source]:
    """Reads the top of each file, so that a wrong one is reported before any work."""
    spelling: dict[str, str] = {}
    names, is_header = [], named(*headers)
    held = _held(given, is_header)
    paths = list(held) if isinstance(given, pd.DataFrame) else given
    for path in paths:
        with closing(read_chunks(path, is_header)) as chunks:
            top = held[path][0] if path in held else next(chunks)
        found = distinct_names(list(map(str, top.columns)))
        if len(paths) > 1:
            if not any(map(is_header, found)):
                raise InputError(
                    f"{path} lacks the column to read. Its columns are: {listing(found)}. "
                    "Name the column, and give it the same name in every file."
                )
            found = distinct_names([spelling.setdefault(column_key(name), name) for name in found])
        if id_column is not None:
            require_column(pd.DataFrame(columns=found), id_column, "data.id", path.name)
        names.append(found)
    columns = list(dict.fromkeys(name for own in names for name in own))
    sources = [
        Source(path, headers, own, columns, np.zeros(0, int), held.get(path))
        for path, own in zip(paths, names, strict=True)
    ]
    return sources if id_column is None else _without_repeats(sources, id_column)


def _held(given: list[Path] | pd.DataFrame, is_header: IsHeader) -> dict[Path, list[pd.DataFrame]]:
    """A workbook or a JSON array is parsed whole even for its header, so its rows are kept."""
    if isinstance(given, pd.DataFrame):
        if given.empty:
            raise InputError("The DataFrame has no rows. It needs a row for each text.")
        return {Path("DataFrame"): [given]}
    whole = [path for path in given if path.is_file() and path.suffix.lower() in PARSED_WHOLE]
    fits = sum(path.stat().st_size for path in whole) <= _MOST_BYTES_HELD
    return {path: list(read_chunks(path, is_header)) for path in whole if fits}


def _without_repeats(sources: list[Source], id_column: str) -> list[Source]:
    """The last row of each id stays, as a later export is the more up to date."""
    column = require_column(pd.DataFrame(columns=sources[0].columns), id_column, "data.id", "")
    ids = [
        np.concatenate([_id_hashes(chunk[column]) for chunk in source.chunks()])
        for source in sources
    ]
    every = np.concatenate(ids)
    repeats = pd.Series(every).duplicated(keep="last").to_numpy() & (every != 0)
    parts = np.split(repeats, np.cumsum(list(map(len, ids)))[:-1])
    return [
        replace(source, dropped=np.flatnonzero(part))
        for source, part in zip(sources, parts, strict=True)
    ]


def _id_hashes(cells: pd.Series) -> Array:
    """0 for an empty cell. A workbook's 17 is a CSV's `17` and `17.0`."""
    typed = stripped(cells).str.replace(r"^(\d+)\.0$", r"\1", regex=True).to_numpy(object)
    return np.where(typed == "", np.uint64(0), pd.util.hash_array(typed, categorize=False))
