"""A model with all that is built on it: confidence, thresholds, and what it knows of its texts."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from softnn.calibration.confidence import Confidence
from softnn.calibration.held_out import label_evidence
from softnn.calibration.mentions import label_probabilities, mentioned_topics
from softnn.calibration.out_of_domain import DomainModel
from softnn.calibration.quantification import Quantifier
from softnn.calibration.thresholds import LEAST_CONFIDENCE, Thresholds
from softnn.calibration.training_labels import TrainingLabels
from softnn.core.arrays import Array
from softnn.core.errors import InputError
from softnn.data.dataset import Columns
from softnn.data.labels import label_key
from softnn.models.protocol import HasOutput, Model, Output
from softnn.pipeline.answers import Predictions, answer_table, or_prior
from softnn.text.corpus import Corpus
from softnn.text.non_answers import non_answers
from softnn.text.seen import SeenTexts
from softnn.topics.subtopics import SubTopics


@dataclass
class Pipeline:
    name: str
    model: Model
    language: str
    prior: Array  # the shares of a text of which nothing is known
    confidence: Confidence
    seen: SeenTexts
    no_topic: list[Any] = field(default_factory=list)  # the model's classes that are no topics
    claimed: list[str] = field(default_factory=list)  # see `claimed_words`
    thresholds: Thresholds = field(default_factory=Thresholds)
    domain: DomainModel | None = None
    quantifier: Quantifier | None = None
    labels: TrainingLabels | None = None
    columns: Columns = field(default_factory=Columns)
    subtopics: SubTopics | None = None
    # For held-out training texts: `fingerprint`, `suggestion`, `confidence`, `right`.
    held_out: pd.DataFrame | None = None

    @cached_property
    def is_topic(self) -> Array:
        keys = set(map(label_key, self.no_topic))
        return np.array([label_key(name) not in keys for name in self.model.classes])

    @cached_property
    def classes(self) -> list[Any]:
        return [name for name, kept in zip(self.model.classes, self.is_topic, strict=True) if kept]

    @cached_property
    def names(self) -> Corpus:
        return Corpus.from_texts(list(map(str, self.classes)), self.language)

    def read(self, corpus: Corpus) -> Predictions:
        model = self.model
        shares, *by_doc = (
            model.output(corpus)
            if isinstance(model, HasOutput)
            else Output(np.asarray(model.sentence_shares(corpus)))
        )
        no_topic = non_answers(corpus, self.claimed)
        if shares.shape != (corpus.n_sentences, len(self.is_topic)):
            raise InputError(
                f"model={self.name} gave shares of the shape {shares.shape}. sentence_shares must "
                "give a row for each sentence and a column for each class."
            )
        if self.is_topic.all():
            return Predictions(corpus, shares, no_topic, *by_doc)
        no_topic |= corpus.document_shares(shares)[:, ~self.is_topic].sum(axis=1) > 0.5
        by_doc = [None if part is None else part[:, self.is_topic] for part in by_doc]
        return Predictions(corpus, shares[:, self.is_topic], no_topic, *by_doc)

    def answers(self, predictions: Predictions) -> pd.DataFrame:
        corpus, thresholds = predictions.corpus, self.thresholds
        shares = corpus.document_shares(predictions.sentence_shares)
        confidence = self.confidence(corpus, predictions.sentence_shares)
        confidence *= shares.any(axis=1) & ~predictions.no_topic
        if self.domain and thresholds.off_topic:
            ceiling = thresholds.off_topic.ceiling(self.domain(corpus), confidence)
            ceiling *= min(thresholds.confidence, LEAST_CONFIDENCE)
            confidence = np.minimum(confidence, ceiling)
        shares = or_prior(shares, self.prior)
        sure = (confidence >= thresholds.confidence) & (confidence > 0)
        mentioned = self._mentioned(predictions, shares)
        return answer_table(predictions, self.classes, shares, confidence, sure, mentioned)

    def _mentioned(self, predictions: Predictions, shares: Array) -> Array:
        thresholds, scores = self.thresholds, shares
        if predictions.mentions is not None:
            return mentioned_topics(shares, predictions.mentions, 1)
        if thresholds.label_weights and predictions.margins is not None:
            margins = label_evidence(predictions.margins, predictions.corpus, self.names)
            scores = label_probabilities(shares, margins, np.array(thresholds.label_weights))
        return mentioned_topics(shares, scores, np.array(thresholds.mention))
