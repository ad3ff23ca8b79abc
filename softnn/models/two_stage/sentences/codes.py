"""The second stage for sets of codes: the noisy-or's logits, calibrated, give the shares.

Context, generated mixtures and a softmax over the labels all made these worse.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import expit

from softnn.core.arrays import Array, normalise_rows
from softnn.models.state import State, restored, state_of
from softnn.models.two_stage.cross_fit import CrossFit
from softnn.models.two_stage.evidence.noisy_or import Bags
from softnn.models.two_stage.evidence.source import Scores
from softnn.models.two_stage.sentences.stage import Scored, SentenceStage
from softnn.models.two_stage.settings import CodeSettings
from softnn.models.two_stage.terms import Terms

_LOGIT = "noisy_or/logit"


@dataclass(eq=False)
class CodeStage(SentenceStage):
    n_topics: int
    usual: Array  # (n_channels, n_topics) the mean scores
    weights: Array  # (n_channels + 1,) what each channel adds to the logit, and a constant
    common: Array  # (n_topics,) the mean probability in a sentence
    settings: CodeSettings
    losses: list[float]

    @classmethod
    def fit(cls, parts: Sequence[Scored], fit: CrossFit, rng: np.random.Generator) -> Self:
        usual = np.vstack([part.scores.sentences for part in parts]).mean(axis=0)
        zeros, settings = np.zeros(len(usual) + 1, np.float32), fit.settings.codes
        stage = cls(fit.n_classes, usual, zeros, usual[0], settings, [])
        lessons = [
            (
                Bags.of(part),
                torch.from_numpy(stage._logits(part.scores)),
                torch.from_numpy(part.scores.sentences - usual),
            )
            for part in parts
        ]

        def loss(values: Array) -> tuple[float, Array]:
            weights = torch.tensor(values, dtype=torch.float32, requires_grad=True)
            total = settings.ridge * weights.square().sum()
            for bags, start, centred in lessons:
                total = total + bags.loss(start + weights[:-1] @ centred + weights[-1])
            return total.item(), torch.autograd.grad(total, weights)[0].double().numpy()

        if fit.outer:  # the sources' own texts would only teach it to be surer
            found = minimize(loss, zeros, jac=True, method="L-BFGS-B", options={"maxiter": 15})
            stage.weights = found.x.astype(np.float32)
        logits = np.vstack([stage._logits(part.scores) for part in parts])
        stage.common = expit(logits).mean(axis=0) + 1e-9
        return stage

    def _logits(self, scores: Scores) -> Array:
        change = np.einsum("c,nck->nk", self.weights[:-1], scores.sentences - self.usual)
        return scores.sentences[:, scores.channels.index(_LOGIT)] + change + self.weights[-1]

    def predict(self, terms: Terms, scores: Scores) -> tuple[Array, Array]:
        logits, settings = self._logits(scores), self.settings
        rates = np.logaddexp(0, logits)
        shares = normalise_rows(
            expit(logits) ** settings.sharpness / self.common**settings.balance + 1e-30
        )
        on_topic = -np.expm1(-settings.on_topic_rate * rates.sum(axis=1, keepdims=True))
        return shares * on_topic, rates

    def state(self) -> State:
        return state_of(self)

    @classmethod
    def from_state(cls, state: State, device: torch.device) -> Self:
        return restored(state, cls)
