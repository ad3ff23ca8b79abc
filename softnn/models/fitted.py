"""A model with all that is built on it, and the way of the whole to and from a checkpoint."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

import torch

from softnn.core.arrays import Array, normalise_rows
from softnn.core.errors import CheckpointError
from softnn.data.dataset import Columns
from softnn.data.labels import Targets
from softnn.models.checkpoint import read_checkpoint, reporting_damage, write_checkpoint
from softnn.models.confidence import Confidence
from softnn.models.protocol import Model
from softnn.models.registry import MODELS
from softnn.models.state import State
from softnn.text.corpus import Corpus
from softnn.text.seen import SeenTexts
from softnn.topics.subtopics import ClassTopics, SubTopics


@dataclass
class Fitted:
    name: str
    model: Model
    language: str
    prior: Array  # the shares of a text of which nothing is known
    confidence: Confidence
    seen: SeenTexts
    columns: Columns = field(default_factory=Columns)
    subtopics: SubTopics | None = None

    @classmethod
    def fit(cls, name: str, model: Model, corpus: Corpus, targets: Targets | None) -> Self:
        confidence = Confidence.fit(corpus, model.fit(corpus, targets))
        if targets is None:
            shares = corpus.document_shares(model.sentence_shares(corpus))
        else:
            shares = targets.over(model.classes).shares[:, : len(model.classes)]
        prior = normalise_rows(shares.sum(axis=0) + 1e-9)
        return cls(name, model, corpus.language, prior, confidence, SeenTexts.of(corpus))

    def save(self, folder: Path, parameters: dict[str, Any]) -> None:
        about = {
            "model": self.name,
            "language": self.language,
            "columns": asdict(self.columns),
            "parameters": parameters,
        }
        parts = {
            "about": State(about, {"prior": self.prior, "seen": self.seen.prints}),
            "model": self.model.state(),
            "confidence": self.confidence.state(),
        }
        if self.subtopics:
            parts["subtopics"] = _subtopics_state(self.subtopics)
        write_checkpoint(folder, parts)

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> tuple[Self, dict[str, Any]]:
        """Returns the parameters that were saved with it too."""
        parts = read_checkpoint(folder)
        with reporting_damage(folder):
            about, arrays = parts["about"].values, parts["about"].arrays
            if about["model"] not in MODELS:
                raise CheckpointError(
                    f"The checkpoint in {folder} holds model={about['model']}, which this softnn "
                    "does not have. Upgrade softnn."
                )
            model = MODELS[about["model"]].from_state(parts["model"], device)
            if len(model.classes) != len(arrays["prior"]):
                raise ValueError("its labels do not match its weights")
            fitted = cls(
                about["model"],
                model,
                about["language"],
                arrays["prior"],
                Confidence.from_state(parts["confidence"]),
                SeenTexts(arrays["seen"]),
                Columns(**about["columns"]),
                _subtopics(parts["subtopics"], model.classes) if "subtopics" in parts else None,
            )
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
