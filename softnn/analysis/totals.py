"""Each topic's share of a whole corpus."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from softnn.calibration.quantification import Quantifier, count_answers
from softnn.core.arrays import Array, normalise_rows
from softnn.data.labels import share_columns

_Z = 1.96


@dataclass(frozen=True)
class Tally:
    """What totals need of a table of answers. The tallies of its parts add up."""

    statuses: Counter[str]
    unlabelled: Array  # see `count_answers`
    labelled: Array  # (n_classes,) summed true shares
    answered: Array  # (n_classes,) summed shares of the rows that are `ok`
    n_new: int | Array = 0  # texts on a new theme, which are in none of the sums

    @classmethod
    def of(cls, answers: pd.DataFrame, known: Array | None = None) -> Self:
        """A row with `known` shares counts by those. A row far off topic has no confidence."""
        shares = answers[share_columns(answers.columns)].to_numpy(float)
        known = np.zeros(shares.shape) if known is None else known
        confidence = answers["confidence"].to_numpy(float)
        guessed = (confidence > 0) & ~known.any(axis=1)
        return cls(
            Counter(answers["status"].value_counts().to_dict()),
            count_answers(shares[guessed], confidence[guessed]),
            known.sum(axis=0),
            shares[answers["status"] == "ok"].sum(axis=0),
        )

    def __add__(self, other: Self) -> "Tally":
        return Tally(
            *(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    def without(self, sample: pd.DataFrame, is_new: Array, known: Array | None = None) -> Self:
        """With the texts on a new theme counted apart, as they are in a sample of the answers."""
        if not is_new.any():
            return self
        every, new = Tally.of(sample, known), Tally.of(sample[is_new])
        parts = new.unlabelled / np.maximum(every.unlabelled, 1e-12)
        answered = new.answered / np.maximum(every.answered, 1e-12)
        return replace(
            self,
            unlabelled=self.unlabelled * (1 - parts).clip(min=0),
            answered=self.answered * (1 - answered).clip(min=0),
            n_new=round(is_new.mean() * self.statuses.total()),
        )

    @property
    def n_texts(self) -> int:
        return round(self.unlabelled.sum() + self.labelled.sum())

    def totals(self, classes: list[Any], quantifier: Quantifier | None) -> pd.DataFrame:
        """`topic`, `share`, `low`, `high`, `answered`; the largest first."""
        n, n_guessed, guessed = (
            max(self.n_texts, 1),
            self.unlabelled.sum(),
            self.unlabelled.sum(axis=0),
        )
        variance = np.zeros(len(classes))
        if quantifier and n_guessed:
            mix, variance = quantifier.prevalence(self.unlabelled)
            guessed = n_guessed * mix
        shares = ((guessed + self.labelled) / n).clip(0, 1)
        variance = (n_guessed / n) ** 2 * variance + shares * (1 - shares) / n
        # As Wilson's interval does, this leaves room above a share of 0.
        room = _Z**2 / (2 * n)
        middle = (shares + room) / (1 + 2 * room)
        margin = np.sqrt(_Z**2 * variance + room**2) / (1 + 2 * room)
        table = {
            "topic": pd.Series(classes, dtype=object),
            "share": shares,
            "low": (middle - margin).clip(0, shares),
            "high": (middle + margin).clip(shares, 1),
            "answered": normalise_rows(self.answered),
        }
        found = pd.DataFrame(table).sort_values("share", ascending=False, kind="stable")
        found.attrs["on_new_theme"] = int(self.n_new)
        return found
