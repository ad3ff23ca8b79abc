"""What a run tells the terminal and `metrics.json`."""

from typing import Any

import pandas as pd

from softnn.report import tables
from softnn.report.page import Results
from softnn.runs.terminal import as_text

_MOST_TOPICS_SHOWN = 10


def summary_of(results: Results) -> str:
    parts = [results.title]
    if results.answers is not None:
        parts.append(answers_summary(results.answers))
    if results.scores:
        parts.append(as_text(tables.score_table(results.scores)))
    if results.topic_quality and results.topic_quality["n_topics"]:
        parts.append(tables.coherence_line(results.topic_quality, results.reference))
    return "\n\n".join(filter(None, [*parts, "\n".join(results.notes)]))


def answers_summary(answers: pd.DataFrame) -> str:
    totals = tables.topic_totals(answers)
    lines = [tables.status_line(answers)]
    if totals["share"].any():
        lines += [f"{share:6.1%}  {topic}" for topic, share in totals.values[:_MOST_TOPICS_SHOWN]]
        if len(totals) > _MOST_TOPICS_SHOWN:
            rest = totals["share"][_MOST_TOPICS_SHOWN:]
            lines.append(f"{rest.sum():6.1%}  {len(rest)} other topics")
    return "\n".join(lines)


def metrics_of(results: Results) -> dict[str, Any]:
    metrics: dict[str, Any] = {
        "scores": {kind: table.to_dict("index") for kind, table in results.scores.items()},
        "notes": results.notes,
    }
    if results.answers is not None:
        metrics["rows"] = results.answers["status"].value_counts().to_dict()
    if results.topic_quality:
        metrics["topics"] = {**results.topic_quality, "reference": results.reference}
    return metrics
