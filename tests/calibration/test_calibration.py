"""Confidence against the accuracy on fresh rows. A few rows are noisy, so draws are averaged."""

import numpy as np
import pytest

import softnn
from softnn import SoftClassifier


def draws(single, n_rows, n_draws, shuffle=False, copies=1, **options):
    """For each draw: the answers for all other rows, and which were right."""
    for seed in range(n_draws):
        rows = single.sample(frac=1, random_state=seed)
        labels = rows["label"].to_numpy(object)
        labels = np.random.default_rng(seed).permutation(labels) if shuffle else labels
        model = SoftClassifier(**{"model": "linear", "language": "en"} | options)
        model.fit(rows["text"][:n_rows].tolist() * copies, labels[:n_rows].tolist() * copies)
        fresh = model.read(rows["text"][n_rows:])
        yield model.annotate(fresh), model.predict(fresh) == labels[n_rows:]


def overconfidence(found):
    return np.mean([answers["confidence"].mean() - right.mean() for answers, right in found])


@pytest.mark.parametrize("n_rows, n_draws, copies", [(30, 20, 1), (30, 24, 8), (120, 3, 1)])
def test_confidence_is_the_accuracy_on_fresh_rows(single, n_rows, n_draws, copies):
    assert abs(overconfidence(draws(single, n_rows, n_draws, copies=copies))) < 0.05


@pytest.mark.parametrize("model", ["cnn", "linear", "dictionaries"])
def test_shuffled_labels_give_chance_and_no_sure_answers(single, model):
    found = list(draws(single, 150, 2, shuffle=True, model=model, precision=0.9))
    assert np.mean([answers["confidence"] for answers, _ in found]) == pytest.approx(1 / 6, abs=0.1)
    assert max((answers["status"] == "ok").mean() for answers, _ in found) <= 0.05


def test_the_users_labels_win_over_the_stock_non_answers(train, tmp_path):
    thanks = ["Thank you", "Thanks!", "Many thanks", "Thank you very much", "thanks a lot"] * 4
    texts, labels = [*train["text"][:150], *thanks], [*train["label"][:150], *["gratitude"] * 20]
    SoftClassifier("linear").fit(texts, labels).save(tmp_path)
    model = softnn.load(tmp_path)
    answers = model.annotate(["Thank you", "Thanks again", "n/a", "no comment"])
    assert answers["status"].tolist() == ["ok", "ok", "no_topic", "no_topic"]
    assert answers["predicted"].tolist()[:2] == ["gratitude"] * 2
    share = model.totals(texts).set_index("topic")["share"]["gratitude"]
    assert share == pytest.approx(20 / 170, abs=0.03)
    ignoring = SoftClassifier("linear", no_topic="gratitude").fit(texts, labels)
    assert ignoring.annotate(["Thank you"])["status"][0] == "no_topic"
