import re

import numpy as np
import pandas as pd
import pytest

import softnn
from softnn.sentiment.model import ENGLISH
from softnn.sentiment.stock_answers import is_no_complaint

# Words that the tiny encoder lacks, so only the highlights can tell which is which.
FEELINGS = {"positive": "splendid", "negative": "dreadful"}


def reviews(single, rng):
    """Two comments each, with their own topics and feelings."""
    texts, cells = [], []
    for first, second in zip(single[::2].itertuples(), single[1::2].itertuples(), strict=False):
        text, spans = "", []
        for row in (first, second):
            feeling = rng.choice(list(FEELINGS))
            words = re.findall(r"[a-z]{4,}", row.text.lower())[:7]
            said = f"{FEELINGS[feeling].title()} {' '.join(words)}. "
            span = {"start": len(text), "end": len(text) + len(said) - 1}
            text, spans = text + said, [*spans, span | {"label": row.label, "sentiment": feeling}]
        texts.append(text)
        cells.append(spans)
    return texts, cells


def test_it_learns_from_highlights_and_is_saved(single, tiny_encoder, rng, tmp_path):
    texts, cells = reviews(single[:300], rng)
    options = {"model_options": {"context": False}, "sentiment": tiny_encoder, "language": "en"}
    model = softnn.SoftClassifier("linear", **options).fit(texts[:110], cells[:110])
    answers = model.annotate([*texts[110:], ""], mentions=True)
    agreed = [
        (answers[f"sentiment_{span['label']}"][row] > 0) == (span["sentiment"] == "positive")
        for row, (one, other) in enumerate(cells[110:])
        for span in (one, other)
        if one["label"] != other["label"] and answers[f"has_{span['label']}"][row]
    ]
    assert len(agreed) > 30 and np.mean(agreed) > 0.85
    felt = answers.filter(like="sentiment_")
    assert (felt.notna().to_numpy() == answers.filter(like="has_")).all(axis=None)
    assert felt.abs().max(axis=None) <= 1

    sentences = model.sentences(texts[110:111])
    label = answers["predicted"][0]
    weights = sentences[f"share_{label}"] * sentences["on_topic"]
    expected = np.average(sentences["sentiment"], weights=weights)
    assert answers[f"sentiment_{label}"][0] == pytest.approx(expected, abs=2e-3)

    model.save(tmp_path / "model")
    loaded = softnn.load(tmp_path / "model")
    pd.testing.assert_frame_equal(loaded.annotate([*texts[110:], ""], mentions=True), answers)
    assert not loaded.with_sentiment(False).annotate(texts[:2]).filter(like="sentiment").size


def test_a_sentiment_that_cannot_be_read_is_refused_before_the_fit(tiny_encoder):
    cells = [[{"start": 0, "end": 4, "label": name, "sentiment": 5}] for name in "ab"]
    with pytest.raises(softnn.InputError, match=r"Row 1 .* sentiment '5'"):
        softnn.SoftClassifier(sentiment=tiny_encoder).fit(["Late again.", "Paid twice."], cells)


def test_each_topic_has_its_own_sentiment_with_no_labels(linear, hub):
    hub(ENGLISH)
    texts = [
        "The parcel came a day early, and the courier was lovely. I was charged twice, and the invoice is a mess.",
        "The parcel was a week late, and the courier was rude. The invoice was clear, and paying by card was easy.",
    ]
    felt = linear.with_sentiment().annotate(texts)[["sentiment_delivery", "sentiment_billing"]]
    assert linear.with_sentiment().sentences(["Nothing. None."])["sentiment"].min() >= 0
    assert np.sign(felt).to_numpy().tolist() == [[1, -1], [-1, 1]]


def test_stock_answers_are_no_complaints():
    stock = [
        "Nothing.",
        "Did not answer",
        "I can’t think of anything else.",
        "It couldn't have been better!",
    ]
    others = ["Nothing got better.", "They did not answer.", "It could have been better.", "😡"]
    found = is_no_complaint(softnn.Corpus.from_texts([*stock, *others], "en"))
    assert found.tolist() == [True] * len(stock) + [False] * len(others)
