"""Opening the files that a run was given, and saying how they were read."""

from dataclasses import replace

import pandas as pd

from softnn.core.progress import announce
from softnn.data.columns import require_column
from softnn.data.dataset import Columns, Dataset
from softnn.data.example import EXAMPLE_PATH, EXAMPLE_SEPARATOR
from softnn.data.sources import Source, open_sources
from softnn.workflows.options import TableOptions


def open_data(
    data: TableOptions, remembered: Columns | None = None
) -> tuple[list[Source], Columns]:
    """Columns that are not named are those that a checkpoint remembers, or the usual ones."""
    announce("Reading")
    paths, usual = data.files(), remembered or Columns()
    separator = EXAMPLE_SEPARATOR if paths == [EXAMPLE_PATH] else usual.label_separator
    text, label = data.text or usual.text, data.label or usual.label
    columns = Columns(text, label, data.label_separator or separator)
    given = data.path if isinstance(data.path, pd.DataFrame) else paths
    sources = open_sources(given, (text,) if data.text else (text, Columns.text), data.id)
    header = Dataset.header(sources, columns)
    # Generated references have the usual names, whatever the checkpoint remembers.
    if data.text is None and not header.has(text) and header.has(Columns.text):
        columns = replace(columns, text=Columns.text)
    if data.label is None and not header.has(label):
        columns = replace(columns, label=Columns.label)
    return sources, columns


def read_dataset(
    data: TableOptions, remembered: Columns | None = None, by: str | None = None
) -> Dataset:
    sources, columns = open_data(data, remembered)
    header = Dataset.header(sources, columns)  # a wrong name must not wait for a large file
    label = None if data.label == Columns.label else data.label
    named = {
        "data.text": data.text,
        "data.label": label,
        "data.split": data.split,
        "report.by": by,
    }
    for option, name in named.items():
        if name is not None:
            require_column(header.table, name, option, header.name)
    return Dataset.of(sources, columns)


def repeats_note(n_repeats: int) -> list[str]:
    note = f"{n_repeats:,} rows were dropped, as their data.id came again later."
    return [note] if n_repeats else []
