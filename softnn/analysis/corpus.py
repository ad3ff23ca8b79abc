"""All that a report says of a corpus: what it is about, what is growing, and what is new."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from softnn.analysis.emerging import EmergingPhrases, Theme
from softnn.analysis.new_themes import NewThemes, has_risen_words, new_themes, trained_on
from softnn.analysis.totals import Tally
from softnn.analysis.trends import Change, Comparison, comparisons, find_changes
from softnn.core.arrays import Array
from softnn.core.progress import announce
from softnn.data.labels import Targets
from softnn.data.periods import Periods
from softnn.data.sampling import sample_rows
from softnn.pipeline.answers import Predictions, answer_shares
from softnn.pipeline.coded import known_shares
from softnn.pipeline.pipeline import Pipeline
from softnn.text.copies import copy_groups, copy_weights
from softnn.text.corpus import Corpus

_LARGE_GROUP = 10  # near-copies
_UNEVEN = 0.25  # a difference between two sides, in the part of their texts whose topics are known


class Trends(NamedTuple):
    periods: Periods
    n_rows: Array  # (n_periods,)
    n_texts: Array
    n_new: Array  # on a new theme, and so not among those
    shares: Array  # (n_periods, n_series)
    counted_once: Array  # (n_periods, n_series) where each form letter is one text
    changes: list[Change]


@dataclass
class CorpusAnalysis:
    pipeline: Pipeline
    predictions: Predictions
    answers: pd.DataFrame
    targets: Targets | None
    tally: Tally
    counted: Array  # the texts that the totals rest on
    series: list[tuple[int, str | None]]  # each class, then each class with a sub-topic
    values: sparse.csr_array  # (n_docs, n_series)
    new: NewThemes  # these texts are counted apart
    trends: Trends | None = None
    emerging: list[Theme] = field(default_factory=list)
    compared_with_training: bool = False

    @cached_property
    def totals(self) -> pd.DataFrame:
        return self.tally.totals(
            self.pipeline.classes, self.pipeline.quantifier, self.pipeline.mentions
        )

    def letters(self) -> list[Array]:
        """The texts of each large group of near-copies, the largest first."""
        groups = copy_groups(self.predictions.corpus)
        sizes = np.bincount(groups, self.counted)
        large = np.argsort(-sizes, kind="stable")[: min(5, (sizes >= _LARGE_GROUP).sum())]
        return [np.flatnonzero((groups == group) & self.counted) for group in large]


def _trained(pipeline: Pipeline, corpus: Corpus) -> Array:
    if pipeline.labels is None:
        return np.zeros((len(corpus), len(pipeline.classes)))
    return pipeline.labels.find(corpus, pipeline.seen)


def needs_adjusting(pipeline: Pipeline, corpus: Corpus) -> bool:
    """Whether `adjusted_tally` may change anything. This does not run the model."""
    return bool(_trained(pipeline, corpus).any()) or has_risen_words(pipeline, corpus)


def adjusted_tally(
    tally: Tally, pipeline: Pipeline, predictions: Predictions, answers: pd.DataFrame
) -> Tally:
    """With the texts that the correction does not fit set apart, as they are in this sample."""
    is_new = new_themes(pipeline, predictions, answers).docs
    return tally.without(
        answers, predictions.mentions, is_new, None, _trained(pipeline, predictions.corpus)
    )


def analyse(
    pipeline: Pipeline,
    predictions: Predictions,
    answers: pd.DataFrame,
    targets: Targets | None,
    periods: Periods | None,
    tally: Tally | None = None,
) -> CorpusAnalysis:
    """A labelled text counts by its label, and any other by the model's answer.

    `tally` is that of all the rows, where these are a sample.
    """
    announce("Making the report")
    known, rows = known_shares(targets, pipeline.classes, answers), sample_rows(len(answers))
    if targets:  # a text that was read and given no topic mentions none
        predictions = predictions._replace(
            mentions=predictions.mentions * ~targets.is_read[:, None]
        )
    tally = tally or Tally.of(answers, known, mentions=predictions.mentions)
    predictions, answers, known = predictions.take(rows), answers.iloc[rows], known[rows]
    corpus, targets = predictions.corpus, targets.take(rows) if targets else None
    periods = periods._replace(of_rows=periods.of_rows[rows]) if periods else None
    new = new_themes(pipeline, predictions, answers, known, periods)
    tally = tally.without(
        answers, predictions.mentions, new.docs, known, _trained(pipeline, corpus)
    )
    counted = known.any(axis=1) | ((answers["confidence"] > 0).to_numpy() & ~new.docs)
    guessed = answer_shares(answers) * counted[:, None]
    shares = np.where(known.any(axis=1, keepdims=True), known, guessed)
    series, values = _with_subtopics(pipeline, predictions, shares)
    analysis = CorpusAnalysis(
        pipeline, predictions, answers, targets, tally, counted, series, values, new
    )

    # Off-topic texts count here: what is new often fits no topic.
    said = corpus.has_text & ~predictions.no_topic
    unseen = said & ~pipeline.seen.find(corpus)
    analysis.compared_with_training = (
        targets is None and bool(pipeline.domain) and unseen.sum() > said.sum() / 2
    )
    pairs = comparisons(periods, said, cumulative=True) if periods and periods.is_time else []
    if pairs or analysis.compared_with_training:
        emerging = EmergingPhrases(corpus)
        analysis.emerging = emerging.between(pairs)
        if analysis.compared_with_training and pipeline.domain:
            analysis.emerging += emerging.since_training(pipeline.domain, said)
    if periods:
        analysis.trends = _trends(analysis, periods, known.sum(axis=1) > 0)
    return analysis


def _with_subtopics(
    pipeline: Pipeline, predictions: Predictions, shares: Array
) -> tuple[list[tuple[int, str | None]], sparse.csr_array]:
    """A text's share in its largest topic goes to one sub-topic of that."""
    series: list[tuple[int, str | None]] = [(place, None) for place in range(shares.shape[1])]
    if pipeline.subtopics is None:
        return series, sparse.csr_array(shares)
    series += [
        (place, name)
        for place, found in enumerate(pipeline.subtopics.by_class)
        for name in found.names
    ]
    tops = np.where(shares.any(axis=1), shares.argmax(axis=1), -1)
    names = pipeline.subtopics.within(predictions.corpus, predictions.sentence_shares, tops)
    docs = np.flatnonzero([name is not None for name in names])
    places = {key: place for place, key in enumerate(series)}
    columns = [places[tops[doc], names[doc]] - shares.shape[1] for doc in docs.tolist()]
    shape = len(shares), len(series) - shares.shape[1]
    inner = sparse.csr_array((shares[docs, tops[docs]], (docs, np.array(columns, int))), shape)
    return series, sparse.hstack([sparse.csr_array(shares), inner], format="csr")


