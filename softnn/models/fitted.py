"""A model with all that is built on it: confidence, thresholds, and what it knows of its texts."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from softnn.core.arrays import Array
from softnn.core.errors import InputError
from softnn.data.dataset import Columns
from softnn.data.labels import label_key
from softnn.models.answers import Reading, answer_table, or_prior
from softnn.models.confidence import Confidence
from softnn.models.familiarity import Familiarity
from softnn.models.mix import Confusion
from softnn.models.outcomes import label_evidence
from softnn.models.presence import label_chances, present_topics
from softnn.models.protocol import Model
from softnn.models.thresholds import LEAST_CONFIDENCE, Thresholds
from softnn.text.copies import text_prints
from softnn.text.corpus import Corpus
from softnn.text.non_answers import non_answers
from softnn.text.seen import SeenTexts
from softnn.topics.subtopics import SubTopics


@dataclass
class Fitted:
    name: str
    model: Model
    language: str
    prior: Array  # the shares of a text of which nothing is known
    confidence: Confidence
    seen: SeenTexts
    no_topic: list[Any] = field(default_factory=list)  # the model's classes that are no topics
    thresholds: Thresholds = field(default_factory=Thresholds)
    familiarity: Familiarity | None = None
    confusion: Confusion | None = None
    columns: Columns = field(default_factory=Columns)
    subtopics: SubTopics | None = None
    # For held-out training texts: `print`, `suggestion`, `confidence`, `right`.
    held_out: pd.DataFrame | None = None

    def blank_held_out(self, corpus: Corpus) -> None:
        """Know the held-out texts of `corpus` only by fingerprints that may be stored."""
        if self.held_out is not None:
            exact, firsts = np.unique(text_prints(corpus), return_index=True)
            docs = firsts[pd.Index(exact).get_indexer(self.held_out["print"])]
            self.held_out = self.held_out.assign(print=self.seen.fingerprints(corpus)[docs])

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

    def read(self, corpus: Corpus) -> Reading:
        shares, no_topic = np.asarray(self.model.sentence_shares(corpus)), non_answers(corpus)
        if shares.shape != (corpus.n_sentences, len(self.is_topic)):
            raise InputError(
                f"model={self.name} gave shares of the shape {shares.shape}. sentence_shares must "
                "give a row for each sentence and a column for each class."
            )
        if self.is_topic.all():
            return Reading(corpus, shares, no_topic)
        no_topic |= corpus.document_shares(shares)[:, ~self.is_topic].sum(axis=1) > 0.5
        return Reading(corpus, shares[:, self.is_topic], no_topic)

    def answers(self, reading: Reading) -> pd.DataFrame:
        corpus, thresholds = reading.corpus, self.thresholds
        shares = corpus.document_shares(reading.sentence_shares)
        chances = self.confidence(corpus, reading.sentence_shares)
        chances *= shares.any(axis=1) & ~reading.no_topic
        if self.familiarity and thresholds.off_topic:
            ceiling = thresholds.off_topic.ceiling(self.familiarity(corpus), chances)
            chances = np.minimum(chances, ceiling * min(thresholds.confidence, LEAST_CONFIDENCE))
        shares = or_prior(shares, self.prior)
        sure = (chances >= thresholds.confidence) & (chances > 0)
        return answer_table(
            reading, self.classes, shares, chances, sure, self._present(corpus, shares)
        )

    def _present(self, corpus: Corpus, shares: Array) -> Array:
        model: Any = self.model
        thresholds, scores = self.thresholds, shares
        if hasattr(model, "present_topics"):  # it has a rule of its own
            return present_topics(shares, model.present_topics(corpus)[:, self.is_topic], 1)
        if thresholds.label_weights:
            margins = label_evidence(
                model.label_margins(corpus)[:, self.is_topic], corpus, self.names
            )
            scores = label_chances(shares, margins, np.array(thresholds.label_weights))
        return present_topics(shares, scores, np.array(thresholds.presence))
