"""The chance that a text's largest topic is really one of its topics, and which are present."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from softnn.core.arrays import Array
from softnn.models.clues import SUPPORT, WordRates, clues_of
from softnn.models.protocol import Trial
from softnn.models.state import State
from softnn.text.corpus import Corpus

_PRESENCE_CHOICES = np.linspace(0.05, 0.45, 9)
_DEFAULT_PRESENCE = 0.15
_RIDGE, _CURVE_RIDGE = 0.5, 30.0  # on the clues, and on their products; in documents
_MIXTURES_WORTH = 0.4  # of the real documents, whose sentences they only reuse


@dataclass(frozen=True, eq=False)
class Confidence:
    """Logistic regression on clues, fitted to held-out documents and to mixtures of them."""

    word_rates: WordRates
    presence: float = _DEFAULT_PRESENCE  # the share from which a topic counts as present
    ranges: Array | None = None  # (4, n_clues) least, greatest, mean and spread
    weights: Array | None = None

    @property
    def calibrated(self) -> bool:
        return self.weights is not None

    @classmethod
    def fit(cls, corpus: Corpus, trials: Iterable[Trial]) -> Self:
        """The documents of the trials have the vocabulary of `corpus`."""
        word_rates = WordRates.of(corpus)
        rarity = word_rates.rarity(corpus)
        outcomes = [_outcomes(trial, rarity) for trial in trials]
        if not outcomes:
            return cls(word_rates)
        clues, right, real, hits, sizes = map(np.concatenate, zip(*outcomes, strict=True))
        weights = np.where(real, 1, min(1, _MIXTURES_WORTH * real.sum() / max((~real).sum(), 1)))
        best_f1 = np.argmax(weights @ hits / (weights @ sizes))
        ranges = np.array([clues.min(0), clues.max(0), clues.mean(0), clues.std(0) + 1e-3])
        design = _design(clues, ranges)
        ridge = np.where(np.arange(design.shape[1]) <= clues.shape[1], _RIDGE, _CURVE_RIDGE)
        return cls(
            word_rates,
            round(float(_PRESENCE_CHOICES[best_f1]), 2),
            ranges,
            _logistic_regression(design, right, weights, ridge),
        )

    def __call__(self, corpus: Corpus, sentence_shares: Array) -> Array:
        """Without calibration this is only a score: the support of the sentences that it won."""
        clues = clues_of(corpus, sentence_shares, self.word_rates.rarity(corpus))
        if self.weights is None or self.ranges is None:
            return expit(clues[:, SUPPORT])
        return expit(_design(clues, self.ranges) @ self.weights)

    def state(self) -> State:
        state = State({"presence": self.presence})
        state.put("word_rates", self.word_rates._asdict())
        if self.weights is not None and self.ranges is not None:
            state.put("calibration", {"ranges": self.ranges, "weights": self.weights})
        return state

    @classmethod
    def from_state(cls, state: State) -> Self:
        word_rates = WordRates(**state.get("word_rates"))
        return cls(word_rates, state.values["presence"], **state.get("calibration"))


def _design(clues: Array, ranges: Array) -> Array:
    least, greatest, mean, spread = ranges
    scaled = (np.clip(clues, least, greatest) - mean) / spread
    first, second = np.triu_indices(scaled.shape[1])
    return np.hstack([np.ones((len(scaled), 1)), scaled, scaled[:, first] * scaled[:, second]])


def _logistic_regression(design: Array, right: Array, weights: Array, ridge: Array) -> Array:
    """Newton's method. scikit-learn's has one ridge for all columns."""
    found = np.zeros(design.shape[1])
    for _ in range(12):
        chances = expit(design @ found)
        slope = design.T @ (weights * (chances - right)) + ridge * found
        curve = (design.T * (weights * chances * (1 - chances))) @ design + np.diag(ridge)
        step = np.linalg.solve(curve, slope)
        found -= step / max(1, np.abs(step).max() / 2)
    return found


def _outcomes(trial: Trial, rarity: Array) -> tuple[Array, ...]:
    """For each document: its clues, whether its top topic is present, and whether it is real.

    Then, for each choice of `presence`, the topics rightly named, and those named or present.
    """
    shares, present = trial.corpus.document_shares(trial.sentence_shares), trial.true_shares > 0
    named = np.stack([present_topics(shares, least) for least in _PRESENCE_CHOICES], axis=1)
    return (
        clues_of(trial.corpus, trial.sentence_shares, rarity),
        present[np.arange(len(shares)), shares.argmax(axis=1)],
        np.full(len(shares), trial.is_real),
        (named & present[:, None]).sum(axis=2),
        named.sum(axis=2) + present.sum(axis=1, keepdims=True),
    )


def present_topics(shares: Array, least: float) -> Array:
    """The largest topic, and every other with a share of `least` or more."""
    present = shares >= least
    present[np.arange(len(shares)), shares.argmax(axis=1)] = True
    return present
