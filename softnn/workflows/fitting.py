"""The first half of a training run: fit, score on held-out texts, and fit again on all."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from softnn.api.classifier import SoftClassifier
from softnn.cli.config import Config, options_of, plan_of
from softnn.core.arrays import Array
from softnn.core.progress import announce
from softnn.data.example import EXAMPLE_PATH
from softnn.data.labels import Targets
from softnn.evaluation.assess import Assessment, assess
from softnn.evaluation.holdout import beside_baselines, default_split, fit_baselines
from softnn.pipeline.answers import Predictions
from softnn.report.results import Results
from softnn.text.corpus import Corpus
from softnn.workflows.inputs import data_paths, repeats_note
from softnn.workflows.train import Inputs


class Classified(NamedTuple):
    model: SoftClassifier
    predictions: Predictions  # of the table's rows
    targets: Targets | None  # of those rows, if the model learned from them
    results: Results


def classify(config: Config, inputs: Inputs, memory: dict[str, Any]) -> Classified:
    name, dataset, targets = config["model"]["name"], inputs.dataset, inputs.targets
    model = SoftClassifier(
        name,
        embedding=config["embedding"]["kind"],
        model_options=options_of(config["model"]),
        embedding_options=options_of(config["embedding"], "kind"),
        language=config["data"]["language"],
        no_topic=config["data"]["no_topic"],
        precision=config["uncertain"]["precision"],
        device=config["device"],
        random_state=config["seed"],
    )
    announce("Splitting sentences")
    corpus = Corpus.from_texts(inputs.texts, config["data"]["language"])
    is_test, found = inputs.is_test, Assessment()
    if is_test is None:
        is_test = (
            default_split(corpus, targets, config["seed"])
            if targets
            else np.zeros(len(corpus), bool)
        )
    if is_test.any():
        checked = model if inputs.is_test is not None else clone(model).set_params(precision=None)
        found = _fit_and_score(config, checked, corpus, targets, is_test, memory)
        del checked
    if inputs.is_test is None:
        model.fit(corpus, targets)
    model.pipeline_.columns = dataset.columns

    announce("Predicting")
    if len(corpus) > len(dataset.table):
        rows = np.arange(len(dataset.table))
        corpus, targets = corpus.take(rows), targets.take(rows) if targets else None
    notes = _notes(config, inputs, model, found) + found.notes
    subtitle = f"model={name}, {len(model.classes_)} topics, language {corpus.language}"
    results = Results(dataset.name, notes, assessment=found, subtitle=subtitle)
    learned = None if plan_of(config).ignores_labels else targets
    return Classified(model, model.read(corpus), learned, results)


def _fit_and_score(
    config: Config,
    model: SoftClassifier,
    corpus: Corpus,
    targets: Targets | None,
    is_test: Array,
    memory: dict[str, Any],
) -> Assessment:
    training = corpus.take(~is_test)
    model.fit(training, targets.take(~is_test) if targets else None)
    if targets is None:
        return Assessment()
    targets = targets.without(model.pipeline_.no_topic)
    supervised = not plan_of(config).ignores_labels
    key = repr((config["data"], config["seed"], supervised))
    if memory.get("baselines", [None])[0] != key:
        memory["baselines"] = (
            key,
            fit_baselines(training, targets.take(~is_test), supervised, config["seed"]),
        )
    test = corpus.take(is_test)
    return assess(
        beside_baselines(model.model, model.annotate, memory["baselines"][1]),
        test,
        targets.take(is_test),
        model.has_seen(test),
        size=config["references"]["size"],
        seed=config["seed"],
    )


def _notes(config: Config, inputs: Inputs, model: SoftClassifier, found: Assessment) -> list[str]:
    notes = repeats_note(inputs.dataset.n_repeats)
    if data_paths(config["data"]) == [EXAMPLE_PATH]:
        notes.append(
            "This is the built-in example. Its comments are model-written and model-labelled."
        )
    if inputs.corrections is not None:
        n_others = len(inputs.texts) - len(inputs.dataset.table)
        elsewhere = f" {n_others:,} match no row, and were learned from as extra texts." * (
            n_others > 0
        )
        notes.append(f"{len(inputs.corrections):,} corrections were read.{elsewhere}")
    if found.scores:
        n_scored = f"{found.scores['real']['n'].iloc[0]:,}"
        notes.append(
            f"Scored on {n_scored} held-out texts, then fitted again on all rows."
            if inputs.is_test is None
            else f"Scored on {n_scored} test texts. The saved model saw the train rows only."
        )
    elif inputs.targets:
        notes.append(
            "The labelled texts are too few to score the model on any that it did not see."
        )
    if not model.pipeline_.confidence.calibrated:
        notes.append(
            "With no labels to calibrate on, or too few, confidence is only a score, not a chance."
        )
    return notes
