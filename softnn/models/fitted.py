"""A model with all that is built on it: confidence, thresholds, and what it knows of its texts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from softnn.core.arrays import Array, normalise_rows
from softnn.core.errors import InputError, listing
from softnn.data.dataset import Columns
from softnn.data.labels import Targets, label_key
from softnn.metrics.coverage import threshold_for
from softnn.models.answers import Reading, answer_table, or_prior
from softnn.models.clues import WordRates
from softnn.models.confidence import Confidence
from softnn.models.familiarity import Familiarity
from softnn.models.mix import Confusion
from softnn.models.outcomes import Outcomes, label_evidence
from softnn.models.presence import label_chances, present_topics, tune_presence
from softnn.models.protocol import Model, Trial
from softnn.models.thresholds import LEAST_CONFIDENCE, OffTopic, Thresholds
from softnn.text.corpus import Corpus
from softnn.text.non_answers import non_answers
from softnn.text.seen import SeenTexts
from softnn.topics.subtopics import SubTopics

_MOST_TO_STUDY = 50_000  # texts; what is learned about a larger corpus comes from a sample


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
    # For held-out training texts: `print`, `suggestion`, `confidence`, `right`. Not saved.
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

    def read(self, corpus: Corpus) -> Reading:
        shares, no_topic = np.asarray(self.model.sentence_shares(corpus)), non_answers(corpus)
        if shares.shape != (corpus.n_sentences, len(self.is_topic)):
            raise InputError(
                f"model={self.name} gave shares of the shape {shares.shape}. sentence_shares must "
                f"give a row for each sentence and a column for each class."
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

    @classmethod
    def fit(
        cls,
        name: str,
        model: Model,
        corpus: Corpus,
        targets: Targets | None,
        no_topic: Sequence[Any] = (),
        precision: float | None = None,
    ) -> Self:
        trials = model.fit(corpus, targets) or ()
        model.classes = np.asarray(model.classes, object).tolist()
        step = len(corpus) // _MOST_TO_STUDY + 1
        sample = corpus.take(np.arange(0, len(corpus), step)) if step > 1 else corpus
        confidence = Confidence(WordRates.of(sample))
        fitted = cls(
            name, model, corpus.language, np.ones(0), confidence, SeenTexts.of(corpus), [*no_topic]
        )
        if unknown := [n for n in no_topic if label_key(n) not in map(label_key, model.classes)]:
            raise InputError(
                f"data.no_topic names {listing(unknown)}, which is no label. "
                f"The labels are: {listing(model.classes)}."
            )
        if len(fitted.classes) < 2:
            raise InputError(
                f"Without the labels for non-answers ({listing(no_topic)}), fewer than two topics "
                "are left. Name fewer in data.no_topic, or label more rows."
            )
        outcomes = Outcomes.of(
            fitted._on_topics(trials), confidence.word_rates.rarity(corpus), fitted.names
        )
        chances = np.full(len(corpus), np.nan)
        if outcomes:
            fitted._calibrate(corpus, outcomes, precision, chances)
        elif precision is not None:
            raise InputError(
                "uncertain.precision needs labelled rows to check against: 20 at least, and better "
                "200. Label some, or leave the option out."
            )
        labels = targets.take(np.arange(0, len(corpus), step)) if targets else None
        fitted._study(sample, labels, chances[::step])
        return fitted

    def _on_topics(self, trials: Iterable[Trial]) -> Iterator[Trial]:
        for trial in trials:
            if self.is_topic.all():
                yield trial
                continue
            true = trial.true_shares[:, self.is_topic]
            kept = true.sum(axis=1) > 0.5
            shares = trial.sentence_shares[kept[trial.corpus.sentence_docs]][:, self.is_topic]
            margins = None if trial.margins is None else trial.margins[kept][:, self.is_topic]
            yield Trial(
                trial.corpus.take(kept), shares, normalise_rows(true[kept]), trial.is_real, margins
            )

    def _calibrate(
        self, corpus: Corpus, outcomes: Outcomes, precision: float | None, of_docs: Array
    ) -> None:
        """Fills `of_docs` with the confidence of each text that was held out."""
        self.confidence, chances = Confidence.fit(self.confidence.word_rates, outcomes)
        presence, weights = tune_presence(outcomes)
        self.thresholds = Thresholds(
            presence.tolist(), None if weights is None else weights.tolist()
        )
        real = outcomes.is_real
        if precision is not None:
            least = max(threshold_for(precision, chances[real], outcomes.right[real]), 0.01)
            self.thresholds = replace(self.thresholds, confidence=least)
        self.confusion = Confusion.fit(outcomes, chances)
        places = outcomes.places_of(corpus)
        rows, places = np.flatnonzero(places >= 0), places[places >= 0]
        of_docs[rows] = chances[places]
        places = np.unique(places)
        tops = np.array(self.classes, object)[outcomes.shares.argmax(axis=1)[places]]
        self.held_out = pd.DataFrame(
            {
                "print": outcomes.prints[places],
                "suggestion": tops,
                "confidence": chances[places],
                "right": outcomes.right[places],
            }
        )

    def _study(self, corpus: Corpus, targets: Targets | None, chances: Array) -> None:
        """Learn the corpus's mix and words, from its labels, or else from the model's answers."""
        k = len(self.classes)
        shares = targets.over(self.classes).shares[:, :k] if targets else np.zeros((len(corpus), k))
        if np.count_nonzero(shares.any(axis=1)) < corpus.has_text.sum() / 2 or not self.confusion:
            reading = self.read(corpus)
            guessed = corpus.document_shares(reading.sentence_shares) * ~reading.no_topic[:, None]
            own = self.confidence(corpus, reading.sentence_shares)
            chances = np.where(np.isnan(chances) & guessed.any(axis=1), own, chances)
            shares = np.where(shares.any(axis=1, keepdims=True), shares, guessed)
        self.prior = normalise_rows(shares.sum(axis=0) + 1e-9)
        if shares[corpus.has_text].any():
            self.familiarity, scores = Familiarity.fit(corpus, shares)
            self.thresholds = replace(self.thresholds, off_topic=OffTopic.fit(scores, chances))
