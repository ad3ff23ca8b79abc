"""The way of a fitted model to and from a checkpoint."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from softnn.core.errors import CheckpointError
from softnn.data.dataset import Columns
from softnn.models.checkpoint import read_checkpoint, reporting_damage, write_checkpoint
from softnn.models.confidence import Confidence
from softnn.models.familiarity import Familiarity
from softnn.models.fitted import Fitted
from softnn.models.made_with import checked_language, earlier_language, made_with
from softnn.models.mix import Confusion
from softnn.models.registry import model_class, model_names
from softnn.models.state import State
from softnn.models.thresholds import Thresholds
from softnn.text.seen import SeenTexts
from softnn.topics.subtopics import ClassTopics, SubTopics

_PARTS: dict[str, Any] = {
    "confidence": Confidence,
    "thresholds": Thresholds,
    "familiarity": Familiarity,
    "confusion": Confusion,
}


def save_fitted(fitted: Fitted, folder: Path, parameters: dict[str, Any]) -> None:
    about = {
        "model": fitted.name,
        "language": fitted.language,
        "columns": asdict(fitted.columns),
        "no_topic": fitted.no_topic,
        "parameters": parameters,
        "made_with": made_with(fitted.language),
    }
    parts = {
        "about": State(about, {"prior": fitted.prior, "seen": fitted.seen.prints}),
        "model": fitted.model.state(),
        **{name: part.state() for name in _PARTS if (part := getattr(fitted, name))},
    }
    if fitted.subtopics:
        parts["subtopics"] = _subtopics_state(fitted.subtopics)
    if fitted.held_out is not None:
        columns = {name: column.to_numpy() for name, column in fitted.held_out.items()}
        columns["suggestion"] = pd.Index(fitted.classes).get_indexer(columns["suggestion"])
        parts["held_out"] = State(arrays=columns)
    write_checkpoint(folder, parts)


def load_fitted(folder: Path, device: torch.device) -> tuple[Fitted, dict[str, Any]]:
    """Returns the parameters that were saved with it too."""
    parts = read_checkpoint(folder)
    with reporting_damage(folder):
        about, arrays = parts["about"].values, parts["about"].arrays
        if about["model"] not in model_names():
            raise CheckpointError(
                f"The checkpoint in {folder} holds model={about['model']}, which this softnn does "
                "not have. Upgrade softnn; or if the model is your own, give --config-dir, or "
                "register it first."
            )
        built = {
            name: kind.from_state(parts[name]) for name, kind in _PARTS.items() if name in parts
        }
        if "made_with" in about:
            language = checked_language(about["language"], about["made_with"], folder)
        else:
            words = built["confidence"].word_rates.words
            terms = built["familiarity"].terms if "familiarity" in built else words[:0]
            language = earlier_language(about["language"], words, terms)
        if about["model"] == "dictionaries":  # it stems its entries as it is built
            parts["model"].values["language"] = language
        fitted = Fitted(
            about["model"],
            model_class(about["model"]).from_state(parts["model"], device),
            language,
            arrays["prior"],
            seen=SeenTexts(arrays["seen"]),
            no_topic=about["no_topic"],
            columns=Columns(**about["columns"]),
            **built,
        )
        if len(fitted.classes) != len(fitted.prior):
            raise ValueError("its labels do not match its weights")
        if "subtopics" in parts:
            fitted.subtopics = _subtopics(parts["subtopics"], fitted.classes)
        if "held_out" in parts:
            columns = parts["held_out"].arrays
            suggestions = np.array(fitted.classes, object)[columns["suggestion"]]
            fitted.held_out = pd.DataFrame(columns | {"suggestion": suggestions})
        return fitted, about["parameters"]


def _subtopics_state(subtopics: SubTopics) -> State:
    state = State({"asked": subtopics.asked, "classes": []})
    for place, found in enumerate(subtopics.by_class):
        state.values["classes"].append(
            {"n_docs": found.n_docs, "words": found.words, "sizes": found.sizes}
        )
        state.put(str(place), {"term_hashes": found.term_hashes, "word_topics": found.word_topics})
    return state


def _subtopics(state: State, classes: list[Any]) -> SubTopics:
    by_class = [
        ClassTopics(**values | state.get(str(place)))
        for place, values in enumerate(state.values["classes"])
    ]
    return SubTopics(classes, by_class, state.values["asked"])
