"""Writing Parquet from chunks whose types may differ, as those of a spreadsheet do."""

from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from softnn.data.cells import as_json, as_strings


def _typed(column: pd.Series) -> pa.Array:
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError):  # numbers and text in one column
        return as_strings(column, as_json)


def write_parquet(chunks: Iterable[pd.DataFrame], path: Path) -> None:
    tables = (pa.table({name: _typed(column) for name, column in c.items()}) for c in chunks)
    with TemporaryDirectory(dir=path.parent, prefix=".", suffix=".partial") as folder:
        parts: list[Path] = []
        for schema, alike in groupby(tables, lambda table: table.schema):
            parts.append(Path(folder, str(len(parts))))
            with pq.ParquetWriter(parts[-1], schema) as writer:
                for table in alike:
                    writer.write_table(table)
        if len(parts) == 1:
            parts[0].replace(path)
        else:
            join_parquet(parts, path)


def join_parquet(parts: list[Path], path: Path) -> None:
    """The parts have the same columns. One whose types cannot be joined becomes text."""
    schemas = list(map(pq.read_schema, parts))

    def common(name: str) -> pa.Field:
        try:
            own = [pa.schema([schema.field(name)]) for schema in schemas]
            found = pa.unify_schemas(own, promote_options="permissive").field(0)
            kinds = {
                pa.types.is_integer(s.types[0]) for s in own if not pa.types.is_null(s.types[0])
            }
            if len(kinds) < 2:  # or long ids would become floats
                return found
        except pa.ArrowException:
            pass
        return pa.field(name, pa.large_string())

    def cast(column: pa.Array, kind: pa.DataType) -> pa.Array:
        if kind == pa.large_string() != column.type:
            return as_strings(column.to_pandas(integer_object_nulls=True), as_json)
        return column.cast(kind)

    schema = pa.schema(map(common, schemas[0].names))
    with pq.ParquetWriter(path, schema) as writer:
        for part in parts:
            with pq.ParquetFile(part) as file:
                for batch in file.iter_batches():
                    writer.write_batch(
                        pa.record_batch(list(map(cast, batch, schema.types)), schema)
                    )
