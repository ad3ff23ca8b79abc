"""The table that a command was given."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from softnn.core.errors import InputError
from softnn.core.progress import announce
from softnn.data.dataset import Columns, Dataset
from softnn.data.example import EXAMPLE_PATH, EXAMPLE_SEPARATOR
from softnn.data.public import public_path
from softnn.data.read import as_paths, check_readable
from softnn.runs.config import Config


def required(value: Any, option: str, example: str) -> Any:
    if value is None:
        raise InputError(f"{option} is missing. Give it like this: {option}={example}")
    return value


def data_paths(data: Config) -> list[Path]:
    """`data.path`, or else the public corpus of an experiment, or else the built-in example."""
    if data["path"] is not None:
        paths = as_paths(data["path"])
    else:
        paths = [public_path(data["corpus"]) if data.get("corpus") else EXAMPLE_PATH]
    for path in paths:
        check_readable(path)
    return paths


def read_dataset(data: Config, remembered: Columns | None = None) -> Dataset:
    """Columns that are not named are those that a checkpoint remembers, or the usual ones."""
    announce("Reading")
    paths, usual = data_paths(data), remembered or Columns()
    separator = EXAMPLE_SEPARATOR if paths == [EXAMPLE_PATH] else usual.label_separator
    text, label = data["text"] or usual.text, data.get("label") or usual.label
    columns = Columns(text, label, data.get("label_separator") or separator)
    dataset = Dataset.read(paths, columns, also=[Columns.text] if data["text"] is None else [])
    # Generated references have the usual names, whatever the checkpoint remembers.
    if data["text"] is None and not dataset.has(text) and dataset.has(Columns.text):
        columns = replace(columns, text=Columns.text)
    if data.get("label") is None and not dataset.has(label):
        columns = replace(columns, label=Columns.label)
    return replace(dataset, columns=columns)
