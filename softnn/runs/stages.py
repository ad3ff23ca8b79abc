"""The stages of a training run: classify and score, find sub-topics, write."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.base import clone

from softnn.api.classifier import SoftClassifier
from softnn.core.arrays import Array
from softnn.core.atomic import atomic_folder
from softnn.core.progress import announce
from softnn.data.dataset import Dataset, with_answers
from softnn.data.example import EXAMPLE_PATH
from softnn.data.labels import Targets
from softnn.data.write import write_table
from softnn.evaluation.assess import Assessment, assess
from softnn.evaluation.holdout import beside_baselines, default_split
from softnn.evaluation.topic_quality import score_topics
from softnn.models.options import UNSUPERVISED
from softnn.report.page import Results, run_page
from softnn.runs import output
from softnn.runs.config import Config, options_of
from softnn.runs.inputs import data_paths
from softnn.runs.summary import metrics_of, summary_of
from softnn.text.corpus import Corpus
from softnn.topics.index import ReferenceIndex


class Classified(NamedTuple):
    corpus: Corpus
    model: SoftClassifier
    results: Results


def classify(
    config: Config, dataset: Dataset, targets: Targets | None, is_test: Array | None
) -> Classified:
    name, notes = config["model"]["name"], []
    model = SoftClassifier(
        name,
        embedding=config["embedding"]["name"],
        model_options=options_of(config["model"]),
        embedding_options=options_of(config["embedding"]),
        language=config["data"]["language"],
        device=config["device"],
        random_state=config["seed"],
    )
    announce("Splitting sentences")
    corpus = Corpus.from_texts(dataset.texts(), config["data"]["language"])
    if data_paths(config["data"]) == [EXAMPLE_PATH]:
        notes.append(
            "This is the built-in example. Its comments are model-written and model-labelled."
        )

    given_split, found = is_test is not None, Assessment()
    if is_test is None:
        is_test = (
            default_split(corpus, targets, config["seed"])
            if targets
            else np.zeros(len(corpus), bool)
        )
    if is_test.any():
        training, labels = corpus.take(~is_test), targets.take(~is_test) if targets else None
        model.fit(training, labels)
        if targets and labels:
            test, supervised = corpus.take(is_test), name not in UNSUPERVISED
            found = assess(
                beside_baselines(
                    name,
                    model.annotate,
                    training,
                    labels,
                    supervised=supervised,
                    seed=config["seed"],
                ),
                test,
                targets.take(is_test),
                model.has_seen(test),
                size=config["references"]["size"],
                seed=config["seed"],
            )
    if not given_split:
        model = clone(model)  # frees the first fit
        model.fit(corpus, targets)
    model.fitted_.columns = dataset.columns

    if found.scores:
        n_scored = f"{found.scores['real']['n'].iloc[0]:,}"
        notes.append(
            f"Scored on {n_scored} test texts. The saved model was fitted on the train rows only."
            if given_split
            else f"Scored on {n_scored} held-out texts, then fitted again on all rows."
        )
    elif targets:
        notes.append(
            "The labelled texts are too few to score the model on any that it did not see."
        )
    if not model.fitted_.confidence.calibrated:
        notes.append(
            "With no labels to calibrate on, or too few, confidence is only a score, not a chance."
        )
    title = (
        f"{dataset.name}: model={name}, {len(model.classes_)} topics, language {corpus.language}"
    )
    announce("Predicting")
    return Classified(
        corpus, model, Results(title, notes + found.notes, model.annotate(corpus), found.scores)
    )


def finish(
    config: Config, dataset: Dataset, classified: Classified, out: Path
) -> tuple[str, dict[str, float]]:
    corpus, model, results = classified
    results = _with_subtopics(config["topics"], classified)
    assert results.answers is not None
    announce("Writing")
    with atomic_folder(out) as folder:
        model.save(folder / output.MODEL)
        write_table(with_answers(dataset.table, results.answers), folder / output.SHARES)
        if results.topics is not None:
            write_table(results.topics.drop(columns="sentences"), folder / output.TOPICS)
        if model.model in UNSUPERVISED:
            output.write_yaml(folder / output.DESCRIPTIONS, model.describe(corpus))
        output.write_record(folder, config, metrics_of(results), run_page(results))
    return summary_of(results), _figures(results)


def _with_subtopics(options: Config, classified: Classified) -> Results:
    corpus, model, results = classified
    if options["name"] == "none":
        model.fitted_.subtopics = None
        return results
    announce("Finding sub-topics")
    topics = model.fit_subtopics(corpus, method=options["name"], n_topics=options["n_topics"])
    unit = options["window"], options["min_words"]
    if options["reference"] is None:
        index = ReferenceIndex.from_texts(corpus.texts, *unit)
    else:
        index = ReferenceIndex.from_table(options["reference"], options["reference_text"], *unit)
        results = replace(results, reference=Path(options["reference"]).name)
    topics, quality = score_topics(topics, index)
    assert model.fitted_.subtopics
    notes = [*results.notes, *filter(None, [model.fitted_.subtopics.note])]
    return replace(results, notes=notes, topics=topics, topic_quality=quality)


def _figures(results: Results) -> dict[str, float]:
    figures = {
        f"error_{kind}": table["share_error"].iloc[0] for kind, table in results.scores.items()
    }
    if results.scores:
        figures["accuracy"] = results.scores["real"]["accuracy"].iloc[0]
    quality = results.topic_quality or {}
    return figures | {key: quality[key] for key in ("npmi", "npmi_strict", "diversity") if quality}
