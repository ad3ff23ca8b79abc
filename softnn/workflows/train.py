"""`train`: from a table to a run folder."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from softnn.cli.config import Config, plan_of
from softnn.core.arrays import Array
from softnn.core.errors import InputError, check_choice, check_count, check_seed
from softnn.data.corrections import MOST_TO_REVIEW, read_corrections, with_corrections
from softnn.data.dataset import Dataset
from softnn.data.labels import Targets, check_no_topic
from softnn.data.periods import Periods
from softnn.data.read import as_paths
from softnn.metrics.coverage import check_precision
from softnn.report.options import check_report_options
from softnn.text.corpus import as_strings
from softnn.text.language import check_language
from softnn.topics.options import check_topic_options
from softnn.workflows.inputs import data_paths, read_dataset, read_periods
from softnn.workflows.output import output_folder, written


class Inputs(NamedTuple):
    """The texts and targets have the table's rows, then any corrections that match no row."""

    dataset: Dataset
    texts: list[str]
    targets: Targets | None
    is_test: Array | None
    periods: Periods | None
    corrections: pd.DataFrame | None


def run(config: Config) -> str:
    with output_folder(config["out"], config["overwrite"], check(config)) as out:
        summary, _ = train_job(config | {"out": str(out.path)}, out.scratch, {})
        out.publish()
    return f"{summary}\n\n{written(out)}"


def check(config: Config) -> list[Path]:
    """Refuse wrong options before any work. Returns the files that the run reads."""
    data, topics = config["data"], config["topics"]
    check_choice("task", config["task"], ("train", "soft_study", "markemes"))
    check_seed(config["seed"])
    check_language(data["language"])
    check_count("references.size", config["references"]["size"], least=0, most=100_000)
    check_count("review.size", config["review"]["size"], least=0, most=MOST_TO_REVIEW)
    if data["per_class"] is not None:
        check_count("data.per_class", data["per_class"])
    check_precision(config["uncertain"]["precision"])
    check_report_options(config["report"]["texts"], config["report"]["period"])
    plan = plan_of(config)
    paths = data_paths(data) + plan.embedding.check_sources() + plan.options.input_files()
    plan.options.typed_labels()
    if topics["name"] != "none":
        check_topic_options(topics["name"], topics["n_topics"])
        paths += data_paths({"path": topics["reference"]}) if topics["reference"] else []
    paths += as_paths(data["corrections"]) if data["corrections"] else []
    return paths


def read_input(config: Config) -> Inputs:
    data = config["data"]
    dataset = read_dataset(data, by=config["report"]["by"])
    dataset.texts()
    targets = _labels(config, dataset)
    is_test = dataset.is_test(data["split"]) if data["split"] else None
    if data["per_class"] is not None and targets:
        rows = _few_of_each(targets, is_test, data["per_class"], config["seed"])
        dataset = replace(dataset, table=dataset.table[rows].reset_index(drop=True))
        targets, is_test = targets.take(rows), None if is_test is None else is_test[rows]
    texts, corrections = as_strings(dataset.texts()), None
    if data["corrections"]:
        corrections = read_corrections(
            data["corrections"], dataset.columns.text, dataset.columns.label
        )
        more, targets = with_corrections(texts, targets, corrections)
        texts, is_test = texts + more, None if is_test is None else np.pad(is_test, (0, len(more)))
    plan = plan_of(config)
    typed = list(plan.options.typed_labels())
    learned = [] if targets is None or plan.ignores_labels else targets.classes
    if plan.spec.labels == "named" and not (learned or typed):
        raise InputError("model=descriptions needs the labels. Give model.descriptions=labels.yaml")
    if data["no_topic"] is not None and (known := [*typed, *learned]):
        check_no_topic(np.ravel(data["no_topic"]).tolist(), known)
    if not learned and config["uncertain"]["precision"] is not None:
        raise InputError(
            "uncertain.precision needs labelled rows to check against, and about 200 are enough. "
            "Give data.label or data.corrections, or leave it out."
        )
    return Inputs(
        dataset, texts, targets, is_test, read_periods(config["report"], dataset), corrections
    )


def _labels(config: Config, dataset: Dataset) -> Targets | None:
    data = config["data"]
    is_needed = plan_of(config).spec.labels == "needed" and not data["corrections"]
    if data["label"] is None and is_needed:
        raise InputError(
            "This model learns from labels. Name data.label, or choose model=clusters."
        )
    if data["label"] is None:
        return None
    if not is_needed:
        targets = dataset.targets()
        return targets if targets and targets.labelled.any() else None
    named = [f"data.{key}={data[key]}" for key in ("path", "text") if data[key] != key]
    command = shlex.join(["softnn", "train", "model=clusters", *named])
    return dataset.required_targets(f", or find topics without labels: {command}")


def _few_of_each(targets: Targets, is_test: Array | None, count: int, seed: int) -> Array:
    """The test rows, and for each class `count` other rows that have it."""
    kept = np.zeros(len(targets), bool) if is_test is None else is_test.copy()
    order = np.random.default_rng(seed).permutation(np.flatnonzero(~kept))
    for has_class in (targets.shares[order] > 0).T:
        kept[order[has_class][:count]] = True
    return kept


def train_job(config: Config, out: Path, memory: dict[str, Any]) -> tuple[str, dict[str, float]]:
    """Returns the summary, and the figures for a sweep's table.

    `memory` holds what the last job of a sweep made, and the next may not need to make again.
    """
    inputs = read_input(config)
    # Torch and the methods load only now, so that bad input is reported at once.
    if config["task"] != "train":
        from softnn.workflows import study

        write = study.write_study if config["task"] == "soft_study" else study.write_markemes
        return write(config, inputs.dataset, out)
    from softnn.workflows.fitting import classify
    from softnn.workflows.folder import finish

    settings = {key: value for key, value in config.items() if key not in ("topics", "out")}
    if memory.get("settings") != settings:
        memory.pop("classified", None)
        memory |= {"settings": settings, "classified": classify(config, inputs, memory)}
    return finish(config, inputs, memory["classified"], out)
