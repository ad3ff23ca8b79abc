"""`train`: from a table to a run folder."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from softnn.core.claims import Claim
from softnn.pipeline.checkpoint import read_subtopics
from softnn.workflows.inputs import read_training_data
from softnn.workflows.options import TrainOptions
from softnn.workflows.output import output_folder
from softnn.workflows.results import Run, TrainingCache, TrainingRun
from softnn.workflows.tracking import track


def run_training(data: Any = None, **options: Any) -> TrainingRun:
    """All that the train command does: fit, score on held-out texts, refit, and save the folder.

    Parameters
    ----------
    data : path, list of paths, DataFrame, DataOptions or TrainOptions
        By default, the built-in example.
    **options
        The fields of `TrainOptions`, `DataOptions` and `ReportOptions`, such as `text="Comment"`,
        `model="linear"`, `by="Date"`, `topics="none"` and `out="outputs/feedback"`.
    """
    run = cast(TrainingRun, train(TrainOptions.of(data, **options)))
    for note in run.moved:  # such as that the tracker failed
        warnings.warn(note, stacklevel=2)
    return run


def train(options: TrainOptions) -> Run:
    with output_folder(options.out, options.overwrite, options.input_files()) as out:
        return train_into(replace(options, out=out.path), out, TrainingCache())


def train_into(options: TrainOptions, out: Claim, cache: TrainingCache) -> Run:
    """Write and publish a folder that is claimed already, as a job of a sweep does."""
    data, earlier = read_training_data(options), None
    # This may be the run that the new one replaces.
    if options.topics.earlier is not None and options.topics.name != "none":
        earlier = read_subtopics(Path(options.topics.earlier).expanduser())
    # Torch and the methods load only now, so that bad input is reported at once.
    if options.study:
        from softnn.workflows.study import write_study

        run: Run = write_study(options, data.dataset, out)
    else:
        from softnn.workflows.fitting import classify
        from softnn.workflows.folder import finish

        config = options.as_config() | dict.fromkeys(("topics", "mentions", "out", "tracker"))
        classified = cache.classifier.get(config, lambda: classify(options, data, cache))
        run = finish(options, data, classified, out, earlier)
    out.notes += track(options.tracker, run)
    return run
