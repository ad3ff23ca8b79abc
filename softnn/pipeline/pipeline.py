"""A model with all that is built on it: confidence, thresholds, and what it knows of its texts."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from softnn.calibration.confidence import Confidence
from softnn.calibration.earlier_mentions import EarlierMentions
from softnn.calibration.mentions import USUAL_THRESHOLD, Mentions, rough_mentions
from softnn.calibration.out_of_domain import DomainModel
from softnn.calibration.quantification import Quantifier
from softnn.calibration.thresholds import LEAST_CONFIDENCE, Thresholds
from softnn.calibration.training_labels import TrainingLabels
from softnn.core.arrays import Array
from softnn.core.errors import InputError
from softnn.data.dataset import Columns
from softnn.data.labels import label_key
from softnn.models.protocol import HasOutput, Model, Output
from softnn.pipeline.answers import Predictions, answer_table, or_prior, with_mentions
from softnn.text.asides import Asides, hidden, without
from softnn.text.corpus import Corpus
from softnn.text.non_answers import non_answers
from softnn.text.seen import SeenTexts
from softnn.topics.subtopics import SubTopics

# A text has no topic where its `on_topic` is under the first, and no mention is as probable.
_NEXT_TO_NOTHING, _PROBABLE = 0.15, 0.5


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
    mentions: Mentions | None = None
    earlier_mentions: EarlierMentions | None = None
    asides: Asides | None = None  # formats 1 and 2 have none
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
        """The model is not shown the asides, which would sway how it reads the rest."""
        is_aside = self.find_asides(corpus)
        if not is_aside.any():
            return self._read(corpus, is_aside)
        is_hidden = hidden(corpus, is_aside)
        own = self._read(without(corpus, is_hidden), is_aside[~is_hidden])
        shares = np.zeros((corpus.n_sentences, len(self.classes)), own.sentence_shares.dtype)
        shares[~is_hidden] = own.sentence_shares
        return own._replace(corpus=corpus, sentence_shares=shares, is_aside=is_aside)

    def _read(self, corpus: Corpus, is_aside: Array) -> Predictions:
        model = self.model
        shares, margins, named = (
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
        is_known = shares.any(axis=1)
        if not self.is_topic.all():
            no_topic |= corpus.document_shares(shares)[:, ~self.is_topic].sum(axis=1) > 0.5
            shares = shares[:, self.is_topic]
            margins, named = (a if a is None else a[:, self.is_topic] for a in (margins, named))
        shares = shares * ~is_aside[:, None] if is_aside.any() else shares
        mentions = self._mentions(without(corpus, is_aside), shares[~is_aside], margins, named)
        if self.asides:
            on_topic = corpus.by_document(shares.sum(axis=1), corpus.word_counts)
            understood = corpus.by_document(is_known | is_aside, corpus.word_counts)
            is_faint = (mentions.max(axis=1) < _PROBABLE) | (on_topic == 0)
            no_topic |= is_faint & (on_topic < _NEXT_TO_NOTHING * understood)
        return Predictions(corpus, shares, no_topic, mentions, is_aside)

    def find_asides(self, corpus: Corpus) -> Array:
        if self.asides is None:
            return np.zeros(corpus.n_sentences, bool)
        return self.asides.find(corpus, self.seen, self.claimed)

    def _mentions(
        self, corpus: Corpus, sentence_shares: Array, margins: Array | None, named: Array | None
    ) -> Array:
        """Probabilities. A rule that gives none says 0 or 1."""
        if named is None and not self.earlier_mentions:
            if self.mentions:
                return self.mentions(corpus, sentence_shares, margins, self.names)
            return rough_mentions(corpus, sentence_shares)
        shares = corpus.document_shares(sentence_shares)
        if named is None and self.earlier_mentions:
            named = self.earlier_mentions(corpus, shares, margins, self.names)
        return _with_largest(np.array(named, np.float32), shares)

    def own_confidence(self, predictions: Predictions) -> Array:
        """Before the off-topic rule."""
        is_aside, shares = predictions.is_aside, predictions.sentence_shares
        return self.confidence(without(predictions.corpus, is_aside), shares[~is_aside])

    def answers(self, predictions: Predictions, mentions: bool = False) -> pd.DataFrame:
        corpus, thresholds = predictions.corpus, self.thresholds
        shares = corpus.document_shares(predictions.sentence_shares)
        confidence = self.own_confidence(predictions)
        confidence *= shares.any(axis=1) & ~predictions.no_topic
        if self.domain and thresholds.off_topic:
            own = without(corpus, hidden(corpus, predictions.is_aside))
            ceiling = thresholds.off_topic.ceiling(self.domain(own), confidence)
            ceiling *= min(thresholds.confidence, LEAST_CONFIDENCE)
            confidence = np.minimum(confidence, ceiling)
        shares = or_prior(shares, self.prior)
        sure = (confidence >= thresholds.confidence) & (confidence > 0)
        least = self.mentions.thresholds if self.mentions else USUAL_THRESHOLD
        named = _with_largest(predictions.mentions >= least, shares) & sure[:, None]
        table = answer_table(predictions, self.classes, shares, confidence, named)
        return with_mentions(table, self.classes) if mentions else table


def _with_largest(named: Array, shares: Array) -> Array:
    named[np.arange(len(shares)), shares.argmax(axis=1)] = shares.any(axis=1)
    return named
