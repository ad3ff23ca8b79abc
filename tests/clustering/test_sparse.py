"""Sparse points give what the same points give when dense."""

import tracemalloc
from contextlib import suppress

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import adjusted_rand_score

from softnn import FuzzyKMeans, InputError, fuzzy_kmeans
from softnn.clustering import validity
from softnn.clustering.batch import CollapseWarning
from softnn.core import threads


def table(rng, n, d, density=0.3):
    """With some empty rows."""
    return rng.normal(size=(n, d)) * (rng.random((n, d)) < density) * (rng.random((n, 1)) < 0.9)


def documents(rng, n, n_words, k):
    """tf-idf of texts in which one word in three is the topic's own."""
    labels, length, own = np.arange(n) % k, 45, 40
    words = rng.zipf(1.2, (n, length)) % n_words
    words[:, ::3] = n_words - 1 - own * labels[:, None] - rng.integers(own, size=(n, length // 3))
    places = np.arange(n).repeat(length), words.ravel()
    counts = sparse.csr_array((np.ones(words.size), places), shape=(n, n_words))
    return TfidfTransformer(sublinear_tf=True).fit_transform(counts), labels


def assert_same_fit(model, given, dense, tolerance=1e-8, **options):
    found, expected = clone(model).fit(given, **options), clone(model).fit(dense, **options)
    assert found.m_ == pytest.approx(expected.m_, abs=2e-6)
    assert found.n_iter_ == expected.n_iter_
    assert found.objective_ == pytest.approx(expected.objective_, rel=tolerance, abs=1e-20)
    for ours, theirs in (
        (found.memberships_, expected.memberships_),
        (found.cluster_centers_, expected.cluster_centers_),
        (expected.predict_proba(given), expected.memberships_),
        (expected.transform(given) ** 2, expected.transform(dense) ** 2),
    ):
        assert type(ours) is np.ndarray
        assert ours.dtype == theirs.dtype
        assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)
    assert expected.score(given) == pytest.approx(expected.score(dense), rel=tolerance, abs=1e-20)


@pytest.mark.filterwarnings("ignore::softnn.clustering.batch.CollapseWarning")
@pytest.mark.parametrize("options", [{}, {"m": 2}, {"m": 1.1}, {"m": 1.37}, {"hard": True}])
def test_random_shapes_equal_dense(rng, monkeypatch, options):
    for k in (1, 3, 8, 11, 37):
        monkeypatch.setattr(threads, "_WORK_OF_A_PART", 100 if k % 2 else 10**6)
        dense = table(rng, rng.integers(60, 150), rng.integers(5, 40), rng.uniform(0.2, 0.8))
        model = FuzzyKMeans(k, n_init=2, max_iter=4, random_state=0, **options)
        weights = rng.integers(4, size=len(dense))
        assert_same_fit(model, sparse.csr_array(dense), dense, sample_weight=weights)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int8, bool])
def test_every_format_and_type(rng, dtype):
    dense = (3 * table(rng, 40, 9)).astype(dtype)
    model = FuzzyKMeans(3, m=1.2, init=rng.random((3, 9)), max_iter=3)
    for form in ("csr", "csc", "coo", "lil", "dok", "bsr"):
        for kind in ("array", "matrix"):
            assert_same_fit(model, getattr(sparse, f"{form}_{kind}")(dense), dense, 1e-4)


@pytest.mark.parametrize("index_type", [np.int32, np.int64])
def test_unsorted_repeated_and_zero_entries_count_as_their_sum_and_are_left_alone(rng, index_type):
    values, indices = rng.integers(-2, 3, 300) / 2, rng.integers(8, size=300)
    given = sparse.csr_array((values.copy(), indices.copy(), np.arange(0, 301, 6)), shape=(50, 8))
    given.indices, given.indptr = given.indices.astype(index_type), given.indptr.astype(index_type)
    assert_same_fit(FuzzyKMeans(3, n_init=1, max_iter=3, random_state=0), given, given.toarray())
    assert_array_equal(given.data, values)
    assert_array_equal(given.indices, indices)