def _trends(analysis: CorpusAnalysis, periods: Periods, labelled: Array) -> Trends:
    members = periods.of_rows == np.arange(len(periods.names))[:, None]
    texts = sparse.csr_array(members & analysis.counted, dtype=float)
    once = sparse.csr_array(texts * copy_weights(analysis.predictions.corpus, analysis.counted))
    shares, counted_once = (
        (weights @ analysis.values).toarray() / np.maximum(weights.sum(axis=1), 1e-9)[:, None]
        for weights in (texts, once)
    )
    changes = _changes(analysis, comparisons(periods, analysis.counted), labelled)
    n_texts, n_new = (
        members[:, rows].sum(axis=1) for rows in (analysis.counted, analysis.new.docs)
    )
    return Trends(periods, members.sum(axis=1), n_texts, n_new, shares, counted_once, changes)


def _changes(analysis: CorpusAnalysis, pairs: list[Comparison], labelled: Array) -> list[Change]:
    """The model errs on fresh texts and hardly on those it knows, which can look like a change.

    So between such sides, a trend must also show with the usual errors added to the known texts.
    """
    corpus = analysis.predictions.corpus
    quantifier = analysis.pipeline.quantifier
    k = len(analysis.pipeline.classes)
    groups = copy_groups(corpus)
    changes = find_changes(analysis.values, pairs, groups)
    if not (quantifier and changes):
        return changes
    known = labelled | trained_on(analysis.pipeline, corpus)
    uneven = [p for p in pairs if abs(known[p.before].mean() - known[p.after].mean()) > _UNEVEN]
    if not uneven:
        return changes
    shares = analysis.values[:, :k].toarray()
    shares[known] = shares[known] @ quantifier.rates.reshape(k, -1, k).sum(axis=1)
    blurred = sparse.hstack([sparse.csr_array(shares), analysis.values[:, k:]], format="csr")
    confirmed = {(c.series, c.rose) for c in find_changes(blurred, uneven, groups) if c.is_real}
    doubtful = {p[:2] for p in uneven}
    return [
        c
        for c in changes
        if not (c.is_real and c.comparison[:2] in doubtful) or (c.series, c.rose) in confirmed
    ]
