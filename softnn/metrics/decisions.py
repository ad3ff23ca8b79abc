"""Measures of the largest topic and its confidence.

Each takes `draws` of shape (n_draws, n_docs), which says how often each document counts in each
bootstrap draw, and gives a value for each draw.
"""

import numpy as np
from scipy import sparse

from softnn.core.arrays import Array

CALIBRATION_BINS = 10


def _totals(draws: Array, bins: Array, n_bins: int, values: Array | None = None) -> Array:
    values = np.ones(len(bins)) if values is None else values.astype(float)
    return draws @ sparse.csr_array((values, bins, np.arange(len(bins) + 1)), (len(bins), n_bins))


def macro_f1(true: Array, predicted: Array, draws: Array) -> Array:
    """The mean F1 over the classes that are true or predicted at least once."""
    n_classes = max(true.max(), predicted.max()) + 1
    hits = _totals(draws, true, n_classes, true == predicted)
    sizes = _totals(draws, true, n_classes) + _totals(draws, predicted, n_classes)
    return (2 * hits / np.maximum(sizes, 1)).sum(axis=1) / (sizes > 0).sum(axis=1)


def confidence_bins(confidence: Array) -> Array:
    return np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)


def calibration_error(confidence: Array, right: Array, draws: Array) -> Array:
    """The gap between confidence and the rate of being right, over bins of equal width."""
    gaps = _totals(draws, confidence_bins(confidence), CALIBRATION_BINS, confidence - right)
    return np.abs(gaps).sum(axis=1) / draws.sum(axis=1)
