"""The chance that a text's largest topic is really one of its topics."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from softnn.calibration.features import SUPPORT, WordRates, features_of
from softnn.calibration.held_out import CalibrationSet
from softnn.calibration.mentions import class_offsets
from softnn.core.arrays import Array, normalise_rows
from softnn.core.jit import kernel
from softnn.core.linalg import logistic_regression
from softnn.models.state import State
from softnn.text.corpus import Corpus

_RIDGE, _CURVE_RIDGE, _CLASS_RIDGE = 20.0, 100.0, 2.5  # on features, their products, classes
_INTERCEPT_RIDGE = 0.2
_AS_IT_IS, _LINE_RIDGE = np.array([0.0, 1.0]), np.array([_INTERCEPT_RIDGE, 30.0])  # level, slope
_ENDS, _MIDDLE_TEXTS = 0.1, 300  # of a class at each end; what all its other texts are worth
_CHECK_FOLDS, _CHECK_STEPS = 4, 3
_LEAST_SPREAD = 1e-3
_EVEN_TEXTS = 2  # for each class


@dataclass(frozen=True, eq=False)
class Confidence:
    """Logistic regression on features, fitted to held-out documents and to mixtures of them."""

    word_rates: WordRates
    ranges: Array | None = None  # (4, n_features) least, greatest, mean and spread
    weights: Array | None = None
    class_weights: Array | None = None  # some topics are named rightly more often than others

    @property
    def calibrated(self) -> bool:
        return self.weights is not None

    @classmethod
    def fit(cls, word_rates: WordRates, held_out: CalibrationSet) -> tuple[Self, Array]:
        """Also returns the confidence of each prediction, judged without it."""
        features, right, weights = held_out.features, held_out.right, _weights(held_out)
        ranges = np.array(
            [features.min(0), features.max(0), features.mean(0), features.std(0) + _LEAST_SPREAD]
        )
        design = _design(features, ranges)
        ridge = np.where(np.arange(design.shape[1]) <= features.shape[1], _RIDGE, _CURVE_RIDGE)
        ridge[0], tops = _INTERCEPT_RIDGE, held_out.tops

        like_later = _like_later_texts(held_out)

        def learn(weights: Array, *start: Any) -> tuple[Array, Array]:
            found = logistic_regression(design, right, weights, ridge, *start)
            k = held_out.shares.shape[1]
            by_class = class_offsets(design @ found, right, weights, tops, k, _CLASS_RIDGE)
            # A mixture has more topics to hit, so real texts alone set the level and the slope.
            line = np.column_stack([design[:, 0], design @ found + by_class[tops]])
            level, slope = logistic_regression(
                line, right, weights * like_later, _LINE_RIDGE, _AS_IT_IS, toward=_AS_IT_IS
            )
            return slope * found + level * (np.arange(len(found)) == 0), slope * by_class

        found, by_class = learn(weights)
        odds, folds = np.zeros(len(right)), held_out.groups % _CHECK_FOLDS
        for fold in range(_CHECK_FOLDS):
            others, others_by_class = learn(weights * (folds != fold), found, _CHECK_STEPS)
            odds = np.where(folds == fold, design @ others + others_by_class[tops], odds)
        return cls(word_rates, ranges, found, by_class), expit(odds)

    def __call__(self, corpus: Corpus, sentence_shares: Array) -> Array:
        """Without calibration this is only a score: the support of the sentences that it won."""
        features, tops = features_of(corpus, sentence_shares, self.word_rates.rarity(corpus))
        if self.weights is None or self.ranges is None:
            return expit(features[:, SUPPORT])
        odds = _logits(np.ascontiguousarray(_scaled(features, self.ranges).T), self.weights)
        if self.class_weights is not None:
            odds += self.class_weights[tops]
        return expit(odds)

    def state(self) -> State:
        state = State()
        state.put("word_rates", self.word_rates._asdict())
        arrays = {name: getattr(self, name) for name in ("ranges", "weights", "class_weights")}
        state.put(
            "calibration", {name: array for name, array in arrays.items() if array is not None}
        )
        return state

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(WordRates(**state.get("word_rates")), **state.get("calibration"))


def _scaled(features: Array, ranges: Array) -> Array:
    least, greatest, mean, spread = ranges
    return (np.clip(features, least, greatest) - mean) / spread


@kernel
def _logits(columns: Array, weights: Array) -> Array:
    """`_design` times the weights, without that large table."""
    odds, at = np.full(columns.shape[1], weights[0]), len(columns) + 1
    for first in range(len(columns)):
        for n in range(len(odds)):
            odds[n] += weights[1 + first] * columns[first, n]
        for second in range(first, len(columns)):
            for n in range(len(odds)):
                odds[n] += weights[at] * columns[first, n] * columns[second, n]
            at += 1
    return odds


def _design(features: Array, ranges: Array) -> Array:
    scaled = _scaled(features, ranges)
    first, second = np.triu_indices(scaled.shape[1])
    return np.hstack([np.ones((len(scaled), 1)), scaled, scaled[:, first] * scaled[:, second]])


def _weights(held_out: CalibrationSet) -> Array:
    """A small sample's commonest classes are partly luck, and the model favours just those."""
    weights = held_out.weights
    sizes = (weights * held_out.is_real) @ held_out.true
    smoothed = normalise_rows(sizes + _EVEN_TEXTS * (sizes > 0)) * sizes.sum()
    return weights * np.where(held_out.is_real, held_out.true @ (smoothed / sizes.clip(1e-9)), 1)


def _like_later_texts(held_out: CalibrationSet) -> Array:
    """A weight for each real text. Where there are many, those at the ends of the file decide.

    In a file that is in order of time, the others share threads and events with the training texts
    on both sides of them. Later texts will not.
    """
    places = pd.Series(held_out.docs).where(held_out.docs >= 0)
    ranks = places.groupby(held_out.true_tops).rank(pct=True).to_numpy()
    n_real = held_out.weights @ held_out.is_real
    is_end = (ranks <= _ENDS) | (ranks > 1 - _ENDS)
    return held_out.is_real * np.where(is_end, 1, np.minimum(_MIDDLE_TEXTS / n_real, 1))
