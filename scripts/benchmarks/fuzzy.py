"""Fuzzy k-means. Every call does a fixed number of iterations, except in `_whole_fits`."""

import itertools
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import faiss
import numpy as np
import pandas as pd
import skfuzzy
import torch
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_mutual_info_score
from threadpoolctl import threadpool_info

import softnn
from benchmarks.common import corpus, show, timed
from softnn.clustering.fused import FusedStep
from softnn.clustering.problems import Problems
from softnn.clustering.tiled import TiledStep

FLOATS = (np.float64, np.float32)
_MOST_CELLS = 50_000_000
_ITERATIONS = 100  # the default `max_iter`
_SHAPES = tuple(itertools.product((100, 3000, 60_000, 1_000_000), (2, 20, 768), (2, 12, 200)))
_COSTS = ["set-up and 1 iteration", f"a fit of {_ITERATIONS}"]
_ENOUGH = 0.25  # seconds of iterations, from which their cost is known
_SPINNING = 0.15  # seconds for which the other side's threads stay busy after it returns
_PRUNED = {"stop_words": "english", "min_df": 5, "max_df": 0.5, "sublinear_tf": True}
_METHOD = f"""
Both sides are timed alike, in float64, each from its own start: a fit of 1 iteration, then longer
fits, up to {_ITERATIONS} iterations or until the added ones take at least {_ENOUGH} s.
The difference gives the cost of an iteration, free of set-up. A fit of {_ITERATIONS} is measured
whole where a side got that far, and is otherwise its first fit plus the further iterations.
Short fits are the best of three."""


def _blobs(n: int, d: int, k: int, seed: int = 0) -> np.ndarray:
    rng = np.random.default_rng(seed)
    return 2 * rng.normal(size=(k, d))[rng.integers(k, size=n)] + rng.normal(size=(n, d))


def _plain(points: np.ndarray, centres: np.ndarray, m: float, iterations: int) -> np.ndarray:
    for _ in range(iterations + 1):
        distances = np.maximum(cdist(points, centres, "sqeuclidean"), 1e-300)
        memberships = (distances.min(axis=1, keepdims=True) / distances) ** (1 / (m - 1))
        memberships /= memberships.sum(axis=1, keepdims=True)
        weights = memberships**m
        centres = weights.T @ points / weights.sum(axis=0)[:, None]
    return memberships


def _peer(points: np.ndarray, k: int, m: float, iterations: int) -> None:
    assert skfuzzy.cmeans(points.T, k, m, 0, iterations, seed=0)[5] == iterations


def _ours(points: np.ndarray, k: int, m: float, iterations: int) -> None:
    options = {"n_init": 1, "tol": 0, "device": "cpu", "random_state": 0}
    assert (
        softnn.FuzzyKMeans(k, m=m, max_iter=iterations, **options).fit(points).n_iter_ == iterations
    )


def _costs(fit: Callable[[int], None]) -> tuple[np.ndarray, int]:
    """Seconds for a fit of 1 iteration and for a full fit; and the most iterations run."""

    def seconds(iterations: int) -> float:
        once = timed(partial(fit, iterations))[0]
        return min(once, timed(partial(fit, iterations), 2)[0]) if once < _ENOUGH / 5 else once

    time.sleep(_SPINNING)
    first = seconds(1)
    for count in (3, 10, 30, _ITERATIONS):
        if (added := seconds(count) - first) > max(_ENOUGH, first / 2):
            break
    iteration = added / (count - 1)
    return np.array([first, first + (_ITERATIONS - 1) * iteration]), count


def _many_small() -> dict[str, float]:
    batch = np.stack([_blobs(1000, 3, 3, seed) for seed in range(30)])
    peer = timed(lambda: [_peer(points, 3, 2, _ITERATIONS) for points in batch for _ in range(30)])[
        0
    ]
    fit = partial(softnn.fuzzy_kmeans, n_clusters=3, m=2, n_init=30, tol=0)
    return {t.__name__: peer / timed(partial(fit, batch.astype(t)), 5)[0] for t in FLOATS}


