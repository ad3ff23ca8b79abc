"""`experiment=soft_study` and `experiment=markemes`: the folders of the papers' studies."""

from base64 import b64encode
from pathlib import Path

import numpy as np

from softnn.core.claims import Claim
from softnn.core.errors import InputError, listing
from softnn.data.dataset import Dataset
from softnn.data.labels import label_key
from softnn.data.write import write_table
from softnn.models.options import MarkemeOptions
from softnn.report.rendering import render
from softnn.studies.options import MarkemeStudy
from softnn.studies.plots import accuracy_plot, box_plot, scree_plot
from softnn.studies.soft_references import run_study
from softnn.studies.vocabularies import compare_vocabularies
from softnn.text.corpus import Corpus, as_strings
from softnn.workflows import output
from softnn.workflows.options import TrainOptions
from softnn.workflows.results import StudyRun


def write_study(options: TrainOptions, dataset: Dataset, out: Claim) -> StudyRun:
    out.scratch.mkdir()
    if isinstance(options.study, MarkemeStudy):
        return _markemes(options, options.study, dataset, out)
    asked = options.study
    assert asked
    study = run_study(
        as_strings(dataset.texts()), dataset.required_targets(""), asked, options.seed
    )
    summary, tests = study.summary(), study.tests()
    title = f"Soft-reference study: {asked.corpora} corpora of {asked.size:,} documents"
    pictures = {"box.png": box_plot(study.errors), "scree.png": scree_plot(study.scree)}
    plots = {name: _saved(png, out.scratch / name) for name, png in pictures.items()}
    write_table(study.errors, out.scratch / output.STUDY)
    return StudyRun.publish(
        out,
        options,
        metrics={"errors": summary.to_dict("records"), "tests": tests.to_dict("records")},
        report=render("study.html", title=title, summary=summary, tests=tests, plots=plots),
        figures=study.errors.groupby("method", sort=False)["error"].mean().to_dict(),
        heading=f"{title}. Mean absolute error:",
        tables=[summary, tests],
    )


def _markemes(options: TrainOptions, asked: MarkemeStudy, dataset: Dataset, out: Claim) -> StudyRun:
    model, targets = options.plan.options, dataset.required_targets("")
    if not isinstance(model, MarkemeOptions):
        raise InputError("The study has options of its own. Run it as experiment=markemes.")
    if asked.topics is not None:
        wanted = set(map(label_key, np.ravel(asked.topics).tolist()))
        if not wanted <= set(map(label_key, targets.classes)):
            raise InputError(
                f"study.topics must be among the labels ({listing(targets.classes)}), or null."
            )
        targets = targets.without([n for n in targets.classes if label_key(n) not in wanted])
    corpus = Corpus.from_texts(dataset.texts()[targets.labelled], options.data.language)
    found = compare_vocabularies(
        corpus, targets.take(targets.labelled), model, asked.sizes, asked.folds, options.seed
    )
    table = found.pivot_table("accuracy", "size", "method", sort=False).reset_index()
    title = f"Markemes: {len(corpus):,} texts of {len(targets.classes)} classes"
    plot = _saved(accuracy_plot(found), out.scratch / "accuracy.png")
    write_table(found, out.scratch / output.STUDY)
    return StudyRun.publish(
        out,
        options,
        metrics={"accuracy": found.to_dict("records")},
        report=render("markemes.html", title=title, table=table, plot=plot),
        figures=found.groupby("method")["accuracy"].max().to_dict(),
        heading=f"{title}. Accuracy:",
        tables=[table],
    )


def _saved(png: bytes, path: Path) -> str:
    """Returns the picture as a page holds it."""
    path.write_bytes(png)
    return b64encode(png).decode()
