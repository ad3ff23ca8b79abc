"""The sentiment that people gave their highlights, for the sentences that those touch."""

from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from softnn.core.arrays import Array
from softnn.core.errors import InputError
from softnn.data.labels import Targets, label_key
from softnn.text.corpus import Corpus

_WORDS = {
    **dict.fromkeys(("positive", "pos", "happy", "very positive", "+"), 1.0),
    **dict.fromkeys(("negative", "neg", "unhappy", "very negative", "-"), -1.0),
    **dict.fromkeys(("neutral", "neu", "mixed", "conflict"), 0.0),
    **dict.fromkeys(("", "none", "unknown", "n/a", "na", "null"), np.nan),
}


class Judgements(NamedTuple):
    """One for each highlight that has a sentiment, and each sentence that it touches."""

    sentences: Array
    topics: Array  # places in the classes; -1 for another label
    scores: Array


def as_score(given: Any, row: int) -> float:
    """NaN where none was given."""
    if given is None or (isinstance(given, Real) and pd.isna(given)):
        return np.nan
    key = str(given).strip().lower()
    score = _WORDS.get(key, pd.to_numeric(key, errors="coerce"))
    if key not in _WORDS and not -1 <= score <= 1:
        raise InputError(
            f"Row {row + 1} has a highlight with the sentiment {str(given)[:40]!r}. Write "
            "positive, negative, neutral or mixed, or a number from -1 to 1."
        )
    return float(score)


def judgements(corpus: Corpus, targets: Targets | None, classes: list[Any]) -> Judgements:
    places, found = {label_key(name): place for place, name in enumerate(classes)}, []
    for doc in np.flatnonzero(targets.is_marked).tolist() if targets else ():
        assert targets and targets.marks is not None
        first, stop = corpus.sentence_offsets[doc : doc + 2]
        starts, ends = corpus.spans[first:stop].T
        for span in targets.marks[doc].highlights:
            if not np.isnan(score := as_score(span.sentiment, doc)):
                touched = first + np.flatnonzero((starts < span.end) & (span.start < ends))
                topic = places.get(label_key(span.label), -1)
                found += [(sentence, topic, score) for sentence in touched.tolist()]
    sentences, topics, scores = np.array(found, float).reshape(-1, 3).T
    return Judgements(sentences.astype(int), topics.astype(int), scores)