def _iteration(fit: Callable[[int], int], many: int) -> float:
    """Seconds, free of set-up. `fit` is given the iterations to run, and says how many it ran."""
    time.sleep(_SPINNING)
    (short, ran_few), (long, ran_many) = (timed(partial(fit, n), 3) for n in (2, many))
    assert (ran_few, ran_many) == (2, many)
    return (long - short) / (many - 2)


def _estimator_iteration(model: Any, points: Any, many: int) -> float:
    return _iteration(lambda n: model.set_params(max_iter=n).fit(points).n_iter_, many)


def _faiss_iteration(points: np.ndarray, start: np.ndarray, many: int) -> float:
    """On all the points. It computes in float32, so it is given them in that."""
    points, start = points.astype(np.float32), start.astype(np.float32)

    def fit(n: int) -> int:
        model = faiss.Kmeans(
            points.shape[1], len(start), niter=n, max_points_per_centroid=len(points)
        )
        model.train(points, init_centroids=start)
        return len(model.obj)

    return _iteration(fit, many)


def _dense_iterations() -> pd.DataFrame:
    given, ratios = np.random.default_rng(0).normal(size=(200_000, 128)), {}
    faiss_seconds = _faiss_iteration(given, given[:50], 32)
    for dtype in FLOATS:
        points = given.astype(dtype)
        options = {"init": points[:50], "n_init": 1}
        lloyd = _estimator_iteration(KMeans(50, algorithm="lloyd", tol=0, **options), points, 32)
        # With m = 2 these points collapse at once, and only `tol=0` keeps the fit going.
        for name, own in {"m = 2, tol = 0": {"m": 2, "tol": 0}, "m = 1.01": {"m": 1.01}}.items():
            ours = _estimator_iteration(softnn.FuzzyKMeans(50, **options, **own), points, 32)
            ratios[f"{dtype.__name__}, {name}"] = _ratios(ours, lloyd, faiss_seconds)
    return pd.DataFrame(ratios).T


def _ratios(ours: float, lloyd: float, faiss_seconds: float = np.nan) -> dict[str, float]:
    return {"ms": 1000 * ours, "÷ scikit-learn's": ours / lloyd, "÷ faiss's": ours / faiss_seconds}


def _tf_idf(name: str, **options: Any) -> tuple[Any, np.ndarray]:
    table = corpus(name, "train")
    return TfidfVectorizer(**options).fit_transform(table["text"]), table["label"].to_numpy()


def _sparse_iterations() -> pd.DataFrame:
    ratios = {}
    for name, options in (("all words", {}), ("pruned", _PRUNED)):
        given = _tf_idf("20newsgroups", **options)[0]
        chosen = softnn.FuzzyKMeans(20, n_init=1, max_iter=1, random_state=0).fit(given)
        for dtype in FLOATS:
            points, start = given.astype(dtype), chosen.cluster_centers_.astype(dtype)
            same = {"init": start, "n_init": 1, "tol": 0}
            ours, lloyd = (
                _estimator_iteration(model, points, 17)
                for model in (softnn.FuzzyKMeans(20, m=chosen.m_, **same), KMeans(20, **same))
            )
            ratios[f"{name} ({given.shape[1]:,}), {dtype.__name__}"] = _ratios(ours, lloyd)
    return pd.DataFrame(ratios).T.dropna(axis=1)


def _whole_fits() -> pd.DataFrame:
    """Defaults on both sides, except that scikit-learn gets as many restarts."""
    rows = {}
    for name, data, options in (
        ("20 Newsgroups, pruned", "20newsgroups", _PRUNED),
        ("20 Newsgroups, all words", "20newsgroups", {}),
        ("CFPB, pruned", "cfpb", _PRUNED),
        ("Banking77, all words", "banking77", {}),
    ):
        points, labels = _tf_idf(data, **options)
        k = len(set(labels))
        seconds, ours = timed(partial(softnn.FuzzyKMeans(k, random_state=0).fit, points))
        peer_seconds, peer = timed(partial(KMeans(k, n_init=10, random_state=0).fit, points))
        rows[f"{name}, k = {k}"] = {
            "AMI": adjusted_mutual_info_score(labels, ours.labels_),
            "scikit-learn's AMI": adjusted_mutual_info_score(labels, peer.labels_),
            "mean largest membership": ours.memberships_.max(axis=1).mean(),
            "m": f"{ours.m_:.4f}",
            "time ÷ scikit-learn's": seconds / peer_seconds,
        }
    return pd.DataFrame(rows).T


