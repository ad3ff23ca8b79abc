"""Each topic's share of a whole corpus, and the fraction of its texts that mention it."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from softnn.calibration.mentions import Mentions
from softnn.calibration.quantification import Quantifier, count_answers
from softnn.core.arrays import Array, normalise_rows
from softnn.metrics.shares import is_even, nearest_truth
from softnn.pipeline.answers import answer_shares

_Z = 1.96


@dataclass(frozen=True)
class Tally:
    """What totals need of a table of answers. The tallies of its parts add up."""

    statuses: Counter[str]
    unlabelled: Array  # see `count_answers`
    labelled: Array  # (n_classes,) summed true shares
    answered: Array  # (n_classes,) summed shares of the rows that are `ok`
    mentions: Array  # (3, n_classes) sums of the known ones, and of p and p (1 - p) of the rest
    n_new: int | Array = 0  # texts on a new theme, which are in none of the sums

    @classmethod
    def of(
        cls,
        answers: pd.DataFrame,
        known: Array | None = None,
        weights: Array | None = None,
        mentions: Array | None = None,
    ) -> Self:
        """A row with `known` shares counts by those. `mentions` are those of `Predictions`."""
        shares = answer_shares(answers)
        mentions = shares if mentions is None else mentions
        shares = shares if weights is None else shares * weights[:, None]
        confidence, guessed = answers["confidence"].to_numpy(float), _is_guessed(answers, known)
        counted = guessed * (1.0 if weights is None else weights)
        sums = [
            np.einsum("n,nk->k", counted, part) for part in (mentions, mentions * (1 - mentions))
        ]
        return cls(
            Counter(answers["status"].value_counts().to_dict()),
            count_answers(shares[guessed], confidence[guessed]),
            np.zeros(shares.shape[1]) if known is None else known.sum(axis=0),
            shares[answers["status"] == "ok"].sum(axis=0),
            np.array(
                [np.zeros(shares.shape[1]) if known is None else (known > 0).sum(axis=0), *sums]
            ),
        )

    def __add__(self, other: Self) -> "Tally":
        return Tally(
            *(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    def without(
        self,
        sample: pd.DataFrame,
        mentions: Array,
        is_new: Array,
        known: Array | None = None,
        trained: Array | None = None,
    ) -> Self:
        """With what the correction does not fit taken out of it, as in a sample of the answers.

        Texts on a new theme count apart, and `trained` ones (see `TrainingLabels`) by their labels.
        """
        trained = np.zeros((len(sample), len(self.labelled))) if trained is None else trained
        if not (is_new.any() or trained.any()):
            return self
        weights = trained.sum(axis=1) * ~is_new * _is_guessed(sample, known)
        every, new, old = (
            Tally.of(sample, known, part, mentions) for part in (None, is_new, weights)
        )
        scale = self.unlabelled / np.maximum(every.unlabelled, 1e-12)
        true = normalise_rows(trained)
        labels = normalise_rows(weights @ nearest_truth(true, is_even(true), answer_shares(sample)))
        answered = new.answered / np.maximum(every.answered, 1e-12)
        left = 1 - (new.mentions + old.mentions) / np.maximum(every.mentions, 1e-12)
        counts = self.mentions * left.clip(min=0)
        counts[0] = self.mentions[0] + weights @ (true > 0) * (self.statuses.total() / len(sample))
        return replace(
            self,
            unlabelled=(self.unlabelled - scale * (new.unlabelled + old.unlabelled))
            .round(9)
            .clip(min=0),
            labelled=self.labelled + (scale * old.unlabelled).sum() * labels,
            answered=self.answered * (1 - answered).clip(min=0),
            mentions=counts,
            n_new=round(is_new.mean() * self.statuses.total()),
        )

    @property
    def n_texts(self) -> int:
        return round(self.unlabelled.sum() + self.labelled.sum())

    def totals(
        self, classes: list[Any], quantifier: Quantifier | None, mentions: Mentions | None = None
    ) -> pd.DataFrame:
        """The table of `SoftClassifier.totals`, the largest share first."""
        n, n_guessed = max(self.n_texts, 1), self.unlabelled.sum()
        guessed = self.unlabelled.sum(axis=0)
        variance = np.zeros(len(classes))
        if quantifier and n_guessed:
            prevalence, variance = quantifier.prevalence(self.unlabelled)
            guessed = n_guessed * prevalence
        shares = ((guessed + self.labelled) / n).clip(0, 1)
        low, high = _interval(shares, (n_guessed / n) ** 2 * variance, n)

        n_said = max(self.statuses.total() - self.statuses["no_text"] - int(self.n_new), 1)
        known, expected, spread = self.mentions
        # A topic that has grown is missed in more texts, which the shares' correction has counted.
        missed = guessed - self.unlabelled.sum(axis=0)
        mentioned = ((known + (expected + missed).clip(0, n_guessed)) / n_said).clip(0, 1)
        # With nothing held out, the model's own doubt is taken to be shared by all texts.
        unchecked = 0, (spread / max(n_guessed, 1)) ** 2
        of_one, of_all = mentions.errors if mentions else unchecked
        error = np.maximum(spread, n_guessed * of_one) + n_guessed**2 * of_all + missed**2
        least, most = _interval(mentioned, error / n_said**2, n_said)
        table = {
            "topic": pd.Series(classes, dtype=object),
            "share": shares,
            "low": low,
            "high": high,
            "answered": normalise_rows(self.answered),
            "mentioned": mentioned,
            "mentioned_low": least,
            "mentioned_high": most,
        }
        found = pd.DataFrame(table).sort_values("share", ascending=False, kind="stable")
        found.attrs["on_new_theme"] = int(self.n_new)
        return found


def _interval(fractions: Array, variance: Array, n: int) -> tuple[Array, Array]:
    """The model's `variance` with that of sampling. As Wilson's does, it leaves room above 0."""
    variance, room = variance + fractions * (1 - fractions) / n, _Z**2 / (2 * n)
    middle = (fractions + room) / (1 + 2 * room)
    margin = np.sqrt(_Z**2 * variance + room**2) / (1 + 2 * room)
    return (middle - margin).clip(0, fractions), (middle + margin).clip(fractions, 1)


def _is_guessed(answers: pd.DataFrame, known: Array | None) -> Array:
    """A row far off topic has no confidence."""
    is_answered = answers["confidence"].to_numpy(float) > 0
    return is_answered if known is None else is_answered & ~known.any(axis=1)
