"""A first guess at each sentence's class: a weighted sum of its channels of evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from softnn.core.arrays import Array
from softnn.core.linalg import softmax_regression
from softnn.models.two_stage.evidence.source import Scores
from softnn.models.two_stage.settings import BlendSettings

_LEAST_WEIGHT = 0.01  # on a handful of rows, held-out evidence can point the wrong way


@dataclass(frozen=True, eq=False)
class Blend:
    channels: Sequence[str]
    scales: Array  # (n_channels,) brings each channel to a spread of 1 over the classes
    weights: Array  # (n_channels,) of the scaled channels
    log_prior: Array  # (n_classes,) less its mean
    prior_weight: float

    @classmethod
    def fit(cls, scores: Scores, mass: Array, prior: Array, settings: BlendSettings) -> Self:
        """Logistic regression on held-out sentences. `mass` has their weighted true shares."""
        centred = scores.sentences - scores.sentences.mean(axis=2, keepdims=True)
        scales = 1 / np.maximum(np.sqrt((centred**2).mean(axis=(0, 2))), 1e-3)
        flat = (centred * scales[:, None]).transpose(1, 0, 2).reshape(len(scales), -1)
        found = softmax_regression(
            lambda blend: (blend.astype(np.float32) @ flat).reshape(mass.shape),
            lambda residuals: flat @ residuals.astype(np.float32).ravel(),
            mass,
            np.full(len(scales), 1 / len(scales)),
            settings.ridge,
            least=_LEAST_WEIGHT,
        )
        arrays = scales, found, np.log(prior) - np.log(prior).mean()
        scales, found, log_prior = (array.astype(np.float32) for array in arrays)
        return cls(scores.channels, scales, found, log_prior, settings.prior_weight)

    def log_probabilities(self, scores: Array) -> Array:
        """`scores` are (n, n_channels, n_classes)."""
        logits = np.einsum("njc,j->nc", scores, self.scales * self.weights)
        # NumPy is slow along a short last axis.
        logits = np.ascontiguousarray((logits + self.prior_weight * self.log_prior).T)
        logits -= logits.max(axis=0)
        logits -= np.log(np.exp(logits).sum(axis=0))
        return np.ascontiguousarray(logits.T)
