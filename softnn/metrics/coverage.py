"""Answering fewer texts, to be right more often."""

from numbers import Real

import numpy as np
import pandas as pd

from softnn.core.arrays import Array
from softnn.core.errors import InputError

_LEAST_ANSWERS = 15


def precision_curve(confidence: Array, right: Array) -> pd.DataFrame:
    """For each `threshold`: the `coverage` of texts that reach it, and their `precision`."""
    order = np.argsort(-confidence, kind="stable")
    thresholds, counts = confidence[order], np.arange(1, len(order) + 1)
    curve = {
        "threshold": thresholds,
        "coverage": counts / len(order),
        "precision": right[order].cumsum() / counts,
    }
    return pd.DataFrame(curve)[np.diff(thresholds, append=-1) < 0].reset_index(drop=True)


def threshold_for(precision: float, confidence: Array, right: Array) -> float:
    """The lowest that reaches `precision` with a standard error to spare.

    Failing that, the surest of those that reach it at all; and 1 where none does.
    """
    curve = precision_curve(confidence, right)
    counts = curve["coverage"] * len(right)
    assured = curve["precision"] - np.sqrt(precision * (1 - precision) / counts)
    if (assured >= precision).any():
        return float(curve["threshold"][assured >= precision].min())
    assured = assured[(curve["precision"] >= precision) & (counts >= _LEAST_ANSWERS)]
    return float(curve["threshold"][assured.idxmax()]) if len(assured) else 1.0


def check_precision(precision: object) -> None:
    if precision is not None and not (isinstance(precision, Real) and 0 < float(precision) < 1):
        raise InputError(
            f"uncertain.precision must be between 0 and 1, such as 0.9, not {precision!r}."
        )
