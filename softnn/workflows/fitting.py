"""The first half of a training run: fit, score on held-out texts, and fit again on all."""

import numpy as np
from sklearn.base import clone

from softnn.api.classifier import SoftClassifier
from softnn.core.arrays import Array
from softnn.core.device import resolve_device
from softnn.core.progress import announce, tell
from softnn.data.example import EXAMPLE_PATH
from softnn.data.highlights import UNMARKED
from softnn.evaluation.assess import Assessment, assess
from softnn.evaluation.holdout import beside_baselines, default_split, fit_baselines
from softnn.evaluation.truth import Truth
from softnn.report.results import Results
from softnn.text.corpus import Corpus
from softnn.workflows.inputs import TrainingData
from softnn.workflows.options import TrainOptions
from softnn.workflows.reading import how_read
from softnn.workflows.results import Classified, TrainingCache
from softnn.workflows.scoring import set_aside_new_lines


def classifier_of(options: TrainOptions) -> SoftClassifier:
    return SoftClassifier(
        options.model,
        embedding=options.embedding,
        model_options=options.model_options,
        embedding_options=options.embedding_options,
        language=options.data.language,
        no_topic=options.data.no_topic,
        unmarked=options.data.unmarked or UNMARKED[0],
        precision=options.precision,
        sentiment=options.sentiment or False,
        device=options.device,
        random_state=options.seed,
    )


def classify(options: TrainOptions, data: TrainingData, cache: TrainingCache) -> Classified:
    name, dataset, targets = options.model, data.dataset, data.targets
    model = classifier_of(options)
    resolve_device(options.device)  # its error is the only output
    read = how_read(dataset, data.given)
    if targets is None or len(targets.used().classes) > 1:  # or an error says what was found
        tell(read)
    announce("Splitting sentences")
    corpus = Corpus.from_texts(data.texts, options.data.language)
    is_test, found = data.is_test, Assessment()
    if is_test is None and targets:
        is_test = default_split(corpus, targets, options.seed)
    if is_test is not None and is_test.any():
        checked = model
        if data.is_test is None:
            checked = clone(model).set_params(precision=None, sentiment=False)
        found = _fit_and_score(options, checked, corpus, data, is_test, cache)
        del checked
    if data.is_test is None:
        model.fit(corpus, targets)
    model.pipeline_.columns = dataset.columns

    announce("Predicting")
    if len(corpus) > len(dataset.table):
        rows = np.arange(len(dataset.table))
        corpus, targets = corpus.take(rows), targets.take(rows) if targets else None
    notes = read + _notes(options, data, model, found) + found.notes
    subtitle = f"model={name}, {len(model.classes_)} topics, language {corpus.language}"
    results = Results(dataset.name, notes, assessment=found, subtitle=subtitle)
    learned = None if options.plan.ignores_labels else targets
    predictions = model.read(corpus)
    return Classified(model, predictions, model.annotate(predictions), learned, results)


def _fit_and_score(
    options: TrainOptions,
    model: SoftClassifier,
    corpus: Corpus,
    data: TrainingData,
    is_test: Array,
    cache: TrainingCache,
) -> Assessment:
    training, targets = corpus.take(~is_test), data.targets
    model.fit(training, targets.take(~is_test) if targets else None)
    if targets is None:
        return Assessment()
    targets = targets.without(model.pipeline_.no_topic)
    test = corpus.take(is_test)
    notes = set_aside_new_lines(model, test).notes
    model = model.with_sentiment(False).with_codebook(data.codebook)
    targets = data.codebook.as_topics(targets) if data.codebook else targets
    supervised = not options.plan.ignores_labels
    baselines = cache.baselines.get(
        (options.as_config()["data"], options.seed, supervised, data.codebook),
        lambda: fit_baselines(training, targets.take(~is_test), supervised, options.seed),
    )
    found = assess(
        beside_baselines(model.model, model.annotate, baselines),
        test,
        targets.take(is_test),
        model.has_seen(test),
        Truth.of(targets),
        size=options.references,
        seed=options.seed,
    )
    found.notes.extend(notes)
    return found


def _notes(
    options: TrainOptions, data: TrainingData, model: SoftClassifier, found: Assessment
) -> list[str]:
    notes = [*data.notes]
    if options.data.files() == [EXAMPLE_PATH]:
        notes.append(
            "This is the built-in example. Its comments are model-written and model-labelled."
        )
    if data.corrections is not None:
        n_others = len(data.texts) - len(data.dataset.table)
        others = f" {n_others:,} match no row, and were learned from as extra texts."
        notes.append(f"{len(data.corrections):,} corrections were read.{others * (n_others > 0)}")
    if found.scores:
        n_scored = f"{found.scores['real']['n'].iloc[0]:,}"
        notes.append(
            f"Scored on {n_scored} held-out texts, then fitted again on all rows."
            if data.is_test is None
            else f"Scored on {n_scored} test texts. The saved model saw the train rows only."
        )
    elif data.targets:
        notes.append(
            "The labelled texts are too few to score the model on any that it did not see."
        )
    if not model.pipeline_.confidence.calibrated:
        notes.append(
            "With no labels to calibrate on, or too few, confidence is only a score, not a chance."
        )
    return notes
