"""Fuzzy k-means. Every call does a fixed number of iterations."""

import itertools
import time
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
import pandas as pd
import skfuzzy
import torch
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

import softnn
from benchmarks.common import show, timed
from softnn.clustering.fused import FusedStep
from softnn.clustering.problems import Problems
from softnn.clustering.tiled import TiledStep

FLOATS = (np.float64, np.float32)
_MOST_CELLS = 50_000_000
_ITERATIONS = 100  # the default `max_iter`
_SHAPES = tuple(itertools.product((100, 3000, 60_000, 1_000_000), (2, 20, 768), (2, 12, 200)))
_COSTS = ["set-up and 1 iteration", f"a fit of {_ITERATIONS}"]
_ENOUGH = 0.25  # seconds of iterations, from which their cost is known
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

    time.sleep(0.15)  # the other side's BLAS threads spin for a while after it returns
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


def _against_lloyd(dtype: type) -> float:
    points = np.random.default_rng(0).normal(size=(200_000, 128)).astype(dtype)

    def iteration(make: partial) -> float:
        few, many = (timed(partial(make(max_iter=n).fit, points), 3)[0] for n in (2, 32))
        return (many - few) / 30

    options = {"init": points[:50], "n_init": 1, "tol": 0}
    ours = iteration(partial(softnn.FuzzyKMeans, 50, m=2, **options))
    return ours / iteration(partial(KMeans, 50, algorithm="lloyd", **options))


def _grid(shapes: Iterable[tuple[int, int, int]]) -> pd.DataFrame:
    rows = []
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
    headline = {
        "900 whole fits of 1,000 × 3, k = 3: times as fast as scikit-fuzzy": _many_small(),
        "One iteration of 200,000 × 128, k = 50: time ÷ Lloyd's": {
            t.__name__: _against_lloyd(t) for t in FLOATS
        },
    }
    show("Fuzzy k-means", pd.DataFrame(headline).T, 2)
    _show_grid(_grid(_SHAPES))
    show("Time of the tiled torch step ÷ the fused kernel's, on the CPU", _steps(), 2)
