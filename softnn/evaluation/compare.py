"""Scoring anyone's predicted shares. Nothing here imports torch."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from softnn.core.arrays import Array
from softnn.core.errors import InputError, check_choice, listing
from softnn.data.dataset import predicted_shares, true_shares
from softnn.data.labels import Targets, as_numbers, as_targets, label_key, label_of, row_blocks
from softnn.evaluation.groups import independent_groups
from softnn.metrics import decisions, shares
from softnn.metrics.inference import bootstrap_draws, paired_wilcoxon

METRICS = (
    "share_error",
    "mean_absolute_error",
    "jensen_shannon",
    "accuracy",
    "macro_f1",
    "calibration_error",
)
_DRAWS = 1000


class _Scored(NamedTuple):
    """A row for each document that has a truth."""

    means: Array  # (n, 4) the metrics that are means over documents
    true_top: Array
    top: Array
    confidence: Array
    is_present: Array

    def metrics(self, draws: Array) -> Array:
        return np.column_stack(
            [
                draws @ self.means / draws.sum(axis=1, keepdims=True),
                decisions.macro_f1(self.true_top, self.top, draws),
                decisions.calibration_error(self.confidence, self.is_present, draws),
            ]
        )


def score(
    true: Any,
    predicted: Any,
    *,
    match: bool | str = "auto",
    groups: Any = None,
    random_state: int | None = 0,
) -> dict[str, float]:
    """Each metric, with `<metric>_low` and `<metric>_high` for its 95% bootstrap interval.

    Parameters
    ----------
    true, predicted : labels, lists of labels, or shares
        Tables are paired by their `share_<label>` columns, and plain arrays by position.
        A `confidence` column is used for calibration; without one, the largest share is.
    match : bool or "auto"
        Pair clusters with topics for the least error. `auto` does where no name is shared.
    groups : array, optional
        Rows with one value are not independent. By default, these are the rows of a table of
        references that are linked by their `sources`.
    """
    table = compare(true, {"": predicted}, match=match, groups=groups, random_state=random_state)
    return table.drop(columns=["p_value", "effect_size"]).to_dict("records")[0]


def compare(
    true: Any,
    predictions: Mapping[str, Any],
    *,
    against: str | None = None,
    match: bool | str = "auto",
    groups: Any = None,
    random_state: int | None = 0,
) -> pd.DataFrame:
    """A row of `score` for each model, and a paired Wilcoxon test of its share error.

    The test is against the model `against`, by default the best. `effect_size` runs from -1,
    lower error in every group, to 1, higher in every group.
    """
    if not isinstance(predictions, Mapping) or not predictions:
        raise InputError('Give the predictions by name, such as {"mine": a, "theirs": b}.')
    truth, is_named = _as_truth(true)
    rows = truth.labelled
    if not rows.any():
        raise InputError("No row has a true label or true shares, so there is nothing to score.")
    scored = {
        name: _score(truth, is_named, predicted, match, name)
        for name, predicted in predictions.items()
    }
    groups = independent_groups(true, len(truth)) if groups is None else np.asarray(groups)
    if groups.shape != rows.shape:
        raise InputError(f"groups must have one value for each of the {len(truth):,} rows.")
    groups = pd.factorize(groups[rows], use_na_sentinel=False)[0]

    drawn: dict[str, list[Array]] = {name: [] for name in scored}
    for draws in bootstrap_draws(groups, _DRAWS, np.random.default_rng(random_state)):
        for name, own in scored.items():
            drawn[name].append(own.metrics(draws))
    errors = {name: own.means[:, 0] for name, own in scored.items()}
    if against is None:
        against = min(errors, key=lambda name: errors[name].mean())
    else:
        check_choice("against", against, errors)

    table = {}
    for name, own in scored.items():
        values = own.metrics(np.ones((1, len(groups))))[0]
        row: dict[str, float] = {}
        lows, highs = np.percentile(np.vstack(drawn[name]), [2.5, 97.5], axis=0)
        for metric, value, low, high in zip(METRICS, values, lows, highs, strict=True):
            row |= {
                metric: value,
                f"{metric}_low": min(low, value),
                f"{metric}_high": max(high, value),
            }
        test = paired_wilcoxon(errors[name], errors[against], groups)
        tested = dict.fromkeys(test._fields, np.nan) if name == against else test._asdict()
        table[name] = row | tested | {"n": len(groups), "n_groups": groups.max() + 1}
    return pd.DataFrame.from_dict(table, orient="index").rename_axis("model")


def _has_names(values: Any) -> bool:
    """False for a plain table of numbers, whose columns are known only by their places."""
    if isinstance(values, pd.DataFrame):
        return not isinstance(values.columns, pd.RangeIndex)
    first = values[0] if isinstance(values, list | tuple) and values else None
    is_row = isinstance(first, list | tuple | np.ndarray) and any(
        isinstance(v, float) for v in first
    )
    return getattr(values, "ndim", 1) != 2 and not is_row


def _in_given_order(values: Any) -> Targets:
    """A table keeps the order of its columns, so that a plain array lines up with it."""
    targets = as_targets(values, compact=True)
    if not isinstance(values, pd.DataFrame) or values.shape[1] != len(targets.classes):
        return targets
    return targets.over(list(map(label_of, values.columns)))


def _as_truth(true: Any) -> tuple[Targets, bool]:
    if isinstance(true, pd.DataFrame) and len(predicted_shares(true).columns):
        true = true_shares(true)
        if true is None:
            raise InputError("The truth is a table of predictions. Give the true shares first.")
    return _in_given_order(true), _has_names(true)


def _score(truth: Targets, is_named: bool, given: Any, match: bool | str, name: str) -> _Scored:
    whose = f" of {name}" if name else ""
    confidence = None
    if isinstance(given, pd.DataFrame):
        confidence = as_numbers(given["confidence"]) if "confidence" in given else None
        given = predicted_shares(given) if len(predicted_shares(given).columns) else given
    predicted = _in_given_order(given)
    if len(predicted) != len(truth):
        raise InputError(
            f"There are {len(truth):,} true rows but {len(predicted):,} predictions{whose}. "
            "Give one for each row, in the same order."
        )
    rows = truth.labelled
    if not predicted.labelled[rows].any():
        raise InputError(f"The predictions{whose} are all empty. Give shares or labels.")
    blocks = _aligned(truth, predicted, is_named and _has_names(given), match, whose)
    parts = (_score_rows(*block, len(truth.classes)) for block in blocks)
    scored = _Scored(*map(np.concatenate, zip(*parts, strict=True)))
    return scored if confidence is None else scored._replace(confidence=confidence[rows].clip(0, 1))


def _score_rows(true: Array, guess: Array, is_list: Array, n_topics: int) -> _Scored:
    rows = true.any(axis=1)
    true, guess = true[rows].astype(float), guess[rows].astype(float)
    # Leaving a row out must not pay, so it counts as an even guess.
    guess[~guess.any(axis=1), :n_topics] = 1 / n_topics

    top, places = guess.argmax(axis=1), np.arange(len(guess))
    is_right = true[places, top] == true.max(axis=1)
    nearest = shares.nearest_truth(true, is_list[rows], guess)
    means = [
        shares.share_error(nearest, guess),
        shares.mean_absolute_error(nearest, guess),
        shares.jensen_shannon(nearest, guess),
        is_right,
    ]
    return _Scored(
        np.column_stack(means),
        np.where(is_right, top, true.argmax(axis=1)),
        top,
        guess.max(axis=1),
        true[places, top] > 0,
    )


def _aligned(
    truth: Targets, predicted: Targets, by_name: bool, match: bool | str, whose: str
) -> Iterator[tuple[Array, Array, Array]]:
    """Blocks of rows: both tables with the same columns, and which truths are lists."""
    keys = set(map(label_key, truth.classes))
    if match == "auto":
        match = by_name and keys.isdisjoint(map(label_key, predicted.classes))
    by_place = not by_name and len(truth.classes) == len(predicted.classes)
    if not (match or by_name or by_place) and not keys <= set(map(label_key, predicted.classes)):
        raise InputError(
            f"The truth has {len(keys)} topics ({listing(truth.classes, 5)}), but the predictions"
            f"{whose} have {len(predicted.classes)} columns. Name the columns share_<label>, or "
            "pass match=True for clusters."
        )
    pairs = shares.match_topics(truth.shares, predicted.shares) if match else None
    for rows in row_blocks(len(truth), max(len(truth.classes), len(predicted.classes))):
        true, guess = truth.take(rows), predicted.take(rows)
        if pairs:
            yield *shares.in_matched_order(true.shares, guess.shares, pairs), true.is_list
            continue
        if not by_place:
            guess = guess.over(true.classes)
            true = true.over(guess.classes)
        yield true.shares, guess.shares, true.is_list
