import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.metrics import adjusted_mutual_info_score

from softnn import Corpus, discover_topics
from softnn.core.linalg import ridge_regression, unit_length
from softnn.embeddings.documents import diffusion_map
from softnn.topics.search import find_subtopics
from softnn.topics.subtopics import MergedTopics, SubTopics


def test_the_ridge_equals_scikit_learns(rng):
    blocks = [sparse.random_array((40, 30), density=0.2, rng=rng).tocsr(), rng.normal(size=(40, 4))]
    targets = rng.normal(size=(40, 3))
    peer = Ridge(2.0, fit_intercept=False).fit(np.hstack([blocks[0].toarray(), blocks[1]]), targets)
    assert_allclose(np.vstack(ridge_regression(blocks, targets, 2.0, 40)), peer.coef_.T, atol=1e-6)


def test_the_map_parts_two_arcs_whose_ends_are_far_from_each_other(rng):
    angles, heights = np.tile(np.linspace(0, 3, 100), 2), np.repeat([0.2, -0.2], 100)
    points = unit_length(np.c_[np.cos(angles), np.sin(angles), heights]).astype("f4")
    places = diffusion_map(points, 6, 40, rng)
    assert (
        abs(places[:100] @ places[100:].T).max() < 0.2 < (places[:99] * places[1:100]).sum(1).min()
    )


def test_an_encoder_parts_texts_that_their_words_do_not(planted, rng):
    corpus, truth = Corpus.from_texts([planted.text(0, rng) for _ in range(120)], "en"), np.arange(120) % 3  # fmt: skip
    vectors = np.eye(3, 8)[truth][corpus.sentence_docs] + rng.normal(
        0, 0.1, (corpus.n_sentences, 8)
    )
    shares = np.ones((corpus.n_sentences, 1), "f4")
    found = find_subtopics(corpus, shares, ["a"], "clusters", 3, 0, lambda _: vectors)
    names = found.assign(corpus, shares, np.ones(120, bool), lambda _: vectors)
    assert adjusted_mutual_info_score(truth, names) > 0.95
    for other in (None, lambda _: vectors[:, :5], lambda _: -vectors):  # the encoder has changed
        again = find_subtopics(corpus, shares, ["a"], "clusters", 3, 0, other, found)
        assert sum(again.by_class[0].sizes) == pytest.approx(120, abs=0.1)


def test_merged_classes_keep_each_texts_subtopic(planted, rng):
    topics = np.arange(120) % 4
    corpus = Corpus.from_texts([planted.text(topic, rng) for topic in topics], "en")
    shares, every = np.eye(2, dtype="f4")[topics // 2][corpus.sentence_docs], np.ones(120, bool)
    found = find_subtopics(corpus, shares, ["a", "b"], "clusters", 4, 0)
    merged = SubTopics(["both"], [MergedTopics.of(found.by_class)], 4)
    apart = found.assign(corpus, shares, every, None)
    assert (merged.assign(corpus, shares.sum(1, keepdims=True), every, None) == apart).all()
    assert adjusted_mutual_info_score(topics, apart) == pytest.approx(1)


@pytest.mark.parametrize("seed", range(12))
def test_any_small_class_gets_distinct_names_and_its_whole_size(seed):
    rng, words = np.random.default_rng(seed), ["parking", "price", "staff", "food", "noise"]
    n, longest = rng.choice([1, 2, 7, 40, 130]), rng.integers(1, 5)
    texts = [" ".join(rng.choice(words[: 1 + seed % 5], longest)) for _ in range(n)]
    table = discover_topics(texts, None, language="en")
    assert table["name"].is_unique and (table["size"] > 0).all()
    assert table["size"].sum() == pytest.approx(n, abs=0.1)
