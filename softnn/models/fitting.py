"""Fitting a model, and then all that is tuned on top of it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from softnn.core.arrays import Array, normalise_rows
from softnn.core.errors import InputError
from softnn.data.labels import Targets, check_no_topic
from softnn.metrics.coverage import threshold_for
from softnn.models.clues import WordRates
from softnn.models.confidence import Confidence
from softnn.models.familiarity import Familiarity
from softnn.models.fitted import Fitted
from softnn.models.mix import Confusion
from softnn.models.outcomes import Outcomes
from softnn.models.presence import tune_presence
from softnn.models.protocol import Model, Trial
from softnn.models.thresholds import OffTopic, Thresholds
from softnn.text.corpus import Corpus
from softnn.text.seen import SeenTexts

_MOST_TO_STUDY = 50_000  # texts; what is learned about a larger corpus comes from a sample


def fit_model(
    name: str,
    model: Model,
    corpus: Corpus,
    targets: Targets | None,
    no_topic: Sequence[Any] = (),
    precision: float | None = None,
) -> Fitted:
    returned: Any = model.fit(corpus, targets)
    trials = () if returned is None or returned is model else returned
    model.classes = np.asarray(model.classes, object).tolist()
    check_no_topic(no_topic, model.classes)
    rows = np.arange(0, len(corpus), len(corpus) // _MOST_TO_STUDY + 1)
    sample = corpus.take(rows) if len(rows) < len(corpus) else corpus
    rates, seen = WordRates.of(sample), SeenTexts.of(corpus)
    fitted = Fitted(name, model, corpus.language, np.ones(0), Confidence(rates), seen, [*no_topic])

    chances = np.full(len(sample), np.nan)
    if outcomes := Outcomes.of(_on_topics(fitted.is_topic, trials), corpus, rates, fitted.names):
        held_out = _calibrate(fitted, outcomes, precision)
        chances = np.append(held_out, np.nan)[outcomes.places_of(sample)]
        fitted.confusion = Confusion.fit(outcomes, held_out)
    elif precision is not None:
        raise InputError(
            "uncertain.precision needs labelled rows to check against: 20 at least, and better "
            "200. Label some, or leave the option out."
        )
    _study(fitted, sample, targets.take(rows) if targets else None, chances)
    return fitted


def _on_topics(is_topic: Array, trials: Iterable[Trial]) -> Iterator[Trial]:
    """Without the labels for non-answers, and the texts that have them."""
    for trial in trials:
        if is_topic.all():
            yield trial
            continue
        true = trial.true_shares[:, is_topic]
        kept = true.sum(axis=1) > 0.5
        shares = trial.sentence_shares[kept[trial.corpus.sentence_docs]][:, is_topic]
        margins = None if trial.margins is None else trial.margins[kept][:, is_topic]
        yield Trial(
            trial.corpus.take(kept), shares, normalise_rows(true[kept]), trial.is_real, margins
        )


def _calibrate(fitted: Fitted, outcomes: Outcomes, precision: float | None) -> Array:
    """Returns the confidence of each outcome."""
    fitted.confidence, chances = Confidence.fit(fitted.confidence.word_rates, outcomes)
    presence, weights = tune_presence(outcomes)
    fitted.thresholds = Thresholds(presence.tolist(), None if weights is None else weights.tolist())
    real = outcomes.is_real
    columns = {
        "print": outcomes.prints,
        "suggestion": np.array(fitted.classes, object)[outcomes.shares.argmax(axis=1)],
        "confidence": chances,
        "right": outcomes.right,
    }
    fitted.held_out = pd.DataFrame(columns)[real]
    if precision is not None:
        once = np.unique(outcomes.groups, return_index=True)[1]
        once = once[real[once]]
        least = max(threshold_for(precision, chances[once], outcomes.right[once]), 0.01)
        fitted.thresholds = replace(fitted.thresholds, confidence=least)
    return chances


def _study(fitted: Fitted, corpus: Corpus, targets: Targets | None, chances: Array) -> None:
    """Learn the corpus's mix and words, from its labels, or else from the model's answers."""
    k = len(fitted.classes)
    shares = targets.over(fitted.classes).shares[:, :k] if targets else np.zeros((len(corpus), k))
    if np.count_nonzero(shares.any(axis=1)) < corpus.has_text.sum() / 2 or not fitted.confusion:
        reading = fitted.read(corpus)
        guessed = corpus.document_shares(reading.sentence_shares) * ~reading.no_topic[:, None]
        own = fitted.confidence(corpus, reading.sentence_shares)
        is_learned = shares.any(axis=1) & bool(fitted.confusion)
        chances = np.where(np.isnan(chances) & guessed.any(axis=1) & ~is_learned, own, chances)
        shares = np.where(shares.any(axis=1, keepdims=True), shares, guessed)
    fitted.prior = normalise_rows(shares.sum(axis=0) + 1e-9)
    if shares[corpus.has_text].any():
        fitted.familiarity, scores = Familiarity.fit(corpus, shares)
        fitted.thresholds = replace(fitted.thresholds, off_topic=OffTopic.fit(scores, chances))
