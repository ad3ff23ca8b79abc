"""How well a number of clusters fits, and choosing it."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial.distance import pdist

from softnn.clustering.batch import as_batch, as_floats, fuzzy_kmeans
from softnn.clustering.distances import squared_distances
from softnn.core.arrays import Array
from softnn.core.errors import InputError

_ROWS_AT_A_TIME = 4096


def partition_coefficient(memberships: Array) -> float:
    """The mean sum of squared memberships: 1/k where all are equal, and 1 where all are crisp."""
    return float(np.einsum("nk,nk->", memberships, memberships, dtype=float) / len(memberships))


def xie_beni(points: Any, memberships: Array, centers: Array, m: float = 2.0) -> float:
    """The mean objective, over the squared gap of the nearest centres. Lower is better."""
    points = _with_rows(points)
    objective = sum(
        (memberships[rows] ** m * squared_distances(points[rows], centers)).sum()
        for rows in _blocks(len(memberships))
    )
    gap = pdist(_two_or_more(centers), "sqeuclidean").min()
    return float(objective / len(memberships) / gap) if gap > 0 else np.inf


def fuzzy_silhouette(points: Any, memberships: Array) -> float:
    """The silhouette on squared distances, from -1 to 1. Higher is better.

    A point counts by the lead of its largest membership over its second (Campello and Hruschka
    2006). Its mean squared distance to a cluster is that to the cluster's mean plus the cluster's
    variance, so the result is exact with no table of pairs.
    """
    k, labels = len(_two_or_more(memberships.T)), memberships.argmax(axis=1)
    points, sizes = _with_rows(points), np.bincount(labels, minlength=k)
    if np.count_nonzero(sizes) < 2:
        return 0.0
    means, variances = np.zeros((k, points.shape[1])), np.full(k, np.inf)
    for cluster in np.flatnonzero(sizes):
        members = points[labels == cluster]
        means[cluster] = members.mean(axis=0, dtype=float)
        variances[cluster] = squared_distances(members, means[[cluster]]).mean()
    total = weight = 0.0
    for rows in _blocks(len(labels)):
        distances = squared_distances(points[rows], means) + variances
        own, size = (np.arange(len(distances)), labels[rows]), sizes[labels[rows]]
        inside = distances[own] * size / np.maximum(size - 1, 1)
        distances[own] = np.inf
        outside = distances.min(axis=1)
        scores = (size > 1) * (outside - inside) / np.maximum(np.maximum(inside, outside), 1e-300)
        second, first = np.partition(memberships[rows], k - 2, axis=1)[:, -2:].T
        total, weight = total + scores @ (first - second), weight + (first - second).sum()
    return float(total / weight) if weight > 0 else 0.0


def rank_cluster_counts(points: Any, candidates: Iterable[int], **options: Any) -> pd.DataFrame:
    """Fit each number of clusters with `fuzzy_kmeans`, and list them with the best first.

    The silhouette decides, with a vote from each of the other two measures.
    """
    points = points if sparse.issparse(points) else as_floats(points, "points")
    batch, rows = as_batch(points), []
    for k in candidates:
        memberships, centers, _, _, m = (f[0] for f in fuzzy_kmeans(batch, k, **options))
        rows.append(
            {
                "n_clusters": k,
                "silhouette": fuzzy_silhouette(points, memberships),
                "xie_beni": xie_beni(points, memberships, centers, m),
                "partition_coefficient": partition_coefficient(memberships),
            }
        )
    table = pd.DataFrame(rows)
    above_chance = (table.n_clusters * table.partition_coefficient - 1) / (table.n_clusters - 1)
    votes = 3 * table.silhouette.rank() + (-table.xie_beni).rank() + above_chance.rank()
    return table.iloc[np.argsort(-votes, kind="stable")].reset_index(drop=True)


def _with_rows(points: Any) -> Any:
    """Not every sparse format can give some of its rows."""
    return sparse.csr_array(points).astype(float) if sparse.issparse(points) else points


def _blocks(n_rows: int) -> list[slice]:
    return [slice(start, start + _ROWS_AT_A_TIME) for start in range(0, n_rows, _ROWS_AT_A_TIME)]


def _two_or_more(clusters: Array) -> Array:
    if len(clusters) < 2:
        raise InputError("This measure compares clusters, so it needs two or more.")
    return clusters
