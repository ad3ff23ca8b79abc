"""The way of a fitted model to and from a checkpoint."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from softnn.calibration.confidence import Confidence
from softnn.calibration.earlier_mentions import EarlierMentions
from softnn.calibration.mentions import Mentions
from softnn.calibration.out_of_domain import DomainModel
from softnn.calibration.quantification import Quantifier
from softnn.calibration.thresholds import Thresholds
from softnn.calibration.training_labels import TrainingLabels
from softnn.core.errors import CheckpointError
from softnn.data.dataset import Columns
from softnn.embeddings.pretrained import saved_encoder
from softnn.models.registry import model_specs
from softnn.models.state import State, restored, state_of
from softnn.pipeline.checkpoint import read_checkpoint, reporting_damage, write_checkpoint
from softnn.pipeline.codebook import Codebook
from softnn.pipeline.made_with import checked_language, earlier_language, made_with
from softnn.pipeline.pipeline import Pipeline
from softnn.pipeline.regrouped import regrouped
from softnn.sentiment.model import Scale, Sentiment
from softnn.text.asides import Asides
from softnn.text.seen import SeenTexts
from softnn.topics.subtopics import SubTopics

_PARTS = {
    "thresholds": Thresholds,
    "mentions": Mentions,
    "earlier_mentions": EarlierMentions,
    "asides": Asides,
    "domain": DomainModel,
    "quantifier": Quantifier,
    "labels": TrainingLabels,
    "subtopics": SubTopics,
}


def save_pipeline(pipeline: Pipeline, folder: Path, parameters: dict[str, Any]) -> None:
    codebook, pipeline = pipeline.codebook, pipeline.learned
    about = {
        "model": pipeline.name,
        "language": pipeline.language,
        "columns": asdict(pipeline.columns),
        "no_topic": pipeline.no_topic,
        "claimed": pipeline.claimed,
        "parameters": parameters,
        "made_with": made_with(pipeline.language),
    }
    parts = {
        "about": State(about, {"prior": pipeline.prior, "seen": pipeline.seen.hashes}),
        "model": pipeline.model.state(),
        "confidence": pipeline.confidence.state(),
        **{name: state_of(part) for name in _PARTS if (part := getattr(pipeline, name))},
    }
    if pipeline.held_out is not None:
        columns = {name: column.to_numpy() for name, column in pipeline.held_out.items()}
        columns["suggestion"] = pd.Index(pipeline.classes).get_indexer(columns["suggestion"])
        parts["held_out"] = State(arrays=columns)
    if codebook != pipeline.codebook:
        parts["codebook"] = state_of(codebook)
    if sentiment := pipeline.sentiment:
        parts["sentiment"] = replace(state_of(sentiment.scale), save_encoder=sentiment.encoder.save)
    write_checkpoint(folder, parts)


def load_pipeline(folder: Path, device: torch.device) -> tuple[Pipeline, dict[str, Any]]:
    """Returns the parameters that were saved with it too."""
    parts = read_checkpoint(folder)
    with reporting_damage(folder):
        about, arrays = parts["about"].values, parts["about"].arrays
        if about["model"] not in model_specs():
            raise CheckpointError(
                f"The checkpoint in {folder} holds model={about['model']}, which this softnn does "
                "not have. Upgrade softnn; or if the model is your own, give --config-dir, or "
                "register it first."
            )
        built = {name: restored(parts[name], _PARTS[name]) for name in _PARTS if name in parts}
        confidence = Confidence.from_state(parts["confidence"])
        if "made_with" in about:
            language = checked_language(about["language"], about["made_with"], folder)
        else:
            words = confidence.word_rates.words
            terms = built["domain"].terms if "domain" in built else words[:0]
            language = earlier_language(about["language"], words, terms)
        parts["model"].language = language
        pipeline = Pipeline(
            about["model"],
            model_specs()[about["model"]].load().from_state(parts["model"], device),
            language,
            arrays["prior"],
            confidence,
            seen=SeenTexts(arrays["seen"]),
            no_topic=about["no_topic"],
            claimed=about["claimed"],
            columns=Columns(**about["columns"]),
            **built,
        )
        if len(pipeline.classes) != len(pipeline.prior):
            raise ValueError("its labels do not match its weights")
        if pipeline.subtopics:  # formats 1 and 2 did not repeat the classes there
            pipeline.subtopics = replace(pipeline.subtopics, classes=pipeline.classes)
        if "held_out" in parts:
            columns = parts["held_out"].arrays
            suggestions = np.array(pipeline.classes, object)[columns["suggestion"]]
            pipeline.held_out = pd.DataFrame(columns | {"suggestion": suggestions})
        if (own := parts.get("sentiment")) and own.encoder_folder:
            encoder = saved_encoder(own.encoder_folder, device)
            pipeline.sentiment = Sentiment(encoder, restored(own, Scale))
        if "codebook" in parts:
            pipeline = regrouped(pipeline, restored(parts["codebook"], Codebook))
        return pipeline, about["parameters"]
