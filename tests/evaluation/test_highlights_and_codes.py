"""Scores against highlights and against sets of codes."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, precision_score, recall_score

from softnn import InputError, compare, score

TEXTS = ["Hello to you. The parcel came late. I was charged.", "Have a nice day."]
MARKS = [[{"start": 14, "end": 35, "label": "a"}, {"start": 36, "end": 50, "label": "b"}], []]


def test_highlights_are_scored_by_words_with_no_topic_as_one_more():
    """The truths are (0.4, 0.3, 0.3) and (0, 0, 1)."""
    guess = pd.DataFrame({"share_a": [0.5, 1], "share_b": [0.5, 0], "on_topic": [0.8, 0.2]})
    for found in (
        score(MARKS, guess, texts=TEXTS),
        score(MARKS, guess.assign(text=TEXTS)),
        score(pd.DataFrame({"text": TEXTS, "highlights": MARKS}), guess),
    ):
        assert (found["n"], found["accuracy"]) == (2, 1)
        assert found["share_error"] == pytest.approx((0.1 + 0.2) / 2)
    always = score(MARKS, guess.drop(columns="on_topic"), texts=TEXTS)
    assert always["share_error"] == pytest.approx((0.3 + 1) / 2)
    assert score(MARKS, guess)["share_error"] == pytest.approx((21 / 35 - 0.5 + 0.2) / 2)
    partial = score(MARKS, guess, texts=TEXTS, unmarked="unknown")
    assert (partial["n"], partial["share_error"]) == (1, 0)
    assert score(MARKS, MARKS, texts=TEXTS)["share_error"] == pytest.approx(0)
    with pytest.raises(InputError, match="2 rows but 1 texts"):
        score(MARKS, guess, texts=TEXTS[:1])


def test_mentions_equal_scikit_learns(rng):
    true, named = rng.random((2, 200, 4)) < [0.6, 0.4, 0.2, 0.1]
    true[~true.any(axis=1), 0] = True
    names = np.array(["a", "b; c", "d", "e"])
    lists, topics = ([names[row].tolist() for row in own] for own in (true, named))
    table = pd.DataFrame(0.25, range(200), [f"share_{name}" for name in names])
    found = compare(
        lists,
        {
            "lists": topics,
            "table": table.assign(topics=topics),
            "sheet": table.assign(topics=list(map("; ".join, topics))),
        },
    )
    for metric, expected in {
        "micro_f1": f1_score(true, named, average="micro"),
        "macro_f1": f1_score(true, named, average="macro"),
        "precision": precision_score(true, named, average="micro"),
        "recall": recall_score(true, named, average="micro"),
    }.items():
        assert found[f"mention_{metric}"].tolist() == pytest.approx([expected] * 3)
