"""What a training run takes from its table."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from softnn.core.arrays import Array
from softnn.core.errors import InputError
from softnn.data.columns import require_column
from softnn.data.corrections import read_corrections, with_corrections
from softnn.data.dataset import Columns, Dataset
from softnn.data.labels import Targets, check_no_topic
from softnn.data.periods import Periods, as_periods
from softnn.text.corpus import as_strings
from softnn.workflows.options import ReportOptions, TrainOptions
from softnn.workflows.reading import read_dataset


def read_periods(report: ReportOptions, dataset: Dataset) -> Periods | None:
    if report.by is None:
        return None
    column = require_column(dataset.table, report.by, "report.by", dataset.name)
    return as_periods(dataset.table[column], report.period, report.date_format)


class TrainingData(NamedTuple):
    """The texts and targets have the table's rows, then any corrections that match no row."""

    dataset: Dataset
    texts: list[str]
    targets: Targets | None
    is_test: Array | None
    periods: Periods | None
    corrections: pd.DataFrame | None
    given: Targets | None = None  # the table's own labels, before any corrections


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
    texts, corrections, given = as_strings(dataset.texts()), None, targets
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
        dataset, texts, targets, is_test, read_periods(options.report, dataset), corrections, given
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
