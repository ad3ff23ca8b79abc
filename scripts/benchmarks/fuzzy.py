"""Fuzzy k-means. Every call does a fixed number of iterations, and includes its set-up."""

import itertools
import time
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


def _many_small() -> dict[str, float]:
    batch = np.stack([_blobs(1000, 3, 3, seed) for seed in range(30)])
    peer = timed(
        lambda: [skfuzzy.cmeans(points.T, 3, 2, 0, 100) for points in batch for _ in range(30)]
    )[0]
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


def _grid() -> pd.DataFrame:
    rows = []
    shapes = itertools.product((100, 3000, 60_000, 1_000_000), (2, 20, 768), (2, 12, 200))
    for n, d, k in shapes:
        if k > n or n * max(d, k) > _MOST_CELLS:
            continue
        points = _blobs(n, d, k)
        # The peer has no set-up to speak of, so its time for fewer iterations is scaled up.
        few = int(np.clip(5e8 / (n * k * (d + 100)), 2, _ITERATIONS))
        for m in (1.1, 1.5, 2):
            peer = timed(partial(skfuzzy.cmeans, points.T, k, m, 0, few), 3 if n == 100 else 1)[0]
            model = softnn.FuzzyKMeans(
                k, m=m, n_init=1, tol=0, max_iter=_ITERATIONS, random_state=0
            )
            time.sleep(0.15)  # the peer's BLAS threads spin for a while after it returns
            ours = timed(partial(model.fit, points), 2 if n <= 3000 else 1)[0]
            row = {
                "shape": f"{n:,} × {d}, k = {k}, m = {m}",
                "speed-up": peer * _ITERATIONS / few / ours,
            }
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


def main() -> None:
    headline = {
        "900 runs of 1,000 × 3, k = 3: times as fast as scikit-fuzzy": _many_small(),
        "One iteration of 200,000 × 128, k = 50: time ÷ Lloyd's": {
            t.__name__: _against_lloyd(t) for t in FLOATS
        },
    }
    show("Fuzzy k-means", pd.DataFrame(headline).T, 2)
    grid = _grid()
    speeds = grid["speed-up"].sort_values()
    summary = speeds[: max(1, (speeds < 5).sum())].to_dict()
    summary |= {f"median of {len(grid)} shapes": speeds.median(), "fastest": speeds.max()}
    show(
        "The grid, slowest shapes first",
        pd.DataFrame({"times as fast as scikit-fuzzy": summary}),
        1,
    )
    gaps = grid[[t.__name__ for t in FLOATS]].max().map("{:.0e}".format)
    show("Largest difference from plain float64", pd.DataFrame({"memberships": gaps}).T)
    show("Time of the tiled torch step ÷ the fused kernel's, on the CPU", _steps(), 2)
