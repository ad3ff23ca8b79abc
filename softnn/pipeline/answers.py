"""From the shares of sentences to what a user is told of each document."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from softnn.core.arrays import Array, normalise_rows, take_rows
from softnn.data.labels import share_columns, share_table
from softnn.text.corpus import Corpus

UNCERTAIN = "Uncertain"
_LEAST_BELONGING = 0.2  # of a sentence, for it to count toward a class's sub-topics


class Predictions(NamedTuple):
    """What a model made of some texts."""

    corpus: Corpus
    sentence_shares: Array  # what belongs to a label for non-answers is left out of each row
    no_topic: Array  # (n_docs,)
    margins: Array | None = None  # these two as in `Output`
    mentions: Array | None = None

    def take(self, docs: Array) -> "Predictions":
        """`docs` are sorted places."""
        if len(docs) == len(self.corpus):
            return self
        sentences, _ = take_rows(self.corpus.sentence_offsets, docs)
        by_doc = (None if part is None else part[docs] for part in (self.margins, self.mentions))
        return Predictions(
            self.corpus.take(docs), self.sentence_shares[sentences], self.no_topic[docs], *by_doc
        )

    def by_class(self) -> sparse.csc_array:
        """How far each sentence belongs to each class. Non-answers belong to none."""
        sentences, classes = np.nonzero(self.sentence_shares >= _LEAST_BELONGING)
        kept = ~self.no_topic[self.corpus.sentence_docs[sentences]]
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
    sure: Array,
    mentioned: Array,
) -> pd.DataFrame:
    no_text = ~predictions.corpus.has_text
    names = np.array(classes, dtype=object)
    predicted = np.where(sure, names[shares.argmax(axis=1)], UNCERTAIN)
    predicted[no_text] = None

    topics: list[list[Any]] = [[] for _ in range(len(shares))]
    docs, places = np.nonzero(mentioned & sure[:, None])
    largest_first = np.argsort(-shares[docs, places], kind="stable")
    for doc, name in zip(docs[largest_first].tolist(), names[places[largest_first]], strict=True):
        topics[doc].append(name)

    statuses = np.array(["uncertain", "ok", "no_topic", "no_text"], object)
    answers = {
        "predicted": pd.Series(predicted, dtype=object),
        "status": statuses[np.select([no_text, predictions.no_topic], [3, 2], sure)],
        "confidence": np.where(no_text, np.nan, confidence),
        "topics": pd.Series(topics, dtype=object),
    }
    shares = np.where(no_text[:, None], np.nan, shares)
    return pd.concat([pd.DataFrame(answers), share_table(shares, classes)], axis=1)


def answer_shares(answers: pd.DataFrame) -> Array:
    """Those of an `answer_table`, with zeros for a row that has no text."""
    return answers[share_columns(answers.columns)].fillna(0).to_numpy(float)


def sentence_table(predictions: Predictions, classes: list[Any], prior: Array) -> pd.DataFrame:
    starts, ends = predictions.corpus.spans.T
    table = pd.DataFrame({"row": predictions.corpus.sentence_docs, "start": starts, "end": ends})
    table["text"] = pd.Series(predictions.corpus.sentence_texts(), dtype=object)
    shares = or_prior(normalise_rows(predictions.sentence_shares), prior)
    return pd.concat([table, share_table(shares, classes)], axis=1)
