"""The `topics` decision: for each label, the score from which it counts as present.

The score is the label's share. But labels such as "grain" and "wheat" are true of the same words,
so where texts often have several, the score also weighs a one-against-rest margin.
"""

import numpy as np
from scipy.special import expit

from softnn.calibration.held_out import CalibrationSet
from softnn.core.arrays import Array
from softnn.core.linalg import logistic_regression

USUAL_THRESHOLD = 0.15
_SHARE_CHOICES = np.array([0.02, 0.035, 0.05, 0.075, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45])
_CHANCE_CHOICES = np.linspace(0.1, 0.7, 13)
_PULL = 6  # documents; a rare label keeps near the score that serves all labels
_LEAST_MARGIN = -0.9


def mentioned_topics(shares: Array, scores: Array, least: Array | float) -> Array:
    """The largest topic, and every other with a score of `least` or more."""
    present = scores >= least
    present[np.arange(len(shares)), shares.argmax(axis=1)] = True
    return present


def _design(shares: Array, evidence: Array) -> tuple[tuple[Array, ...], Array]:
    """The cells that may be present, and a row of clues for each."""
    margins, named = evidence[:, 0], evidence[:, 1]
    cells = docs, _ = np.nonzero((shares >= 0.01) | (margins + 0.3 * named > _LEAST_MARGIN))
    share, margin = shares[cells], margins[cells].clip(-1.5, 1.5)
    n_likely = np.log1p((margins > -0.5).sum(axis=1))[docs]
    rivals = shares.max(axis=1)[docs], margins.max(axis=1)[docs].clip(-1.5, 1.5)
    features: tuple[Array, ...] = (
        share,
        np.log(share + 0.01),
        margin,
        margin.clip(max=-0.4),
        n_likely,
        *rivals,
    )
    features += named[cells], named[cells] * margin, named[cells] * n_likely
    return cells, np.column_stack([np.ones(len(share)), *features])


def label_probabilities(shares: Array, evidence: Array, weights: Array) -> Array:
    cells, design = _design(shares, evidence)
    probabilities = np.zeros(shares.shape)
    probabilities[cells] = expit(np.einsum("nf,f->n", design, weights))
    return probabilities


def tune_mentions(held_out: CalibrationSet) -> tuple[Array, Array | None]:
    """Each label's threshold by its held-out F1, and any weights for `label_probabilities`."""
    if held_out.margins is None:
        found = held_out.shares.tocoo()
        return _best(
            held_out, found.row, found.col, found.data, held_out.weights, _SHARE_CHOICES
        ), None
    real = np.flatnonzero(held_out.is_real)
    (docs, labels), design = _design(held_out.shares[real].toarray(), held_out.margins)
    is_true = held_out.true[real[docs], labels] > 0
    weights = logistic_regression(
        design, is_true, np.ones(len(docs)), np.full(design.shape[1], 0.3)
    )
    probabilities = expit(design @ weights)
    return _best(
        held_out, real[docs], labels, probabilities, held_out.is_real * 1.0, _CHANCE_CHOICES
    ), weights


def _best(
    held_out: CalibrationSet,
    docs: Array,
    labels: Array,
    scores: Array,
    weights: Array,
    choices: Array,
) -> Array:
    is_top = labels == held_out.shares.argmax(axis=1)[docs]
    named, sizes = (
        (is_top | (scores >= choices[:, None])) * weights[docs],
        weights @ (held_out.true > 0),
    )
    hits, totals = (
        np.array([np.bincount(labels, row, len(sizes)) for row in values])
        for values in (named * (held_out.true[docs, labels] > 0), named)
    )
    totals += sizes
    pooled = [_PULL * values.sum(axis=1, keepdims=True) / sizes.sum() for values in (hits, totals)]
    return choices[np.argmax((hits + pooled[0]) / (totals + pooled[1]), axis=0)]
