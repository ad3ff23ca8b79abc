"""Files that name their own numbers: Parquet from Hugging Face, and SPSS and Stata."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from softnn.core.errors import InputError
from softnn.data.cells import as_typed, cells_of
from softnn.data.grids import ROWS_AT_A_TIME
from softnn.data.headers import OTHER_NAMES


def read_parquet(path: Path) -> Iterator[pd.DataFrame]:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            names = [n for n in file.schema_arrow.names if not n.startswith("__index_level_")]
            classes = _class_names(file.schema_arrow.metadata or {})
            for batch in file.iter_batches(ROWS_AT_A_TIME, columns=names):
                table = batch.to_pandas(integer_object_nulls=True, ignore_metadata=True)
                for column in classes.keys() & names:
                    named = [_named(cell, classes[column]) for cell in cells_of(table[column])]
                    table[column] = pd.Series(named, dtype=object)
                yield table
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path.name} is not whole Parquet ({error}). Export it again.") from None


def _class_names(metadata: dict[bytes, bytes]) -> dict[str, dict[int, Any]]:
    """Those of each column that is a `ClassLabel` or a list of them. There, -1 is no label."""
    found = {}
    with suppress(KeyError, ValueError, TypeError, AttributeError):
        for column, kind in json.loads(metadata[b"huggingface"])["info"]["features"].items():
            kind = kind[0] if isinstance(kind, list) else kind.get("feature", kind)
            if kind.get("_type") == "ClassLabel":
                found[column] = dict(enumerate(kind.get("names") or [])) | {-1: None}
    return found


def _named(cell: Any, names: dict[int, Any]) -> Any:
    if isinstance(cell, np.ndarray):
        return [name for item in cell.tolist() if (name := _named(item, names)) is not None]
    return names.get(cell, cell)


def read_statistics(path: Path) -> Iterator[pd.DataFrame]:
    """With its value labels for its numbers. A column may be named by its variable label."""
    import pyreadstat

    read: Any = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
    try:
        table, about = read(str(path))
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(f"{path.name} cannot be read ({error}). Export it again.") from None
    for column in table.columns:
        names = about.variable_value_labels.get(column, {})
        cells = [names.get(cell, as_typed(cell)) for cell in cells_of(table[column])]
        table[column] = pd.Series(cells, dtype=object)
    questions = {name: [label] for name, label in about.column_names_to_labels.items() if label}
    for start in range(0, len(table), ROWS_AT_A_TIME):
        chunk = table[start : start + ROWS_AT_A_TIME]
        chunk.attrs[OTHER_NAMES] = questions
        yield chunk
