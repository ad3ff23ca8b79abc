"""The correction of totals is for fresh texts. Training texts count by their labels."""

import numpy as np
import pandas as pd
import pytest

import softnn
from softnn.analysis.corpus import analyse
from softnn.analysis.totals import Rows, Tally
from softnn.text.corpus import Corpus

STOCK = "good service"
WORDS = ["".join(w) for w in np.random.default_rng(0).choice(list("bcdfgklmnprt"), (1500, 7))]


def draw(seed, n, length, prior=(0.7, 0.3)):
    """Most words are noise, which a model can learn by heart but not use on fresh texts."""
    rng = np.random.default_rng(seed)
    labels = rng.choice(2, n, p=prior)
    telling = 20 * labels[:, None] + rng.integers(20, size=(n, length))
    words = np.where(rng.random((n, length)) < 0.1, telling, rng.integers(1500, size=(n, length)))
    texts = [" ".join(WORDS[word] for word in row) for row in words]
    return pd.DataFrame({"text": texts, "label": np.array(["a", "b"])[labels]})


@pytest.fixture(scope="module", params=[8, 14], ids=["short", "long"])
def fitted(request):
    stock = pd.DataFrame({"text": [STOCK] * 20, "label": "a"})
    table = pd.concat([draw(1, 500, request.param), stock], ignore_index=True)
    unlabelled = draw(2, 100, request.param)["text"]
    model = softnn.SoftClassifier("linear", language="en", model_options={"context": False})
    model.fit([*table["text"], *unlabelled], [*table["label"], *[None] * 100])
    return model, table, unlabelled, request.param


def test_totals_of_the_training_texts_are_their_labels(fitted, command, monkeypatch):
    model, table, *_ = fitted
    model.save("model")
    pipeline, predictions = softnn.load("model").pipeline_, model.read(table["text"])
    answers = pipeline.answers(predictions)
    true = (table["label"] == "a")[answers["confidence"] > 0].mean()

    def error(totals):
        return abs(totals.set_index("topic")["share"]["a"] - true)

    assert error(Tally.of(Rows.of(pipeline, predictions, answers)).totals(pipeline)) > 0.02
    assert error(model.totals(table["text"])) < 1e-6
    assert error(analyse(pipeline, predictions, answers).totals) < 1e-6
    table[["text"]].to_csv("old.csv")
    assert f"{true:.1%}" in command("predict checkpoint=model data.path=old.csv out=out.csv")
    monkeypatch.setattr("softnn.api.classifier.MOST_FOR_TOTALS", 400)
    assert error(model.totals(table["text"])) < 0.025


def test_stock_answers_and_unlabelled_rows_are_fresh(fitted):
    model, table, unlabelled, length = fitted

    def weights(texts):
        return model.pipeline_.labels.find(Corpus.from_texts(texts, "en"), model.pipeline_.seen)

    fresh = [*draw(3, 500, length)["text"], *[STOCK] * 20]
    assert not weights(fresh).any()
    assert not weights(unlabelled).any()
    assert weights([*table["text"], *fresh]).sum() == pytest.approx(len(table))
