"""The second half of a training run: sub-topics, the report, and the run's files."""

from dataclasses import replace

import numpy as np
import pandas as pd

from softnn.analysis.corpus import analyse
from softnn.analysis.review import rows_to_review
from softnn.core.claims import Claim
from softnn.core.progress import announce
from softnn.data.corrections import write_review
from softnn.data.dataset import with_answers
from softnn.data.documents import write_mapping
from softnn.data.labels import Targets
from softnn.data.sampling import sample_rows
from softnn.data.write import write_table
from softnn.models.protocol import Editable, Extras, HasCurves, HasExtras
from softnn.pipeline.coded import coded_answers
from softnn.report.page import run_report
from softnn.report.workbook import write_summary
from softnn.topics.subtopics import SubTopics
from softnn.workflows import output
from softnn.workflows.inputs import TrainingData
from softnn.workflows.options import TrainOptions
from softnn.workflows.results import Classified, TrainingRun, figures_of, metrics_of
from softnn.workflows.subtopics import add_subtopics

_DESCRIPTIONS_HEADING = """Rename, merge or drop these topics, and reword their lines.
Then train with model=descriptions model.descriptions=THIS_FILE"""


def finish(
    options: TrainOptions,
    data: TrainingData,
    classified: Classified,
    out: Claim,
    earlier: SubTopics | None,
) -> TrainingRun:
    model, predictions, answers, targets, results = classified
    pipeline, rows = model.pipeline_, sample_rows(len(answers))
    sample, results = predictions.take(rows), replace(results, notes=[*results.notes])
    pipeline.subtopics = None  # an earlier job of a sweep may have left its own
    metrics = add_subtopics(options, pipeline, sample, len(answers), results, earlier)
    # The review and the model's own files are for the next training, so they keep its labels.
    final = model.with_codebook(data.codebook)
    regrouped = final.read(predictions)
    shown = final.annotate(regrouped) if data.codebook else answers
    results.analysis = analyse(final.pipeline_, regrouped, shown, targets, data.covariates)
    if data.codebook and results.topics is not None:
        names = results.topics["class"].map(data.codebook.topic)
        numbers = names.groupby(names, sort=False).cumcount() + 1
        results.topics = results.topics.assign(**{"class": names, "topic": numbers})

    announce("Writing")
    own, folder = pipeline.model, out.scratch
    files, columns, notes = (
        own.extras(predictions.corpus, answers) if isinstance(own, HasExtras) else Extras({})
    )
    results.notes += notes
    if targets is None and options.plan.spec.labels != "named":
        described = Editable(_DESCRIPTIONS_HEADING, model.describe(sample))
        files = {output.DESCRIPTIONS: described, **files}
    shown = shown.assign(**columns)
    coded = coded_answers(final.pipeline_, regrouped, shown, targets, options.mentions)
    shares = with_answers(data.dataset.table, coded)
    files = {**files, output.SHARES: shares}
    files |= {} if results.topics is None else {output.TOPICS: results.topics}
    folder.mkdir()
    final.save(folder / output.MODEL)
    for name, content in files.items():
        if isinstance(content, Editable):
            write_mapping(folder / name, dict(content.entries), content.heading)
        else:
            write_table(content, folder / name)
    if options.review:
        known = targets.take(rows) if targets else None
        found = rows_to_review(
            pipeline, sample, answers.iloc[rows], known, options.review, options.seed
        )
        table = _review_table(found.assign(row=rows[found["row"]]), data.texts, targets)
        # Earlier corrections follow the new rows, so the latest file holds them all.
        write_review(folder / output.REVIEW, table, data.corrections, own.classes)
    report = run_report(results, options.report.texts)
    write_summary(report.sheets, folder / output.SUMMARY)
    return TrainingRun.publish(
        out,
        options,
        [output.REVIEW, *(name for name in files if isinstance(files[name], Editable))],
        metrics=metrics_of(results) | metrics,
        report=report.page,
        figures=figures_of(results),
        curves=own.curves() if isinstance(own, HasCurves) else [],
        results=results,
        model=final,
        answers=shares,
        subtopics=results.topics,
    )


def _review_table(found: pd.DataFrame, texts: list[str], targets: Targets | None) -> pd.DataFrame:
    labels = [
        [targets.classes[place] for place in np.flatnonzero(targets.shares[row])] if targets else []
        for row in found["row"]
    ]
    return pd.DataFrame(
        {
            "label": None,
            "suggestion": found["topics"],
            "text": pd.Series([texts[row] for row in found["row"]], dtype=object),
            "confidence": found["confidence"].round(2),
            "labelled as": pd.Series(labels, dtype=object),
            "row": found["row"] + 1,
        }
    )
