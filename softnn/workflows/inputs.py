"""The table that a command was given."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from softnn.cli.config import Config
from softnn.core.errors import InputError
from softnn.core.progress import announce
from softnn.data.columns import require_column
from softnn.data.dataset import Columns, Dataset
from softnn.data.example import EXAMPLE_PATH, EXAMPLE_SEPARATOR
from softnn.data.periods import Periods, as_periods
from softnn.data.public import public_path
from softnn.data.read import with_folders_opened
from softnn.data.sources import Source, open_sources


def required(value: Any, option: str, example: str) -> Any:
    if value is None:
        raise InputError(f"{option} is missing. Give it like this: {option}={example}")
    return value


def data_paths(data: Config) -> list[Path]:
    """`data.path`, or else the public corpus of an experiment, or else the built-in example."""
    if data["path"] is not None:
        return with_folders_opened(data["path"])
    return [public_path(data["corpus"]) if data.get("corpus") else EXAMPLE_PATH]


def open_data(data: Config, remembered: Columns | None = None) -> tuple[list[Source], Columns]:
    """Columns that are not named are those that a checkpoint remembers, or the usual ones."""
    announce("Reading")
    paths, usual = data_paths(data), remembered or Columns()
    separator = EXAMPLE_SEPARATOR if paths == [EXAMPLE_PATH] else usual.label_separator
    text, label = data["text"] or usual.text, data.get("label") or usual.label
    columns = Columns(text, label, data.get("label_separator") or separator)
    sources = open_sources(paths, (text,) if data["text"] else (text, Columns.text), data["id"])
    header = Dataset.header(sources, columns)
    # Generated references have the usual names, whatever the checkpoint remembers.
    if data["text"] is None and not header.has(text) and header.has(Columns.text):
        columns = replace(columns, text=Columns.text)
    if data.get("label") is None and not header.has(label):
        columns = replace(columns, label=Columns.label)
    return sources, columns


def read_dataset(data: Config, remembered: Columns | None = None, by: str | None = None) -> Dataset:
    sources, columns = open_data(data, remembered)
    header = Dataset.header(sources, columns)  # a wrong name must not wait for a large file
    label = None if data.get("label") == Columns.label else data.get("label")
    named = {
        "data.text": data["text"],
        "data.label": label,
        "data.split": data.get("split"),
        "report.by": by,
    }
    for option, name in named.items():
        if name is not None:
            require_column(header.table, name, option, header.name)
    return Dataset.of(sources, columns)


def read_periods(report: Config, dataset: Dataset) -> Periods | None:
    if report["by"] is None:
        return None
    column = require_column(dataset.table, report["by"], "report.by", dataset.name)
    return as_periods(dataset.table[column], report["period"], report["date_format"])


def repeats_note(n_repeats: int) -> list[str]:
    return (
        [f"{n_repeats:,} rows were dropped, as their data.id came again later."]
        if n_repeats
        else []
    )
