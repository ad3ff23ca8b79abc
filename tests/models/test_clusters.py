import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import TfidfVectorizer

import softnn
from softnn import InputError, SoftClassifier
from softnn.core.arrays import normalise_rows
from softnn.models.clusters.chain import _forward_backward


def test_forward_backward_equals_a_sum_over_all_paths(rng):
    fits, prior, stickiness = rng.random((5, 3)).astype(np.float32), rng.dirichlet(np.ones(3)), 0.6
    moves, expected = stickiness * np.eye(3) + (1 - stickiness) * prior, np.zeros((5, 3))
    for path in map(np.array, itertools.product(range(3), repeat=5)):
        expected[range(5), path] += (
            prior[path[0]] * moves[path[:-1], path[1:]].prod() * fits[range(5), path].prod()
        )
    shares, log_likelihood, _ = _forward_backward(fits, np.array([0, 5]), prior, stickiness)
    assert_allclose(shares, normalise_rows(expected), atol=1e-6)
    assert log_likelihood == pytest.approx(np.log(expected[0].sum()), abs=1e-5)


def test_planted_topics_are_counted_found_and_named(planted, rng):
    labels = np.arange(200) % 5
    texts = [planted.text(topic, rng) for topic in labels]
    mixed = softnn.generate_references(texts, labels, size=400, kind="passages", language="en")
    model = SoftClassifier("clusters", language="en").fit(mixed["text"])
    assert len(model.classes_) == 5
    assert softnn.score(mixed, model.annotate(mixed["text"]))["share_error"] < 0.01
    for name, (words, *sentences) in model.describe(mixed["text"]).items():
        own = next(
            set(planted.vocabulary(t)) for t in range(5) if name.split()[0] in planted.vocabulary(t)
        )
        assert set(words.split(", ")) <= own
        assert len(sentences) == 3
        assert set(" ".join(sentences).lower().replace(".", "").split()) <= own


def test_clusters_beat_nmf_on_the_example(single):
    mixed = softnn.generate_references(
        single["text"], single["label"], size=800, kind="passages", sets=1
    )
    rows = TfidfVectorizer(sublinear_tf=True, stop_words="english", min_df=2).fit_transform(
        mixed["text"]
    )
    found = {
        "nmf": normalise_rows(NMF(6, init="nndsvda", max_iter=500).fit_transform(rows)),
        "clusters": SoftClassifier("clusters", n_topics=6)
        .fit(mixed["text"])
        .predict_proba(mixed["text"]),
    }
    errors = softnn.compare(mixed, found, match=True)["share_error"]
    assert errors["clusters"] < 0.8 * errors["nmf"]


@pytest.mark.parametrize("n_topics", ["auto", 2])
def test_two_rows_are_enough(n_topics):
    texts = ["The parcel came late.", "My invoice was wrong."]
    assert len(SoftClassifier("clusters", n_topics=n_topics).fit(texts).classes_) == 2


@pytest.mark.parametrize("texts", [["", "n/a"], ["late parcel", "wrong invoice"]])
def test_too_little_text(texts):
    with pytest.raises(InputError, match="too few"):
        SoftClassifier("clusters", n_topics=5).fit(texts)
