"""When a model answers, when it says `Uncertain`, and which topics it names."""

from dataclasses import asdict, dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import logit

from softnn.calibration.mentions import USUAL_THRESHOLD
from softnn.core.arrays import Array
from softnn.models.state import State

LEAST_CONFIDENCE = 0.5
_OWN_COST = 0.046  # of the corpus's own texts, at most, which are answered no more
_LEAST_TO_JUDGE = 50  # texts
_PLAINLY_FAMILIAR = 0.22  # of the familiarity of the corpus's median text


class OffTopic(NamedTuple):
    """A text is off topic when it is less familiar than nearly all the corpus's own."""

    spread: float
    least_fit: float
    familiar: float

    @classmethod
    def fit(cls, scores: Array, confidence: Array) -> "OffTopic | None":
        """From held-out scores of the corpus's own texts. None where they are too few."""
        known = ~np.isnan(scores + confidence)
        scores, confidence = scores[known], confidence[known]
        sure = confidence >= LEAST_CONFIDENCE
        if sure.sum() < _LEAST_TO_JUDGE:
            return None
        spread, part = float(scores.std()) + 1e-6, min(_OWN_COST / sure.mean(), 0.1)
        part -= np.sqrt(part / sure.sum()) / 2  # few texts place the cut less surely
        least = np.quantile(_fits(scores[sure] / spread, confidence[sure]), part)
        median = float(np.median(scores))
        return cls(spread, float(least) - 1e-6, min(median, _PLAINLY_FAMILIAR * median))

    def ceiling(self, scores: Array, confidence: Array) -> Array:
        """Infinite for a text on topic. Past the cut, it falls from just under 1 to 0."""
        scores = scores / self.spread
        shortfall = np.minimum(
            self.familiar / self.spread - scores,
            self.least_fit - _fits(scores, confidence),
        )
        return np.where(shortfall > 0, (0.98 - shortfall).clip(min=0), np.inf)


def _fits(scores: Array, confidence: Array) -> Array:
    return scores + 0.17 * logit(confidence.clip(0.5, 0.99))


@dataclass(frozen=True)
class Thresholds:
    presence: list[float] | float = USUAL_THRESHOLD  # the score from which each topic is named
    label_weights: list[float] | None = None  # see `label_probabilities`
    confidence: float = LEAST_CONFIDENCE
    off_topic: OffTopic | None = None

    @property
    def is_chosen(self) -> bool:
        """Whether the confidence was set by a wanted precision."""
        return self.confidence != LEAST_CONFIDENCE

    def state(self) -> State:
        return State(asdict(self))

    @classmethod
    def from_state(cls, state: State) -> Self:
        off_topic = state.values.get("off_topic")
        return replace(cls(**state.values), off_topic=off_topic and OffTopic(*off_topic))
