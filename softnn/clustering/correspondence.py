"""Correspondence analysis of a sparse table, with no dense table made."""

import numpy as np
from scipy import sparse

from softnn.core.arrays import Array
from softnn.core.linalg import leading_directions


def correspondence(
    counts: sparse.csr_array, n_factors: int, rng: np.random.Generator, damping: float = 0.0
) -> tuple[Array, Array, Array]:
    """The principal coordinates of rows and of columns, and each factor's inertia.

    An empty row or column takes no part, and lies at the origin. `damping` adds that many mean
    margins to each margin, so that no tiny group of rows can take a factor to itself.
    """
    margins = counts.sum(axis=1), counts.sum(axis=0)
    scales = [(sums > 0) / np.sqrt(sums + damping * sums.mean() + 1e-30) for sums in margins]
    scaled = sparse.diags_array(scales[0]) @ counts @ sparse.diags_array(scales[1])
    directions, values = leading_directions(scaled.astype(counts.dtype), n_factors + 1, rng, 7)
    # The first factor is trivial.
    standard = (directions * scales[1][:, None])[:, 1:] * np.sqrt(counts.sum())
    rows = counts @ standard / np.maximum(margins[0], 1e-30)[:, None]
    return rows, standard * values[1:], values[1:] ** 2
