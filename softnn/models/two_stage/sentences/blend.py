"""A blend for highlights. A channel's weight varies with "no topic", rarity and length."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from softnn.core.arrays import Array
from softnn.core.linalg import softmax_regression

_MOST_CELLS, _LEAST_SENTENCES = 60_000, 1000  # to learn from
_RARITY_SCALE = 0.3
_STEPS = 40


@dataclass(frozen=True, eq=False)
class VaryingBlend:
    """The last class is no topic. Scores are (n_sentences, n_channels, n_classes)."""

    prior: Array
    centre: Array  # (n_channels, 1)
    scales: Array  # (n_channels, 1)
    usual_length: float
    weights: Array  # (4, n_channels + 2)

    @classmethod
    def fit(
        cls, scores: Array, shares: Array, lengths: Array, ridge: float, rng: np.random.Generator
    ) -> Self:
        """`lengths` are the logs of the sentences' numbers of words."""
        prior = (shares.sum(axis=0) + 0.5) / (shares.sum() + 0.5 * shares.shape[1])
        rows = rng.permutation(len(shares))[: max(_LEAST_SENTENCES, _MOST_CELLS // len(prior))]
        scores, shares, start = scores[rows], shares[rows], np.zeros((4, scores.shape[1] + 2))
        spread = np.sqrt(scores.var(axis=2).mean(axis=0))[:, None] + 1e-2
        blend = cls(
            prior, scores.mean(axis=(0, 2))[:, None], 1 / spread, float(lengths.mean()), start
        )
        features, by = blend._features(scores), blend._factors(lengths[rows])
        flat = features.transpose(1, 0, 2).reshape(start.shape[1], -1)
        factors = np.stack([np.broadcast_to(one, shares.shape).ravel() for one in by])
        start[0, :-2] = 1 / scores.shape[1]
        found = softmax_regression(
            lambda w: (
                (w.reshape(start.shape).astype("f4") @ flat * factors).sum(0).reshape(shares.shape)
            ),
            lambda residuals: factors * residuals.astype("f4").ravel() @ flat.T,
            shares,
            start.ravel(),
            ridge,
            steps=_STEPS,
        )
        return replace(blend, weights=found.reshape(start.shape).astype(np.float32))

    @property
    def _is_none(self) -> Array:
        return np.arange(len(self.prior)) == len(self.prior) - 1

    def _features(self, scores: Array) -> Array:
        of_classes = np.broadcast_to(
            [np.log(self.prior), self._is_none], (len(scores), 2, len(self.prior))
        )
        return np.hstack([(scores - self.centre) * self.scales, of_classes], dtype=np.float32)

    def _factors(self, lengths: Array) -> list[Array]:
        logs = np.log(self.prior)
        rarity, length = _RARITY_SCALE * (logs - self.prior @ logs), lengths - self.usual_length
        return [
            one.astype(np.float32) for one in (np.ones(1), self._is_none, rarity, length[:, None])
        ]

    def logits(self, scores: Array, lengths: Array) -> Array:
        parts = np.einsum("fj,njc->fnc", self.weights, self._features(scores))
        return np.sum(
            [part * by for part, by in zip(parts, self._factors(lengths), strict=True)], 0
        )
