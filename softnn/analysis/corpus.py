"""All that a report says of a corpus: what it is about, what differs, and what is new."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from softnn.analysis.breakdowns import Breakdown, Comparer, Crossing
from softnn.analysis.coding import Coding
from softnn.analysis.drivers import find_drivers, letter_parts, without_confounded
from softnn.analysis.emerging import EmergingPhrases, Theme
from softnn.analysis.new_themes import NewThemes, has_risen_words, new_themes
from softnn.analysis.totals import Rows, Tally
from softnn.analysis.trends import comparisons
from softnn.analysis.weighting import effective
from softnn.core.arrays import Array
from softnn.core.progress import announce
from softnn.data.covariates import Covariates
from softnn.data.labels import Targets
from softnn.data.periods import Periods
from softnn.data.sampling import sample_rows
from softnn.pipeline.answers import Predictions
from softnn.pipeline.pipeline import Pipeline
from softnn.text.copies import copy_groups
from softnn.text.corpus import Corpus

_LARGE_GROUP, _MOST_LETTERS = 10, 5  # near-copies; groups of them


@dataclass
class CorpusAnalysis:
    pipeline: Pipeline
    predictions: Predictions
    answers: pd.DataFrame
    targets: Targets | None  # with the labels that the model learned
    covariates: Covariates
    tally: Tally
    coding: Coding
    new: NewThemes  # these texts are counted apart
    breakdowns: list[Breakdown] = field(default_factory=list)  # one for each column of `by`
    crossings: list[Crossing] = field(default_factory=list)
    emerging: list[Theme] = field(default_factory=list)
    compared_with_training: bool = False
    drivers: pd.DataFrame | None = None

    @cached_property
    def totals(self) -> pd.DataFrame:
        return self.tally.totals(self.pipeline)

    @property
    def dates(self) -> Periods | None:
        return self.covariates.dates

    def letters(self) -> list[int]:
        """The large groups of near-copies, the largest first."""
        groups = copy_groups(self.predictions.corpus)
        sizes = np.bincount(groups, self.coding.on_some_topic)
        largest = np.argsort(-sizes, kind="stable")[:_MOST_LETTERS]
        return largest[sizes[largest] >= _LARGE_GROUP].tolist()


def _trained(pipeline: Pipeline, corpus: Corpus) -> Array:
    if pipeline.labels is None:
        return np.zeros((len(corpus), len(pipeline.learned.classes)))
    return pipeline.labels.find(corpus, pipeline.seen)


def needs_adjusting(pipeline: Pipeline, corpus: Corpus) -> bool:
    """Whether `adjusted_tally` may change anything. This does not run the model."""
    return bool(_trained(pipeline, corpus).any()) or has_risen_words(pipeline, corpus)


def adjusted_tally(
    tally: Tally, rows: Rows, predictions: Predictions, dates: Periods | None = None
) -> tuple[Tally, NewThemes]:
    """With the texts that the correction does not fit set apart, as they are in this sample."""
    learned = rows.pipeline.learned
    new = new_themes(learned, predictions, rows.learned, rows.known, dates)
    return tally.without(rows, new.docs, _trained(learned, predictions.corpus)), new


def analyse(
    pipeline: Pipeline,
    predictions: Predictions,
    answers: pd.DataFrame,
    targets: Targets | None = None,
    covariates: Covariates = Covariates(),  # noqa: B008
    tally: Tally | None = None,
) -> CorpusAnalysis:
    """A labelled text counts by its label, and any other by the model's answer.

    `tally` is that of all the rows, where these are a sample.
    """
    announce("Making the report")
    targets = pipeline.codebook.as_labels(targets) if targets else None
    rows = Rows.of(pipeline, predictions, answers, targets, covariates.weights)
    tally, kept = tally or Tally.of(rows), sample_rows(len(answers))
    rows, predictions, covariates = rows.take(kept), predictions.take(kept), covariates.take(kept)
    targets = targets.take(kept) if targets else None
    tally, new = adjusted_tally(tally, rows, predictions, covariates.dates)
    coding, corpus = Coding.of(rows, predictions, targets, new.docs), predictions.corpus
    analysis = CorpusAnalysis(
        pipeline, predictions, rows.answers, targets, covariates, tally, coding, new
    )
    _find_emerging(analysis)
    comparer = Comparer(pipeline, corpus, coding)
    analysis.breakdowns, analysis.crossings = comparer.compare(covariates.by)
    analysis.drivers = _drivers(analysis)
    return analysis


def _drivers(analysis: CorpusAnalysis) -> pd.DataFrame | None:
    coding, (by, _, outcome, _, others) = analysis.coding, analysis.covariates
    if outcome is None:
        return None
    named, values = coding.members[:, : len(analysis.pipeline.classes)], outcome.values
    parts = letter_parts(analysis.predictions.corpus, coding.has_text & ~np.isnan(values))

    def fit(*further: Periods) -> pd.DataFrame:
        return find_drivers(named, values, [*by, *further], coding.weights, parts)

    return without_confounded(fit(), fit, others)


def _find_emerging(analysis: CorpusAnalysis) -> None:
    pipeline, corpus = analysis.pipeline, analysis.predictions.corpus
    # Off-topic texts count here: what is new often fits no topic.
    said = corpus.has_text & ~analysis.predictions.no_topic & (analysis.coding.weights > 0)
    if analysis.targets is None and pipeline.domain:
        unseen = said & ~pipeline.seen.find(corpus)
        analysis.compared_with_training = bool(unseen.sum() > said.sum() / 2)
    pairs = comparisons(analysis.dates, said, cumulative=True) if analysis.dates else []
    if pairs or analysis.compared_with_training:
        emerging = EmergingPhrases(corpus, weights=effective(analysis.coding.weights))
        analysis.emerging = emerging.between(pairs)
        if analysis.compared_with_training and pipeline.domain:
            analysis.emerging += emerging.since_training(pipeline.domain, said)
