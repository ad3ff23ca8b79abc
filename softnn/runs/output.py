"""Where a command writes, and what it may replace."""

import json
import math
import os
from collections.abc import Iterable
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from softnn.core.errors import InputError, listing
from softnn.data.write import check_format
from softnn.runs.config import Config

CONFIG, METRICS, REPORT = "config.yaml", "metrics.json", "report.html"
MODEL, SHARES, TOPICS, DESCRIPTIONS = "model", "shares.csv", "topics.csv", "descriptions.yaml"
SWEEP, STUDY, BOX_PLOT, SCREE_PLOT = "sweep.csv", "study.csv", "box.png", "scree.png"
_OWN_NAMES = {
    *(CONFIG, METRICS, REPORT, SHARES, TOPICS, DESCRIPTIONS, SWEEP, STUDY, BOX_PLOT, SCREE_PLOT),
    *("model.json", "weights.safetensors", ".DS_Store"),
}


def _new_folder() -> Path:
    name = datetime.now().strftime("%Y-%m-%d_%H-%M-%S")
    folders = (Path("outputs", f"{name}_{n}" if n > 1 else name) for n in count(1))
    return next(folder for folder in folders if not folder.exists())


def output_folder(config: Config, inputs: Iterable[Path]) -> Path:
    out = _new_folder() if config["out"] is None else Path(config["out"]).expanduser()
    _check_place(out, inputs)
    if Path.cwd().is_relative_to(out.resolve()):
        raise InputError(f"out={out} holds the working folder. Name a new one: out=outputs/first")
    if out.is_file():
        raise InputError(f"out={out} is a file, and this command writes a folder. Name another.")
    if out.exists() and any(out.iterdir()):
        others = _foreign_files(out)
        if others or not ((out / METRICS).exists() or any(out.glob(f"*/{METRICS}"))):
            names = listing(others or [path.name for path in out.iterdir()], 3)
            raise InputError(
                f"{out} holds files that are not a softnn run's ({names}), "
                "so it is never replaced. Name another folder with out=, or move them."
            )
        _check_overwrite(out, config)
    return out


def output_file(config: Config, default_name: str, inputs: Iterable[Path]) -> Path:
    out = (
        _new_folder() / default_name if config["out"] is None else Path(config["out"]).expanduser()
    )
    _check_place(out, inputs)
    if out.is_dir():
        raise InputError(f"out={out} is a folder. Name a file: out={out / f'new_{default_name}'}")
    check_format(out)
    if out.exists():
        _check_overwrite(out, config)
    return out


def _foreign_files(folder: Path) -> list[str]:
    foreign = []
    for path in folder.iterdir():
        if path.is_dir() and (path.name == MODEL or path.name.isdigit()):
            foreign += [f"{path.name}/{name}" for name in _foreign_files(path)]
        elif path.name not in _OWN_NAMES and not path.name.endswith(".partial"):
            foreign.append(path.name)
    return foreign


def _check_place(out: Path, inputs: Iterable[Path]) -> None:
    for path in inputs:
        is_same = out.exists() and path.exists() and out.samefile(path)
        if is_same or path.resolve().is_relative_to(out.resolve()):
            raise InputError(f"out={out} would replace the input {path}. Name another with out=.")
    parent = (
        next(folder for folder in out.resolve().parents if folder.exists())
        if out.resolve().parents
        else out
    )
    if not (parent.is_dir() and os.access(parent, os.W_OK)):
        raise InputError(
            f"out={out} cannot be written, as {parent} is no writable folder. Name another."
        )


def _check_overwrite(out: Path, config: Config) -> None:
    if not config["overwrite"]:
        raise InputError(
            f"{out} exists. Name another with out=, or replace it with overwrite=true."
        )


def write_record(folder: Path, config: Config, metrics: dict[str, Any], page: str) -> None:
    """The files that every run folder has."""
    write_yaml(folder / CONFIG, config)
    (folder / REPORT).write_text(page, encoding="utf-8", errors="replace")
    (folder / METRICS).write_text(json.dumps(_finite(metrics), indent=1), encoding="utf-8")


def write_yaml(path: Path, values: dict[str, Any]) -> None:
    text = yaml.safe_dump(values, allow_unicode=True, sort_keys=False, width=1000)
    path.write_text(text, encoding="utf-8")


def _finite(value: Any) -> Any:
    """JSON has no NaN."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def written(folder: Path) -> str:
    names = sorted(path.name + "/" * path.is_dir() for path in folder.iterdir())
    return f"Wrote {folder}: {listing(names, 12)}"
