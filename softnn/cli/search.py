"""`hydra/sweeper=optuna`: the options with the lowest error on held-out training rows.

Hydra's plugin demands an Optuna from before version 3, so this calls Optuna itself.
"""

import math
import shlex
import time
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from softnn.cli.commands import train_options
from softnn.cli.config import Config, compose_job, compose_jobs, group_choices
from softnn.cli.hydra_settings import HydraSettings
from softnn.cli.launchers import launch
from softnn.cli.overrides import MOST_JOBS, Choice, Groups, choices_of, key_of, parsed
from softnn.cli.plugins import load_plugins
from softnn.cli.sweep import Ended, Trainings, claim_output, jobs_folder, write_summary
from softnn.cli.terminal import as_text
from softnn.core.errors import InputError, check_count
from softnn.core.extras import load_library, require_extra
from softnn.core.progress import within
from softnn.workflows.results import Run
from softnn.workflows.tracking import track

_ERROR = "error_validation"
_SEARCHED = ("trainer", "model", "embedding")  # the others would change what is measured


class _Dimension(NamedTuple):
    key: str
    choices: list[Choice]  # of an interval, its ends
    interval: Any = None  # Hydra's `IntervalSweep`
    is_ordered: bool = False

    @classmethod
    def of(cls, argument: str, groups: Groups) -> "_Dimension":
        key, override = key_of(argument), parsed(argument)
        if not (override and override.is_interval_sweep()):
            is_range = bool(override and override.is_range_sweep())
            return cls(key, choices_of(argument, True, groups), None, is_range)
        span: Any = override.value()
        is_log = "log" in span.tags
        if not span.start < span.end < math.inf or span.start <= (0 if is_log else -math.inf):
            raise InputError(f"{argument} must run from low to high, and with log from above 0.")
        return cls(key, [(str(end), f"{key}={end}") for end in (span.start, span.end)], span)

    def suggest(self, trial: Any) -> Choice:
        if span := self.interval:
            draw = trial.suggest_int if isinstance(span.start, int) else trial.suggest_float
            value = draw(self.key, span.start, span.end, log="log" in span.tags)
            if isinstance(value, float):  # short enough to type again
                value = min(max(float(f"{value:.3g}"), span.start), span.end)
            return str(value), f"{self.key}={value}"
        if self.is_ordered:
            return self.choices[trial.suggest_int(self.key, 0, len(self.choices) - 1)]
        return self.choices[trial.suggest_categorical(self.key, range(len(self.choices)))]


@dataclass(frozen=True)
class _Trials:
    configs: Mapping[int, Config]
    n_trials: int
    out: Path
    config_dir: Path | None

    def __call__(self, number: int) -> Ended:
        """A trial that fails, as by diverging, has no error, and the search goes on."""
        from softnn.workflows.tuning import validation_error

        start = time.perf_counter()
        load_plugins(self.config_dir)  # this may be another process
        options = train_options(self.configs[number])
        try:
            with within(f"Trial {number + 1} of {self.n_trials}"):
                figures = {_ERROR: validation_error(options)}
        except InputError as error:
            return {_ERROR: math.nan}, [f"Trial {number} failed. {error}"]
        seconds, path = round(time.perf_counter() - start), self.out / f"trial {number}"
        run = Run(path, [], config=options.as_config(), metrics={}, report="", figures=figures)
        return figures | {"seconds": seconds}, track(options.tracker, run)


