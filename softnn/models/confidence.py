"""The chance that a text's largest topic is really one of its topics, and which are present."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from softnn.core.arrays import Array
from softnn.models.protocol import Trial
from softnn.models.state import State
from softnn.text.corpus import Corpus

_PRESENCE_CHOICES = np.linspace(0.05, 0.45, 9)
_DEFAULT_PRESENCE = 0.15
_RIDGE, _CURVE_RIDGE = 0.5, 10.0  # on the clues, and on their products; in documents


@dataclass(frozen=True, eq=False)
class Confidence:
    """Logistic regression on how a document's sentences agree, whatever model read them."""

    presence: float = _DEFAULT_PRESENCE  # the share from which a topic counts as present
    ranges: Array | None = None  # (4, n_clues) least, greatest, mean and spread
    weights: Array | None = None

    @property
    def calibrated(self) -> bool:
        return self.weights is not None

    @classmethod
    def fit(cls, trials: list[Trial]) -> Self:
        """Real documents and mixtures weigh the same, so that it holds for both."""
        if not trials:
            return cls()
        shares = np.vstack([t.corpus.document_shares(t.sentence_shares) for t in trials])
        clues = np.vstack([_clues(t.corpus, t.sentence_shares) for t in trials])
        present = np.vstack([trial.true_shares > 0 for trial in trials])
        real = np.concatenate([np.full(len(trial.corpus), trial.is_real) for trial in trials])
        # Mixtures reuse the real sentences, so they are worth no more than as many documents.
        weights = np.where(real, 1, min(1, real.sum() / max((~real).sum(), 1)))
        right = present[np.arange(len(shares)), shares.argmax(axis=1)]
        ranges = np.array([clues.min(0), clues.max(0), clues.mean(0), clues.std(0) + 1e-3])
        design = _design(clues, ranges)
        ridge = np.where(np.arange(design.shape[1]) <= clues.shape[1], _RIDGE, _CURVE_RIDGE)
        return cls(
            _best_presence(shares, present, weights),
            ranges,
            _logistic_regression(design, right, weights, ridge),
        )

    def __call__(self, corpus: Corpus, sentence_shares: Array) -> Array:
        """Without calibration this is only a score: the support of the sentences that it won."""
        clues = _clues(corpus, sentence_shares)
        if self.weights is None or self.ranges is None:
            return expit(clues[:, 1])
        return expit(_design(clues, self.ranges) @ self.weights)

    def state(self) -> State:
        arrays = {"ranges": self.ranges, "weights": self.weights}
        return State(
            {"presence": self.presence}, {k: v for k, v in arrays.items() if v is not None}
        )

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(state.values["presence"], **state.arrays)


def _clues(corpus: Corpus, sentence_shares: Array) -> Array:
    shares, docs, words = (
        corpus.document_shares(sentence_shares),
        corpus.sentence_docs,
        corpus.word_counts,
    )
    top = shares.argmax(axis=1)
    support = sentence_shares[np.arange(len(docs)), top[docs]].astype(float)
    odds = _odds(support)

    def total(values: Array) -> Array:
        return np.bincount(docs, values, len(corpus))

    def mean(values: Array, weights: Array) -> Array:
        return total(values * weights) / (total(weights) + 1e-9)

    best = np.full(len(corpus), _odds(np.zeros(1))[0])
    np.maximum.at(best, docs, odds)
    return np.stack(
        [
            best,
            mean(odds, words * support),
            _odds(shares.max(axis=1)),
            shares.max(axis=1),
            _odds(mean(sentence_shares.max(axis=1), words)),
            np.log1p(total(words * support)),
            np.log1p(total(support)),
        ],
        axis=1,
    )


def _odds(chances: Array) -> Array:
    return logit(np.clip(chances, 1e-4, 1 - 1e-4))  # float32 shares are noise past this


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


def _best_presence(shares: Array, present: Array, weights: Array) -> float:
    def f1(least: float) -> float:
        chosen = present_topics(shares, least)
        hits, sizes = (chosen & present).sum(axis=1), chosen.sum(axis=1) + present.sum(axis=1)
        return weights @ hits / (weights @ sizes)

    return round(float(max(_PRESENCE_CHOICES, key=f1)), 2)


def present_topics(shares: Array, least: float) -> Array:
    """The largest topic, and every other with a share of `least` or more."""
    present = shares >= least
    present[np.arange(len(shares)), shares.argmax(axis=1)] = True
    return present
