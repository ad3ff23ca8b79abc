"""The sub-topics of a training run, with their scores and notes."""

from pathlib import Path
from typing import Any

from softnn.core.progress import announce
from softnn.evaluation.topic_quality import LEAST_REFERENCE, held_out_coherence, with_scores
from softnn.pipeline.answers import Predictions
from softnn.pipeline.pipeline import Pipeline
from softnn.report.results import Results
from softnn.topics.coherence import coherence
from softnn.topics.index import ReferenceIndex
from softnn.topics.subtopics import SubTopics
from softnn.workflows.options import TrainOptions


def add_subtopics(
    options: TrainOptions,
    pipeline: Pipeline,
    sample: Predictions,
    n_rows: int,
    results: Results,
    earlier: SubTopics | None,
) -> dict[str, Any]:
    """To the pipeline and the results. Returns their part of `metrics.json`."""
    asked, seed, corpus = options.topics, options.seed, sample.corpus
    if asked.name == "none":
        return {}
    announce("Finding sub-topics")
    found = pipeline.subtopics = pipeline.find_subtopics(
        sample, asked.name, asked.n_topics, seed, earlier
    )
    topics, unit = found.table(), (asked.window, asked.min_words)
    topics["size"] = (topics["size"] * (n_rows / len(corpus))).round(2)
    results.notes += filter(None, [found.note])
    if earlier:
        topics["is_new"] = [name not in own.kept for own in found.by_class for name in own.names]
        results.notes.append(
            f"{(~topics['is_new']).sum():,} sub-topics keep their names from "
            f"{Path(str(asked.earlier)).name}, which had {len(earlier.table()):,}. "
            f"{topics['is_new'].sum():,} are new."
        )
    if asked.reference is None:
        scores, n_held = held_out_coherence(pipeline, sample, asked.name, seed, unit)
        results.reference = f"{n_held:,} held-out texts"
    else:
        index = ReferenceIndex.from_table(asked.reference, asked.reference_text, *unit)
        scores, results.reference = coherence(topics["words"], index), Path(asked.reference).name
    results.topics, quality = with_scores(topics, scores)
    if scores is None:
        results.notes.append(
            f"The {len(topics):,} sub-topics have no NPMI: the texts are too few to hold "
            f"{LEAST_REFERENCE} out. Name other texts to score on with topics.reference."
        )
    else:
        results.topic_quality = quality
    return {"topics": {**quality, "reference": results.reference}}