def test_awkward_points(rng):
    spread = table(rng, 40, 6)
    model = FuzzyKMeans(3, n_init=1, max_iter=5, random_state=0)
    far = spread + np.array([2.0**24, 0, 0, 0, 0, 0])
    for dense in (np.zeros((9, 5)), np.full((9, 5), 0.1), np.eye(5)[[0, 1, 2] * 4], far):
        assert_same_fit(model, sparse.csr_array(dense), dense, 1e-6)
    expected = model.fit(spread).memberships_
    for scale in (1e-20, 1e20):
        assert_allclose(model.fit(sparse.csr_array(spread * scale)).memberships_, expected)


def test_a_centre_with_no_points_stays_and_starts_may_be_sparse(rng):
    dense = table(rng, 40, 6)
    start = np.vstack([dense[dense.any(axis=1)][:2], np.full(6, 99.0)])
    model = FuzzyKMeans(3, hard=True, init=sparse.csr_array(start))
    assert_same_fit(model, sparse.csr_array(dense), dense)
    assert_allclose(model.fit(sparse.csr_array(dense)).cluster_centers_[2], 99)


def test_a_batch_in_each_form(rng):
    dense = np.stack([table(rng, 50, 7) * scale for scale in (1, 30)])
    options = {"n_init": 2, "max_iter": 4, "random_state": 0, "sample_weight": rng.random((2, 50))}
    expected = fuzzy_kmeans(dense, 3, **options)
    forms = [[sparse.csc_matrix(points) for points in dense]]
    with suppress(TypeError, ValueError):  # SciPy 1.14 has no sparse array of three dimensions
        forms.append(sparse.coo_array(dense))
    for given in forms:
        for ours, theirs in zip(fuzzy_kmeans(given, 3, **options), expected, strict=True):
            assert_allclose(ours, theirs, atol=1e-8)
    assert fuzzy_kmeans(forms[0][0], 3, max_iter=1).memberships.shape == (1, 50, 3)


def test_validity_measures_equal_dense(rng):
    dense, options = table(rng, 80, 9), {"n_init": 1, "max_iter": 5, "random_state": 0}
    found, expected = (
        validity.rank_cluster_counts(points, [2, 3, 4], **options)
        for points in (sparse.coo_matrix(dense), dense)
    )
    assert_allclose(found, expected)


def test_tf_idf_gives_real_clusters_as_when_dense(rng):
    points, labels = documents(rng, 1100, 1300, 6)
    model = FuzzyKMeans(6, n_init=2, max_iter=15, random_state=0)
    found, expected = clone(model).fit(points), model.fit(points.toarray())
    assert adjusted_rand_score(labels, found.labels_) > 0.95
    assert found.memberships_.max(axis=1).mean() > 0.6
    assert_allclose(found.memberships_, expected.memberships_, atol=1e-3)
    with pytest.warns(CollapseWarning):
        model.set_params(m=2).fit(points)


def test_nothing_is_made_dense_and_threads_change_no_bit(rng, monkeypatch):
    points, _ = documents(rng, 3000, 30_000, 4)
    model = FuzzyKMeans(4, n_init=1, max_iter=3, random_state=0)
    monkeypatch.setattr(threads, "_WORK_OF_A_PART", 50_000)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    expected = model.fit(points).memberships_
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    tracemalloc.start()
    model.fit(points).predict(points)
    model.transform(points)
    validity.fuzzy_silhouette(points, model.memberships_)
    validity.xie_beni(points, model.memberships_, model.cluster_centers_)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 3000 * 30_000 / 30
    assert_array_equal(model.memberships_, expected)


def test_bad_input(rng):
    good = sparse.csr_array(table(rng, 20, 5))
    model = FuzzyKMeans(2, n_init=1, max_iter=2).fit(good)
    for value in (np.nan, np.inf):
        bad = good.copy()
        bad.data[3] = value
        for method in (clone(model).fit, model.predict, model.transform, model.score):
            with pytest.raises(ValueError, match=r"NaN|infinity"):
                method(bad)
    damaged = good.copy()
    damaged.indices[0] = 5
    for batch, message in (
        ([good, good[:9]], "of one shape"),
        ([good, good.toarray()], "all sparse"),
        (good * 1j, "real numbers"),
        (damaged, "damaged"),
        (good[:1], "fewer than n_clusters"),
        (good[:0], "must have the shape"),
    ):
        with pytest.raises(InputError, match=message):
            fuzzy_kmeans(batch, 2)
    with pytest.raises(InputError, match="device"):
        fuzzy_kmeans(good, 2, device="gpu")
