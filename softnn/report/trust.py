"""How far to trust a report: one figure to quote, the weak topics, and labels that look wrong."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from softnn.analysis.corpus import CorpusAnalysis
from softnn.analysis.review import suspects
from softnn.evaluation.assess import REAL, Assessment, Check
from softnn.evaluation.commonest import COMMONEST
from softnn.pipeline.pipeline import Pipeline
from softnn.report.figures import Figure, Link, Table
from softnn.text.corpus import Corpus

_WEAK_F1, _LEAST_TO_JUDGE = 0.6, 5  # texts
_MOST_SUSPECTS = 15


class Headline(NamedTuple):
    own: Figure
    commonest: Figure | None
    n: Figure
    is_codes: bool  # then it is the mentions' F1, and otherwise the accuracy of the largest topic
    is_from_training: bool


def trust_view(pipeline: Pipeline, found: Assessment) -> dict[str, Any]:
    """From this run's scores; or else from the held-out texts of the model's training."""
    headline, topics = None, None
    if found.scores:
        headline = _scored(found)
        if found.truth.is_mixed and found.codes:
            topics = next(iter(found.codes.values()))
        elif REAL in found.checks:
            topics = _by_topic(found.checks[REAL])
    elif pipeline.held_out is not None and len(pipeline.held_out):
        right, check = pipeline.held_out["right"], _held_out(pipeline)
        commonest = (check.true > 0).mean(axis=0).max() if check else pipeline.prior.max()
        figures = (Figure(value, "percent") for value in (right.mean(), commonest))
        headline = Headline(next(figures), next(figures), Figure(len(right)), False, True)
        topics = _by_topic(check) if check else None
        if (
            topics is not None
            and pipeline.quantifier
            and pipeline.quantifier.plain_errors is not None
        ):
            # Only each text's largest topic was kept, which says nothing of what else was found.
            topics = topics.assign(texts=topics["named"], recall=np.nan, f1=topics["precision"])
    if topics is None:
        return {"headline": headline, "table": None, "weak": [], "n_unjudged": 0}
    topics = topics.sort_values(["f1", "texts"], ascending=[True, False])
    judged = topics[topics["texts"] >= _LEAST_TO_JUDGE]
    rows = [
        [
            own.Index,
            Figure(own.texts),
            Figure(own.recall, "percent"),
            Figure(own.precision, "percent"),
        ]
        for own in topics.itertuples()
    ]
    return {
        "headline": headline,
        "table": Table(
            "Trust by topic", ["Topic", "Texts checked", "Found", "Right when named"], rows
        ),
        "weak": list(map(str, judged.index[judged["f1"] < _WEAK_F1])),
        "n_unjudged": len({*map(str, pipeline.classes)} - {*map(str, judged.index)}),
    }


def _scored(found: Assessment) -> Headline:
    scores, is_codes = found.scores[REAL], found.truth.is_codes
    metric = "mention_micro_f1" if is_codes else "accuracy"
    own = scores.iloc[0]
    figure = Figure(own[metric], "percent", None, (own[f"{metric}_low"], own[f"{metric}_high"]))
    commonest = Figure(scores[metric][COMMONEST], "percent") if COMMONEST in scores.index else None
    return Headline(figure, commonest, Figure(own["n"]), is_codes, False)


def _held_out(pipeline: Pipeline) -> Check | None:
    if (true := pipeline.held_out_labels()) is None or not true.any():
        return None
    assert pipeline.held_out is not None
    kept, table = true.any(axis=1), pipeline.held_out
    tops = pd.Index(pipeline.classes).get_indexer(table["suggestion"])
    named = np.eye(true.shape[1], dtype=np.float32)[tops[kept]]
    return Check(pipeline.classes, true[kept], named, table["confidence"].to_numpy()[kept])


def _by_topic(check: Check) -> pd.DataFrame:
    """As `Mentions.by_label`, for the largest topic of each text."""
    k, top = len(check.classes), check.predicted.argmax(axis=1)
    true, named, hits = (
        pd.Series(np.bincount(places, minlength=k), list(map(str, check.classes)))
        for places in (check.true_top, top, top[check.right])
    )
    scores = {"precision": hits / named, "recall": hits / true, "f1": 2 * hits / (true + named)}
    return pd.DataFrame({"texts": true, "named": named, **scores}).dropna(subset="f1")


def suspect_views(analysis: CorpusAnalysis, quotable: Corpus | None) -> tuple[int, list[Any]]:
    """How many there are, and the surest."""
    pipeline, targets = analysis.pipeline, analysis.targets
    wrong = suspects(pipeline, analysis.predictions.corpus, targets)
    views = []
    for row, suggestion, confidence in wrong[:_MOST_SUSPECTS].itertuples(index=False):
        assert targets
        number = int(analysis.answers.index[row]) + 1
        labels = (targets.classes[place] for place in np.flatnonzero(targets.shares[row]))
        views.append(
            {
                "row": Link(f"Row {number:,}", f"q=row+{number}"),
                "labels": list(dict.fromkeys(map(pipeline.codebook.topic, labels))),
                "suggestion": suggestion,
                "confidence": confidence,
                "text": quotable.own_text(row)[:900] if quotable else "",
            }
        )
    return len(wrong), views
