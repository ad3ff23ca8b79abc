"""`experiment=soft_study` and `experiment=markemes`: the folders of the papers' studies."""

from base64 import b64encode
from pathlib import Path

from softnn.cli.config import Config, options_of
from softnn.cli.terminal import as_text
from softnn.core.atomic import atomic_folder
from softnn.core.errors import InputError, check_count, listing
from softnn.data.dataset import Dataset
from softnn.data.labels import label_key
from softnn.data.write import write_table
from softnn.models.options import MarkemeOptions
from softnn.report.rendering import render
from softnn.studies.plots import accuracy_plot, box_plot, scree_plot
from softnn.studies.soft_references import run_study
from softnn.studies.vocabularies import compare_vocabularies
from softnn.text.corpus import Corpus, as_strings
from softnn.workflows import output


def write_study(config: Config, dataset: Dataset, out: Path) -> tuple[str, dict[str, float]]:
    if "study" not in config:
        raise InputError("The study has options of its own. Run it as experiment=soft_study.")
    options = dict(config["study"])
    topic_sets = options.pop("topics")
    if not (
        isinstance(topic_sets, list) and topic_sets and all(isinstance(s, list) for s in topic_sets)
    ):
        raise InputError('study.topics must be lists of labels: "study.topics=[[a,b],[a,b,c]]"')
    for name, value in options.items():
        check_count(f"study.{name}", value, least=20 if name == "size" else 1)
    texts, targets = as_strings(dataset.texts()), dataset.required_targets("")
    study = run_study(texts, targets, topic_sets, seed=config["seed"], **options)

    summary, tests = study.summary(), study.tests()
    plots = {output.BOX_PLOT: box_plot(study.errors), output.SCREE_PLOT: scree_plot(study.scree)}
    title = f"Soft-reference study: {options['corpora']} corpora of {options['size']:,} documents"
    encoded = {name: b64encode(png).decode() for name, png in plots.items()}
    page = render("study.html", title=title, summary=summary, tests=tests, plots=encoded)
    with atomic_folder(out) as folder:
        write_table(study.errors, folder / output.STUDY)
        for name, png in plots.items():
            (folder / name).write_bytes(png)
        metrics = {"errors": summary.to_dict("records"), "tests": tests.to_dict("records")}
        output.write_record(folder, config, metrics, page)
    means = study.errors.groupby("method", sort=False)["error"].mean().to_dict()
    return f"{title}. Mean absolute error:\n\n{as_text(summary)}\n\n{as_text(tests)}", means


def write_markemes(config: Config, dataset: Dataset, out: Path) -> tuple[str, dict[str, float]]:
    if "sizes" not in config.get("study", {}) or config["model"]["name"] != "markemes":
        raise InputError("The study has options of its own. Run it as experiment=markemes.")
    topics, sizes, folds = (config["study"][key] for key in ("topics", "sizes", "folds"))
    sizes = sizes if isinstance(sizes, list) and sizes else [sizes]
    for size in sizes:
        check_count("study.sizes", size)
    check_count("study.folds", folds, least=2, most=20)
    targets = dataset.required_targets("")
    if topics is not None:
        wanted = set(map(label_key, topics if isinstance(topics, list) else [topics]))
        if not wanted <= set(map(label_key, targets.classes)):
            raise InputError(
                f"study.topics must be among the labels ({listing(targets.classes)}), or null."
            )
        targets = targets.without(
            [name for name in targets.classes if label_key(name) not in wanted]
        )
    corpus = Corpus.from_texts(dataset.texts()[targets.labelled], config["data"]["language"])
    options = MarkemeOptions(**options_of(config["model"]))
    found = compare_vocabularies(
        corpus, targets.take(targets.labelled), options, sizes, folds, config["seed"]
    )
    table = found.pivot_table("accuracy", "size", "method", sort=False).reset_index()
    plot, title = (
        accuracy_plot(found),
        f"Markemes: {len(corpus):,} texts of {len(targets.classes)} classes",
    )
    page = render("markemes.html", title=title, table=table, plot=b64encode(plot).decode())
    with atomic_folder(out) as folder:
        write_table(found, folder / output.STUDY)
        (folder / output.ACCURACY_PLOT).write_bytes(plot)
        output.write_record(folder, config, {"accuracy": found.to_dict("records")}, page)
    return f"{title}. Accuracy:\n\n{as_text(table)}", found.groupby("method")[
        "accuracy"
    ].max().to_dict()
