"""A pipeline seen through a codebook. The model and its calibration stay as they were learned."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from softnn.core.arrays import Array, row_sums
from softnn.pipeline.answers import Predictions
from softnn.pipeline.codebook import Codebook
from softnn.pipeline.pipeline import Decision, Pipeline, with_largest
from softnn.text.corpus import Corpus
from softnn.topics.subtopics import MergedTopics, SubTopics

_SHARED_PARTS = {entry.name for entry in fields(Pipeline)} - {"prior", "subtopics", "held_out"}


@dataclass
class Regrouped(Pipeline):
    """Its `classes`, `prior`, `subtopics` and `held_out` are of topics; the rest is of labels."""

    _learned: Pipeline = field(kw_only=True)
    _codebook: Codebook = field(kw_only=True)

    @property
    def learned(self) -> Pipeline:
        """With any part that was replaced in this one."""
        parts = {name: getattr(self, name) for name in _SHARED_PARTS}
        changed = {
            name: own for name, own in parts.items() if own is not getattr(self._learned, name)
        }
        return replace(self._learned, **changed) if changed else self._learned

    @cached_property
    def codebook(self) -> Codebook:
        return self._codebook

    @cached_property
    def classes(self) -> list[Any]:
        return self.codebook.topics

    def read(self, corpus: Corpus) -> Predictions:
        return self.view(self.learned.read(corpus))

    def view(self, predictions: Predictions) -> Predictions:
        own, merged = self.learned.view(predictions), self.codebook.merged
        merges = self.codebook.merges
        return own._replace(
            sentence_shares=merged(own.sentence_shares),
            mentions=self.any_mention(own.mentions, merged) if merges else own.mentions,
            learned=own,
        )

    def decide(self, predictions: Predictions) -> Decision:
        """A text that is torn between two parts of a merged topic is sure of the whole."""
        codebook, own = self.codebook, predictions.learned
        assert own
        decision = self.learned.decide(own)
        if not codebook.merges:
            return decision
        folded = np.zeros_like(own.sentence_shares)
        folded[:, codebook.leaders] = predictions.sentence_shares
        confidence = self.own_confidence(own._replace(sentence_shares=folded))
        is_known = own.corpus.by_document(row_sums(folded), own.corpus.word_counts) > 0
        confidence = self.capped(confidence * (is_known & ~own.no_topic), decision.in_domain)
        shares = codebook.merged(decision.shares)
        is_same = codebook.places[decision.shares.argmax(axis=1)] == shares.argmax(axis=1)
        confidence = np.maximum(confidence, decision.confidence * is_same)
        named = with_largest(codebook.merged(decision.named), shares)
        return Decision(shares, confidence, named, decision.in_domain)


def regrouped(pipeline: Pipeline, codebook: Codebook) -> Pipeline:
    learned = pipeline.learned
    if codebook == Codebook.plain(learned.classes):
        return learned
    parts = {entry.name: getattr(learned, entry.name) for entry in fields(Pipeline)}
    parts["prior"] = codebook.merged(learned.prior)
    if learned.subtopics:
        parts["subtopics"] = _subtopics(learned.subtopics, codebook)
    if learned.held_out is not None:
        parts["held_out"] = _held_out(learned, codebook)
    return Regrouped(**parts, _learned=learned, _codebook=codebook)


def _subtopics(found: SubTopics, codebook: Codebook) -> SubTopics:
    by_topic = [
        MergedTopics.of(
            [found.by_class[label] for label in np.flatnonzero(codebook.places == place)]
        )
        for place in range(len(codebook.topics))
    ]
    return replace(found, classes=codebook.topics, by_class=by_topic)


def _held_out(learned: Pipeline, codebook: Codebook) -> pd.DataFrame:
    """An answer is right too where the text's label was merged with it."""
    assert learned.held_out is not None
    table = learned.held_out
    places = codebook.places[pd.Index(learned.classes).get_indexer(table["suggestion"])]
    right: Array = table["right"].to_numpy(bool)
    if codebook.merges and (true := learned.held_out_labels()) is not None:
        right = right | (codebook.merged(true)[np.arange(len(places)), places] > 0)
    return table.assign(suggestion=np.array(codebook.topics, object)[places], right=right)
