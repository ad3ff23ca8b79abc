"""From the shares of sentences to what a user is told of each document."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from softnn.core.arrays import Array, normalise_rows, offsets_of, row_sums, take_rows
from softnn.core.memory import collector_paused
from softnn.data.labels import share_columns, share_table
from softnn.text.corpus import Corpus

UNCERTAIN = "Uncertain"
_DECIMALS = 5  # past these, a sum of float32 shares is noise
_LEAST_BELONGING = 0.2  # of a sentence, for it to count toward a class's sub-topics
_LEAST_ON_TOPIC = 0.5  # for a sentence to have a topic, beside the most on-topic one of its text
_SECOND_TOPIC, _LEAST_SECOND = 0.4, 0.2  # of a sentence's largest share; and of the sentence


class Predictions(NamedTuple):
    """What a model made of some texts."""

    corpus: Corpus
    sentence_shares: Array  # a row sums to the sentence's `on_topic`
    no_topic: Array  # (n_docs,)
    mentions: Array  # (n_docs, n_classes) the probability that each topic is in the text
    is_aside: Array  # (n_sentences,) see `Asides`
    sentiment: Array | None = None  # (n_sentences,) from -1 to 1
    learned: "Predictions | None" = None  # under a codebook: for the labels that the model learned

    def take(self, docs: Array) -> "Predictions":
        """`docs` are sorted places."""
        if len(docs) == len(self.corpus):
            return self
        sentences, _ = take_rows(self.corpus.sentence_offsets, docs)
        return Predictions(
            self.corpus.take(docs),
            self.sentence_shares[sentences],
            self.no_topic[docs],
            self.mentions[docs],
            self.is_aside[sentences],
            None if self.sentiment is None else self.sentiment[sentences],
            self.learned.take(docs) if self.learned else None,
        )

    def on_topic(self) -> Array:
        """Of each sentence."""
        found = row_sums(self.sentence_shares).astype(float).round(_DECIMALS).clip(max=1)
        return found * ~self.no_topic[self.corpus.sentence_docs]

    def has_topic(self) -> Array:
        """A mask of the sentences. A model may be unsure of a whole text, so this is relative."""
        on_topic, docs, most = (
            self.on_topic(),
            self.corpus.sentence_docs,
            np.zeros(len(self.corpus)),
        )
        np.maximum.at(most, docs, on_topic)
        return on_topic > _LEAST_ON_TOPIC * most[docs]

    def by_class(self) -> sparse.csc_array:
        """How far each sentence belongs to each class. One with no topic belongs to none."""
        sentences, classes = np.nonzero(self.sentence_shares >= _LEAST_BELONGING)
        kept = self.has_topic()[sentences]
        places = sentences[kept], classes[kept]
        return sparse.csc_array((self.sentence_shares[places], places), self.sentence_shares.shape)


def or_prior(shares: Array, prior: Array) -> Array:
    """Where nothing is known, the shares are those of the training texts."""
    return np.where(shares.any(axis=1, keepdims=True), shares, prior)


def answer_table(
    predictions: Predictions,
    classes: list[Any],
    shares: Array,
    confidence: Array,
    named: Array,
) -> pd.DataFrame:
    """A text with no `named` topic gets no answer. The table takes over `shares`."""
    corpus, sure = predictions.corpus, named.any(axis=1)
    no_text = ~corpus.has_text
    names = np.array(classes, dtype=object)
    predicted = np.where(sure, names[shares.argmax(axis=1)], UNCERTAIN)
    predicted[no_text] = None

    statuses = np.array(["uncertain", "ok", "no_topic", "no_text"], object)
    answers = {
        "predicted": pd.Series(predicted, dtype=object),
        "status": statuses[np.select([no_text, predictions.no_topic], [3, 2], sure)],
        "confidence": np.where(no_text, np.nan, confidence),
        "topics": topic_lists(named, shares, classes),
    }
    shares[no_text] = np.nan
    table = pd.concat([pd.DataFrame(answers), share_table(shares, classes)], axis=1)
    on_topic = predictions.on_topic()
    words = corpus.by_document(np.stack([on_topic, 1 - on_topic], axis=1), corpus.word_counts)
    words[:, 1] += corpus.cut_words()
    return table.assign(on_topic=np.where(no_text, np.nan, normalise_rows(words)[:, 0]))


def topic_lists(named: Array, shares: Array, classes: list[Any]) -> pd.Series:
    """Each row's named topics, the largest first."""
    rows, places = np.divmod(np.flatnonzero(named), named.shape[1])
    order = np.lexsort((-shares[rows, places], rows))
    names = np.fromiter(classes, object, len(classes))[places[order]]
    counts, topics = np.bincount(rows, minlength=len(named)), np.empty(len(named), object)
    starts = offsets_of(counts)
    with collector_paused():
        for count in pd.unique(counts).tolist():  # NumPy makes lists of one length quickly
            own = np.flatnonzero(counts == count)
            lists = names[starts[own, None] + np.arange(count)].tolist()
            topics[own] = np.fromiter(lists, object, len(own))
    return pd.Series(topics, dtype=object)


def with_mentions(table: pd.DataFrame, classes: list[Any]) -> pd.DataFrame:
    """With a column `has_<label>` for each label: 1 where it is among the row's `topics`."""
    places = {name: place for place, name in enumerate(classes)}
    has = np.zeros((len(table), len(classes)), np.int64)
    for row, topics in enumerate(table["topics"].tolist()):
        has[row, [places[name] for name in topics if name in places]] = 1
    columns = [f"has_{name}" for name in classes]
    return pd.concat([table, pd.DataFrame(has, table.index, columns)], axis=1)


def answer_shares(answers: pd.DataFrame) -> Array:
    """Those of an `answer_table`, with zeros for a row that has no text."""
    return answers[share_columns(answers.columns)].fillna(0).to_numpy(float)


def sentence_table(predictions: Predictions, classes: list[Any], prior: Array) -> pd.DataFrame:
    starts, ends = predictions.corpus.spans.T
    table = pd.DataFrame({"row": predictions.corpus.sentence_docs, "start": starts, "end": ends})
    table["text"] = pd.Series(predictions.corpus.source_texts(), dtype=object)
    shares = or_prior(normalise_rows(predictions.sentence_shares), prior)
    largest = shares.max(axis=1, keepdims=True)
    named = shares >= np.clip(_SECOND_TOPIC * largest, _LEAST_SECOND, largest)
    named &= predictions.has_topic()[:, None]
    return pd.concat([table, share_table(shares, classes)], axis=1).assign(
        on_topic=predictions.on_topic(), topics=topic_lists(named, shares, classes)
    )
