"""The one reader of tables. Cells stay as they were typed."""

import json
from collections.abc import Generator, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path

import pandas as pd

from softnn.core.errors import InputError, listing
from softnn.data.columns import named, require_column
from softnn.data.grids import ROWS_AT_A_TIME, IsHeader, read_delimited, read_workbook
from softnn.data.text_files import open_text, suffix_of

Paths = str | Path | Sequence[str | Path]
SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".jsonl", ".parquet")  # these are written too
_WORKBOOKS, _JSON = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), (".jsonl", ".ndjson", ".json")
PARSED_WHOLE = (*_WORKBOOKS, ".json")
_READABLE = tuple(dict.fromkeys([*SUFFIXES, ".tab", *_WORKBOOKS, *_JSON]))
MOST_ROWS = 5_000_000


def as_paths(paths: Paths) -> list[Path]:
    listed = [paths] if isinstance(paths, str | Path) else paths
    if not listed:
        raise InputError("The list of files is empty. Name a file, such as comments.csv.")
    return [Path(str(path)).expanduser() for path in listed]


def with_folders_opened(paths: Paths) -> list[Path]:
    """A folder that holds tables, and no texts, stands for those tables."""
    opened = []
    for path in as_paths(paths):
        check_readable(path)
        names = [n for n in _visible_files(path) if not n.name.startswith(("_", "~$"))]
        tables = [path / name for name in names if suffix_of(name) in _READABLE]
        opened += [path] if not tables or any(map(_is_text_file, names)) else tables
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
        chunks = _read_folder(path)
    elif suffix in _WORKBOOKS:
        chunks = read_workbook(path, is_header)
    elif suffix in _JSON:
        chunks = _read_json(path)
    elif suffix == ".parquet":
        chunks = _read_parquet(path)
    else:
        chunks = read_delimited(path, is_header)
    first = next(chunks, None)
    if first is None:
        raise InputError(f"{path.name} has no rows. It needs a header, then a row for each text.")
    yield first
    yield from chunks


def _read_json(path: Path) -> Iterator[pd.DataFrame]:
    """An object on each line, or one array of objects."""
    parse_array = cache(json.loads)  # the records are gone through twice

    def records() -> Iterator[dict[str, object]]:
        with open_text(path) as file:
            for number, line in enumerate(file, 1):
                try:
                    if line.lstrip().startswith("["):
                        yield from ({**found} for found in parse_array(line + file.read()))
                    elif line.strip():
                        yield {**json.loads(line)}
                except (json.JSONDecodeError, TypeError):
                    raise InputError(
                        f"Line {number} of {path.name} is not a JSON object, and opens no array of "
                        'them. Each line should look like {"text": "…", "label": "…"}.'
                    ) from None

    names = list({name: None for found in records() for name in found})  # a key may come late
    rows = ([found.get(name) for name in names] for found in records())
    while chunk := list(islice(rows, ROWS_AT_A_TIME)):
        yield pd.DataFrame(chunk, columns=names, dtype=object)


def _read_parquet(path: Path) -> Iterator[pd.DataFrame]:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            names = [n for n in file.schema_arrow.names if not n.startswith("__index_level_")]
            for batch in file.iter_batches(ROWS_AT_A_TIME, columns=names):
                yield batch.to_pandas(integer_object_nulls=True, ignore_metadata=True)
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path.name} is not whole Parquet ({error}). Export it again.") from None


def _visible_files(folder: Path) -> list[Path]:
    names = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return [name for name in names if not any(part.startswith(".") for part in name.parts)]


def _is_text_file(name: Path) -> bool:
    return name.suffix.lower() in (".txt", ".md", "")


def _read_folder(folder: Path) -> Iterator[pd.DataFrame]:
    """Each file is a text, and its subfolder is its label."""
    texts = list(filter(_is_text_file, _visible_files(folder)))
    if not texts:
        raise InputError(
            f"The folder {folder} has neither tables nor .txt files. Give a table, a list "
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
