"""The table that a run was given."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from softnn.core.arrays import Array
from softnn.core.errors import InputError
from softnn.core.progress import announce
from softnn.data.columns import require_column
from softnn.data.corrections import read_corrections, with_corrections
from softnn.data.dataset import Columns, Dataset
from softnn.data.example import EXAMPLE_PATH, EXAMPLE_SEPARATOR
from softnn.data.labels import Targets, check_no_topic
from softnn.data.periods import Periods, as_periods
from softnn.data.sources import Source, open_sources
from softnn.text.corpus import as_strings
from softnn.workflows.options import ReportOptions, TableOptions, TrainOptions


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


def read_periods(report: ReportOptions, dataset: Dataset) -> Periods | None:
    if report.by is None:
        return None
    column = require_column(dataset.table, report.by, "report.by", dataset.name)
    return as_periods(dataset.table[column], report.period, report.date_format)


def repeats_note(n_repeats: int) -> list[str]:
    note = f"{n_repeats:,} rows were dropped, as their data.id came again later."
    return [note] if n_repeats else []


class TrainingData(NamedTuple):
    """The texts and targets have the table's rows, then any corrections that match no row."""

    dataset: Dataset
    texts: list[str]
    targets: Targets | None
    is_test: Array | None
    periods: Periods | None
    corrections: pd.DataFrame | None


def read_training_data(options: TrainOptions) -> TrainingData:
    data, plan = options.data, options.plan
    dataset = read_dataset(data, by=options.report.by)
    dataset.texts()
    targets = _labels(options, dataset)
    targets = targets.with_unmarked(data.unmarked) if targets else None
    is_test = dataset.is_test(data.split) if data.split else None
    if data.per_class is not None and targets:
        rows = _few_of_each(targets, is_test, data.per_class, options.seed)
        dataset = replace(dataset, table=dataset.table[rows].reset_index(drop=True))
        targets, is_test = targets.take(rows), None if is_test is None else is_test[rows]
    texts, corrections = as_strings(dataset.texts()), None
    if data.corrections:
        corrections = read_corrections(
            data.corrections, dataset.columns.text, dataset.columns.label
        )
        more, targets = with_corrections(texts, targets, corrections)
        texts, is_test = texts + more, None if is_test is None else np.pad(is_test, (0, len(more)))
    typed = list(plan.options.typed_labels())
    learned = [] if targets is None or plan.ignores_labels else targets.classes
    if plan.spec.labels == "named" and not (learned or typed):
        raise InputError(f"model={plan.name} needs the labels. Give model.descriptions=labels.yaml")
    if data.no_topic is not None and (known := [*typed, *learned]):
        check_no_topic(np.ravel(data.no_topic).tolist(), known)
    if not learned and options.precision is not None:
        raise InputError(
            "uncertain.precision needs labelled rows to check against, and about 200 are enough. "
            "Give data.label or data.corrections, or leave it out."
        )
    return TrainingData(
        dataset, texts, targets, is_test, read_periods(options.report, dataset), corrections
    )


def _labels(options: TrainOptions, dataset: Dataset) -> Targets | None:
    data = options.data
    is_needed = options.plan.spec.labels == "needed" and not data.corrections
    if data.label is None and is_needed:
        raise InputError(
            "This model learns from labels. Name data.label, or choose model=clusters."
        )
    if data.label is None:
        return None
    if not is_needed:
        targets = dataset.targets()
        return targets if targets and targets.labelled.any() else None
    named = [f"data.path={data.path}"] if isinstance(data.path, str | Path | list) else []
    named += [f"data.text={data.text}"] if data.text != Columns.text else []
    command = shlex.join(["softnn", "train", "model=clusters", *named])
    return dataset.required_targets(f", or find topics without labels: {command}")


def _few_of_each(targets: Targets, is_test: Array | None, count: int, seed: int) -> Array:
    """The test rows, and for each class `count` other rows that have it. No topic is one too."""
    kept = np.zeros(len(targets), bool) if is_test is None else is_test.copy()
    order = np.random.default_rng(seed).permutation(np.flatnonzero(~kept))
    has_none = targets.is_marked & ~targets.labelled
    for has_class in (*(targets.shares[order] > 0).T, has_none[order]):
        kept[order[has_class][:count]] = True
    return kept
