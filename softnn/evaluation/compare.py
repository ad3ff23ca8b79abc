"""Scoring anyone's predicted shares. Nothing here imports torch."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from softnn.core.arrays import Array
from softnn.core.errors import InputError, check_choice, listing
from softnn.data.cells import LIST_SEPARATOR, cells_of, stripped
from softnn.data.columns import column_key, named
from softnn.data.dataset import Columns, predicted_shares, true_shares
from softnn.data.highlights import UNMARKED, has_highlights, is_written_out
from softnn.data.labels import (
    Targets,
    as_numbers,
    as_targets,
    label_key,
    label_of,
    row_blocks,
    share_columns,
    share_table,
)
from softnn.evaluation.groups import independent_groups
from softnn.metrics import decisions, mentions, shares
from softnn.metrics.inference import PairedTest, bootstrap_draws, paired_wilcoxon
from softnn.metrics.mentions import Mentions, named_by_share
from softnn.pipeline.codebook import Codebook
from softnn.text.corpus import Corpus
from softnn.text.highlights import by_words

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

    errors: Array  # (n, 3) of the shares
    is_right: Array
    true_top: Array
    top: Array
    confidence: Array
    is_present: Array
    mentions: Mentions | None = None

    def metrics(self, draws: Array, has_shares: Array, has_topic: Array) -> Array:
        """NaN where no document that can tell a metric was drawn."""
        sized, topical = (draws if own.all() else draws * own for own in (has_shares, has_topic))
        with np.errstate(invalid="ignore"):
            return np.column_stack(
                [
                    sized @ self.errors / sized.sum(axis=1, keepdims=True),
                    topical @ self.is_right / topical.sum(axis=1),
                    decisions.macro_f1(self.true_top, self.top, topical),
                    decisions.calibration_error(self.confidence, self.is_present, topical),
                    *([self.mentions.metrics(draws)] if self.mentions else []),
                ]
            )


class Comparison(NamedTuple):
    scores: pd.DataFrame
    codes: dict[str, pd.DataFrame]  # for each model, its precision and recall for each label


def score(
    true: Any,
    predicted: Any,
    *,
    texts: Any = None,
    unmarked: str = "no_topic",
    match: bool | str = "auto",
    groups: Any = None,
    random_state: int | None = 0,
) -> dict[str, float]:
    """Each metric, with `<metric>_low` and `<metric>_high` for its 95% bootstrap interval.

    Parameters
    ----------
    true, predicted : labels, lists of labels, highlights, or shares
        Tables are paired by their `share_<label>` columns, and plain arrays by position.
        A `confidence` column is used for calibration; without one, the largest share is.
        Against lists or highlights, `mention_micro_f1` and its kin score the `topics` column.
        Lists have no proportions, so against them `share_error` is only a lower bound.
    texts : optional
        With them, highlights are counted in words, and the error is over the topics and "no
        topic". By default, they are the `text` column of either table.
    unmarked : "no_topic" or "unknown"
        What the sentences are that no highlight touches.
    match : bool or "auto"
        Pair clusters with topics for the least error. `auto` does where no name is shared.
    groups : array, optional
        Rows with one value are not independent. By default, these are the rows of a table of
        references that are linked by their `sources`.
    """
    table = compare(
        true,
        {"": predicted},
        texts=texts,
        unmarked=unmarked,
        match=match,
        groups=groups,
        random_state=random_state,
    )
    return table.drop(columns=["p_value", "effect_size"]).to_dict("records")[0]


def compare(
    true: Any,
    predictions: Mapping[str, Any],
    *,
    texts: Any = None,
    unmarked: str = "no_topic",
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
    check_choice("unmarked", unmarked, UNMARKED)
    truth, is_named = _as_truth(true)
    if truth.marks is not None:
        texts = _texts_of(true, *predictions.values()) if texts is None else texts
        truth = counted(truth.with_unmarked(unmarked), texts)
    groups = independent_groups(true, len(truth)) if groups is None else np.asarray(groups)
    return comparison(
        truth, predictions, groups, random_state, against, match, is_named, texts=texts
    ).scores


def counted(truth: Targets, texts: Any) -> Targets:
    """Highlights as shares of words. Without the texts, only an empty list tells `on_topic`."""
    if truth.marks is None or (texts is None and truth.on_topic is not None):
        return truth
    on_topic = np.full(len(truth), np.nan)
    if texts is not None:
        corpus = Corpus.from_texts(texts)
        if len(corpus) != len(truth):
            raise InputError(
                f"There are {len(truth):,} rows but {len(corpus):,} texts. Give one for each row."
            )
        truth = by_words(truth, corpus).only(corpus.has_text)
        on_topic = np.asarray(truth.on_topic)
    return replace(truth, on_topic=np.where(truth.is_marked & ~truth.labelled, 0, on_topic))


def comparison(
    truth: Targets,
    predictions: Mapping[str, Any],
    groups: Array,
    seed: int | None,
    against: str | None = None,
    match: bool | str = "auto",
    is_named: bool = True,
    is_codes: bool = False,
    texts: Any = None,
) -> Comparison:
    """With `is_codes`, only whole highlights give a share error, and the test is of mentions."""
    rows = truth.is_read
    if not rows.any():
        raise InputError("No row has a true label or true shares, so there is nothing to score.")
    with_mentions = bool(is_codes or truth.is_list[rows].any() or truth.is_marked.any())
    scored = {
        name: _score(truth, is_named, predicted, match, name, with_mentions, texts)
        for name, predicted in predictions.items()
    }
    if groups.shape != rows.shape:
        raise InputError(f"groups must have one value for each of the {len(truth):,} rows.")
    groups = pd.factorize(groups[rows], use_na_sentinel=False)[0]
    masks = (truth.is_wholly_marked if is_codes else rows)[rows], truth.labelled[rows]

    drawn: dict[str, list[Array]] = {name: [] for name in scored}
    for draws in bootstrap_draws(groups, _DRAWS, np.random.default_rng(seed)):
        for name, own in scored.items():
            drawn[name].append(own.metrics(draws, *masks))
    errors = {
        name: own.mentions.mistakes if is_codes and own.mentions else own.errors[:, 0]
        for name, own in scored.items()
    }
    if against is None:
        against = min(errors, key=lambda name: errors[name].mean())
    else:
        check_choice("against", against, errors)

    table, metrics = {}, (*METRICS, *mentions.METRICS * with_mentions)
    for name, own in scored.items():
        values = own.metrics(np.ones((1, len(groups))), *masks)[0]
        row: dict[str, float] = {}
        lows, highs = pd.DataFrame(np.vstack(drawn[name])).quantile([0.025, 0.975]).to_numpy()
        for metric, value, low, high in zip(metrics, values, lows, highs, strict=True):
            row |= {
                metric: value,
                f"{metric}_low": min(low, value),
                f"{metric}_high": max(high, value),
            }
        test = paired_wilcoxon(errors[name], errors[against], groups)
        tested = PairedTest(np.nan, np.nan) if name == against else test
        table[name] = row | tested._asdict() | {"n": len(groups), "n_groups": groups.max() + 1}
    labels = list(map(str, truth.classes))
    return Comparison(
        pd.DataFrame.from_dict(table, orient="index").rename_axis("model"),
        {name: own.mentions.by_label(labels) for name, own in scored.items() if own.mentions},
    )


def _texts_of(*tables: Any) -> pd.Series | None:
    for table in tables:
        if isinstance(table, pd.DataFrame):
            found = [name for name in table.columns if column_key(name) == Columns.text]
            if found:
                return table[found[0]]
    return None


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
    elif isinstance(true, pd.DataFrame) and _texts_of(true) is not None:
        marked = [name for name, own in true.items() if any(map(has_highlights, own))]
        labels = [*marked, *filter(named(Columns.label), map(str, true.columns))]
        true = true[labels[0]] if labels else true
    return _in_given_order(true), _has_names(true)


def _score(
    truth: Targets,
    is_named: bool,
    given: Any,
    match: bool | str,
    name: str,
    with_mentions: bool,
    texts: Any,
) -> _Scored:
    whose = f" of {name}" if name else ""
    table = given if isinstance(given, pd.DataFrame) else pd.DataFrame()
    if len(predicted_shares(table).columns):
        given = predicted_shares(table)
    elif "predicted" in table:
        given = table["predicted"]
    predicted = _in_given_order(given)
    if len(predicted) != len(truth):
        raise InputError(
            f"There are {len(truth):,} true rows but {len(predicted):,} predictions{whose}. "
            "Give one for each row, in the same order."
        )
    rows, predicted = truth.is_read, counted(predicted, texts)
    if not predicted.is_read[rows].any():
        raise InputError(f"The predictions{whose} are all empty. Give shares or labels.")
    if "coded_by" in table and (n_own := (stripped(table["coded_by"])[rows] == "user").sum()):
        raise InputError(
            f"{n_own:,} of the predictions{whose} are your own labels (coded_by is user), so they "
            "say nothing of the model. Score what predict writes, or evaluate the checkpoint."
        )
    topics = None
    if with_mentions and "topics" in table:
        topics = _topics(table["topics"], predicted.classes)
        predicted = predicted.over(topics.classes)
    on_topic = predicted.on_topic if predicted.on_topic is not None else np.ones(len(truth))
    if truth.on_topic is not None and "on_topic" in table:
        on_topic = np.where(stripped(table["on_topic"]) == "", 1, as_numbers(table["on_topic"]))
    on_topic = np.nan_to_num(on_topic, nan=1)

    align = _alignment(truth, predicted, is_named and _has_names(given), match, whose)
    parts, found = [], []
    for block in row_blocks(len(truth), max(len(truth.classes), len(predicted.classes))):
        own, guess = (one.take(block).take(rows[block]) for one in (truth, predicted))
        true, guessed = align(own, guess)
        parts.append(_score_rows(own, true, guessed, on_topic[block][rows[block]]))
        if topics is not None:
            guessed = align(own, topics.take(block).take(rows[block]))[1]
        if with_mentions:
            is_set = (guess.is_list | guess.is_marked | (topics is not None))[:, None]
            found.append(Mentions.of(true > 0, (guessed > 0) & is_set | named_by_share(guessed)))
    columns: Any = map(np.concatenate, zip(*parts, strict=True))
    scored = _Scored(*columns)
    if "confidence" in table:
        scored = scored._replace(confidence=as_numbers(table["confidence"])[rows].clip(0, 1))
    return scored._replace(mentions=Mentions.joined(found)) if found else scored


def with_topics(table: pd.DataFrame, codebook: Codebook) -> pd.DataFrame:
    """A file of predictions, with a codebook's topics in place of its labels."""
    if codebook.topic_of == codebook.labels:
        return table
    columns = share_columns(table.columns)
    found = table.drop(columns=[*columns, *["confidence"] * codebook.merges], errors="ignore")
    if columns:
        targets = codebook.as_topics(as_targets(table[columns]))
        found = found.join(share_table(targets.shares, targets.classes).set_axis(table.index))
    for name in {"topics", "predicted"} & {*table.columns}:
        named = codebook.as_topics(_topics(table[name], codebook.labels))
        lists = [[named.classes[at] for at in np.flatnonzero(own)] for own in named.shares]
        found[name] = pd.Series(lists, table.index, object)
    return found


