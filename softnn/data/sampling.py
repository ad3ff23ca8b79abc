"""How many rows a report, sub-topics and a review read."""

import numpy as np

from softnn.core.arrays import Array

MOST_TEXTS = 100_000
MOST_FOR_TOTALS = 10_000  # where they are only searched for a new theme


def sample_rows(n_rows: int, most: int | None = None) -> Array:
    """All rows, or past the limit a sorted random sample, the same each time."""
    most = most or MOST_TEXTS
    if n_rows <= most:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(0).choice(n_rows, most, replace=False))
