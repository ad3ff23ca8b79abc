"""The second half of a training run: sub-topics, the report, and the run's files."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from softnn.analysis.corpus import analyse
from softnn.cli.config import Config, plan_of
from softnn.core.atomic import atomic_folder
from softnn.core.progress import announce
from softnn.data.corrections import write_review
from softnn.data.dataset import with_answers
from softnn.data.documents import write_mapping
from softnn.data.sampling import sample_rows
from softnn.data.write import write_table
from softnn.evaluation.topic_quality import (
    LEAST_REFERENCE,
    held_out_coherence,
    score_topics,
    with_scores,
)
from softnn.models.protocol import Editable, Extras, HasExtras
from softnn.pipeline.answers import Predictions
from softnn.report.page import run_page
from softnn.report.results import Results
from softnn.topics.index import ReferenceIndex
from softnn.workflows import output
from softnn.workflows.fitting import Classified
from softnn.workflows.summary import metrics_of, summary_of
from softnn.workflows.train import Inputs

_DESCRIPTIONS_HEADING = """Rename, merge or drop these topics, and reword their lines.
Then train with model=descriptions model.descriptions=THIS_FILE"""


def finish(
    config: Config, inputs: Inputs, classified: Classified, out: Path
) -> tuple[str, dict[str, float]]:
    model, predictions, targets, results = classified
    answers, rows = model.annotate(predictions), sample_rows(len(predictions.corpus))
    results = _with_subtopics(config["topics"], classified, predictions.take(rows))
    results = replace(
        results, analysis=analyse(model.pipeline_, predictions, answers, targets, inputs.periods)
    )
    announce("Writing")
    with atomic_folder(out) as folder:
        model.save(folder / output.MODEL)
        own = model.pipeline_.model
        files, columns = (
            own.extras(predictions.corpus, answers) if isinstance(own, HasExtras) else Extras({})
        )
        write_table(
            with_answers(inputs.dataset.table, answers.assign(**columns)), folder / output.SHARES
        )
        if results.topics is not None:
            write_table(results.topics.drop(columns="sentences"), folder / output.TOPICS)
        if targets is None and plan_of(config).spec.labels != "named":
            described = Editable(_DESCRIPTIONS_HEADING, model.describe(predictions.take(rows)))
            files = {output.DESCRIPTIONS: described, **files}
        for name, content in files.items():
            if isinstance(content, Editable):
                write_mapping(folder / name, dict(content.entries), content.heading)
            else:
                write_table(content, folder / name)
        _write_review(config, inputs, classified, rows, folder / output.REVIEW)
        output.write_record(
            folder, config, metrics_of(results), run_page(results, config["report"]["texts"])
        )
    return summary_of(results), _figures(results)


def _with_subtopics(options: Config, classified: Classified, predictions: Predictions) -> Results:
    model, results = classified.model, classified.results
    if options["name"] == "none":
        model.pipeline_.subtopics = None
        return results
    announce("Finding sub-topics")
    topics = model.fit_subtopics(predictions, method=options["name"], n_topics=options["n_topics"])
    topics["size"] = (
        topics["size"] * (len(classified.predictions.corpus) / len(predictions.corpus))
    ).round(2)
    found, unit = model.pipeline_.subtopics, (options["window"], options["min_words"])
    assert found
    notes = [*results.notes, *filter(None, [found.note])]
    if options["reference"] is None:
        seed = model.random_state
        scores, n_held = held_out_coherence(found, predictions, options["name"], seed, unit)
        topics, quality = with_scores(topics, scores)
        results = replace(results, reference=f"{n_held:,} held-out texts")
        if scores is None:
            notes.append(
                f"The {len(topics):,} sub-topics have no NPMI: the texts are too few to hold "
                f"{LEAST_REFERENCE} out. Name other texts to score on with topics.reference."
            )
            return replace(results, notes=notes, topics=topics)
    else:
        index = ReferenceIndex.from_table(options["reference"], options["reference_text"], *unit)
        topics, quality = score_topics(topics, index)
        results = replace(results, reference=Path(options["reference"]).name)
    return replace(results, notes=notes, topics=topics, topic_quality=quality)


def _write_review(
    config: Config, inputs: Inputs, classified: Classified, rows: Any, path: Path
) -> None:
    """Earlier corrections follow the new rows, so the latest file holds them all."""
    model, predictions, targets, _ = classified
    if config["review"]["size"] == 0:
        return
    known = targets.take(rows) if targets else None
    found = model.review(predictions.take(rows), known, config["review"]["size"])
    found["row"] = rows[found["row"]]
    labels = [
        [targets.classes[place] for place in np.flatnonzero(targets.shares[row])] if targets else []
        for row in found["row"]
    ]
    table = pd.DataFrame(
        {
            "label": None,
            "suggestion": found["suggestion"],
            "text": pd.Series([inputs.texts[row] for row in found["row"]], dtype=object),
            "confidence": found["confidence"].round(2),
            "labelled as": pd.Series(labels, dtype=object),
            "row": found["row"] + 1,
        }
    )
    write_review(path, table, inputs.corrections, model.pipeline_.model.classes)


def _figures(results: Results) -> dict[str, float]:
    scores, quality = results.assessment.scores, results.topic_quality or {}
    figures = {f"error_{kind}": table["share_error"].iloc[0] for kind, table in scores.items()}
    if scores:
        figures["accuracy"] = scores["real"]["accuracy"].iloc[0]
    figures |= results.assessment.topics_f1
    return figures | {key: quality[key] for key in ("npmi", "npmi_strict", "diversity") if quality}
