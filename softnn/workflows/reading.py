"""Opening the files that a run was given, and saying how they were read."""

from collections.abc import Sequence
from dataclasses import fields, replace

import numpy as np
import pandas as pd

from softnn.core.arrays import Array
from softnn.core.errors import count_of, listing
from softnn.core.progress import announce
from softnn.data.columns import listed_names, require_column
from softnn.data.dataset import Columns, Dataset
from softnn.data.example import EXAMPLE_PATH, EXAMPLE_SEPARATOR
from softnn.data.labels import Targets
from softnn.data.read import as_paths
from softnn.data.sources import Source, open_sources
from softnn.workflows.options import ReportOptions, TableOptions

_COLUMNS = ("split", "weight", "parent")  # options of `data` that name one
_MOST_LABELS_SHOWN = 8


def open_data(
    data: TableOptions, remembered: Columns | None = None, others: Sequence[str | None] = ()
) -> tuple[list[Source], Columns]:
    """Columns that are not named are those that a checkpoint remembers, or the usual ones.

    `others` are further columns that the run will ask for, beside those of `data`.
    """
    announce("Reading")
    paths, usual = data.files(), remembered or Columns()
    separator = EXAMPLE_SEPARATOR if paths == [EXAMPLE_PATH] else usual.label_separator
    text, label = data.text or usual.text, usual.label if data.label is None else data.label
    columns = Columns(text, label, data.label_separator or separator)
    given = data.path if isinstance(data.path, pd.DataFrame) else paths
    asked = [*others, *(getattr(data, own.name) for own in fields(data) if own.name in _COLUMNS)]
    sources = open_sources(
        given,
        (text,) if data.text else (text, Columns.text),
        data.id,
        labels=label,
        separator=columns.label_separator,
        others=[name for own in filter(None, asked) for name in listed_names(own)],
        folders=as_paths(data.path) if paths and data.path is not None else (),
    )
    header = Dataset.header(sources, columns)
    # Generated references have the usual names, whatever the checkpoint remembers.
    if data.text is None and not header.has(text) and header.has(Columns.text):
        columns = replace(columns, text=Columns.text)
    if data.label is None and not header.label_columns():
        columns = replace(columns, label=Columns.label)
    return sources, columns


def read_dataset(
    data: TableOptions, remembered: Columns | None = None, report: ReportOptions | None = None
) -> Dataset:
    report = report or ReportOptions()
    sources, columns = open_data(data, remembered, [*report.by_names(), report.outcome])
    header = Dataset.header(sources, columns)  # a wrong name must not wait for a large file
    for option in ("text", *_COLUMNS):
        if (name := getattr(data, option)) is not None:
            require_column(header.table, name, f"data.{option}", header.name)
    report_columns(report, header)
    if data.label not in (None, Columns.label) and not header.label_columns():
        raise replace(header, table=next(sources[0].chunks())).no_labels()
    return Dataset.of(sources, columns)


def report_columns(report: ReportOptions, header: Dataset) -> list[str]:
    """Those of `by`, and then the outcome, as the table spells them."""
    named = [("report.by", name) for name in report.by_names(header.table.columns)]
    named += [("report.outcome", report.outcome)] if report.outcome else []
    return [require_column(header.table, name, option, header.name) for option, name in named]


def how_read(dataset: Dataset, targets: Targets | None = None) -> list[str]:
    """The texts and the rows that were skipped; and then the labels."""
    has_text, columns = dataset.has_text(), dataset.columns
    read = f"Read {count_of(has_text.sum(), 'text')} from {dataset.name}"
    read += f", column {columns.text!r}." if dataset.has(columns.text) else "."
    read += f" {count_of(n, 'more row')} had no text." if (n := (~has_text).sum()) else ""
    lines = [" ".join([read, *skipped_note(dataset)])]
    return lines if targets is None else [*lines, _labels_line(dataset, targets, has_text)]


def skipped_note(dataset: Dataset) -> list[str]:
    reasons = [f"{count_of(n, 'row')} {why}" for why, n in dataset.skipped.items()]
    return [f"Skipped {'; '.join(reasons)}."] if reasons else []


def _labels_line(dataset: Dataset, targets: Targets, has_text: Array) -> str:
    is_given = (targets.shares > 0)[has_text]
    sizes, n_labels = is_given.sum(axis=0), is_given.sum(axis=1)
    order = np.argsort(-sizes, kind="stable")
    found = [f"{targets.classes[at]} ({sizes[at]:,})" for at in order if sizes[at]]
    source = listing(dict.fromkeys(repr(name.strip()) for name in dataset.label_columns()), 4)
    is_marked = targets.is_marked[has_text]
    counts = {
        "with highlights": (is_marked & (n_labels > 0)).sum(),
        "with several labels": (n_labels > 1).sum(),
        "with no label": (~is_marked & (n_labels == 0)).sum(),
        "with an empty list, so no topic (or give data.unmarked=unknown)": (
            is_marked & (n_labels == 0)
        ).sum(),
    }
    kinds = "; ".join(f"{n:,} {kind}" for kind, n in counts.items() if n)
    return (
        f"Found {count_of(len(found), 'label')} in {source or 'the share columns'}: "
        f"{listing(found, _MOST_LABELS_SHOWN)}.{f' Texts: {kinds}.' if kinds else ''}"
    )
