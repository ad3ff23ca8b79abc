"""How good a table of sub-topics is."""

import numpy as np
import pandas as pd

from softnn.core.arrays import Array
from softnn.pipeline.answers import Predictions
from softnn.pipeline.pipeline import Pipeline
from softnn.text.copies import copy_groups, one_of_each
from softnn.text.folds import hold_out
from softnn.topics.coherence import coherence, diversity
from softnn.topics.earlier import likeness
from softnn.topics.index import ReferenceIndex

LEAST_REFERENCE = 50  # distinct texts; in fewer, hardly any pair of words is seen together
_PARTS = 3  # one of these is held out
_SCORES = ["npmi", "npmi_strict", "coverage"]


def score_topics(
    topics: pd.DataFrame, index: ReferenceIndex
) -> tuple[pd.DataFrame, dict[str, float]]:
    return with_scores(topics, coherence(topics["words"], index))


def with_scores(
    topics: pd.DataFrame, scores: pd.DataFrame | None
) -> tuple[pd.DataFrame, dict[str, float]]:
    """The table with each topic's `npmi`, and the means over all topics."""
    scores = pd.DataFrame(np.nan, topics.index, _SCORES) if scores is None else scores
    by_class = [diversity(words) for _, words in topics.groupby("class", sort=False)["words"]]
    summary = {
        "n_topics": len(topics),
        **scores[_SCORES].mean().to_dict(),
        "diversity": float(np.mean(by_class)) if by_class else np.nan,
    }
    return topics.assign(npmi=scores["npmi"].round(4).to_numpy()), summary


def held_out_texts(predictions: Predictions, seed: int | None) -> tuple[Array, Array]:
    """The texts to fit on, and one from each of the other groups of near-copies to score on."""
    corpus, groups = predictions.corpus, copy_groups(predictions.corpus)
    usable = np.flatnonzero(corpus.has_text & ~predictions.no_topic)
    classes = corpus.document_shares(predictions.sentence_shares)[usable].argmax(axis=1)
    is_held = hold_out(classes, groups[usable], _PARTS, np.random.default_rng(seed))
    held = usable[is_held]
    return usable[~is_held], np.sort(held[one_of_each(groups[held])])


def held_out_coherence(
    pipeline: Pipeline,
    predictions: Predictions,
    method: str,
    seed: int | None,
    unit: tuple[int | None, int],
) -> tuple[pd.DataFrame | None, int]:
    """A row of `coherence` for each sub-topic, or None; and the number of texts to score on.

    Words are chosen to go together in the texts of their fit, so those cannot score them. The
    search is made again without some texts, and a topic gets the score of its twin on these.
    """
    fitting, held = held_out_texts(predictions, seed)
    if len(held) < LEAST_REFERENCE:
        return None, len(held)
    found = pipeline.subtopics
    assert found
    twins = pipeline.find_subtopics(predictions.take(fitting), method, found.asked, seed)
    index = ReferenceIndex.from_texts(list(map(predictions.corpus.own_text, held)), *unit)
    places, first = [], 0
    for own, other in zip(found.by_class, twins.by_class, strict=True):
        has_twins = own.words and other.words
        places += (
            list(first + likeness(own, other).argmax(axis=1))
            if has_twins
            else [-1] * len(own.words)
        )
        first += len(other.words)
    return coherence(twins.table()["words"], index).reindex(places), len(held)
