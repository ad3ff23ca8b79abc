"""How far predicted shares are from true ones. Each function gives a value for each document."""

import numpy as np
from scipy.special import rel_entr

from softnn.core.arrays import Array, normalise_rows


def share_error(true: Array, predicted: Array) -> Array:
    """Half the L1 distance: the fraction of the text that was given to the wrong topic."""
    return np.abs(true - predicted).sum(axis=1) / 2


def mean_absolute_error(true: Array, predicted: Array) -> Array:
    return np.abs(true - predicted).mean(axis=1)


def jensen_shannon(true: Array, predicted: Array) -> Array:
    """The divergence in bits, from 0 to 1."""
    middle = (true + predicted) / 2
    return (rel_entr(true, middle) + rel_entr(predicted, middle)).sum(axis=1) / (2 * np.log(2))


def with_no_topic(shares: Array, on_topic: Array) -> Array:
    """As fractions of all the words, with a last column for those that have no topic."""
    on_topic = on_topic.clip(0, 1)  # a sum of shares may be a hair over 1
    return np.column_stack([shares * on_topic[:, None], 1 - on_topic])


def is_even(true: Array) -> Array:
    """Equal shares, which is how a list of labels is held."""
    return np.isclose(true.max(axis=1) * (true > 0).sum(axis=1), 1)


def nearest_truth(true: Array, is_list: Array, predicted: Array) -> Array:
    """A list of labels allows any proportions among them: take those nearest the prediction."""
    inside = normalise_rows(predicted * (true > 0))
    return np.where((is_list & inside.any(axis=1))[:, None], inside, true)


def match_topics(true: Array, predicted: Array) -> tuple[Array, Array]:
    """Pair clusters with topics, one to one, for the least share error.

    Returns the topics and their clusters. Where the numbers differ, some are left over.
    """
    from scipy.optimize import linear_sum_assignment

    overlap = [np.minimum(topic[:, None], predicted).sum(axis=0) for topic in true.T]
    return linear_sum_assignment(np.array(overlap), maximize=True)


def in_matched_order(
    true: Array, predicted: Array, pairs: tuple[Array, Array] | None = None
) -> tuple[Array, Array]:
    """Both tables with the same columns: the topics, then any clusters that are left over."""
    topics, clusters = pairs or match_topics(true, predicted)
    spare = np.setdiff1d(np.arange(predicted.shape[1]), clusters)
    ordered = np.zeros(true.shape, predicted.dtype)
    ordered[:, topics] = predicted[:, clusters]
    return np.pad(true, ((0, 0), (0, len(spare)))), np.hstack([ordered, predicted[:, spare]])
