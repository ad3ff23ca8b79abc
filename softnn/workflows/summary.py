"""What a run tells the terminal and `metrics.json`."""

from collections import Counter
from typing import Any

import pandas as pd

from softnn.cli.terminal import as_text
from softnn.report import tables
from softnn.report.results import Results

_MOST_TOPICS_SHOWN = 10


def summary_of(results: Results) -> str:
    parts, analysis, found = (
        [": ".join(filter(None, [results.title, results.subtitle]))],
        results.analysis,
        results.assessment,
    )
    if analysis:
        parts.append(totals_summary(analysis.tally.statuses, analysis.totals))
    if found.scores:
        parts.append(as_text(tables.score_table(found.scores)))
    if found.topics_f1:
        parts.append(tables.topics_line(found.topics_f1))
    if (
        analysis
        and (curve := tables.held_out_curve(analysis.pipeline)) is not None
        and analysis.pipeline.thresholds.is_chosen
    ):
        parts += [as_text(tables.coverage_table(curve)), tables.coverage_line(analysis.pipeline)]
    if results.topic_quality and results.topic_quality["n_topics"]:
        parts.append(tables.coherence_line(results.topic_quality, results.reference))
    return "\n\n".join(filter(None, [*parts, "\n".join(results.notes)]))


def totals_summary(statuses: Counter[str], totals: pd.DataFrame) -> str:
    lines = [tables.status_line(statuses)]
    if totals["share"].any():
        shown, rest = totals[:_MOST_TOPICS_SHOWN], totals["share"][_MOST_TOPICS_SHOWN:]
        lines += [
            f"{row.share:6.1%} ±{50 * (row.high - row.low):<4.1f} {row.topic}"
            for row in shown.itertuples()
        ]
        lines += [f"{rest.sum():6.1%}       {len(rest)} other topics"] if len(rest) else []
    if n_new := totals.attrs["on_new_theme"]:
        lines.append(
            f"{n_new:,} texts are on a theme that the model never learned, and are not in these "
            "shares. Label some of them, and train again."
        )
    return "\n".join(lines)


def metrics_of(results: Results) -> dict[str, Any]:
    analysis, found = results.analysis, results.assessment
    metrics: dict[str, Any] = {
        "scores": {kind: table.to_dict("index") for kind, table in found.scores.items()},
        "notes": results.notes,
    }
    if found.topics_f1:
        metrics["several_labels"] = found.topics_f1
    if analysis:
        from softnn.report import changes

        metrics |= {
            "rows": dict(analysis.tally.statuses),
            "totals": analysis.totals.to_dict("records"),
        }
        metrics["on_new_theme"] = {"texts": int(analysis.tally.n_new), "words": analysis.new.words}
        if (curve := tables.held_out_curve(analysis.pipeline)) is not None:
            metrics["uncertain"] = {
                "threshold": analysis.pipeline.thresholds.confidence,
                "curve": tables.coverage_table(curve).to_dict("records"),
            }
        if analysis.trends:
            metrics |= {
                "changes": changes.change_views(analysis, None),
                "too_few": changes.thin_periods(analysis),
            }
        metrics["new"] = changes.emerging_views(analysis, None)
    if results.topic_quality:
        metrics["topics"] = {**results.topic_quality, "reference": results.reference}
    return metrics
