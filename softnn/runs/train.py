"""`train`: from a table to a run folder."""

import shlex
from pathlib import Path
from typing import Any

from softnn.core.errors import check_choice, check_count, check_seed
from softnn.data.dataset import Dataset
from softnn.data.labels import Targets
from softnn.models.options import UNSUPERVISED, check_model_options
from softnn.runs.config import Config, options_of
from softnn.runs.inputs import data_paths, read_dataset
from softnn.runs.output import output_folder, written
from softnn.text.language import check_language
from softnn.topics.options import check_topic_options


def run(config: Config) -> str:
    out = output_folder(config, check(config))
    summary, _ = train_job(config | {"out": str(out)}, out, [])
    return f"{summary}\n\n{written(out)}"


def check(config: Config) -> list[Path]:
    """Refuse wrong options before any work. Returns the files that the run reads."""
    model, embedding, topics = config["model"], config["embedding"], config["topics"]
    check_choice("task", config["task"], ("train", "soft_study"))
    check_seed(config["seed"])
    check_language(config["data"]["language"])
    check_count("references.size", config["references"]["size"], least=0, most=100_000)
    check_model_options(
        model["name"], options_of(model), embedding["name"], options_of(embedding), None
    )
    paths = data_paths(config["data"])
    if topics["name"] != "none":
        check_topic_options(topics["name"], topics["n_topics"])
        if topics["reference"] is not None:
            paths = paths + data_paths({"path": topics["reference"]})
    return paths


def read_input(config: Config) -> tuple[Dataset, Targets | None]:
    data = config["data"]
    dataset = read_dataset(data)
    dataset.texts()
    if config["model"]["name"] in UNSUPERVISED and data["label"] == "label":
        return dataset, dataset.targets()
    named = [f"data.{key}={data[key]}" for key in ("path", "text") if data[key] != key]
    command = shlex.join(["softnn", "train", "model=clusters", *named])
    return dataset, dataset.required_targets(f", or find topics without labels: {command}")


def train_job(config: Config, out: Path, memory: list[Any]) -> tuple[str, dict[str, float]]:
    """Returns the summary, and the figures for a sweep's table.

    `memory` holds the last job's classifier, for a job that differs only in its sub-topics.
    """
    dataset, targets = read_input(config)
    is_test = dataset.is_test(config["data"]["split"]) if config["data"]["split"] else None
    # Torch and the methods load only now, so that bad input is reported at once.
    if config["task"] == "soft_study":
        from softnn.runs.study import write_study

        return write_study(config, dataset, out)
    from softnn.runs.stages import classify, finish

    settings = {key: value for key, value in config.items() if key not in ("topics", "out")}
    if not memory or memory[0] != settings:
        memory[:] = settings, classify(config, dataset, targets, is_test)
    return finish(config, dataset, memory[1], out)
