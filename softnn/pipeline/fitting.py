"""Fitting a model, and then all that is tuned on top of it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from softnn.calibration.confidence import Confidence
from softnn.calibration.features import WordRates
from softnn.calibration.held_out import CalibrationSet
from softnn.calibration.mentions import Mentions
from softnn.calibration.out_of_domain import DomainModel
from softnn.calibration.quantification import Quantifier
from softnn.calibration.thresholds import OffTopic
from softnn.calibration.training_labels import TrainingLabels
from softnn.core.arrays import Array, normalise_rows
from softnn.core.errors import InputError
from softnn.core.lookup import first_with
from softnn.data.labels import Targets, check_no_topic, label_key
from softnn.metrics.coverage import threshold_for
from softnn.models.protocol import HeldOut, Model
from softnn.pipeline.pipeline import Pipeline
from softnn.text.asides import Asides, for_training
from softnn.text.copies import copy_groups, one_of_each
from softnn.text.corpus import Corpus
from softnn.text.non_answers import claimed_words, non_answers
from softnn.text.seen import SeenTexts

_MOST_FOR_DOMAIN = 50_000  # texts; what is learned about a larger corpus comes from a sample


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
    rows = np.arange(0, len(corpus), len(corpus) // _MOST_FOR_DOMAIN + 1)
    seen, whole = SeenTexts.of(corpus), corpus
    asides, claimed = _fit_asides(corpus, rows, targets, [*no_topic], typed or {}, seen)
    corpus = for_training(corpus, asides.find(corpus, seen, claimed))
    returned: Any = model.fit(corpus, targets)
    folds: Iterable[HeldOut] = () if returned is None or returned is model else returned
    model.classes = np.asarray(model.classes, object).tolist()
    check_no_topic(no_topic, model.classes)
    sample = corpus.take(rows) if len(rows) < len(corpus) else corpus
    rates = WordRates.of(sample)
    pipeline = Pipeline(
        name, model, corpus.language, np.ones(0), Confidence(rates), seen, [*no_topic], claimed
    )
    pipeline.asides = asides

    confidence = np.full(len(sample), np.nan)
    folds = _on_topics(pipeline.is_topic, folds)
    if held_out := CalibrationSet.of(folds, corpus, rates, pipeline.names, pipeline.find_asides):
        fingerprints = seen.fingerprints(whole)
        judged = _calibrate(pipeline, held_out, fingerprints, precision)
        confidence = np.append(judged, np.nan)[first_with(held_out.docs, rows)]
        pipeline.quantifier = Quantifier.fit(held_out, judged)
        if targets:
            shares = targets.over(pipeline.classes).shares[:, : len(pipeline.classes)]
            pipeline.labels = TrainingLabels.of(fingerprints, shares, seen)
    elif precision is not None:
        raise InputError(
            "uncertain.precision needs labelled rows to check against: 20 at least, and better "
            "200. Label some, or leave the option out."
        )
    is_mixed = bool(held_out and held_out.is_mixed)
    _fit_domain(pipeline, sample, targets.take(rows) if targets else None, confidence, is_mixed)
    return pipeline


def _fit_asides(
    corpus: Corpus,
    rows: Array,
    targets: Targets | None,
    no_topic: list[Any],
    typed: Mapping[Any, list[str]],
    seen: SeenTexts,
) -> tuple[Asides, list[str]]:
    """From the texts at `rows`. With the words of the non-answers that the user gave a topic."""
    keys, topics = set(map(label_key, no_topic)), targets.without(no_topic) if targets else None
    typed = {name: texts for name, texts in typed.items() if label_key(name) not in keys}
    examples = [text for texts in typed.values() for text in texts]
    claimed = claimed_words(Corpus.from_texts(examples, corpus.language))
    if topics:
        claimed += claimed_words(corpus.take(topics.labelled & non_answers(corpus)))
    names = map(str, [*typed, *(topics.classes if topics else ())])
    given = Corpus.from_texts([*examples, *names], corpus.language)
    sample = corpus.take(rows) if len(rows) < len(corpus) else corpus
    return Asides.fit(sample, topics.take(rows) if topics else None, given, seen), claimed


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
    pipeline: Pipeline, held_out: CalibrationSet, fingerprints: Array, precision: float | None
) -> Array:
    """Returns the confidence of each held-out prediction."""
    pipeline.confidence, confidence = Confidence.fit(pipeline.confidence.word_rates, held_out)
    pipeline.mentions = Mentions.fit(held_out)
    real = held_out.is_real
    columns = {
        "fingerprint": np.append(fingerprints, np.uint64(0))[held_out.docs],
        "suggestion": np.array(pipeline.classes, object)[held_out.tops],
        "confidence": confidence,
        "right": held_out.right,
    }
    pipeline.held_out = pd.DataFrame(columns)[real]
    if precision is not None:
        once = one_of_each(held_out.groups)
        once = once[real[once]]
        least = max(threshold_for(precision, confidence[once], held_out.right[once]), 0.01)
        pipeline.thresholds = replace(pipeline.thresholds, confidence=least)
    return confidence


def _fit_domain(
    pipeline: Pipeline, corpus: Corpus, targets: Targets | None, confidence: Array, is_mixed: bool
) -> None:
    """Learn the corpus's prior and words, from its labels, or else from the model's answers."""
    k = len(pipeline.classes)
    shares = targets.over(pipeline.classes).shares[:, :k] if targets else np.zeros((len(corpus), k))
    if np.count_nonzero(shares.any(axis=1)) < corpus.has_text.sum() / 2 or not pipeline.quantifier:
        predictions = pipeline.read(corpus)
        guessed = corpus.document_shares(predictions.sentence_shares)
        guessed[predictions.no_topic] = 0
        own = pipeline.own_confidence(predictions)
        is_learned = shares.any(axis=1) & bool(pipeline.quantifier)
        confidence = np.where(
            np.isnan(confidence) & guessed.any(axis=1) & ~is_learned, own, confidence
        )
        shares = np.where(shares.any(axis=1, keepdims=True), shares, guessed)
    pipeline.prior = normalise_rows(shares.sum(axis=0) + 1e-9)
    if shares[corpus.has_text].any():
        pipeline.domain, scores = DomainModel.fit(corpus, shares)
        once = one_of_each(copy_groups(corpus))
        off_topic = OffTopic.fit(scores[once], confidence[once], is_mixed)
        pipeline.thresholds = replace(pipeline.thresholds, off_topic=off_topic)
