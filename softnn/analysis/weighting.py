"""What survey weights do to the precision of a fraction."""

import numpy as np

from softnn.core.arrays import Array

Z = 1.96


def efficiency(total: float, squares: float, hits: Array, hit_squares: Array) -> Array:
    """How many unweighted texts one unit of weight is worth, for each of some fractions.

    The arguments are the sums of the weights and of their squares, over all texts and over those
    that each fraction counts. It is Kish's figure, or less for a topic of the heavier texts.
    """
    if not squares > 0:
        return np.ones(len(hits))
    fractions = hits / total
    variance = hit_squares * (1 - 2 * fractions) + fractions**2 * squares
    return np.minimum(
        total / squares, (hits * (1 - fractions) + 1e-9) / (variance.clip(0) + 1e-300)
    )


def interval(fractions: Array, n: Array, variance: Array | float = 0.0) -> tuple[Array, Array]:
    """Wilson's, with any further `variance` added to that of sampling."""
    n = np.maximum(n, 1)
    variance, room = variance + fractions * (1 - fractions) / n, Z**2 / (2 * n)
    middle = (fractions + room) / (1 + 2 * room)
    margin = np.sqrt(Z**2 * variance + room**2) / (1 + 2 * room)
    return (middle - margin).clip(0, fractions), (middle + margin).clip(fractions, 1)


def effective(weights: Array) -> Array:
    """Scaled so that they sum to Kish's effective number of texts."""
    return weights * (weights.sum() / max(weights @ weights, 1e-300))
