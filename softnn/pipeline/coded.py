"""Rows that the user coded, with the user's answer in place of the model's."""

from typing import Any

import numpy as np
import pandas as pd

from softnn.core.arrays import Array, normalise_rows
from softnn.data.labels import Targets, share_columns
from softnn.metrics.shares import nearest_truth
from softnn.pipeline.answers import UNCERTAIN, Predictions, answer_shares, topic_lists
from softnn.pipeline.pipeline import Pipeline
from softnn.sentiment.highlights import Judgements, judgements

_LEAST_LISTED = 0.01  # a listed code is somewhere in the text, even where the model finds none


def known_shares(targets: Targets | None, classes: list[Any], answers: pd.DataFrame) -> Array:
    """The shares of the labelled texts. A list of labels takes the model's proportions."""
    shares = answer_shares(answers)
    if targets is None:
        return np.zeros(shares.shape)
    true = normalise_rows(targets.over(classes).shares[:, : len(classes)])
    known, lists = nearest_truth(true, targets.is_list, shares), targets.is_list
    known[lists] = normalise_rows(np.maximum(known[lists], _LEAST_LISTED * (true[lists] > 0)))
    return known * (answers["status"] != "no_text").to_numpy()[:, None]


def named_topics(answers: pd.DataFrame, classes: list[Any]) -> Array:
    """The column `topics` as a mask."""
    lists = answers["topics"].tolist()
    rows = np.repeat(np.arange(len(lists)), list(map(len, lists)))
    places = pd.Index(classes, dtype=object).get_indexer([name for own in lists for name in own])
    named = np.zeros((len(lists), len(classes)), bool)
    named[rows[places >= 0], places[places >= 0]] = True
    return named


def given_sentiment(
    pipeline: Pipeline, predictions: Predictions, targets: Targets | None
) -> Judgements | None:
    """`targets` have the labels that the model learned."""
    if pipeline.sentiment is None:
        return None
    return judgements(predictions.corpus, targets, pipeline.learned.classes)


def coded_answers(
    pipeline: Pipeline,
    predictions: Predictions,
    answers: pd.DataFrame,
    targets: Targets | None,
    mentions: bool,
) -> pd.DataFrame:
    """The table of `shares.csv`. `targets` have the labels that the model learned."""
    topics = pipeline.codebook.as_topics(targets) if targets else None
    table = with_codes(answers, topics, pipeline.classes, pipeline.no_topic)
    named = named_topics(table, pipeline.classes)
    given = given_sentiment(pipeline, predictions, targets)
    return pipeline.completed(table, predictions, named, mentions, given)


def with_codes(
    answers: pd.DataFrame, targets: Targets | None, classes: list[Any], no_topic: list[Any]
) -> pd.DataFrame:
    """`coded_by` says whose answer each row has: `user` or `model`."""
    has_text = (answers["status"] != "no_text").to_numpy()
    is_coded = has_text & (targets.is_read if targets else False)
    whose = np.where(has_text, np.where(is_coded, "user", "model"), np.array(None))
    if targets is None:
        return answers.assign(coded_by=whose)
    topics = targets.without(no_topic).over(classes)  # any that the model lacks come last
    known, has_topic = known_shares(topics, classes, answers), topics.labelled
    order = np.hstack([known, np.zeros_like(topics.shares[:, len(classes) :])])
    named = topic_lists(topics.shares > 0, order, topics.classes).set_axis(answers.index)
    on_topic = answers["on_topic"].replace(0, 1).to_numpy()
    if topics.on_topic is not None:
        on_topic = np.where(np.isnan(topics.on_topic), on_topic, topics.on_topic)
    own = {
        "predicted": np.array([names[0] if names else UNCERTAIN for names in named], object),
        "status": np.where(has_topic, "ok", "no_topic"),
        "confidence": has_topic * 1.0,
        "topics": named,
        "on_topic": on_topic * has_topic,
    }
    table = answers.assign(**{name: answers[name].mask(is_coded, own[name]) for name in own})
    table.loc[known.any(axis=1), share_columns(table.columns)] = known[known.any(axis=1)]
    return table.assign(coded_by=whose)
