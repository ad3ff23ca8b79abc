"""From probabilities to the shares with the least expected error.

The share error is an L1 distance, so each class should get a median and not a mean: a topic that
is probably absent gets nothing. The medians need not sum to 1, so all classes take one quantile,
the one at which they do.
"""

import numpy as np
from scipy.special import softmax

from softnn.core.arrays import Array, normalise_rows
from softnn.core.jit import kernel
from softnn.models.two_stage.settings import SequenceSettings
from softnn.text.corpus import Corpus

_GRID, _LEVELS = 64, 50  # of a share, and of a quantile
_LEAST_EXPECTED = 0.05  # sentences with a class, for it to be worth a distribution
_COARSE_FROM = 100  # sentences, at which the grid is trusted half as far
_SCALING_ROUNDS = 10


def decode(logs: Array, present: Array, corpus: Corpus, settings: SequenceSettings) -> Array:
    """Sentence shares whose word-weighted mean is nearly the best for their document.

    `logs` are those of the expected shares, and `present` the probability of each label.
    """
    docs, expected = corpus.sentence_docs, softmax(settings.median_sharpness * logs, axis=1)
    weights = corpus.word_counts / corpus.by_document(corpus.word_counts)[docs]
    present = np.clip(present * expected / (np.exp(logs) + 1e-12), expected, 1)
    medians = _medians(corpus.sentence_offsets, weights, expected, present)
    shares = softmax(settings.mean_sharpness * logs.astype(float), axis=1) + 1e-12
    trust = settings.trust_in_median / (
        1 + np.diff(corpus.sentence_offsets)[:, None] / _COARSE_FROM
    )
    goal = trust * medians + (1 - trust) * corpus.by_document(shares, weights)
    for _ in range(_SCALING_ROUNDS):
        shares = normalise_rows(
            shares * (goal / (corpus.by_document(shares, weights) + 1e-30))[docs]
        )
    return shares


@kernel
def _distribution(weights: Array, shares: Array, present: Array) -> Array:
    """Of one class's share of a text. A sentence gives it `shares / present`, or else nothing."""
    mass, new = np.zeros(_GRID + 2), np.zeros(_GRID + 2)
    mass[0] = 1
    for row in range(len(weights)):
        chance = present[row] + 1e-9
        cells = weights[row] * shares[row] / chance * _GRID
        jump, part = int(cells), cells - int(cells)
        for at in range(_GRID + 2):
            new[at] = mass[at] * (1 - chance)
        for at in range(_GRID + 1 - jump):
            new[at + jump] += mass[at] * chance * (1 - part)
            new[at + jump + 1] += mass[at] * chance * part
        mass, new = new, mass
    return mass


@kernel
def _medians(offsets: Array, weights: Array, shares: Array, present: Array) -> Array:
    found = np.zeros((len(offsets) - 1, shares.shape[1]))
    for doc in range(len(found)):
        own = slice(offsets[doc], offsets[doc + 1])
        likely = np.flatnonzero(present[own].sum(axis=0) > _LEAST_EXPECTED)
        quantiles = np.zeros((_LEVELS, len(likely)))
        for column, c in enumerate(likely):
            mass = _distribution(weights[own], shares[own, c], present[own, c])
            at, below = 0, mass[0]
            for level in range(_LEVELS):
                goal = (level + 0.5) / _LEVELS
                while below < goal and at < _GRID:
                    at += 1
                    below += mass[at]
                if at:
                    quantiles[level, column] = (
                        at + 0.5 - (below - goal) / (mass[at] + 1e-12)
                    ) / _GRID
        sums = quantiles.sum(axis=1)
        high = min(max(int(np.searchsorted(sums, 1.0)), 1), _LEVELS - 1)
        part = min(1, max(0, (1 - sums[high - 1]) / (sums[high] - sums[high - 1] + 1e-9)))
        found[doc][likely] = (quantiles[high - 1] * (1 - part) + quantiles[high] * part).clip(0, 1)
    return found
