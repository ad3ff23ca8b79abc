"""From the shares of sentences to what a user is told of each document."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from softnn.core.arrays import Array
from softnn.data.labels import share_table
from softnn.models.confidence import Confidence, present_topics
from softnn.text.corpus import Corpus
from softnn.text.non_answers import non_answers

UNCERTAIN = "Uncertain"
LEAST_CONFIDENCE = 0.5
_LEAST_BELONGING = 0.2  # of a sentence, for it to count toward a class's sub-topics


def or_prior(shares: Array, prior: Array) -> Array:
    """Where nothing is known, the shares are those of the training texts."""
    return np.where(shares.any(axis=1, keepdims=True), shares, prior)


def answer_table(
    corpus: Corpus, sentence_shares: Array, classes: list[Any], prior: Array, confidence: Confidence
) -> pd.DataFrame:
    shares = corpus.document_shares(sentence_shares)
    no_text, no_topic = ~corpus.has_text, non_answers(corpus)
    chances = np.where(shares.any(axis=1) & ~no_topic, confidence(corpus, sentence_shares), 0)
    sure = chances >= LEAST_CONFIDENCE
    shares = or_prior(shares, prior)

    names = np.array(classes, dtype=object)
    predicted = np.where(sure, names[shares.argmax(axis=1)], UNCERTAIN)
    predicted[no_text] = None
    topics: list[list[Any]] = [[] for _ in range(len(corpus))]
    docs, places = np.nonzero(present_topics(shares, confidence.presence) & sure[:, None])
    largest_first = np.argsort(-shares[docs, places], kind="stable")
    for doc, name in zip(docs[largest_first].tolist(), names[places[largest_first]], strict=True):
        topics[doc].append(name)
    chances[no_text] = shares[no_text] = np.nan
    answers = {
        "predicted": pd.Series(predicted, dtype=object),
        "status": np.select([no_text, no_topic, sure], ["no_text", "no_topic", "ok"], "uncertain"),
        "confidence": chances,
        "topics": pd.Series(topics, dtype=object),
    }
    return pd.concat([pd.DataFrame(answers), share_table(shares, classes)], axis=1)


def sentence_table(
    corpus: Corpus, sentence_shares: Array, classes: list[Any], prior: Array
) -> pd.DataFrame:
    starts, ends = corpus.spans.T
    places = pd.DataFrame({"start": starts, "end": ends, "text": corpus.sentence_texts()})
    return pd.concat([places, share_table(or_prior(sentence_shares, prior), classes)], axis=1)


def sentences_by_class(corpus: Corpus, sentence_shares: Array) -> sparse.csc_array:
    """How far each sentence belongs to each class. Non-answers belong to none."""
    sentences, classes = np.nonzero(sentence_shares >= _LEAST_BELONGING)
    kept = ~non_answers(corpus)[corpus.sentence_docs[sentences]]
    places = sentences[kept], classes[kept]
    return sparse.csc_array((sentence_shares[places], places), shape=sentence_shares.shape)
