"""What a training run takes from its table."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from softnn.core.arrays import Array
from softnn.core.errors import InputError
from softnn.data.columns import find_column, require_column
from softnn.data.corrections import with_corrections
from softnn.data.covariates import Covariates, as_breakdowns, other_groups
from softnn.data.dataset import Columns, Dataset
from softnn.data.labels import Targets, check_no_topic, label_key
from softnn.data.numbers import as_weights, check_weights
from softnn.data.outcomes import as_outcome
from softnn.data.parents import parents_of
from softnn.pipeline.codebook import Codebook
from softnn.text.corpus import as_strings
from softnn.workflows.options import ReportOptions, TableOptions, TrainOptions
from softnn.workflows.page_corrections import read_all_corrections
from softnn.workflows.reading import read_dataset, report_columns


def read_covariates(report: ReportOptions, dataset: Dataset, weight: str | None) -> Covariates:
    table, columns = dataset.table, report_columns(report, dataset)
    outcome = columns.pop() if report.outcome else None
    if outcome in columns:
        raise InputError(
            f"{outcome!r} is both report.outcome and in report.by, which would explain it by "
            "itself. Take it out of one."
        )
    by = [table[name] for name in dict.fromkeys(columns)]
    own = [*dataset.label_columns(), *filter(None, [find_column(table, dataset.columns.text)])]
    weights = None
    if weight:
        column = table[require_column(table, weight, "data.weight", dataset.name)]
        weights = as_weights(column, dataset.has_text())
        check_weights(weights, dataset.has_text(), column.name)
    return Covariates(
        as_breakdowns(by, report.period, report.date_format),
        weights,
        as_outcome(table[outcome]) if outcome else None,
        others=other_groups(table.drop(columns=[*columns, outcome, *own])) if outcome else (),
    )


def with_parents(
    codebook: Codebook, data: TableOptions, dataset: Dataset, targets: Targets | None
) -> tuple[Codebook, list[str]]:
    """As the column `data.parent` says, and any notes on that."""
    if data.parent is None:
        return codebook, []
    column = require_column(dataset.table, data.parent, "data.parent", dataset.name)
    parents = replace(dataset, columns=replace(dataset.columns, label=column)).targets()
    if targets is None or parents is None:
        raise InputError("data.parent gives each label's parent, so it needs data.label too.")
    found = parents_of(codebook.as_topics(targets), parents, column)
    return codebook.under(found.of_labels), found.notes


class TrainingData(NamedTuple):
    """The texts and targets have the table's rows, then any corrections that match no row."""

    dataset: Dataset
    texts: list[str]
    targets: Targets | None
    is_test: Array | None
    covariates: Covariates
    corrections: pd.DataFrame | None
    given: Targets | None = None  # the table's own labels, before any corrections
    codebook: Codebook | None = None
    notes: Sequence[str] = ()


def read_training_data(options: TrainOptions) -> TrainingData:
    data, plan = options.data, options.plan
    dataset = read_dataset(data, report=options.report)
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
        corrections = read_all_corrections(
            data.corrections, dataset.columns, texts, targets, data.language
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
    covariates = read_covariates(options.report, dataset, data.weight)
    covariates = covariates._replace(labels=given if plan.ignores_labels else None)
    found = TrainingData(dataset, texts, targets, is_test, covariates, corrections, given)
    return _with_codebook(options, found, [*typed, *learned])


def _with_codebook(options: TrainOptions, found: TrainingData, labels: list[Any]) -> TrainingData:
    data, frame = options.data, options.frame()
    if frame is None and data.parent is None:
        return found
    if not labels:
        raise InputError(
            f"model={options.model} names its own topics here, so a codebook cannot name them yet. "
            "Train with neither codebook nor data.parent, then give predict a codebook."
        )
    no_topic = set(map(label_key, [] if data.no_topic is None else np.ravel(data.no_topic)))
    by_key = {label_key(name): name for name in labels}
    plain = Codebook.plain([name for key, name in by_key.items() if key not in no_topic])
    codebook, notes = with_parents(plain, data, found.dataset, found.given)
    return found._replace(codebook=codebook.then(frame) if frame else codebook, notes=notes)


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