def run(hydra: HydraSettings, config_dir: Path | None) -> str:
    require_extra("optuna", "hydra/sweeper=optuna")
    assert hydra.search
    n_trials, n_jobs = hydra.search["n_trials"], hydra.search["n_jobs"]
    check_count("hydra.sweeper.n_trials", n_trials, most=MOST_JOBS)
    check_count("hydra.sweeper.n_jobs", n_jobs)
    fixed, dimensions = _space(hydra, config_dir)
    common = [own.choices[0][1] for own in fixed.values()] + hydra.out
    corners = compose_jobs("train", [common + one for one in _corners(dimensions)], config_dir)
    if corners[0].config["task"] != "train":
        raise InputError("A study has no model to tune. Leave out hydra/sweeper=optuna.")
    with claim_output([job.config for job in corners]) as out:
        optuna, folder = load_library("optuna"), jobs_folder(out)
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        sampler = optuna.samplers.TPESampler(seed=corners[0].config["seed"])
        study = optuna.create_study(sampler=sampler, direction="minimize")
        jobs, notes = {}, []
        rows: list[dict[str, Any]] = []
        for first in range(0, n_trials, n_jobs):
            trials = {n: study.ask() for n in range(first, min(first + n_jobs, n_trials))}
            for number, trial in trials.items():
                drawn = {own.key: own.suggest(trial) for own in dimensions}
                overrides = common + [override for _, override in drawn.values()]
                job = jobs[number] = compose_job("train", overrides, config_dir)
                shown = {key: drawn[key][0] if key in job.known else "" for key in drawn}
                rows.append({"trial": number, **shown})
            score = _Trials({n: jobs[n].config for n in trials}, n_trials, out.path, config_dir)
            ended = launch(score, list(trials), hydra.launcher, folder)
            for (number, trial), (figures, own) in zip(trials.items(), ended, strict=True):
                study.tell(trial, math.inf if math.isnan(figures[_ERROR]) else figures[_ERROR])
                rows[number] |= figures
                notes += own
        table = pd.DataFrame(rows)
        if table[_ERROR].isna().all():
            raise InputError(f"No trial could be scored. {notes[0]}")
        best = int(table[_ERROR].idxmin())
        train = Trainings({best: jobs[best].config}, out.path, folder, config_dir)
        ((figures, own),) = launch(train, [best], hydra.launcher, folder)
        wrote = write_summary(table, out, folder)
    typed = [*fixed, *(f"{own.key}={rows[best][own.key]}" for own in dimensions)]
    typed = [one for one in typed if key_of(one) in {*jobs[best].known} - {"out", "overwrite"}]
    typed += ["--config-dir", str(config_dir)] if config_dir else []
    measure, real = "a share error", figures.get("error_real")
    if real is None and "micro_f1" in figures:
        measure, real = "an error (1 - mention micro-F1)", 1 - figures["micro_f1"]
    won = f"Trial {best} won, with {measure} of {table[_ERROR][best]:.3f}."
    if real is not None:
        won += f" In a whole run, on rows that no trial saw, it has {real:.3f}."
    again = f"{won} To repeat it:\n  {shlex.join(['softnn', 'train', *typed])}"
    notes = list(dict.fromkeys(notes + own))
    return "\n\n".join([as_text(table), *notes, again, f"{wrote}, and the winner's run in {best}/"])


def _space(
    hydra: HydraSettings, config_dir: Path | None
) -> tuple[dict[str, _Dimension], list[_Dimension]]:
    """The arguments that have one value, as they were typed, and what is searched."""
    assert hydra.search
    groups = group_choices("train", config_dir)
    every = {argument: _Dimension.of(argument, groups) for argument in hydra.arguments}
    fixed = {argument: own for argument, own in every.items() if len(own.choices) == 1}
    dimensions = [own for own in every.values() if len(own.choices) > 1]
    if not dimensions:
        overrides = [own.choices[0][1] for own in fixed.values()]
        (job,) = compose_jobs("train", [overrides], config_dir)
        dimensions = [
            _Dimension.of(f"{key}={values}", groups)
            for key, values in hydra.search["default_params"].items()
            if key in job.known and key not in job.asked
        ]
    if not dimensions:
        raise InputError(
            "This model has no network to tune. Give several values of an option to search, "
            "such as model.n_topics=range(4,12)."
        )
    for own in dimensions:
        if own.key.split(".")[0] not in _SEARCHED:
            raise InputError(
                f"A search tunes trainer.*, the model and the embedding. Give {own.key} one value."
            )
    return fixed, dimensions


def _corners(dimensions: list[_Dimension]) -> list[list[str]]:
    """Jobs that between them have every choice and every end, with each model and embedding."""
    groups = [own for own in dimensions if "." not in own.key]
    others = [own for own in dimensions if "." in own.key]
    return [
        [one for _, one in (*chosen, *(own.choices[place % len(own.choices)] for own in others))]
        for chosen in product(*(own.choices for own in groups))
        for place in range(max((len(own.choices) for own in others), default=1))
    ]
