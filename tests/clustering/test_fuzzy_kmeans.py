import re
import tracemalloc

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_samples
from sklearn.utils.estimator_checks import parametrize_with_checks

from softnn import FuzzyKMeans, InputError, fuzzy_kmeans
from softnn.clustering import batch, mixed, span, tiled, validity
from softnn.clustering.batch import CollapseWarning
from softnn.core import threads


def blobs(rng, n, d, k, spread=3.0):
    labels = np.arange(n) % k
    return spread * rng.normal(size=(k, d))[labels] + rng.normal(size=(n, d)), labels


def plain(points, centres, m, iterations, weights=1):
    """The textbook's iteration in float64."""
    for iteration in range(iterations + 1):
        distances = cdist(points, centres, "sqeuclidean")
        memberships = 1 / ((distances[:, :, None] / distances[:, None]) ** (1 / (m - 1))).sum(2)
        pull = weights * memberships.T**m
        if iteration < iterations:
            centres = pull @ points / pull.sum(1, keepdims=True)
    return memberships, centres, (pull.T * distances).sum()


@pytest.fixture(params=["whole runs", "shared iterations", "tiled torch"])
def each_step(request, monkeypatch):
    if request.param == "shared iterations":
        monkeypatch.setattr(threads, "_WORK_OF_A_PART", 100)
    elif request.param == "tiled torch":
        monkeypatch.setitem(tiled._TILE_CELLS, "cpu", 3000)
        monkeypatch.setattr(
            batch,
            "choose_step",
            lambda problems, *_: tiled.TiledStep(problems, torch.device("cpu")),
        )


def checks_for_classifiers(_):
    reason = "it takes whatever has predict_proba for a classifier"
    return {f"check_estimator_sparse_{kind}": reason for kind in ("array", "matrix")}


@parametrize_with_checks([FuzzyKMeans()], expected_failed_checks=checks_for_classifiers)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("dtype, tolerance", [(np.float32, 1e-4), (np.float64, 1e-9)])
@pytest.mark.parametrize("m", [1.1, 1.5, 2, 3.3])
@pytest.mark.filterwarnings("ignore::softnn.clustering.batch.CollapseWarning")
def test_random_shapes_equal_the_textbook(each_step, rng, dtype, tolerance, m):
    for most_dimensions in (20, 20, 20, 20, 20, 300):
        n, d, k = rng.integers(20, 700), rng.integers(1, most_dimensions), rng.integers(1, 10)
        points, weights = blobs(rng, n, d, k, 1)[0].astype(dtype), rng.random(n)
        start = points[:k] + dtype(0.1)
        model = FuzzyKMeans(k, m=m, init=start, max_iter=4, tol=0).fit(
            points, sample_weight=weights
        )
        memberships, centres, objective = plain(points.astype(float), start, m, 4, weights)
        assert model.memberships_.dtype == dtype
        assert model.n_iter_ == 4
        assert_allclose(model.memberships_, memberships, atol=tolerance)
        assert_allclose(model.predict_proba(points), memberships, atol=tolerance)
        assert_allclose(model.cluster_centers_, centres, atol=tolerance)
        assert model.objective_ == pytest.approx(objective, rel=tolerance)


def test_hard_centres_equal_lloyds_and_memberships_come_after(each_step, rng):
    points, _ = blobs(rng, 500, 4, 5, 1)
    model = FuzzyKMeans(5, m=2, hard=True, init=points[:5], tol=1e-9).fit(points)
    peer = KMeans(5, init=points[:5], n_init=1, tol=0).fit(points)
    assert_allclose(model.cluster_centers_, peer.cluster_centers_, atol=1e-9)
    assert model.objective_ == pytest.approx(peer.inertia_)
    assert_allclose(model.memberships_, plain(points, peer.cluster_centers_, 2, 0)[0], atol=1e-9)


def test_a_batch_equals_its_problems_and_keeps_the_best_restart(each_step, rng):
    problems = np.stack([blobs(rng, 90, 3, 6)[0] * scale for scale in (1, 50, 0.01)])
    starts = np.stack([points[rng.integers(90, size=(5, 4))] + 1e-4 for points in problems])
    found = fuzzy_kmeans(problems, 4, m=1.5, init=starts)
    assert len(set(found.n_iter)) > 1
    for number, points in enumerate(problems):
        runs = [FuzzyKMeans(4, m=1.5, init=start).fit(points) for start in starts[number]]
        assert found.objective[number] == pytest.approx(min(run.objective_ for run in runs))
        assert_allclose(
            found.memberships[number], plain(points, found.centers[number], 1.5, 0)[0], atol=1e-9
        )


