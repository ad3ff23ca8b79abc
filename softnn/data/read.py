"""The one reader of tables. Cells stay as they were typed."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import pandas as pd

from softnn.core.errors import InputError, listing
from softnn.data.columns import column_key, named, require_column
from softnn.data.grids import (
    ROWS_AT_A_TIME,
    IsHeader,
    distinct_names,
    read_delimited,
    read_workbook,
)
from softnn.data.text_files import open_text

Paths = str | Path | Sequence[str | Path]
SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".jsonl", ".parquet")


def as_paths(paths: Paths) -> list[Path]:
    listed = [paths] if isinstance(paths, str | Path) else paths
    if not listed:
        raise InputError("The list of files is empty. Name a file, such as comments.csv.")
    return [Path(str(path)).expanduser() for path in listed]


def read_tables(paths: Paths, is_header: IsHeader) -> pd.DataFrame:
    """Read one table or several, end to end. Like-named columns are one column."""
    listed = as_paths(paths)
    tables = [_join(list(read_chunks(path, is_header))) for path in listed]
    spelling: dict[str, str] = {}
    for path, table in zip(listed, tables, strict=True) if len(tables) > 1 else ():
        if not any(map(is_header, table.columns)):
            raise InputError(
                f"{path} lacks the column to read. Its columns are: {listing(table.columns)}. "
                "Name the column, and give it the same name in every file."
            )
        names = [spelling.setdefault(column_key(name), name) for name in table.columns]
        table.columns = pd.Index(distinct_names(names))
    return _join(tables)


def stream_column(path: Path, name: str, option: str) -> Iterator[object]:
    for chunk in read_chunks(path, named(name)):
        yield from chunk[require_column(chunk, name, option, path.name)].tolist()


def _join(tables: list[pd.DataFrame]) -> pd.DataFrame:
    if any(not table.dtypes.equals(tables[0].dtypes) for table in tables):
        tables = [table.astype(object) for table in tables]  # or long ids would become floats
    return pd.concat(tables, ignore_index=True)


def check_readable(path: Path) -> None:
    if not path.exists():
        nearby = sorted(p.name for p in path.parent.glob("*") if p.suffix.lower() in SUFFIXES)
        hint = f"The tables there are: {listing(nearby, 8)}." if nearby else "Check the path."
        raise InputError(f"There is no file {path.name!r} in {path.parent.resolve()}. {hint}")
    if not path.is_dir() and path.suffix.lower() not in SUFFIXES:
        raise InputError(
            f"softnn cannot read {path.name}: it reads {listing(SUFFIXES)}. "
            "Save the table in one of these formats."
        )


def read_chunks(path: Path, is_header: IsHeader) -> Iterator[pd.DataFrame]:
    check_readable(path)
    suffix = path.suffix.lower()
    if path.is_dir():
        chunks = _read_folder(path)
    elif suffix == ".xlsx":
        chunks = read_workbook(path, is_header)
    elif suffix == ".jsonl":
        chunks = _read_json_lines(path)
    elif suffix == ".parquet":
        chunks = _read_parquet(path)
    else:
        chunks = read_delimited(path, is_header)
    first = next(chunks, None)
    if first is None:
        raise InputError(f"{path.name} has no rows. It needs a header, then a row for each text.")
    yield first
    yield from chunks


def _read_json_lines(path: Path) -> Iterator[pd.DataFrame]:
    def record(number: int, line: str) -> dict[str, object]:
        try:
            return {**json.loads(line)}
        except (ValueError, TypeError):
            raise InputError(
                f"Line {number} of {path.name} is not a JSON object. "
                'Each line should look like {"text": "…", "label": "…"}.'
            ) from None

    with open_text(path) as file:
        records = (record(number, line) for number, line in enumerate(file, 1) if line.strip())
        while chunk := list(islice(records, ROWS_AT_A_TIME)):
            yield pd.DataFrame(chunk, dtype=object)


def _read_parquet(path: Path) -> Iterator[pd.DataFrame]:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            names = [n for n in file.schema_arrow.names if not n.startswith("__index_level_")]
            for batch in file.iter_batches(ROWS_AT_A_TIME, columns=names):
                yield batch.to_pandas(integer_object_nulls=True, ignore_metadata=True)
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path.name} is not whole Parquet ({error}). Export it again.") from None


def _read_folder(folder: Path) -> Iterator[pd.DataFrame]:
    """Each file is a text, and its subfolder is its label."""
    names = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    names = [name for name in names if not any(part.startswith(".") for part in name.parts)]
    texts = [name for name in names if name.suffix.lower() in (".txt", ".md", "")]
    if not texts:
        raise InputError(
            f"The folder {folder} has no .txt files. Give a table, a list of tables "
            '("data.path=[a.csv,b.csv]"), or a folder with a subfolder of texts for each label.'
        )

    def content(name: Path) -> str:
        with open_text(folder / name) as file:
            return file.read()

    yield pd.DataFrame(
        {
            "file": [name.as_posix() for name in texts],
            "text": [content(name) for name in texts],
            "label": [name.parts[0] if len(name.parts) > 1 else "" for name in texts],
        }
    )
