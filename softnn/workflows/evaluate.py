"""`evaluate`: score a checkpoint, or anyone's files of predictions, against labels."""

from pathlib import Path
from typing import Any

from softnn.cli.config import Config
from softnn.cli.terminal import as_text
from softnn.core.errors import InputError, check_count, check_seed, listing
from softnn.core.progress import announce
from softnn.data.dataset import Dataset
from softnn.data.labels import Targets, label_key
from softnn.data.periods import Periods
from softnn.data.predictions import read_predictions
from softnn.data.read import as_paths
from softnn.evaluation.compare import compare
from softnn.evaluation.groups import independent_groups
from softnn.pipeline.checkpoint import read_columns
from softnn.report.options import check_report_options
from softnn.report.page import run_page
from softnn.report.results import Results
from softnn.report.tables import significance_table
from softnn.workflows import output
from softnn.workflows.inputs import data_paths, read_dataset, read_periods, repeats_note, required
from softnn.workflows.summary import metrics_of, summary_of


def run(config: Config) -> str:
    data = config["data"]
    required(data["path"], "data.path", "test.csv")
    check_seed(config["seed"])
    check_count("references.size", config["references"]["size"], least=0, most=100_000)
    check_report_options(config["report"]["texts"], config["report"]["period"])
    files = [] if config["predictions"] is None else as_paths(config["predictions"])
    checkpoint = None if config["checkpoint"] is None else Path(config["checkpoint"]).expanduser()
    if not (files or checkpoint):
        raise InputError(
            "Nothing to score. Give checkpoint=outputs/feedback, "
            'or "predictions=[mine.csv,theirs.csv]".'
        )
    inputs = [*data_paths(data), *files, *filter(None, [checkpoint])]
    with output.output_folder(config["out"], config["overwrite"], inputs) as out:
        summary = _evaluate(config | {"out": str(out.path)}, files, checkpoint, out.scratch)
        out.publish()
    return f"{summary}\n\n{output.written(out)}"


def _evaluate(config: Config, files: list[Path], checkpoint: Path | None, folder: Path) -> str:
    data = config["data"]
    dataset = read_dataset(
        data, read_columns(checkpoint) if checkpoint else None, config["report"]["by"]
    )
    targets = dataset.required_targets("", compact=True)
    if data["split"]:
        targets = targets.only(dataset.is_test(data["split"]))
    given, periods = read_predictions(files, dataset), read_periods(config["report"], dataset)

    folder.mkdir()
    if checkpoint:
        results = _score_checkpoint(config, checkpoint, dataset, targets, given, periods, folder)
    else:
        results = Results(
            f"{len(given)} file{'s' * (len(given) > 1)} of predictions against {dataset.name}"
        )
        groups = independent_groups(dataset.table, len(targets))
        targets = targets.only(dataset.has_text())
        results.assessment.scores["real"] = compare(
            targets, given, groups=groups, random_state=config["seed"]
        )
    results.notes += repeats_note(dataset.n_repeats)
    scores = results.assessment.scores["real"].iloc[0]
    if "sources" in dataset.table and scores["n_groups"] == scores["n"]:
        results.notes.append(
            "These references have too few independent sets of sources, so each counts as its own. "
            "The intervals and p-values may be too small."
        )

    page = run_page(results, config["report"]["texts"])
    output.write_record(folder, config, metrics_of(results), page)
    tests = significance_table(results.assessment.scores)
    parts = [summary_of(results), as_text(tests) if files and len(tests) else ""]
    return "\n\n".join(filter(None, parts))


def _score_checkpoint(
    config: Config,
    checkpoint: Path,
    dataset: Dataset,
    targets: Targets,
    given: dict[str, Any],
    periods: Periods | None,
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
    from softnn.workflows.answering import write_answers

    model = load(checkpoint, device=config["device"])
    corpus = Corpus.from_texts(texts, model.pipeline_.language)
    targets = targets.without(model.pipeline_.no_topic)
    known = set(map(label_key, model.classes_))
    new = (
        []
        if model_spec(model.model).labels != "needed"
        and known.isdisjoint(map(label_key, targets.classes))
        else [n for n in targets.used().classes if label_key(n) not in known]
    )
    if new and len(new) == len(targets.used().classes):
        raise InputError(
            f"The model knows none of the labels of {dataset.name} ({listing(new, 5)}). "
            f"Its own are: {listing(model.classes_, 5)}. Name the right column with data.label=."
        )
    seen = model.has_seen(corpus)
    wanted = rows_to_score(corpus, targets, seen)
    answers, sample = write_answers(model, corpus, dataset.table, folder / output.SHARES, wanted)
    found = assess(
        beside_baselines(
            model.model, model.annotate, fit_baselines(corpus, targets, False, config["seed"])
        ),
        corpus,
        targets,
        seen,
        size=config["references"]["size"],
        seed=config["seed"],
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
    del answers
    analysis = sample.analysis(model.pipeline_, periods)
    return Results(
        dataset.name, found.notes, analysis, found, f"model={model.model} from {checkpoint.name}"
    )
