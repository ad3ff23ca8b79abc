"""Tables of distances, from dense or sparse points."""

from typing import Any

from scipy import sparse
from scipy.spatial.distance import cdist

from softnn.clustering.sparse_points import SparsePoints
from softnn.core.arrays import Array


def squared_distances(points: Any, centres: Array) -> Array:
    """(n, k) in float64."""
    if sparse.issparse(points):
        return SparsePoints.of(points).squared_distances(centres)
    return cdist(points, centres, "sqeuclidean")