def _grid(shapes: Iterable[tuple[int, int, int]]) -> pd.DataFrame:
    rows = []
    _ours(_blobs(100, 768, 2), 2, 1.1, _ITERATIONS)  # loads the kernels for few, wide points
    for n, d, k in shapes:
        if k > n or n * max(d, k) > _MOST_CELLS:
            continue
        points = _blobs(n, d, k)
        for m in (1.1, 1.5, 2):
            (peer, peer_count), (ours, count) = (
                _costs(partial(fit, points, k, m)) for fit in (_peer, _ours)
            )
            row = dict(zip(_COSTS, peer / ours, strict=True)) | {
                "shape": f"{n:,} × {d}, k = {k}, m = {m}",
                "iterations timed: theirs, ours": f"{peer_count}, {count}",
            }
            model = softnn.FuzzyKMeans(k, m=m, tol=0, device="cpu")
            for dtype in FLOATS if n <= 3000 else ():
                given, start = points.astype(dtype), (points[:k] + 0.1).astype(dtype)
                found = model.set_params(init=start, max_iter=5).fit(given).memberships_
                row[dtype.__name__] = abs(found - _plain(given.astype(float), start, m, 5)).max()
            rows.append(row)
    return pd.DataFrame(rows).set_index("shape")


def _steps() -> pd.DataFrame:
    """What the driver's choice between its two steps rests on."""
    ratios = {}
    for n, d, k in (
        (1000, 3, 3),
        (200_000, 128, 50),
        (20_000, 768, 50),
        (20_000, 768, 200),
        (5000, 768, 1000),
    ):
        for dtype in FLOATS:
            points = _blobs(n, d, k).astype(dtype)[None]
            problems = Problems.centred(points, np.ones((1, n)))
            arguments = np.zeros(1, int), problems.into_frame(points[:, :k]), np.full(1, 2.0)
            steps = FusedStep(problems), TiledStep(problems, torch.device("cpu"))
            fused, tiled = (timed(partial(step.sums, *arguments), 3)[0] for step in steps)
            ratios.setdefault(dtype.__name__, {})[f"{n:,} × {d}, k = {k}"] = tiled / fused
    return pd.DataFrame(ratios)


def _show_grid(grid: pd.DataFrame) -> None:
    speeds = grid.drop(columns=[t.__name__ for t in FLOATS]).sort_values(_COSTS[-1])
    is_whole = speeds.iloc[:, -1] == f"{_ITERATIONS}, {_ITERATIONS}"
    summary = {
        f"median of the {is_whole.sum()} measured whole": speeds[_COSTS][is_whole].median(),
        f"median of all {len(grid)}": speeds[_COSTS].median(),
        "least": speeds[_COSTS].min(),
        "most": speeds[_COSTS].max(),
    }
    slowest = speeds[: max(1, (speeds[_COSTS[-1]] < 5).sum())]
    table = pd.concat([slowest, pd.DataFrame(summary).T])
    show("Times as fast as scikit-fuzzy: the shapes under 5, and the whole grid", table, 1)
    print(_METHOD)
    gaps = grid[[t.__name__ for t in FLOATS]].max().map("{:.0e}".format)
    show("Largest difference from plain float64", pd.DataFrame({"memberships": gaps}).T)


def main() -> None:
    kernels = {pool["architecture"] for pool in threadpool_info() if "architecture" in pool}
    print(f"The peers' OpenBLAS kernels, which OPENBLAS_CORETYPE can hold back: {sorted(kernels)}")
    headline = {"900 whole fits of 1,000 × 3, k = 3: times as fast as scikit-fuzzy": _many_small()}
    show("Fuzzy k-means", pd.DataFrame(headline).T, 2)
    show("One iteration of 200,000 × 128, k = 50", _dense_iterations(), 2)
    show("One iteration on the tf-idf of 20 Newsgroups, k = 20", _sparse_iterations(), 2)
    show("Whole fits on tf-idf", _whole_fits())
    _show_grid(_grid(_SHAPES))
    show("Time of the tiled torch step ÷ the fused kernel's, on the CPU", _steps(), 2)
