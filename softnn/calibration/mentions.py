"""The probability that each topic is in a text, and the probability from which it is named."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from softnn.calibration.held_out import CalibrationSet
from softnn.calibration.mention_features import MARGIN, SHARPNESS, Candidates, noisy_or
from softnn.core.arrays import Array
from softnn.core.linalg import logistic_regression
from softnn.text.corpus import Corpus

USUAL_THRESHOLD = 0.33
_RIDGE, _INTERCEPT_RIDGE, _LABEL_RIDGE = 1.0, 0.01, 10.0
_MOST_CELLS = 100_000  # to fit the shared weights on
_BENDS = (0.1, 0.5, 0.9)  # quantiles of the true labels' margins, as margins have any scale
_LEAST_SPREAD = 0.1
_NEWTON_STEPS = 4
_TAUGHT_SHARPNESS = 1  # a model that learned from sentences is right to give faint shares
_UNSEEN = 0.5  # texts, added to each count
_NEARLY_ALL = 0.98  # of the held-out texts
_THRESHOLDS = np.linspace(0.02, 0.98, 49)


def rough_mentions(corpus: Corpus, sentence_shares: Array, sharpness: float = SHARPNESS) -> Array:
    """For where nothing calibrates: some sentence has the topic, and at least by its share."""
    words = corpus.by_document(corpus.word_counts).clip(min=1)[:, None]
    shares = corpus.by_document(sentence_shares, corpus.word_counts) / words
    return np.maximum(noisy_or(corpus, sentence_shares, sharpness), shares).clip(max=1)


@dataclass(frozen=True, eq=False)
class Mentions:
    """One logistic regression for all labels, fitted to held-out predictions."""

    bends: Array  # empty for a model with no margins
    priors: Array  # (n_classes,) logits
    weights: Array
    offsets: Array  # (n_classes,)
    elsewhere: Array  # (n_classes,) the probability for a label that is no candidate
    thresholds: Array  # (n_classes,)
    errors: Array  # (2, n_classes) the variance of one text's probability, and that all share
    most_sentences: int  # of nearly all held-out texts, where most had one; else 0

    @classmethod
    def fit(cls, held_out: CalibrationSet) -> Self:
        docs, labels, features = held_out.candidates
        true, k = held_out.true > 0, held_out.true.shape[1]
        real = held_out.weights * held_out.is_real
        by_doc = real if held_out.has_margins else held_out.weights
        is_true, weights, n = true[docs, labels], by_doc[docs], by_doc.sum()
        priors = logit((by_doc @ true + _UNSEEN) / (n + 2 * _UNSEEN))
        has_bends = held_out.has_margins and is_true.any()
        bends = np.quantile(features[is_true, MARGIN], _BENDS) if has_bends else np.zeros(0)

        rows = slice(None, None, len(docs) // _MOST_CELLS + 1)
        design = _design(features[rows], priors[labels[rows]], bends)
        mean, spread = design.mean(axis=0), design.std(axis=0) + _LEAST_SPREAD
        scaled = np.column_stack([(design - mean) / spread, np.ones(len(design))])
        ridge = np.append(np.full(len(mean), _RIDGE), _INTERCEPT_RIDGE)
        found = logistic_regression(scaled, is_true[rows], weights[rows], ridge)
        shared = found[:-1] / spread
        odds = _design(features, priors[labels], bends) @ shared + found[-1] - mean @ shared
        own = class_offsets(odds, is_true, weights, labels, k, _LABEL_RIDGE)
        probabilities = expit(odds + own[labels])

        def total(values: Array | float, weights: Array = weights) -> Array:
            return np.bincount(labels, weights * values, k)

        elsewhere = (by_doc @ true - total(is_true)).clip(min=0) / (n - total(1.0) + 1)
        n_real, sizes, counted = real.sum() + 1, real @ true, real[docs]
        missed = (sizes - total(is_true, counted)).clip(min=0)
        squares = (total((probabilities - is_true) ** 2, counted) + missed + 1) / n_real
        expected = total(probabilities, counted) + elsewhere * (real.sum() - total(1.0, counted))
        errors = np.stack([squares, squares / n_real + ((expected - sizes) / n_real) ** 2])
        lengths = held_out.n_sentences[held_out.is_real]
        usual, longest = np.quantile(lengths, (0.5, _NEARLY_ALL), method="higher")
        return cls(
            bends,
            priors,
            shared,
            own + found[-1] - mean @ shared,
            elsewhere,
            _thresholds(probabilities, weights, labels, k),
            errors,
            int(longest) if usual <= 1 else 0,
        )

    def __call__(
        self, corpus: Corpus, sentence_shares: Array, margins: Array | None, names: Corpus
    ) -> Array:
        margins = margins if len(self.bends) else None
        docs, labels, features = Candidates.of(corpus, sentence_shares, margins, names)
        design = _design(features, self.priors[labels], self.bends)
        found = np.tile(self.elsewhere.astype(np.float32), (len(corpus), 1))
        found[docs, labels] = expit(
            np.einsum("nf,f->n", design, self.weights) + self.offsets[labels]
        )
        # Texts of one sentence cannot show how many topics a whole review has.
        is_longer = np.diff(corpus.sentence_offsets) > self.most_sentences
        if self.most_sentences and is_longer.any():
            own = sentence_shares[is_longer[corpus.sentence_docs]]
            rough = rough_mentions(corpus.take(is_longer), own, _TAUGHT_SHARPNESS)
            found[is_longer] = np.maximum(found[is_longer], rough)
        return found


def class_offsets(
    odds: Array, right: Array, weights: Array, classes: Array, n_classes: int, ridge: float
) -> Array:
    """What to add to the logits of each class, by a few steps of Newton's method."""
    offsets = np.zeros(n_classes)
    for _ in range(_NEWTON_STEPS):
        probabilities = expit(odds + offsets[classes])
        gradient, curvature = (
            np.bincount(classes, weights * values, n_classes)
            for values in (right - probabilities, probabilities * (1 - probabilities))
        )
        offsets += ((gradient - ridge * offsets) / (curvature + ridge)).clip(-1, 1)
    return offsets


def _design(features: Array, priors: Array, bends: Array) -> Array:
    bent = [features[:, MARGIN].clip(min=bend) for bend in bends]
    return np.column_stack([features, priors, *bent])


def _thresholds(probabilities: Array, weights: Array, labels: Array, n_classes: int) -> Array:
    """F1 is highest at a threshold of half that F1. Take the mean of a label's own and of all's."""
    places, n = np.searchsorted(_THRESHOLDS, probabilities), len(_THRESHOLDS) + 1
    hits, named = (
        np.bincount(labels * n + places, values, n_classes * n).reshape(-1, n)[:, ::-1].cumsum(1)
        for values in (weights * probabilities, weights)
    )
    sizes = named + hits[:, -1:] + 1e-9
    own, overall = (hits / sizes).max(axis=1), (hits.sum(axis=0) / sizes.sum(axis=0)).max()
    return ((own + overall) / 2).clip(min=_THRESHOLDS[0])
