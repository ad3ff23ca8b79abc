"""Several files as one table: their shared columns, and the rows that repeat across them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from softnn.core.arrays import Array
from softnn.core.errors import InputError, listing
from softnn.data.columns import (
    Names,
    column_key,
    distinct_names,
    label_columns,
    listed_names,
    named,
    require_column,
)
from softnn.data.exports import Export, Wanted
from softnn.data.folders import partition_of
from softnn.data.grids import IsHeader
from softnn.data.read import PARSED_WHOLE, read_chunks
from softnn.data.repeats import Repeats, cell_hashes, find_repeats

_MOST_BYTES_HELD = 30_000_000  # on disk, of all the files


@dataclass(frozen=True, eq=False)
class Source:
    """One file, read in chunks that have the columns of all the files."""

    path: Path
    headers: tuple[str, ...]  # any of these names marks the header row
    export: Export
    own: list[str]  # its columns, as all the files spell them
    columns: list[str]
    held: list[pd.DataFrame] | None = None  # its chunks, where they are in memory
    repeats: Repeats = field(default_factory=Repeats)
    # The rows that are no data, by their reasons. Known once the file was read to its end.
    skipped: Counter[str] = field(default_factory=Counter)

    @property
    def dropped(self) -> Array:
        return self.repeats.dropped

    def chunks(self) -> Iterator[pd.DataFrame]:
        """Each is indexed by its rows' places in the file."""
        return self.repeats.without(self._all_rows())

    def _all_rows(self) -> Iterator[pd.DataFrame]:
        first, skipped = 0, Counter[str]()
        chunks = self.held or read_chunks(self.path, named(*self.headers))
        for chunk in self.export.tidied(chunks, self.path.name, skipped):
            rows = pd.RangeIndex(first, first := first + len(chunk))
            chunk = chunk.set_axis(rows)
            if self.own != self.export.columns:
                chunk = chunk.set_axis(self.own, axis=1)
            if self.own != self.columns:
                missing = dict.fromkeys(set(self.columns) - set(self.own))
                chunk = chunk.assign(**missing)[self.columns]
            yield chunk
        if not first:
            raise InputError(
                f"{self.path.name} has only rows {listing(skipped)}. It needs a row for each text."
            )
        self.skipped.clear()
        self.skipped.update(skipped)


def all_chunks(sources: list[Source]) -> Iterator[pd.DataFrame]:
    return (chunk for source in sources for chunk in source.chunks())


def open_sources(
    given: list[Path] | pd.DataFrame,
    headers: tuple[str, ...],
    id_column: str | None = None,
    *,
    labels: Names = (),
    separator: str | None = None,
    others: Sequence[str] = (),
    folders: Sequence[Path] = (),
) -> list[Source]:
    """Reads the top of each file, so that a wrong one is reported before any work.

    `labels` and `others` are the further columns that will be asked for, which may be fields or
    questions. `folders` are those that the files were found in.
    """
    label_names = listed_names(labels) + ([labels] if isinstance(labels, str) else [])
    wanted = Wanted(headers, tuple(label_names), (*others, *filter(None, [id_column])))
    spelling: dict[str, str] = {}
    opened, is_header = [], named(*headers)
    held = _held(given, is_header)
    paths = list(held) if isinstance(given, pd.DataFrame) else given
    for path in paths:
        with closing(read_chunks(path, is_header)) as chunks:
            top = held[path][0] if path in held else next(chunks)
        export = Export.of(top, wanted, partition_of(path, folders))
        found = export.columns
        if len(paths) > 1:
            if not any(map(is_header, found)):
                raise InputError(
                    f"{path} lacks the column to read. Its columns are: {listing(found)}. "
                    "Name the column, and give it the same name in every file."
                )
            found = distinct_names([spelling.setdefault(column_key(name), name) for name in found])
        if id_column is not None:
            require_column(pd.DataFrame(columns=found), id_column, "data.id", path.name)
        opened.append((path, headers, export, found))
    columns = list(dict.fromkeys(name for *_, own in opened for name in own))
    sources = [Source(*own, columns, held.get(own[0])) for own in opened]
    if id_column is None and not any(source.export.verdict for source in sources):
        return sources
    pooling = Repeats(
        labels=tuple(chain(*label_columns(columns, labels).values())), separator=separator
    )
    return _without_repeats(sources, id_column, pooling)


def _held(given: list[Path] | pd.DataFrame, is_header: IsHeader) -> dict[Path, list[pd.DataFrame]]:
    """A workbook or a JSON array is parsed whole even for its header, so its rows are kept."""
    if isinstance(given, pd.DataFrame):
        if given.empty:
            raise InputError("The DataFrame has no rows. It needs a row for each text.")
        return {Path("DataFrame"): [given]}
    whole = [path for path in given if path.is_file() and path.suffix.lower() in PARSED_WHOLE]
    fits = sum(path.stat().st_size for path in whole) <= _MOST_BYTES_HELD
    return {path: list(read_chunks(path, is_header)) for path in whole if fits}


def _without_repeats(sources: list[Source], id_name: str | None, pooling: Repeats) -> list[Source]:
    """Prodigy has a row for each question about a text, so there the text stands for an id."""
    header = pd.DataFrame(columns=sources[0].columns)
    text = next((own for name in sources[0].headers for own in filter(named(name), header)), None)
    ids = id_name and require_column(header, id_name, "data.id", "")

    def hashes(source: Source, column: str | None) -> Array:
        return np.concatenate(
            [
                cell_hashes(chunk[column]) if column else np.zeros(len(chunk), np.uint64)
                for chunk in source.chunks()
            ]
        )

    keys = [hashes(source, ids or (source.export.verdict and text)) for source in sources]
    found = find_repeats(keys, lambda at: hashes(sources[at], text), is_global=bool(ids))
    return [
        replace(source, repeats=replace(pooling, dropped=dropped, heirs=heirs))
        for source, (dropped, heirs) in zip(sources, found, strict=True)
    ]
