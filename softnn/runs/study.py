"""`experiment=soft_study`: the study's folder."""

from base64 import b64encode
from pathlib import Path

from softnn.core.atomic import atomic_folder
from softnn.core.errors import InputError, check_count
from softnn.data.dataset import Dataset
from softnn.data.write import write_table
from softnn.evaluation.study import run_study
from softnn.report.page import render
from softnn.report.study_plots import box_plot, scree_plot
from softnn.runs import output
from softnn.runs.config import Config
from softnn.runs.terminal import as_text
from softnn.text.corpus import as_strings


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
