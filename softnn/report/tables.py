"""Results as small tables of text, for a terminal or a page."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from softnn.metrics.coverage import precision_curve

if TYPE_CHECKING:
    from softnn.pipeline.pipeline import Pipeline

STATUS_NAMES = {
    "ok": "answered",
    "uncertain": "uncertain",
    "no_topic": "about nothing",
    "no_text": "with no text",
}
_TITLES = {"real": "whole texts", "sentences": "mixed sentences", "passages": "mixed passages"}


def _with_interval(scores: pd.DataFrame, metric: str) -> pd.Series:
    margins = (scores[f"{metric}_high"] - scores[f"{metric}_low"]) / 2
    return scores[metric].map("{:.3f}".format) + margins.map(" ±{:.3f}".format)


def score_table(scores: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Share error on each kind of document, and accuracy on the real ones."""
    columns = {
        _TITLES[kind]: _with_interval(table, "share_error") for kind, table in scores.items()
    }
    columns["accuracy"] = _with_interval(scores["real"], "accuracy")
    return pd.concat(columns, axis=1).fillna("").rename_axis("share error").reset_index()


def significance_table(scores: dict[str, pd.DataFrame]) -> pd.DataFrame:
    rows = [
        (_TITLES[kind], model, f"{row.p_value:.2g}", f"{row.effect_size:+.2f}", int(row.n_groups))
        for kind, table in scores.items()
        for model, row in table.dropna(subset="p_value").iterrows()
    ]
    return pd.DataFrame(
        rows, columns=["scored on", "model", "p", "effect size", "independent groups"]
    )


def status_line(statuses: Counter[str]) -> str:
    parts = [
        f"{statuses[status]:,} {name}" for status, name in STATUS_NAMES.items() if statuses[status]
    ]
    return f"{statuses.total():,} rows: {', '.join(parts)}."


def topics_line(f1: dict[str, float]) -> str:
    return "Naming every topic: micro-F1 {micro_f1:.3f}, macro-F1 {macro_f1:.3f}.".format(**f1)


def held_out_curve(pipeline: "Pipeline") -> pd.DataFrame | None:
    held_out = pipeline.held_out
    if held_out is None or held_out.empty:
        return None
    return precision_curve(held_out["confidence"].to_numpy(), held_out["right"].to_numpy())


def coverage_line(pipeline: "Pipeline") -> str:
    curve, least = held_out_curve(pipeline), pipeline.thresholds.confidence
    if curve is None:
        return ""
    if not (curve["threshold"] >= least).any():
        return "No held-out text is sure enough. Label more rows, or lower uncertain.precision."
    _, coverage, precision = curve[curve["threshold"] >= least].iloc[-1]
    return (
        f"A text is Uncertain below a confidence of {least:.2f}. On labelled texts that were held "
        f"out, that answers {coverage:.0%}, and {precision:.0%} of the answers are right."
    )


def coverage_table(curve: pd.DataFrame) -> pd.DataFrame:
    """The curve at each tenth of the texts."""
    places = np.unique(curve["coverage"].searchsorted(np.arange(1, 11) / 10 - 1e-9))
    return curve.iloc[places]


def coherence_line(quality: dict[str, float], reference: str) -> str:
    return (
        f"{quality['n_topics']:,} sub-topics. NPMI against {reference}: {quality['npmi']:.3f}, or "
        f"{quality['npmi_strict']:.3f} with unseen pairs at -1. "
        f"Diversity {quality['diversity']:.2f}, coverage {quality['coverage']:.2f}."
    )
