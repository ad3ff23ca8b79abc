"""The correction of totals is for fresh texts. Training texts count by their labels."""

import numpy as np
import pandas as pd
import pytest

import softnn
from softnn.analysis.corpus import adjusted_tally, analyse, needs_adjusting
from softnn.analysis.totals import Tally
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


def share_of_a(tally, pipeline):
    return tally.totals(pipeline.classes, pipeline.quantifier).set_index("topic")["share"]["a"]


def test_totals_of_the_training_texts_are_their_labels(fitted, tmp_path):
    model, table, *_ = fitted
    model.save(tmp_path)
    pipeline = softnn.load(tmp_path).pipeline_
    predictions = model.read(table["text"])
    answers = pipeline.answers(predictions)
    true = (table["label"] == "a").mean()
    assert abs(share_of_a(Tally.of(answers), pipeline) - true) > 0.03
    assert needs_adjusting(pipeline, predictions.corpus)
    half = np.arange(0, len(table), 2)
    whole = analyse(pipeline, predictions, answers, None, None).tally
    assert share_of_a(whole, pipeline) == pytest.approx(true, abs=0.01)
    part = adjusted_tally(Tally.of(answers), pipeline, predictions.take(half), answers.iloc[half])
    assert share_of_a(part, pipeline) == pytest.approx(
        (table["label"][half] == "a").mean(), abs=0.01
    )
    assert part.n_texts == whole.n_texts == Tally.of(answers).n_texts


def test_stock_answers_and_unlabelled_rows_are_fresh(fitted):
    model, table, unlabelled, length = fitted

    def weights(texts):
        return model.pipeline_.labels.find(Corpus.from_texts(texts, "en"), model.pipeline_.seen)

    fresh = [*draw(3, 500, length)["text"], *[STOCK] * 20]
    assert not weights(fresh).any()
    assert not weights(unlabelled).any()
    assert weights([*table["text"], *fresh]).sum() == pytest.approx(len(table))
