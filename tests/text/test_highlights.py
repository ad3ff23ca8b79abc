import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from softnn import Corpus, InputError
from softnn.data.labels import as_targets
from softnn.text.highlights import by_words, sentence_labels

TEXT = "Hello there. The food was good but slow. Nice room!"
SPANS = [
    {"start": 17, "end": 21, "label": "food"},
    {"start": 35, "end": 39, "label": "Service", "sentiment": "negative"},
    {"start": 41, "end": 51, "label": "room"},
]


@pytest.mark.parametrize("write", [list, tuple, json.dumps, str, np.array])
def test_a_sentence_is_split_among_the_highlights_that_touch_it(write):
    cells = [write(SPANS), write([]), None, "service ", ["room", "food"]]
    targets = by_words(as_targets(cells), Corpus.from_texts([TEXT] * 5, "en"))
    assert [name.lower() for name in targets.classes] == ["service", "food", "room"]
    assert_allclose(targets.shares[0], [3 / 8, 3 / 8, 2 / 8])
    assert_allclose(targets.on_topic, [0.8, 0, np.nan, np.nan, np.nan])
    assert targets.is_read.tolist() == [True, True, False, True, True]
    assert targets.is_list.tolist() == [False, False, False, False, True]


def test_with_partial_highlights_the_other_sentences_are_unknown():
    targets, corpus = as_targets([SPANS, []]).partly_marked(), Corpus.from_texts([TEXT] * 2, "en")
    assert sentence_labels(corpus, targets).sum(axis=1).tolist() == [0, 1, 1, 0, 0, 0]
    assert targets.is_read.tolist() == targets.is_list.tolist() == [True, False]


def test_random_highlights_against_a_plain_search(example, rng):
    corpus, cells = Corpus.from_texts([*example["text"][:80], ""], "en"), []
    for text in corpus.texts:
        edges = np.sort(rng.permutation(len(text) + 1)[:4].reshape(-1, 2)) if text else []
        cells.append([{"start": a, "end": b, "label": int(rng.integers(3))} for a, b in edges])
    found = sentence_labels(corpus, as_targets(cells)).toarray()
    for row, doc, (start, end) in zip(found, corpus.sentence_docs, corpus.spans, strict=True):
        labels = {s["label"] for s in cells[doc] if s["start"] < end and start < s["end"]} or {3}
        assert_allclose(row, np.isin(range(4), list(labels)) / len(labels))


@pytest.mark.parametrize(
    "cell, message",
    [
        ([{"start": 5, "end": 2, "label": "a"}], "start before its end"),
        ([{"start": 0, "end": 2}], "needs a label"),
        ([{"start": "x", "end": 2, "label": "a"}, "b"], "Row 2 has the highlight"),
        ('[{"start": 0, "end": 2, "lab', "cut short"),
        ([{"start": 90, "end": 99, "label": "a"}], "has 51 characters"),
    ],
)
def test_wrong_highlights_name_their_row(cell, message):
    with pytest.raises(InputError, match=message):
        by_words(as_targets([SPANS, cell]), Corpus.from_texts([TEXT] * 2, "en"))
