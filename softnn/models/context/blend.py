"""A first guess at each sentence's class: a weighted sum of its kinds of evidence."""

from dataclasses import dataclass, replace

import numpy as np

from softnn.core.arrays import Array

_PULL = 2.0  # in sentences: how strongly the weights keep to their starting point
_PRIOR_WEIGHT = 0.3


@dataclass(frozen=True, eq=False)
class Blend:
    scales: Array  # (n_channels,) brings each channel to a spread of 1 over the classes
    weights: Array  # (n_channels,) of the scaled channels
    log_prior: Array  # (n_classes,) less its mean

    @classmethod
    def fit(cls, scores: Array, shares: Array, weights: Array, prior: Array) -> "Blend":
        """Logistic regression on held-out `scores` of shape (n, n_channels, n_classes)."""
        from scipy.optimize import minimize

        centred = scores - scores.mean(axis=2, keepdims=True)
        scales = 1 / np.maximum(np.sqrt((centred**2).mean(axis=(0, 2))), 1e-3)
        flat = (centred * scales[:, None]).transpose(1, 0, 2).reshape(len(scales), -1)
        start = np.full(len(scales), 1 / len(scales))
        weights = (weights / weights.mean())[:, None]

        def loss(blend: Array) -> tuple[float, Array]:
            logs = _log_softmax((blend.astype(np.float32) @ flat).reshape(shares.shape))
            slope = flat @ (weights * (np.exp(logs) - shares)).astype(np.float32).ravel()
            value = _PULL * ((blend - start) ** 2).sum() - (weights * shares * logs).sum()
            return value / len(shares), (slope + 2 * _PULL * (blend - start)) / len(shares)

        # No negative weights: on a handful of rows, held-out evidence can point the wrong way.
        bounds = [(0.01, None)] * len(scales)
        found = minimize(loss, start, jac=True, bounds=bounds, options={"maxiter": 20}).x
        return cls(scales.astype(np.float32), found.astype(np.float32), prior).with_prior(prior)

    def with_prior(self, prior: Array) -> "Blend":
        return replace(self, log_prior=(np.log(prior) - np.log(prior).mean()).astype(np.float32))

    def toward(self, wider: "Blend", part: float) -> "Blend":
        """Part of the way to a blend that has one more channel. The scales stay as they are."""
        scales = np.append(self.scales, wider.scales[-1])
        weights = (1 - part) * np.append(
            self.weights, 0
        ) + part * wider.weights * wider.scales / scales
        return Blend(scales, weights.astype(np.float32), self.log_prior)

    def log_chances(self, scores: Array) -> Array:
        logits = np.einsum("njc,j->nc", scores, self.scales * self.weights)
        return _log_softmax(logits + _PRIOR_WEIGHT * self.log_prior)


def _log_softmax(logits: Array) -> Array:
    logits = np.ascontiguousarray(logits.T)  # NumPy is slow along a short last axis
    logits -= logits.max(axis=0)
    logits -= np.log(np.exp(logits).sum(axis=0))
    return np.ascontiguousarray(logits.T)
