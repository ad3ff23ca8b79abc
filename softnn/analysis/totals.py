"""Each topic's share of a whole corpus, and the fraction of its texts that mention it."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from softnn.analysis.weighting import efficiency, interval
from softnn.calibration.quantification import count_answers
from softnn.core.arrays import Array, normalise_rows
from softnn.data.labels import Targets
from softnn.metrics.shares import is_even, nearest_truth
from softnn.pipeline.answers import Predictions, answer_shares
from softnn.pipeline.coded import known_shares
from softnn.pipeline.pipeline import Pipeline

_MOST_COPIES = 10  # for each text, that its weight may stand for when the totals are corrected


class Rows(NamedTuple):
    """What totals need of each row.

    Shares are corrected by learned label, so that a merged topic's is the sum of its parts'.
    """

    pipeline: Pipeline
    answers: pd.DataFrame
    learned: pd.DataFrame  # the answers with no codebook
    known: Array  # (n, n_labels) the shares of the rows that count by their labels
    mentions: Array  # (n, n_topics + n_parents) probabilities
    weights: Array  # 0 for a row with no text

    @classmethod
    def of(
        cls,
        pipeline: Pipeline,
        predictions: Predictions,
        answers: pd.DataFrame,
        targets: Targets | None = None,
        weights: Array | None = None,
    ) -> Self:
        learned, mentions, codebook = answers, predictions.mentions, pipeline.codebook
        if predictions.learned:
            learned = pipeline.learned.answers(predictions.learned).set_axis(answers.index)
        if codebook.parents:
            mentions = np.hstack([mentions, pipeline.any_mention(mentions, codebook.of_parents)])
        if targets:  # a text that was read and given no topic mentions none
            mentions = mentions * ~targets.is_read[:, None]
        known = known_shares(targets, codebook.labels, learned)
        weights = predictions.corpus.has_text * (1.0 if weights is None else weights)
        return cls(pipeline, answers, learned, known, mentions, weights)

    def take(self, rows: Array) -> "Rows":
        if len(rows) == len(self.weights):
            return self
        tables = (table.iloc[rows] for table in (self.answers, self.learned))
        arrays = self.known[rows], self.mentions[rows], self.weights[rows]
        return Rows(self.pipeline, next(tables), next(tables), *arrays)

    @property
    def is_guessed(self) -> Array:
        """A row far off topic has no confidence."""
        return (self.learned["confidence"].to_numpy(float) > 0) & ~self.known.any(axis=1)


@dataclass(frozen=True)
class Tally:
    """What totals need of a table of answers, as weighted sums. The tallies of its parts add up."""

    statuses: Counter[str]
    unlabelled: Array  # see `count_answers`
    labelled: Array  # (n_labels,) summed true shares
    answered: Array  # (n_topics,) summed shares of the rows that are `ok`
    mentions: Array  # (3, n_names) sums of the known ones, and of p and p (1 - p) of the rest
    # (2, 1 + n_names) sums of the weights and of their squares: of all texts, then by mention
    moments: Array
    lightest: float | Array  # weight above 0
    n_new: int | Array = 0  # texts on a new theme, which are in none of the totals
    new_weight: float | Array = 0.0

    @classmethod
    def of(cls, rows: Rows) -> Self:
        weights, guessed, mentions = rows.weights, rows.is_guessed, rows.mentions
        shares = answer_shares(rows.learned) * weights[:, None]
        confidence = rows.learned["confidence"].to_numpy(float)
        is_named = rows.pipeline.codebook.grouped(rows.known > 0)

        def summed(weights: Array, values: Array) -> Array:  # not BLAS, as threads call this
            return np.einsum("n,nk->k", weights, values)

        known, expected = (
            np.array([summed(power * part, values) for power in (weights, weights**2)])
            for part, values in ((1, is_named), (guessed, mentions))
        )
        return cls(
            Counter(rows.answers["status"].value_counts().to_dict()),
            count_answers(shares[guessed], confidence[guessed]),
            summed(weights, rows.known),
            rows.pipeline.codebook.merged(shares[rows.answers["status"] == "ok"].sum(axis=0)),
            np.array([known[0], expected[0], summed(weights * guessed, mentions * (1 - mentions))]),
            np.column_stack([[weights.sum(), (weights**2).sum()], known + expected]),
            float(weights[weights > 0].min(initial=np.inf)),
        )

    def __add__(self, other: Self) -> "Tally":
        sums = (a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True))
        return replace(Tally(*sums), lightest=min(float(self.lightest), float(other.lightest)))

    def without(self, sample: Rows, is_new: Array, trained: Array) -> Self:
        """With what the correction does not fit taken out of it, as in a sample of the rows.

        Texts on a new theme count apart, and `trained` ones (see `TrainingLabels`) by their labels.
        """
        if not (is_new.any() or trained.any()):
            return self
        is_old = trained.sum(axis=1) * ~is_new * sample.is_guessed
        every, new, old = (
            Tally.of(sample._replace(weights=sample.weights * part)) for part in (1, is_new, is_old)
        )
        scale = self.unlabelled / np.maximum(every.unlabelled, 1e-300)
        growth = self.moments[0, 0] / max(every.moments[0, 0], 1e-300)
        true, weights = normalise_rows(trained), sample.weights * is_old
        labels = weights @ nearest_truth(true, is_even(true), answer_shares(sample.learned))
        answered = new.answered / np.maximum(every.answered, 1e-300)
        left = 1 - (new.mentions + old.mentions) / np.maximum(every.mentions, 1e-300)
        counts = self.mentions * left.clip(min=0)
        counts[0] = self.mentions[0] + growth * weights @ sample.pipeline.codebook.grouped(true > 0)
        unlabelled = self.unlabelled - scale * (new.unlabelled + old.unlabelled)
        return replace(
            self,
            unlabelled=np.where(unlabelled > 1e-9 * self.unlabelled, unlabelled, 0),
            labelled=self.labelled + (scale * old.unlabelled).sum() * normalise_rows(labels),
            answered=self.answered * (1 - answered).clip(min=0),
            mentions=counts,
            n_new=round(is_new.mean() * self.statuses.total()),
            new_weight=growth * new.moments[0, 0],
        )

    def _shares(self, pipeline: Pipeline) -> tuple[Array, Array]:
        """For each label: the weight of the unlabelled texts, and the variance of its fraction."""
        counts, (total, squares) = self.unlabelled, self.moments[:, 0]
        if not (pipeline.quantifier and counts.any()):
            return counts.sum(axis=0), np.zeros(counts.shape[1])
        # The lightest text counts as one, so whole weights act as copies, and any scale does.
        n_texts = self.statuses.total() - self.statuses["no_text"]
        copies = min(1 / float(self.lightest), _MOST_COPIES * n_texts / total)
        prevalence, variance = pipeline.quantifier.prevalence(counts * copies)
        if not np.isclose(copies, total / squares):
            variance = pipeline.quantifier.prevalence(counts * total / squares)[1]
        return counts.sum() * prevalence, variance

    def totals(self, pipeline: Pipeline) -> pd.DataFrame:
        """The table of `SoftClassifier.totals`, the largest share first, and then any parents."""
        codebook, n_guessed = pipeline.codebook, self.unlabelled.sum()
        grouped = codebook.grouped
        (total, squares), by_mention = self.moments[:, 0], self.moments[:, 1:]
        worth = efficiency(total, squares, *by_mention)
        guessed, variance = map(grouped, self._shares(pipeline))
        n = n_guessed + self.labelled.sum() or 1
        shares = ((guessed + grouped(self.labelled)) / n).clip(0, 1)
        low, high = interval(shares, n * worth, (n_guessed / n) ** 2 * variance)

        n_said = total - self.new_weight or 1
        known, expected, spread = self.mentions
        # A topic that has grown is missed in more texts, which the shares' correction has counted.
        missed = guessed - grouped(self.unlabelled.sum(axis=0))
        mentioned = ((known + (expected + missed).clip(0, n_guessed)) / n_said).clip(0, 1)
        # With nothing held out, the model's own doubt is taken to be shared by all texts.
        unchecked = 0, (spread / (n_guessed or 1)) ** 2
        of_one, of_all = grouped(pipeline.mentions.errors) if pipeline.mentions else unchecked
        error = np.maximum(spread, n_guessed * of_one) / worth + n_guessed**2 * of_all + missed**2
        least, most = interval(mentioned, n_said * worth, error / n_said**2)
        table = pd.DataFrame(
            {
                "topic": pd.Series(codebook.names, dtype=object),
                "share": shares,
                "low": low,
                "high": high,
                "answered": codebook.with_parents(normalise_rows(self.answered)),
                "mentioned": mentioned,
                "mentioned_low": least,
                "mentioned_high": most,
            }
        ).sort_values("share", ascending=False, kind="stable")
        if codebook.parents:
            parents = pd.Series(np.array([*codebook.parents, None])[codebook.parent_places])
            table = table.assign(parent=parents, is_parent=table.index >= len(codebook.topics))
            table = table.sort_values("is_parent", kind="stable")
        table.attrs["on_new_theme"] = int(self.n_new)
        return table
