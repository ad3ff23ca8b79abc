"""Results as small tables of text, for a terminal or a page."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from softnn.core.errors import count_of
from softnn.metrics.coverage import precision_curve
from softnn.report.figures import Figure, Table

if TYPE_CHECKING:
    from softnn.evaluation.assess import Assessment
    from softnn.pipeline.pipeline import Pipeline

STATUS_NAMES = {
    "ok": "answered",
    "uncertain": "uncertain",
    "no_topic": "about nothing",
    "no_text": "with no text",
}
_TITLES = {"real": "whole texts", "sentences": "mixed sentences", "passages": "mixed passages"}
_MENTIONS = {
    "micro_f1": "micro-F1",
    "macro_f1": "macro-F1",
    "precision": "precision",
    "recall": "recall",
}
_MENTIONS_SAID = "Mentions are the topics named for each text; an F1 of 1 is perfect."


def _with_interval(scores: pd.DataFrame, metric: str) -> dict[str, Figure]:
    columns = scores[[metric, f"{metric}_low", f"{metric}_high"]]
    return {
        model: Figure(value, "score", interval=(low, high))
        for model, value, low, high in columns.itertuples()
    }


def score_tables(found: "Assessment") -> list[tuple[str, Table]]:
    """What the labels can tell, the most telling first: what to say of each table, and it."""
    if not found.scores:
        return []
    real = found.scores["real"]
    shares = {
        _TITLES[kind]: _with_interval(table, "share_error") for kind, table in found.scores.items()
    }
    shares["accuracy"] = _with_interval(real, "accuracy")
    said = "Share error is the fraction of the text that was given to the wrong topic"
    said += ', with "no topic" as one more.' if found.counts_no_topic else "."
    if not found.codes:
        return [(said, _headed("share error", shares))]
    named = {title: _with_interval(real, f"mention_{key}") for key, title in _MENTIONS.items()}
    mentions = _MENTIONS_SAID, _headed("mentions", named)
    if not found.truth.is_codes:
        said += "" if found.counts_no_topic else " Any split among a text's labels counts as right."
        return [(said, _headed("share error", shares)), mentions]
    if real["share_error"].isna().all():
        return [
            (f"{_MENTIONS_SAID} Codes have no proportions, so shares are not scored.", mentions[1])
        ]
    return [mentions, (f"{said} Only highlighted texts count.", _headed("share error", shares))]


def _headed(title: str, columns: dict[str, dict[str, Figure]]) -> Table:
    names = dict.fromkeys(name for column in columns.values() for name in column)
    rows = [[name, *(column.get(name) for column in columns.values())] for name in names]
    return Table(title.capitalize(), [title, *columns], rows)


def code_table(found: "Assessment", most: int | None = None) -> Table:
    """The first model's precision and recall for each code, the weakest first."""
    model, codes = next(iter(found.codes.items()))
    shown = codes[:most][["texts", "named", "precision", "recall", "f1"]]
    rows = [
        [name, Figure(texts), Figure(named), *(Figure(score, "decimal") for score in scores)]
        for name, texts, named, *scores in shown.itertuples()
    ]
    title = f"{'weakest ' * (len(shown) < len(codes))}codes of {model}"
    return Table("Codes", [title, "texts", "named", "precision", "recall", "F1"], rows)


def significance_table(scores: dict[str, pd.DataFrame]) -> Table:
    rows = [
        [
            _TITLES[kind],
            model,
            Figure(row.p_value, "brief"),
            Figure(row.effect_size, "signed"),
            Figure(row.n_groups),
        ]
        for kind, table in scores.items()
        for model, row in table.dropna(subset="p_value").iterrows()
    ]
    columns = ["scored on", "model", "p", "effect size", "independent groups"]
    return Table("Paired tests", columns, rows)


def coherence_table(topics: pd.DataFrame) -> Table:
    found = topics.groupby("class", sort=False)["npmi"].agg(["size", "mean"])
    rows = [[name, Figure(size), Figure(mean, "score")] for name, size, mean in found.itertuples()]
    return Table("Coherence", ["topic", "sub-topics", "mean NPMI"], rows)


def status_line(statuses: Counter[str]) -> str:
    parts = [
        f"{statuses[status]:,} {name}" for status, name in STATUS_NAMES.items() if statuses[status]
    ]
    return f"{count_of(statuses.total(), 'row')}: {', '.join(parts)}."


def topics_line(f1: dict[str, float]) -> str:
    line = "Naming every topic: micro-F1 {micro_f1:.3f}, macro-F1 {macro_f1:.3f}."
    return line.format(**f1) if f1 else ""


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
