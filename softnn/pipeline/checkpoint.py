"""A checkpoint: `model.json` and `weights.safetensors`. Nothing in it is ever run."""

import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import safetensors.numpy

from softnn.core.atomic import atomic_folder
from softnn.core.errors import CheckpointError, InputError
from softnn.data.dataset import Columns
from softnn.models.state import State, restored
from softnn.pipeline.migrations import upgrade

if TYPE_CHECKING:
    from softnn.topics.subtopics import SubTopics

FORMAT_VERSION = 4
RUN_SUBFOLDER = "model"
_ENCODERS = {"model": "encoder", "sentiment": "sentiment"}  # the folder of each part that has one
_MANIFEST, _WEIGHTS = "model.json", "weights.safetensors"


def write_checkpoint(folder: Path, parts: dict[str, State]) -> None:
    """Write the folder whole or not at all. It may replace an earlier checkpoint, and no more."""
    if folder.exists() and (
        folder.is_file()
        or (
            any((folder / n).exists() for n in _ENCODERS.values())
            and not (folder / _MANIFEST).exists()
        )
        or {path.name for path in folder.iterdir()} - {_MANIFEST, _WEIGHTS, *_ENCODERS.values()}
    ):
        raise InputError(f"{folder} holds other files than a checkpoint. Save to a new folder.")
    whole = State()
    for name, part in parts.items():
        whole.put(name, {key: np.ascontiguousarray(array) for key, array in part.arrays.items()})
    weights = safetensors.numpy.save(whole.arrays)
    manifest = {
        "format_version": FORMAT_VERSION,
        "weights_crc32": zlib.crc32(weights),
        "parts": {name: part.values for name, part in parts.items()},
    }
    with atomic_folder(folder) as scratch:
        (scratch / _WEIGHTS).write_bytes(weights)
        for name, part in parts.items():
            if part.save_encoder:
                part.save_encoder(scratch / _ENCODERS[name])
        (scratch / _MANIFEST).write_text(
            json.dumps(manifest, indent=1, default=_plain), encoding="utf-8"
        )


def find_checkpoint(folder: Path) -> Path:
    """`folder` may be a checkpoint, or the run that holds one."""
    for candidate in (folder, folder / RUN_SUBFOLDER):
        if (candidate / _MANIFEST).is_file():
            return candidate
    below = next(iter(sorted(folder.glob(f"*/{RUN_SUBFOLDER}/{_MANIFEST}"))), None)
    hint = (
        f"There is one in {below.parent.parent}." if below else "Name the folder that train wrote."
    )
    raise CheckpointError(f"There is no checkpoint in {folder}: {_MANIFEST} is missing. {hint}")


@contextmanager
def reporting_damage(folder: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise CheckpointError(
            f"The checkpoint in {folder} is damaged ({error}). "
            "Copy the whole folder again, or train again."
        ) from None


def _read_manifest(folder: Path) -> dict[str, Any]:
    manifest = json.loads((folder / _MANIFEST).read_bytes())
    if manifest["format_version"] > FORMAT_VERSION:
        raise CheckpointError(
            f"The checkpoint in {folder} has format {manifest['format_version']}, and this softnn "
            f"reads up to {FORMAT_VERSION}. Upgrade softnn."
        )
    return manifest


def read_columns(folder: Path) -> Columns:
    """The columns that the model was trained from. This needs neither the weights nor torch."""
    with reporting_damage(folder):
        return Columns(**_read_manifest(find_checkpoint(folder))["parts"]["about"]["columns"])


def read_checkpoint(folder: Path) -> dict[str, State]:
    folder = find_checkpoint(folder)
    with reporting_damage(folder):
        manifest, weights = _read_manifest(folder), (folder / _WEIGHTS).read_bytes()
        if zlib.crc32(weights) != manifest["weights_crc32"]:
            raise ValueError(f"{_WEIGHTS} is cut short or was changed")
        whole = State(arrays=safetensors.numpy.load(weights))
        parts = {
            name: State(values, whole.get(name), encoder_folder=folder / _ENCODERS.get(name, ""))
            for name, values in manifest["parts"].items()
        }
        upgrade(manifest["format_version"], parts)
        return parts


def read_subtopics(folder: Path) -> "SubTopics":
    """Without building the model, so that its encoder or its plug-in need not be there."""
    from softnn.topics.subtopics import SubTopics  # reading the columns must stay quick

    parts = read_checkpoint(folder)
    if "subtopics" not in parts:
        raise CheckpointError(
            f"The model in {folder} has no sub-topics to carry over. Name a run that has a "
            "topics.csv, or leave topics.from out."
        )
    with reporting_damage(folder):
        return restored(parts["subtopics"], SubTopics)


def _plain(value: Any) -> Any:
    """NumPy numbers, paths and mappings that a user gave as options."""
    if isinstance(value, Path):
        return str(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    return dict(value) if isinstance(value, Mapping) else list(value)