def _topics(column: pd.Series, classes: list[Any]) -> Targets:
    """A `topics` column: lists, or those lists as a spreadsheet has them."""
    known = set(map(label_key, classes))

    def names(cell: Any) -> Any:
        if not isinstance(cell, str) or is_written_out(cell):
            return cell
        found: list[str] = []
        parts = cell.split(LIST_SEPARATOR.strip())
        while parts:  # a label may have the separator in it
            runs = [LIST_SEPARATOR.strip().join(parts[:n]) for n in range(1, len(parts) + 1)]
            n = max((n for n, run in enumerate(runs) if label_key(run) in known), default=0)
            found, parts = [*found, runs[n]], parts[n + 1 :]
        return found

    return as_targets(list(map(names, cells_of(column))), compact=True).over(classes)


def _score_rows(truth: Targets, true: Array, guess: Array, on_topic: Array) -> tuple[Array, ...]:
    """The fields of `_Scored`. `true` is the truth's shares, with the columns of the guess."""
    true, guess, n_topics = true.astype(float), guess.astype(float), len(truth.classes)
    # Leaving a row out must not pay, so it counts as an even guess.
    guess[~guess.any(axis=1), :n_topics] = 1 / n_topics

    top, places = guess.argmax(axis=1), np.arange(len(guess))
    is_right = true[places, top] == true.max(axis=1)
    pair = shares.nearest_truth(true, truth.is_list, guess), guess
    if truth.on_topic is not None:  # where it is not known, the topics alone are scored
        own, guessed = np.where(np.isnan(truth.on_topic), 1, [truth.on_topic, on_topic])
        pair = shares.with_no_topic(pair[0], own), shares.with_no_topic(guess, guessed)
    errors = (shares.share_error, shares.mean_absolute_error, shares.jensen_shannon)
    return (
        np.column_stack([error(*pair) for error in errors]),
        is_right,
        np.where(is_right, top, true.argmax(axis=1)),
        top,
        guess.max(axis=1),
        true[places, top] > 0,
    )


def _alignment(
    truth: Targets, predicted: Targets, by_name: bool, match: bool | str, whose: str
) -> Callable[[Targets, Targets], tuple[Array, Array]]:
    """What gives some rows of both tables the same columns, those of the truth first."""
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

    def align(true: Targets, guess: Targets) -> tuple[Array, Array]:
        if pairs:
            return shares.in_matched_order(true.shares, guess.shares, pairs)
        if not by_place:
            guess = guess.over(true.classes)
            true = true.over(guess.classes)
        return true.shares, guess.shares

    return align
