"""How many rows a report, sub-topics and a review read."""

import numpy as np

from softnn.core.arrays import Array

MOST_TEXTS = 100_000


def sample_rows(n_rows: int) -> Array:
    """All rows, or past the limit a sorted random sample, the same each time."""
    if n_rows <= MOST_TEXTS:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(0).choice(n_rows, MOST_TEXTS, replace=False))
