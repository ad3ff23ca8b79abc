"""When a model answers, and when it says `Uncertain`."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from softnn.core.arrays import Array
from softnn.core.settings import Settings

LEAST_CONFIDENCE = 0.5


@dataclass(frozen=True)
class OffTopicSettings(Settings):
    least_texts: int = 50
    own_cost: float = 0.046  # of the corpus's own texts, at most, which are answered no more
    own_cost_if_mixed: float = 0.015  # as such a text loses all its topics at once
    most_of_answered: float = 0.1  # the same, of those that would have been answered
    caution: float = 0.5  # standard errors: few texts place the cut less surely
    plainly_in_domain: float = 0.22  # of the score of the corpus's median text
    confidence_weight: float = 0.17
    most_confidence: float = 0.99  # more counts no more
    highest_ceiling: float = 0.98
    fall_power: float = 4.0  # it falls slowly at first: just past the cut, most answers are right

    def fits(self, scores: Array, confidence: Array) -> Array:
        odds = logit(confidence.clip(LEAST_CONFIDENCE, self.most_confidence))
        return scores + self.confidence_weight * odds


@dataclass(frozen=True)
class OffTopic:
    """A text is off topic when its domain score is below nearly all the corpus's own."""

    spread: float
    least_fit: float
    in_domain: float  # a score that passes, whatever the confidence
    settings: OffTopicSettings = OffTopicSettings()

    @classmethod
    def fit(cls, scores: Array, confidence: Array, is_mixed: bool) -> "OffTopic | None":
        """From held-out scores of the corpus's own texts. None where they are too few."""
        known = ~np.isnan(scores + confidence)
        scores, confidence = scores[known], confidence[known]
        sure, settings = confidence >= LEAST_CONFIDENCE, cls.settings
        if sure.sum() < settings.least_texts:
            return None
        spread, median = float(scores.std()) + 1e-6, float(np.median(scores))
        cost = settings.own_cost_if_mixed if is_mixed else settings.own_cost
        part = min(cost / sure.mean(), settings.most_of_answered)
        part -= settings.caution * np.sqrt(part / sure.sum())
        least = np.quantile(settings.fits(scores[sure] / spread, confidence[sure]), max(part, 0))
        return cls(spread, float(least) - 1e-6, min(median, settings.plainly_in_domain * median))

    def ceiling(self, scores: Array, confidence: Array) -> Array:
        """Infinite for a text on topic. Past the cut, it falls from just under 1 to 0."""
        scores, highest = scores / self.spread, self.settings.highest_ceiling
        misfit = self.least_fit - self.settings.fits(scores, confidence)
        shortfall = np.minimum(self.in_domain / self.spread - scores, misfit)
        fallen = (shortfall / highest).clip(0, 1) ** self.settings.fall_power
        return np.where(shortfall > 0, highest * (1 - fallen), np.inf)


@dataclass(frozen=True)
class Thresholds:
    confidence: float = LEAST_CONFIDENCE
    off_topic: OffTopic | None = None

    @property
    def is_chosen(self) -> bool:
        """Whether the confidence was set by a wanted precision."""
        return self.confidence != LEAST_CONFIDENCE
