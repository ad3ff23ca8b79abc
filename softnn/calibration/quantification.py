"""Quantification: the prevalence of each topic, from answers that lean toward the training prior.

An answer is counted by its shares and by how confident it is. Held-out texts show how each true
topic is answered. The prevalence is the maximum-likelihood one for the counts, found by EM.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from softnn.calibration.held_out import CalibrationSet
from softnn.core.arrays import Array, normalise_rows
from softnn.core.settings import Settings
from softnn.metrics.shares import is_even, nearest_truth

_EDGES = (0.6, 0.9)  # of confidence; part of the layout of a checkpoint and of a tally
_N_BINS = len(_EDGES) + 1
_MOST_ROUNDS = 300


@dataclass(frozen=True)
class QuantifierSettings(Settings):
    pull: float = 5.0  # texts; a rare topic is taken to be answered as the others are
    smoothing: float = 0.1  # texts, so that no answer is impossible
    prior_texts: float = 0.2  # for each class; they steady the estimate for a handful of texts
    large_correction: float = 0.15  # the standard error at which half of it is made
    drift: float = 3.0  # later texts differ from the held-out ones by more than sampling error


def count_answers(shares: Array, confidence: Array) -> Array:
    """(n_bins, n_classes). The counts of several tables add up."""
    bins = np.digitize(confidence, _EDGES)
    return np.array([shares[bins == number].sum(axis=0) for number in range(_N_BINS)])


@dataclass(frozen=True, eq=False)
class Quantifier:
    rates: Array  # (n_classes, n_bins * n_classes) how each true topic is answered
    sizes: Array  # (n_classes,) the texts behind each row
    settings: QuantifierSettings = QuantifierSettings()
    # On mixed documents the plain mean proved nearer the truth, and is used. Then this has, for
    # each class, the variance of one text's error, and the square of the error that all share.
    plain_errors: Array | None = None

    @classmethod
    def fit(cls, held_out: CalibrationSet, confidence: Array) -> Self:
        weights, smoothing = held_out.weights, cls.settings.smoothing
        real, k = np.flatnonzero(held_out.is_real), held_out.shares.shape[1]
        real = real[:: len(real) * k // 20_000_000 + 1]
        shares, true = held_out.shares[real].toarray(), held_out.true[real].toarray()
        true = nearest_truth(true, is_even(true), shares)
        bias = np.average(shares - true, 0, weights[real])
        spread = np.average((shares - true - bias) ** 2, 0, weights[real])
        errors = np.array([spread, bias**2 + spread / weights[real].sum()])
        true, shares = true * weights[real, None], shares * weights[real, None]
        agreed, bins = np.minimum(true, shares), np.digitize(confidence[real], _EDGES)
        missed, extra = true - agreed, normalise_rows(shares - agreed)
        right = count_answers(agreed, confidence[real])
        wrong = np.stack([missed[bins == b].T @ extra[bins == b] for b in range(_N_BINS)], axis=1)
        on_diagonal = np.eye(k)[:, None]
        counts = wrong + on_diagonal * right
        usual = on_diagonal * (right.sum(axis=1)[:, None] + smoothing)
        usual = usual + wrong.sum(axis=0) + smoothing / k
        rates = counts + cls.settings.pull * usual / usual.sum(axis=(1, 2), keepdims=True)
        rates = rates.reshape(k, -1)
        return cls(
            normalise_rows(rates).astype(np.float32),
            rates.sum(axis=1),
            plain_errors=errors if held_out.is_mixed else None,
        )

    @property
    def agreement(self) -> float:
        """The part of the held-out text that went to its own topic."""
        own = np.einsum("kbk->k", self.rates.reshape(len(self.sizes), _N_BINS, -1))
        return float(np.average(own, weights=self.sizes))

    def prevalence(self, counts: Array) -> tuple[Array, Array]:
        """The prevalence behind `count_answers`, and the variance that the model's errors add.

        Where the model can hardly tell its topics apart, a full correction would be wild. So the
        less sure the correction is, the nearer the result stays to the plain mean.
        """
        plain = normalise_rows(counts.sum(axis=0))
        if self.plain_errors is not None:
            of_one, of_all = self.plain_errors
            return plain, of_one / counts.sum() + of_all
        likeliest = self._likeliest(counts)
        variance = self._variance((plain + likeliest) / 2, counts.sum())
        doubt = variance.sum() / (variance.sum() + self.settings.large_correction**2)
        prevalence = likeliest + doubt * (plain - likeliest)
        return prevalence, variance + (prevalence - likeliest) ** 2

    def _likeliest(self, counts: Array) -> Array:
        seen, rates = counts.ravel(), self.rates
        steadying = self.settings.prior_texts * len(rates) * normalise_rows(self.sizes)
        prevalence = normalise_rows(self.sizes).astype(np.float32)
        for _ in range(_MOST_ROUNDS):
            texts = prevalence * (rates @ (seen / (prevalence @ rates + 1e-30)).astype(np.float32))
            prevalence, before = normalise_rows(texts + steadying).astype(np.float32), prevalence
            if np.abs(prevalence - before).max() < 1e-6:
                break
        return normalise_rows(texts.astype(float))

    def _variance(self, prevalence: Array, n_texts: float) -> Array:
        """The sampling error of these texts and of the held-out ones, by the delta method."""
        rates = self.rates.astype(float)
        expected = (prevalence + 1e-3 / len(prevalence)) @ rates
        weighted = rates / expected
        estimator = np.linalg.solve(weighted @ rates.T + 1e-3 * np.eye(len(prevalence)), weighted)
        by_topic = (estimator**2 @ rates.T - np.eye(len(prevalence))).clip(min=0)
        return self.settings.drift * by_topic @ (prevalence / n_texts + prevalence**2 / self.sizes)
