"""The one reader of tables. Cells stay as they were typed."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from pathlib import Path

import pandas as pd

from softnn.core.errors import InputError, listing
from softnn.data.columns import named, require_column
from softnn.data.folders import read_texts, tables_in
from softnn.data.grids import IsHeader, read_delimited
from softnn.data.json_files import read_json
from softnn.data.sheets import read_workbook
from softnn.data.text_files import suffix_of
from softnn.data.typed_files import read_parquet, read_statistics

Paths = str | Path | Sequence[str | Path]
SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".jsonl", ".parquet")  # these are written too
_WORKBOOKS, _JSON = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), (".jsonl", ".ndjson", ".json")
_STATISTICS, _FASTTEXT = (".sav", ".zsav", ".dta"), (".train", ".valid", ".test")
PARSED_WHOLE = (*_WORKBOOKS, *_STATISTICS, ".json")
_READABLE = tuple(dict.fromkeys([*SUFFIXES, ".tab", *_WORKBOOKS, *_JSON, *_STATISTICS, *_FASTTEXT]))
MOST_ROWS = 5_000_000


def as_paths(paths: Paths) -> list[Path]:
    listed = [paths] if isinstance(paths, str | Path) else paths
    if not listed:
        raise InputError("The list of files is empty. Name a file, such as comments.csv.")
    return [Path(str(path)).expanduser() for path in listed]


def with_folders_opened(paths: Paths) -> list[Path]:
    """A folder that holds tables stands for those tables."""
    opened = []
    for path in as_paths(paths):
        check_readable(path)
        opened += (path.is_dir() and tables_in(path, _READABLE)) or [path]
    return opened


def read_table(path: Path, is_header: IsHeader) -> pd.DataFrame:
    return join_chunks(read_chunks(path, is_header))


def stream_column(path: Path, name: str, option: str) -> Iterator[object]:
    for chunk in read_chunks(path, named(name)):
        yield from chunk[require_column(chunk, name, option, path.name)].tolist()


def join_chunks(chunks: Iterable[pd.DataFrame], keep_index: bool = False) -> pd.DataFrame:
    tables, n_rows = [], 0
    for table in chunks:
        tables.append(table)
        if (n_rows := n_rows + len(table)) > MOST_ROWS:
            raise InputError(
                f"The table has more than {MOST_ROWS:,} rows, which is the limit for a command "
                "that holds it in memory. Use a sample here; predict takes any number of rows."
            )
    if any(not table.dtypes.equals(tables[0].dtypes) for table in tables):
        tables = [table.astype(object) for table in tables]  # or long ids would become floats
    return pd.concat(tables, ignore_index=not keep_index)


def existing(given: str | Path | None, option: str, what: str = "a file") -> Path:
    if given is None:
        raise InputError(f"{option} is missing. Name {what} with {option}=PATH.")
    path = Path(given).expanduser()
    if not path.exists():
        raise InputError(f"There is no file {path.name!r} in {path.parent.resolve()} ({option}).")
    return path


def check_readable(path: Path) -> None:
    if not path.exists():
        nearby = sorted(p.name for p in path.parent.glob("*") if suffix_of(p) in _READABLE)
        hint = f"The tables there are: {listing(nearby, 8)}." if nearby else "Check the path."
        raise InputError(f"There is no file {path.name!r} in {path.parent.resolve()}. {hint}")
    if not path.is_dir() and suffix_of(path) not in _READABLE:
        raise InputError(
            f"softnn cannot read {path.name}: it reads {listing(_READABLE)}. "
            "Save the table in one of these formats."
        )


def read_chunks(path: Path, is_header: IsHeader) -> Generator[pd.DataFrame, None, None]:
    check_readable(path)
    suffix = suffix_of(path)
    if path.is_dir():
        chunks = read_texts(path)
    elif suffix in _WORKBOOKS:
        chunks = read_workbook(path, is_header)
    elif suffix in _JSON:
        chunks = read_json(path, is_header)
    elif suffix == ".parquet":
        chunks = read_parquet(path)
    elif suffix in _STATISTICS:
        chunks = read_statistics(path)
    else:
        chunks = read_delimited(path, is_header)
    first = next(chunks, None)
    if first is None:
        raise InputError(f"{path.name} has no rows. It needs a header, then a row for each text.")
    yield first
    yield from chunks
