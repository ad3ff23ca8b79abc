"""`evaluate`: score a checkpoint, or anyone's files of predictions, against labels."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from softnn.core.errors import InputError, count_of, listing
from softnn.core.progress import announce
from softnn.data.covariates import Covariates
from softnn.data.dataset import Dataset
from softnn.data.labels import Targets, label_key
from softnn.data.predictions import read_predictions
from softnn.data.read import Paths, as_paths
from softnn.evaluation.commonest import CommonestAnswer
from softnn.evaluation.compare import comparison, counted, with_topics
from softnn.evaluation.groups import independent_groups
from softnn.evaluation.truth import Truth
from softnn.pipeline.checkpoint import read_columns
from softnn.pipeline.codebook import Codebook
from softnn.report.page import run_report
from softnn.report.results import Results
from softnn.report.workbook import write_summary
from softnn.workflows import output
from softnn.workflows.inputs import read_covariates, with_parents
from softnn.workflows.options import ScoredOptions
from softnn.workflows.reading import how_read, read_dataset
from softnn.workflows.results import ScoredRun, figures_of, metrics_of


@dataclass(frozen=True)
class EvaluateOptions(ScoredOptions):
    """The options of the evaluate command."""

    checkpoint: str | Path | None = None
    predictions: Paths | None = None


def run_evaluation(data: Any = None, **given: Any) -> ScoredRun:
    """All that the evaluate command does. The arguments are given as to `run_training`."""
    options = EvaluateOptions.of(data, **given)
    files = [] if options.predictions is None else as_paths(options.predictions)
    checkpoint = None if options.checkpoint is None else Path(options.checkpoint).expanduser()
    inputs = [*options.data.files(), *files, *filter(None, [checkpoint])]
    inputs += options.codebook_files()
    if not (files or checkpoint):
        raise InputError(
            "Nothing to score. Give checkpoint=outputs/feedback, "
            'or "predictions=[mine.csv,theirs.csv]".'
        )
    with output.output_folder(options.out, options.overwrite, inputs) as out:
        results = _evaluate(options, files, checkpoint, out.scratch)
        report = run_report(results, options.report.texts)
        write_summary(report.sheets, out.scratch / output.SUMMARY)
        return ScoredRun.publish(
            out,
            replace(options, out=out.path),
            metrics=metrics_of(results),
            report=report.page,
            figures=figures_of(results),
            results=results,
        )


def _evaluate(
    options: EvaluateOptions, files: list[Path], checkpoint: Path | None, folder: Path
) -> Results:
    data = options.data
    dataset = read_dataset(
        data,
        read_columns(checkpoint) if checkpoint else None,
        options.report,
    )
    targets = dataset.required_targets("", compact=True)
    read, covariates = (
        how_read(dataset, targets),
        read_covariates(options.report, dataset, data.weight),
    )
    covariates = covariates._replace(labels=targets)
    if data.split:
        targets = targets.only(dataset.is_test(data.split))
    given = read_predictions(files, dataset)

    folder.mkdir()
    if checkpoint:
        results = _score_checkpoint(
            options, checkpoint, dataset, targets, given, covariates, folder
        )
    else:
        if frame := options.frame():
            codebook = Codebook.plain(targets.classes).then(frame)
            targets = codebook.as_topics(targets)
            given = {name: with_topics(table, codebook) for name, table in given.items()}
        results = Results(f"{count_of(len(given), 'file')} of predictions against {dataset.name}")
        groups = independent_groups(dataset.table, len(targets))
        texts = dataset.texts() if dataset.has(dataset.columns.text) else None
        targets = counted(targets.with_unmarked(data.unmarked).only(dataset.has_text()), texts)
        found, every = results.assessment, given | CommonestAnswer(targets).predict(targets)
        found.truth = Truth.of(targets)
        compared = comparison(
            targets, every, groups, options.seed, is_codes=found.truth.is_codes, texts=texts
        )
        found.add_real(compared, targets)
    results.notes[:0] = read
    scores = results.assessment.scores["real"].iloc[0]
    if "sources" in dataset.table and scores["n_groups"] == scores["n"]:
        results.notes.append(
            "These references have too few independent sets of sources, so each counts as its own. "
            "The intervals and p-values may be too small."
        )
    return results


def _score_checkpoint(
    options: EvaluateOptions,
    checkpoint: Path,
    dataset: Dataset,
    targets: Targets,
    given: dict[str, Any],
    covariates: Covariates,
    folder: Path,
) -> Results:
    texts = dataset.texts()
    announce("Predicting")
    # Torch loads only now: files of predictions need none.
    from softnn.api.classifier import load
    from softnn.evaluation.assess import assess, rows_to_score
    from softnn.evaluation.holdout import beside_baselines, fit_baselines
    from softnn.models.registry import model_spec
    from softnn.text.corpus import Corpus
    from softnn.workflows.answering import Adaptation, write_answers
    from softnn.workflows.scoring import set_aside_new_lines

    model = load(checkpoint, device=options.device)
    codebook, on_parents = with_parents(
        model.pipeline_.codebook, options.data, dataset, covariates.labels
    )
    model = Adaptation(options.frame(), options.sentiment).applied(model.with_codebook(codebook))
    codebook = model.pipeline_.codebook
    given = {name: with_topics(table, codebook) for name, table in given.items()}
    corpus = Corpus.from_texts(texts, model.pipeline_.language)
    targets = targets.with_unmarked(options.data.unmarked or model.unmarked)
    targets = codebook.as_topics(targets.without(model.pipeline_.no_topic))
    known = set(map(label_key, model.classes_))
    used = targets.used().classes
    new = [name for name in used if label_key(name) not in known]
    is_unrelated = known.isdisjoint(map(label_key, targets.classes))
    if is_unrelated and model_spec(model.model).labels != "needed":
        new = []  # it named its own topics, which scoring pairs with the labels
    if new and len(new) == len(used):
        raise InputError(
            f"The model knows none of the labels of {dataset.name} ({listing(new, 5)}). "
            f"Its own are: {listing(model.classes_, 5)}. Name the right column with data.label=."
        )
    seen = model.has_seen(corpus)
    is_mixed = "sources" in dataset.table  # generated references repeat their sentences
    notes = [] if is_mixed else set_aside_new_lines(model, corpus).notes
    wanted = rows_to_score(corpus, targets, seen)
    answers, sample = write_answers(
        model, corpus, dataset.table, folder / output.SHARES, wanted, covariates.weights
    )
    baselines = fit_baselines(corpus, targets, False, options.seed)
    found = assess(
        beside_baselines(model.model, model.annotate, baselines),
        corpus,
        targets,
        seen,
        Truth.of(targets),
        size=options.references,
        seed=options.seed,
        table=dataset.table,
        others=given,
        answers=answers,
    )
    if not found.scores:
        reason = " ".join(found.notes) or "No labelled row has a text."
        raise InputError(
            f"Nothing in {dataset.name} can be scored. {reason} Give labelled texts that the model "
            "has not seen. Its run's metrics.json has a held-out score."
        )
    if new:
        found.notes.append(
            f"The model does not know these labels, so it gets them wrong: {listing(new, 6)}."
        )
    found.notes += notes + on_parents
    del answers
    analysis = sample.analysis(model.pipeline_, covariates)
    return Results(
        dataset.name, found.notes, analysis, found, f"model={model.model} from {checkpoint.name}"
    )
