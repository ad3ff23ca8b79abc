"""Hard clusters of the rows of a sparse table, on its leading factors."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from softnn.clustering.batch import fuzzy_kmeans
from softnn.clustering.validity import rank_cluster_counts
from softnn.core.arrays import Array
from softnn.core.errors import InputError
from softnn.core.linalg import unit_length

_MOST_AUTOMATIC = 20
_POINTS_TO_COUNT = 3000


def cluster_rows(
    table: sparse.csr_array,
    factors_of: Callable[[sparse.csr_array, int], Array],
    weights: Array,
    n_topics: int | str,
    device: Any,
    rng: np.random.Generator,
) -> Array:
    """One-hot (n_rows, k), the largest cluster first. An empty row is in none."""
    usable = np.flatnonzero(np.diff(table.indptr))
    most = min(len(usable), table.shape[1]) - 1
    if most < (2 if isinstance(n_topics, str) else n_topics):
        raise InputError(
            f"The texts have too few words for model.n_topics={n_topics}. "
            "Give more text, or ask for fewer topics."
        )
    most_automatic = int(np.clip(np.sqrt(most) / 2, 2, _MOST_AUTOMATIC))
    k = most_automatic if isinstance(n_topics, str) else n_topics
    factors = factors_of(table[usable], k + k // 4 + 1)
    options = {"device": device, "random_state": rng}
    if isinstance(n_topics, str):
        sample = unit_length(factors[rng.permutation(len(factors))[:_POINTS_TO_COUNT]])
        ranked = rank_cluster_counts(sample, range(min(3, k), k + 1), n_init=3, **options)
        k = int(ranked["n_clusters"][0])
    points = unit_length(factors[None, :, : k + k // 4 + 1])
    found = fuzzy_kmeans(points, k, hard=True, sample_weight=weights[usable], **options)
    members = np.zeros((table.shape[0], k))
    members[usable, found.memberships[0].argmax(axis=1)] = 1
    sizes = members.sum(axis=0)
    return members[:, np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]]
