"""Fitting a model, and then all that is tuned on top of it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from softnn.calibration.confidence import Confidence
from softnn.calibration.features import WordRates
from softnn.calibration.held_out import CalibrationSet
from softnn.calibration.mentions import tune_mentions
from softnn.calibration.out_of_domain import DomainModel
from softnn.calibration.quantification import Quantifier
from softnn.calibration.thresholds import OffTopic, Thresholds
from softnn.core.arrays import Array, normalise_rows
from softnn.core.errors import InputError
from softnn.core.lookup import first_with
from softnn.data.labels import Targets, check_no_topic
from softnn.metrics.coverage import threshold_for
from softnn.models.protocol import HeldOut, Model
from softnn.pipeline.pipeline import Pipeline
from softnn.text.copies import copy_groups
from softnn.text.corpus import Corpus
from softnn.text.non_answers import claimed_words, non_answers
from softnn.text.seen import SeenTexts

_MOST_TO_STUDY = 50_000  # texts; what is learned about a larger corpus comes from a sample


def fit_pipeline(
    name: str,
    model: Model,
    corpus: Corpus,
    targets: Targets | None,
    no_topic: Sequence[Any] = (),
    precision: float | None = None,
    typed: Mapping[Any, list[str]] | None = None,
) -> Pipeline:
    """`typed` has the descriptions or dictionary entries that the user gave for each label."""
    returned: Any = model.fit(corpus, targets)
    folds = () if returned is None or returned is model else returned
    model.classes = np.asarray(model.classes, object).tolist()
    check_no_topic(no_topic, model.classes)
    rows = np.arange(0, len(corpus), len(corpus) // _MOST_TO_STUDY + 1)
    sample = corpus.take(rows) if len(rows) < len(corpus) else corpus
    rates, seen = WordRates.of(sample), SeenTexts.of(corpus)
    pipeline = Pipeline(
        name, model, corpus.language, np.ones(0), Confidence(rates), seen, [*no_topic]
    )
    examples = [
        text for name, texts in (typed or {}).items() if name in pipeline.classes for text in texts
    ]
    pipeline.claimed = claimed_words(Corpus.from_texts(examples, corpus.language))
    if targets:
        is_claimed = targets.without([*no_topic]).labelled & non_answers(corpus)
        pipeline.claimed += claimed_words(corpus.take(is_claimed))

    probabilities = np.full(len(sample), np.nan)
    if held_out := CalibrationSet.of(
        _on_topics(pipeline.is_topic, folds), corpus, rates, pipeline.names
    ):
        judged = _calibrate(pipeline, held_out, corpus, precision)
        probabilities = np.append(judged, np.nan)[first_with(held_out.docs, rows)]
        pipeline.quantifier = Quantifier.fit(held_out, judged)
    elif precision is not None:
        raise InputError(
            "uncertain.precision needs labelled rows to check against: 20 at least, and better "
            "200. Label some, or leave the option out."
        )
    _study(pipeline, sample, targets.take(rows) if targets else None, probabilities)
    return pipeline


def _on_topics(is_topic: Array, folds: Iterable[HeldOut]) -> Iterator[HeldOut]:
    """Without the labels for non-answers, and the texts that have them."""
    for fold in folds:
        if is_topic.all():
            yield fold
            continue
        true = fold.true_shares[:, is_topic]
        kept = true.sum(axis=1) > 0.5
        shares = fold.sentence_shares[kept[fold.corpus.sentence_docs]][:, is_topic]
        margins = None if fold.margins is None else fold.margins[kept][:, is_topic]
        yield HeldOut(
            fold.corpus.take(kept), shares, normalise_rows(true[kept]), fold.is_real, margins
        )


def _calibrate(
    pipeline: Pipeline, held_out: CalibrationSet, corpus: Corpus, precision: float | None
) -> Array:
    """Returns the confidence of each outcome."""
    pipeline.confidence, probabilities = Confidence.fit(pipeline.confidence.word_rates, held_out)
    presence, weights = tune_mentions(held_out)
    pipeline.thresholds = Thresholds(
        presence.tolist(), None if weights is None else weights.tolist()
    )
    real = held_out.is_real
    columns = {
        "print": np.append(pipeline.seen.fingerprints(corpus), np.uint64(0))[held_out.docs],
        "suggestion": np.array(pipeline.classes, object)[held_out.shares.argmax(axis=1)],
        "confidence": probabilities,
        "right": held_out.right,
    }
    pipeline.held_out = pd.DataFrame(columns)[real]
    if precision is not None:
        once = np.unique(held_out.groups, return_index=True)[1]
        once = once[real[once]]
        least = max(threshold_for(precision, probabilities[once], held_out.right[once]), 0.01)
        pipeline.thresholds = replace(pipeline.thresholds, confidence=least)
    return probabilities


def _study(
    pipeline: Pipeline, corpus: Corpus, targets: Targets | None, probabilities: Array
) -> None:
    """Learn the corpus's mix and words, from its labels, or else from the model's answers."""
    k = len(pipeline.classes)
    shares = targets.over(pipeline.classes).shares[:, :k] if targets else np.zeros((len(corpus), k))
    if np.count_nonzero(shares.any(axis=1)) < corpus.has_text.sum() / 2 or not pipeline.quantifier:
        predictions = pipeline.read(corpus)
        guessed = (
            corpus.document_shares(predictions.sentence_shares) * ~predictions.no_topic[:, None]
        )
        own = pipeline.confidence(corpus, predictions.sentence_shares)
        is_learned = shares.any(axis=1) & bool(pipeline.quantifier)
        probabilities = np.where(
            np.isnan(probabilities) & guessed.any(axis=1) & ~is_learned, own, probabilities
        )
        shares = np.where(shares.any(axis=1, keepdims=True), shares, guessed)
    pipeline.prior = normalise_rows(shares.sum(axis=0) + 1e-9)
    if shares[corpus.has_text].any():
        pipeline.domain, scores = DomainModel.fit(corpus, shares)
        once = np.unique(copy_groups(corpus), return_index=True)[1]
        off_topic = OffTopic.fit(scores[once], probabilities[once])
        pipeline.thresholds = replace(pipeline.thresholds, off_topic=off_topic)
