"""Fuzzy k-means as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from softnn.clustering.batch import (
    as_batch,
    from_tensor,
    fuzzy_kmeans,
    memberships_of,
    objective_of,
)
from softnn.clustering.distances import squared_distances
from softnn.clustering.kernels import HARD
from softnn.core.arrays import Array

_FLOATS = [np.float64, np.float32]


class FuzzyKMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """Fuzzy c-means: each point belongs to each cluster in part.

    `X` may be an array, a tensor, or a SciPy sparse matrix, which is never made dense.

    Parameters
    ----------
    m : float or "auto"
        Above 1; near 1 it approaches hard k-means. `auto` is 2 where that is safe, and lower
        where the memberships would collapse to 1/k, as they do in many dimensions.
    init : "k-means++" or array of shape (n_clusters, n_features)
        Given centres are run once, whatever `n_init` is.
    tol : float
        A run stops when no centre moves by this part of the data's radius. 0 runs every iteration.
    hard : bool
        Find the centres by hard k-means, and use `m` only for the memberships afterwards.

    Attributes
    ----------
    memberships_ : ndarray of shape (n_samples, n_clusters)
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
    labels_ : ndarray of shape (n_samples,)
    m_, objective_ : float
    n_iter_ : int
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        m: float | str = "auto",
        init: Any = "k-means++",
        n_init: int = 10,
        max_iter: int = 100,
        tol: float = 1e-4,
        hard: bool = False,
        device: Any = "auto",
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.m = m
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.hard = hard
        self.device = device
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        # The driver finds NaN in a pass that it makes anyway.
        X = self._checked(X, ensure_all_finite=False)
        options = {name: getattr(self, name) for name in _OPTIONS}
        result = fuzzy_kmeans(as_batch(X), sample_weight=sample_weight, **options)
        self.memberships_, self.cluster_centers_ = result.memberships[0], result.centers[0]
        self.labels_ = self.memberships_.argmax(axis=1)
        self.m_, self.objective_ = float(result.m[0]), float(result.objective[0])
        self.n_iter_ = int(result.n_iter[0])
        return self

    def predict_proba(self, X: Any) -> Array:
        """Memberships of shape (n_samples, n_clusters)."""
        return memberships_of(self._checked_new(X), self.cluster_centers_, self.m_, self.device)

    def predict(self, X: Any) -> Array:
        return self.predict_proba(X).argmax(axis=1)

    def transform(self, X: Any) -> Array:
        """Euclidean distances to the centres, of shape (n_samples, n_clusters)."""
        X = self._checked_new(X)
        return np.sqrt(squared_distances(X, self.cluster_centers_)).astype(X.dtype, copy=False)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the objective on `X`, so that higher is better."""
        X = self._checked_new(X)
        m = HARD if self.hard else self.m_
        return -objective_of(X, self.cluster_centers_, m, sample_weight, self.device)

    def _checked(self, X: Any, **options: Any) -> Any:
        return validate_data(self, from_tensor(X), accept_sparse="csr", dtype=_FLOATS, **options)

    def _checked_new(self, X: Any) -> Any:
        check_is_fitted(self)
        return self._checked(X, order="C", reset=False)

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


_OPTIONS = tuple(FuzzyKMeans().get_params())  # `get_params` takes longer than a small fit
