"""`train -m`: several jobs, and one table and page over them."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from softnn.cli.commands import train_options
from softnn.cli.config import Config, Job
from softnn.cli.launchers import launch
from softnn.cli.overrides import Choice, key_of
from softnn.cli.plugins import load_plugins
from softnn.cli.terminal import as_text
from softnn.core.claims import Claim
from softnn.core.progress import within
from softnn.data.write import write_table
from softnn.workflows.inputs import read_training_data
from softnn.workflows.output import REPORT, SWEEP, output_folder, write_page
from softnn.workflows.results import TrainingCache
from softnn.workflows.train import train_into

Ended = tuple[dict[str, float], list[str]]  # a job's figures, and any notes on it


@dataclass(frozen=True)
class Trainings:
    configs: Mapping[int, Config]
    out: Path
    folder: Path  # where the jobs are written, until the sweep is whole
    config_dir: Path | None
    cache: TrainingCache = field(default_factory=TrainingCache)

    def __call__(self, number: int) -> Ended:
        start = time.perf_counter()
        load_plugins(self.config_dir)  # this may be another process
        config = self.configs[number] | {"out": str(self.out / str(number))}
        with (
            within(f"Job {list(self.configs).index(number) + 1} of {len(self.configs)}"),
            Claim(self.folder / str(number)) as out,
        ):
            figures = train_into(train_options(config), out, self.cache).figures
        return figures | {"seconds": round(time.perf_counter() - start)}, out.notes


def run(
    choices: list[list[Choice]], jobs: list[Job], launcher: Config | None, config_dir: Path | None
) -> str:
    swept = [key_of(own[0][1]) for own in zip(*choices, strict=True) if len(set(own)) > 1]
    # A job that lacks a swept option runs once, and not for each of its values.
    taken = [
        {key_of(override): value for value, override in own if key_of(override) in job.known}
        for own, job in zip(choices, jobs, strict=True)
    ]
    kept = [place for place, values in enumerate(taken) if values not in taken[:place]]
    configs = [jobs[place].config for place in kept]
    with claim_output(configs) as out:
        folder = jobs_folder(out)
        train = Trainings(dict(enumerate(configs)), out.path, folder, config_dir)
        figures, notes = zip(*launch(train, range(len(kept)), launcher, folder), strict=True)
        table = pd.DataFrame(
            {"job": number, **{key: taken[place].get(key, "") for key in swept}, **found}
            for number, (place, found) in enumerate(zip(kept, figures, strict=True))
        )
        wrote = write_summary(table, out, folder)
    notes = tuple(dict.fromkeys(note for own in notes for note in own))
    return "\n\n".join([as_text(table), *notes, f"{wrote}, and a folder for each job"])


def claim_output(configs: list[Config]) -> Claim:
    """Every job is checked first: a wrong column must not wait for the jobs before it."""
    jobs = list(map(train_options, configs))
    inputs = [path for job in jobs for path in job.input_files()]
    out = output_folder(jobs[0].out, jobs[0].overwrite, inputs)
    for job in {repr((job.data, job.model, job.report)): job for job in jobs}.values():
        read_training_data(job)
    return out


def jobs_folder(out: Claim) -> Path:
    """A new sweep keeps each job as it finishes. An earlier one stays whole until this one is."""
    return (out.scratch if out.path.exists() else out.path).resolve()


def write_summary(table: pd.DataFrame, out: Claim, folder: Path) -> str:
    from softnn.report.page import sweep_page

    with Claim(folder / SWEEP) as sheet, Claim(folder / REPORT) as page:
        write_table(table, sheet.scratch)
        write_page(page.scratch, sweep_page(table))
        sheet.publish()
        page.publish()
    if folder == out.scratch.resolve():
        out.publish()
    wrote = f"Wrote {out.path}: {sheet.path.name}, {page.path.name}"
    return "\n\n".join([*sheet.notes, *page.notes, *out.notes, wrote])
