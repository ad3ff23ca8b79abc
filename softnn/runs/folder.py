"""The second half of a training run: sub-topics, the report, and the run's files."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from softnn.core.atomic import atomic_folder
from softnn.core.progress import announce
from softnn.data.corrections import write_review
from softnn.data.dataset import with_answers
from softnn.data.documents import write_mapping
from softnn.data.write import write_table
from softnn.embeddings.build import mined_pairs
from softnn.embeddings.options import RelationOptions
from softnn.evaluation.sampling import sample_rows
from softnn.evaluation.story import tell
from softnn.evaluation.topic_quality import (
    LEAST_REFERENCE,
    held_out_coherence,
    score_topics,
    with_scores,
)
from softnn.models.answers import Reading
from softnn.models.markemes.index import Markedness, correlations
from softnn.report.page import run_page
from softnn.report.results import Results
from softnn.report.topics import topic_pairs
from softnn.runs import output
from softnn.runs.config import Config, options_of
from softnn.runs.fitting import Classified
from softnn.runs.summary import metrics_of, summary_of
from softnn.runs.train import Inputs
from softnn.topics.index import ReferenceIndex

_DESCRIPTIONS_HEADING = """Rename, merge or drop these topics, and reword their lines.
Then train with model=descriptions model.descriptions=THIS_FILE"""
_DICTIONARIES_HEADING = """Rename themes, and add or drop words and phrases.
A weight may be left out. Then train with model=dictionaries model.dictionaries=THIS_FILE"""


def finish(
    config: Config, inputs: Inputs, classified: Classified, out: Path
) -> tuple[str, dict[str, float]]:
    model, reading, targets, results = classified
    answers, rows = model.annotate(reading), sample_rows(len(reading.corpus))
    results = _with_subtopics(config["topics"], classified, reading.take(rows))
    results = replace(results, story=tell(model.fitted_, reading, answers, targets, inputs.periods))
    announce("Writing")
    with atomic_folder(out) as folder:
        model.save(folder / output.MODEL)
        table = with_answers(inputs.dataset.table, answers)
        if model.model == "markemes":
            table = _with_markemes(classified, config["model"]["lengths"], inputs, answers, folder)
        write_table(table, folder / output.SHARES)
        if results.topics is not None:
            write_table(results.topics.drop(columns="sentences"), folder / output.TOPICS)
        if targets is None and model.model != "descriptions":
            write_mapping(
                folder / output.DESCRIPTIONS,
                model.describe(reading.take(rows)),
                _DESCRIPTIONS_HEADING,
            )
        if model.model == "dictionaries":
            write_mapping(folder / output.DICTIONARIES, model.dictionaries_, _DICTIONARIES_HEADING)
            write_table(topic_pairs(answers["topics"]), folder / output.PAIRS)
        if config["embedding"]["kind"] == "relations":
            pairs = mined_pairs(RelationOptions(**options_of(config["embedding"], "kind")))
            write_table(pairs, folder / output.RELATIONS)
        _write_review(config, inputs, classified, rows, folder / output.REVIEW)
        output.write_record(
            folder, config, metrics_of(results), run_page(results, config["report"]["texts"])
        )
    return summary_of(results), _figures(results)


def _with_subtopics(options: Config, classified: Classified, reading: Reading) -> Results:
    model, results = classified.model, classified.results
    if options["name"] == "none":
        model.fitted_.subtopics = None
        return results
    announce("Finding sub-topics")
    topics = model.fit_subtopics(reading, method=options["name"], n_topics=options["n_topics"])
    topics["size"] = (
        topics["size"] * (len(classified.reading.corpus) / len(reading.corpus))
    ).round(2)
    found, unit = model.fitted_.subtopics, (options["window"], options["min_words"])
    assert found
    notes = [*results.notes, *filter(None, [found.note])]
    if options["reference"] is None:
        seed = model.random_state
        scores, n_held = held_out_coherence(found, reading, options["name"], seed, unit)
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


def _with_markemes(
    classified: Classified, lengths: str, inputs: Inputs, answers: pd.DataFrame, folder: Path
) -> pd.DataFrame:
    """Writes the markemes and their correlations. Returns the rows, each with its keywords."""
    own: Any = classified.model.fitted_.model
    marked = Markedness.of(classified.reading.corpus, lengths)
    counts = marked.content.as_terms(marked.counts, own.term_hashes)
    homes = np.array(own.classes, object)[own.log_chances.argmax(axis=1)]
    table = pd.DataFrame(
        {"class": homes, "markeme": own.words, "frequency": counts.sum(axis=0).astype(int)}
    )
    write_table(
        table.sort_values(["class", "frequency"], ascending=[True, False]), folder / output.MARKEMES
    )
    write_table(correlations(counts, np.array(own.words, object), 200), folder / output.PAIRS)
    return with_answers(inputs.dataset.table, answers.assign(keywords=marked.keywords(5)))


def _write_review(
    config: Config, inputs: Inputs, classified: Classified, rows: Any, path: Path
) -> None:
    """Earlier corrections follow the new rows, so the latest file holds them all."""
    model, reading, targets, _ = classified
    if config["review"]["size"] == 0:
        return
    known = targets.take(rows) if targets else None
    found = model.review(reading.take(rows), known, config["review"]["size"])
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
    write_review(path, table, inputs.corrections, model.fitted_.model.classes)


def _figures(results: Results) -> dict[str, float]:
    scores, quality = results.assessment.scores, results.topic_quality or {}
    figures = {f"error_{kind}": table["share_error"].iloc[0] for kind, table in scores.items()}
    if scores:
        figures["accuracy"] = scores["real"]["accuracy"].iloc[0]
    figures |= results.assessment.topics_f1
    return figures | {key: quality[key] for key in ("npmi", "npmi_strict", "diversity") if quality}
