"""A model with all that is built on it: confidence, thresholds, and what it knows of its texts."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from softnn.calibration.confidence import Confidence
from softnn.calibration.earlier_mentions import EarlierMentions
from softnn.calibration.mentions import USUAL_THRESHOLD, Mentions, rough_mentions
from softnn.calibration.out_of_domain import DomainModel
from softnn.calibration.quantification import Quantifier
from softnn.calibration.thresholds import LEAST_CONFIDENCE, Thresholds
from softnn.calibration.training_labels import TrainingLabels
from softnn.core.arrays import Array, row_sums
from softnn.core.errors import InputError
from softnn.core.lookup import first_with
from softnn.core.threads import side_by_side
from softnn.data.dataset import Columns
from softnn.data.labels import label_key
from softnn.models.protocol import HasOutput, HasVectors, Model, Output
from softnn.pipeline.answers import Predictions, answer_shares, answer_table
from softnn.pipeline.codebook import Codebook
from softnn.sentiment.highlights import Judgements
from softnn.sentiment.model import Sentiment
from softnn.sentiment.topics import by_topic
from softnn.text.asides import Asides, hidden, without
from softnn.text.corpus import Corpus
from softnn.text.non_answers import non_answers
from softnn.text.seen import SeenTexts
from softnn.topics.subtopics import SubTopics

# A text has no topic where its `on_topic` is under the first, and no mention is as probable.
_NEXT_TO_NOTHING, _PROBABLE = 0.15, 0.5
_SENTIMENT_DECIMALS = 3


class Decision(NamedTuple):
    shares: Array
    confidence: Array
    named: Array  # a mask of the topics, which stand only if the text is sure enough
    in_domain: Array | None  # the scores that the off-topic rule went by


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
    sentiment: Sentiment | None = None

    @property
    def learned(self) -> "Pipeline":
        """Without any codebook."""
        return self

    @cached_property
    def codebook(self) -> Codebook:
        return Codebook.plain(self.classes)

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
            return self.view(self._read(corpus, is_aside))
        is_hidden = hidden(corpus, is_aside)
        own = self._read(without(corpus, is_hidden), is_aside[~is_hidden])
        shares = np.zeros((corpus.n_sentences, len(self.classes)), own.sentence_shares.dtype)
        shares[~is_hidden] = own.sentence_shares
        return self.view(own._replace(corpus=corpus, sentence_shares=shares, is_aside=is_aside))

    def document_shares(self, corpus: Corpus) -> Array:
        """Those that follow from `read`, with no time spent on mentions or sentiment."""
        is_aside = self.find_asides(corpus)
        shares = self._output(shown := without(corpus, hidden(corpus, is_aside))).sentence_shares
        shares = shares if self.is_topic.all() else shares[:, self.is_topic]
        found = shown.document_shares(self.codebook.merged(shares))
        if is_aside.any():
            found[corpus.by_document(~is_aside) == 0] = 0
        return found

    def _output(self, corpus: Corpus) -> Output:
        model = self.model
        output = (
            model.output(corpus)
            if isinstance(model, HasOutput)
            else Output(np.asarray(model.sentence_shares(corpus)))
        )
        if (shape := output.sentence_shares.shape) != (corpus.n_sentences, len(self.is_topic)):
            raise InputError(
                f"model={self.name} gave shares of the shape {shape}. sentence_shares must "
                "give a row for each sentence and a column for each class."
            )
        return output

    def _read(self, corpus: Corpus, is_aside: Array) -> Predictions:
        shares, margins, named = self._output(corpus)
        no_topic = non_answers(corpus, self.claimed)
        is_known = row_sums(shares) > 0
        if not self.is_topic.all():
            no_topic |= corpus.document_shares(shares)[:, ~self.is_topic].sum(axis=1) > 0.5
            shares = shares[:, self.is_topic]
            margins, named = (a if a is None else a[:, self.is_topic] for a in (margins, named))
        shares = shares * ~is_aside[:, None] if is_aside.any() else shares
        mentions = self._mentions(*_without(corpus, shares, is_aside), margins, named)
        if self.asides:
            on_topic = corpus.by_document(row_sums(shares), corpus.word_counts)
            understood = corpus.by_document(is_known | is_aside, corpus.word_counts)
            few = np.flatnonzero(on_topic < _NEXT_TO_NOTHING * understood)
            no_topic[few] |= (mentions[few].max(axis=1) < _PROBABLE) | (on_topic[few] == 0)
        return Predictions(corpus, shares, no_topic, mentions, is_aside)

    def view(self, predictions: Predictions) -> Predictions:
        """As this pipeline would have made them, from those of its model under any codebook."""
        own = predictions.learned or predictions
        if self.sentiment and own.sentiment is None:
            return own._replace(sentiment=self.sentiment(own.corpus, own.sentence_shares))
        return own if self.sentiment or own.sentiment is None else own._replace(sentiment=None)

    def any_mention(self, mentions: Array, summed: Callable[[Array], Array]) -> Array:
        """The probability of any of a group's topics. Single labels exclude each other."""
        if self.quantifier and self.quantifier.plain_errors is None:
            return summed(mentions).clip(max=1)
        return -np.expm1(summed(np.log1p(-mentions.astype(float).clip(max=1 - 1e-12))))

    def sentence_vectors(self, corpus: Corpus) -> Array | None:
        return self.model.sentence_vectors(corpus) if isinstance(self.model, HasVectors) else None

    def find_subtopics(
        self,
        predictions: Predictions,
        method: str,
        n_topics: int | str,
        seed: int | None,
        earlier: SubTopics | None = None,
    ) -> SubTopics:
        from softnn.topics.search import find_subtopics  # predicting needs none of its imports

        texts = predictions.corpus, predictions.by_class(), self.classes
        return find_subtopics(*texts, method, n_topics, seed, self.sentence_vectors, earlier)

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
        return with_largest(np.array(named, np.float32), shares)

    def own_confidence(self, predictions: Predictions) -> Array:
        """Before the off-topic rule."""
        is_aside, shares = predictions.is_aside, predictions.sentence_shares
        return self.confidence(*_without(predictions.corpus, shares, is_aside))

    def decide(self, predictions: Predictions) -> Decision:
        corpus = predictions.corpus
        shares, confidence, in_domain = side_by_side(
            corpus.n_sentences,
            lambda: corpus.document_shares(predictions.sentence_shares),
            lambda: self.own_confidence(predictions),
            lambda: self._domain_scores(predictions),
        )
        is_known = row_sums(shares) > 0
        confidence = self.capped(confidence * (is_known & ~predictions.no_topic), in_domain)
        shares[~is_known] = self.prior
        least = self.mentions.thresholds if self.mentions else USUAL_THRESHOLD
        named = with_largest(predictions.mentions >= least, shares)
        return Decision(shares, confidence, named, in_domain)

    def _domain_scores(self, predictions: Predictions) -> Array | None:
        if not (self.domain and self.thresholds.off_topic):
            return None
        corpus = predictions.corpus
        return self.domain(without(corpus, hidden(corpus, predictions.is_aside)))

    def capped(self, confidence: Array, in_domain: Array | None) -> Array:
        """After the off-topic rule."""
        if in_domain is None or not self.thresholds.off_topic:
            return confidence
        ceiling = self.thresholds.off_topic.ceiling(in_domain, confidence)
        return np.minimum(confidence, ceiling * min(self.thresholds.confidence, LEAST_CONFIDENCE))

    def answers(self, predictions: Predictions, mentions: bool = False) -> pd.DataFrame:
        shares, confidence, named, _ = self.decide(predictions)
        named = named & ((confidence >= self.thresholds.confidence) & (confidence > 0))[:, None]
        table = answer_table(predictions, self.classes, shares, confidence, named)
        return self.completed(table, predictions, named, mentions)

    def completed(
        self,
        table: pd.DataFrame,
        predictions: Predictions,
        named: Array,
        mentions: bool = False,
        given: Judgements | None = None,
    ) -> pd.DataFrame:
        """With the columns that follow from the shares and from the `named` topics."""
        codebook = self.codebook
        if not (mentions or codebook.parents or self.sentiment):
            return table
        named, more = codebook.with_parents(named), list[tuple[str, list[Any], Array]]()
        if codebook.parents:
            sums = codebook.of_parents(answer_shares(table))
            sums[~predictions.corpus.has_text] = np.nan
            more.append(("parent_share", codebook.parents, sums))
        if self.sentiment:
            felt = np.where(named, self.topic_sentiment(predictions, given), np.nan)
            more.append(("sentiment", codebook.names, felt.round(_SENTIMENT_DECIMALS)))
        if mentions:
            more.append(("has", codebook.names, named.astype(np.int64)))
        parts = [
            pd.DataFrame(values, table.index, [f"{prefix}_{name}" for name in names])
            for prefix, names, values in more
        ]
        stale = [name for part in parts for name in part.columns if name in table]
        return pd.concat([table.drop(columns=stale), *parts], axis=1)

    def held_out_labels(self) -> Array | None:
        """The true shares of the rows of `held_out`; zeros where they were not kept."""
        if self.labels is None or self.held_out is None or not len(self.labels.fingerprints):
            return None
        rows = first_with(self.labels.fingerprints, self.held_out["fingerprint"].to_numpy())
        return self.codebook.merged(self.labels.shares[rows].toarray() * (rows >= 0)[:, None])

    def topic_sentiment(self, predictions: Predictions, given: Judgements | None = None) -> Array:
        """For each text, that of the topics and then of their parents. `given` is by label."""
        own = predictions.learned or predictions
        assert own.sentiment is not None
        return by_topic(
            own.corpus, own.sentiment, own.sentence_shares, self.codebook.grouped, given
        )


def _without(corpus: Corpus, shares: Array, is_aside: Array) -> tuple[Corpus, Array]:
    return without(corpus, is_aside), shares[~is_aside] if is_aside.any() else shares


def with_largest(named: Array, shares: Array) -> Array:
    named[np.arange(len(shares)), shares.argmax(axis=1)] = row_sums(shares) > 0
    return named