def test_tensors_in_give_tensors_out(rng):
    points = blobs(rng, 60, 2, 3)[0].astype(np.float32)[None]
    found = fuzzy_kmeans(torch.tensor(points, requires_grad=True), 3, random_state=0)
    assert isinstance(found.centers, torch.Tensor)
    assert_array_equal(found.memberships, fuzzy_kmeans(points, 3, random_state=0).memberships)


def test_starts_find_many_separate_clusters(rng):
    points, labels = blobs(rng, 20_000, 10, 30, 10)
    assert adjusted_rand_score(labels, FuzzyKMeans(30, random_state=0).fit_predict(points)) > 0.99


@pytest.mark.parametrize("k", [4, 20])
def test_300_dimensions_give_real_clusters(rng, k):
    points, labels = blobs(rng, 1000, 300, k, 0.5)
    model = FuzzyKMeans(k, random_state=0).fit(points)
    assert 1 < model.m_ < 2
    assert adjusted_rand_score(labels, model.labels_) > 0.99
    assert model.memberships_.max(axis=1).mean() > 0.6


def test_m_is_two_where_that_is_safe(rng):
    assert FuzzyKMeans(3, random_state=0).fit(blobs(rng, 300, 8, 3)[0]).m_ == 2


def test_a_collapse_names_an_m_that_works(rng):
    points, labels = blobs(rng, 600, 300, 5, 0.5)
    with pytest.warns(CollapseWarning) as caught:
        FuzzyKMeans(5, m=2, random_state=0).fit(points)
    named = float(re.search(r"use m=([\d.]+)", str(caught[0].message))[1])
    assert (
        adjusted_rand_score(labels, FuzzyKMeans(5, m=named, random_state=0).fit_predict(points))
        > 0.99
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("m", [1.001, "auto", 60])
@pytest.mark.filterwarnings("ignore::softnn.clustering.batch.CollapseWarning")
def test_awkward_points_give_no_nan(each_step, rng, dtype, m):
    spread = blobs(rng, 50, 5, 3)[0]
    for points in (
        spread,
        spread[:3],
        np.ones((9, 5)),
        spread[[0, 1] * 9],
        spread * 1e20,
        spread * 1e-20,
    ):
        model = FuzzyKMeans(3, m=m, random_state=0).fit(points.astype(dtype))
        assert_allclose(model.memberships_.sum(axis=1), 1, atol=1e-5)
        assert np.isfinite(model.cluster_centers_).all()


def test_a_point_on_a_centre_belongs_to_it_alone(rng):
    model = FuzzyKMeans(3, random_state=0).fit(blobs(rng, 90, 2, 3)[0])
    assert_allclose(model.predict_proba(model.cluster_centers_), np.eye(3), atol=1e-9)


def test_float32_far_from_the_origin(each_step, rng):
    near = (np.round(blobs(rng, 300, 4, 3)[0] * 8) / 8).astype(np.float32)
    fits = [FuzzyKMeans(3, init=points[:3]).fit(points) for points in (near, near + 2**20)]
    assert_allclose(fits[0].memberships_, fits[1].memberships_, atol=1e-5)


def test_any_number_of_threads_gives_the_same_bits(rng, monkeypatch):
    points, found = blobs(rng, 50_000, 40, 20)[0], []
    for count in ("1", "3"):
        monkeypatch.setenv("OMP_NUM_THREADS", count)
        found.append(FuzzyKMeans(20, n_init=2, max_iter=5, random_state=1).fit(points).memberships_)
    assert_array_equal(*found)


@pytest.mark.parametrize("options", [{}, {"max_iter": 2}, {"tol": 0}, {"hard": True}])
def test_float32_hands_over_to_float64(rng, monkeypatch, options):
    points = blobs(rng, 400, 6, 4, 1)[0] + 1e6
    model = FuzzyKMeans(4, m=1.5, init=points[:4], **options)
    exact = clone(model).fit(points)
    monkeypatch.setattr(mixed, "_LEAST_PRODUCTS", 0)
    model.fit(points)
    is_rough = "tol" not in options and "hard" not in options
    assert np.array_equal(model.memberships_, exact.memberships_) != is_rough
    assert model.n_iter_ == exact.n_iter_
    assert_allclose(model.cluster_centers_, exact.cluster_centers_, rtol=0, atol=1e-6)
    assert_allclose(model.memberships_, plain(points, model.cluster_centers_, 1.5, 0)[0], atol=1e-9)


@pytest.mark.parametrize("dtype, tolerance", [(np.float32, 1e-4), (np.float64, 1e-9)])
@pytest.mark.parametrize("rank", [2, 200])
def test_few_points_in_many_dimensions_equal_the_textbook(rng, monkeypatch, rank, dtype, tolerance):
    monkeypatch.setattr(span, "_BASIS_COST", 0)
    points = blobs(rng, 30, rank, 3)[0] @ rng.normal(size=(rank, 200)) / rank**0.5
    points, weights = np.vstack([points, points[:9]]).astype(dtype), rng.random(39)
    start = points[:3] + rng.normal(size=(3, 200))  # outside the points' span
    model = FuzzyKMeans(3, m=1.3, init=start, max_iter=4, tol=0).fit(points, sample_weight=weights)
    memberships, centres, _ = plain(points.astype(float), start, 1.3, 4, weights)
    assert_allclose(model.memberships_, memberships, atol=tolerance)
    assert_allclose(model.cluster_centers_, centres, atol=tolerance)
    start[2] = 99  # it gets no point, so it stays
    assert_allclose(model.set_params(hard=True).fit(points).cluster_centers_[2], 99)


@pytest.mark.parametrize("hard", [False, True])
def test_distances_and_score_equal_their_definitions(rng, hard):
    points, new, weights = blobs(rng, 90, 3, 3)[0], rng.normal(size=(20, 3)), rng.random(20)
    model = FuzzyKMeans(3, hard=hard, random_state=0).fit(points)
    distances = np.linalg.norm(new[:, None] - model.cluster_centers_, axis=2)
    objective = plain(new, model.cluster_centers_, model.m_, 0, weights)[2]
    assert_allclose(model.transform(new), distances)
    assert model.score(points) == pytest.approx(-model.objective_)
    assert -model.score(new, sample_weight=weights) == pytest.approx(
        weights @ distances.min(axis=1) ** 2 if hard else objective
    )


def test_the_result_is_the_only_table_of_n_by_k(rng):
    points = rng.normal(size=(100_000, 2))
    FuzzyKMeans(2).fit(points[:10])
    tracemalloc.start()
    model = FuzzyKMeans(100, n_init=1, max_iter=2).fit(points)
    validity.fuzzy_silhouette(points, model.memberships_)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.3 * model.memberships_.nbytes


def test_validity_measures_equal_their_definitions(rng):
    points, _ = blobs(rng, 300, 3, 4)
    model = FuzzyKMeans(4, random_state=0).fit(points)
    memberships, centres = model.memberships_, model.cluster_centers_
    leads = np.diff(np.sort(memberships)[:, -2:])[:, 0]
    silhouettes = silhouette_samples(points, model.labels_, metric="sqeuclidean")
    gap = cdist(centres, centres, "sqeuclidean")[np.triu_indices(4, 1)].min()
    assert validity.fuzzy_silhouette(points, memberships) == pytest.approx(
        np.average(silhouettes, weights=leads)
    )
    assert validity.xie_beni(points, memberships, centres) == pytest.approx(
        model.objective_ / 300 / gap
    )
    assert validity.partition_coefficient(memberships) == pytest.approx(
        (memberships**2).sum(1).mean()
    )


@pytest.mark.parametrize("k", [3, 7])
def test_the_true_number_of_clusters_ranks_first(rng, k):
    ranked = validity.rank_cluster_counts(blobs(rng, 700, 12, k)[0], range(2, 11), random_state=0)
    assert ranked["n_clusters"][0] == k


@pytest.mark.parametrize(
    "options, message",
    [
        ({"m": 1}, "above 1"),
        ({"m": "2"}, "above 1"),
        ({"n_clusters": 11}, "fewer than n_clusters=11"),
        ({"init": np.zeros((3, 5))}, "init has the shape"),
        ({"tol": -1}, "tol"),
    ],
)
def test_bad_options(rng, options, message):
    with pytest.raises(InputError, match=message):
        FuzzyKMeans(**{"n_clusters": 3} | options).fit(rng.normal(size=(10, 2)))
