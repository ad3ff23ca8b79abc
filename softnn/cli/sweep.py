"""`train -m`: several jobs, and one table and page over them."""

import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from softnn.cli.commands import train_options
from softnn.cli.config import Config
from softnn.cli.overrides import key_of
from softnn.cli.plugins import register_models
from softnn.cli.terminal import as_text
from softnn.core.claims import Claim
from softnn.core.progress import announce, within
from softnn.data.write import write_table
from softnn.workflows.inputs import read_training_data
from softnn.workflows.output import REPORT, SWEEP, output_folder, write_page
from softnn.workflows.results import TrainingCache
from softnn.workflows.train import train_into


@dataclass(frozen=True)
class _Job:
    configs: list[Config]
    out: Path
    folder: Path  # where the jobs are written, until the sweep is whole
    config_dir: Path | None
    cache: TrainingCache

    def __call__(self, number: int) -> tuple[dict[str, float], list[str]]:
        """Returns the figures, and any note on where the job was put."""
        start = time.perf_counter()
        register_models(self.config_dir)  # this may be another process
        config = self.configs[number] | {"out": str(self.out / str(number))}
        with (
            within(f"Job {number + 1} of {len(self.configs)}"),
            Claim(self.folder / str(number)) as out,
        ):
            figures = train_into(train_options(config), out, self.cache).figures
        return figures | {"seconds": round(time.perf_counter() - start)}, out.notes


def run(
    jobs: list[list[tuple[str, str]]],
    configs: list[Config],
    launcher: list[str],
    config_dir: Path | None,
) -> str:
    inputs = [path for config in configs for path in train_options(config).input_files()]
    out = output_folder(configs[0]["out"], configs[0]["overwrite"], inputs)
    for config in {repr((c["data"], c["model"]["name"], c["report"])): c for c in configs}.values():
        read_training_data(train_options(config))  # a wrong column must not wait for other jobs
    swept = [place for place, column in enumerate(zip(*jobs, strict=True)) if len(set(column)) > 1]
    with out, ExitStack() as stack:
        # A new sweep keeps each job as it finishes. An earlier one stays whole until this one is.
        folder = out.scratch if out.path.exists() else out.path
        job = _Job(configs, out.path, folder.resolve(), config_dir, TrainingCache())
        if launcher:
            from softnn.cli.launchers import launcher_for

            announce(f"Waiting for {len(jobs)} jobs")
            ended = stack.enter_context(launcher_for(launcher, config_dir, folder))(job, len(jobs))
        else:
            ended = list(map(job, range(len(jobs))))
        figures, notes = zip(*ended, strict=True)
        table = pd.DataFrame(
            {"job": number, **{key_of(own[place][1]): own[place][0] for place in swept}, **found}
            for number, (own, found) in enumerate(zip(jobs, figures, strict=True))
        )
        from softnn.report.page import sweep_page

        with Claim(folder / SWEEP) as sheet, Claim(folder / REPORT) as page:
            write_table(table, sheet.scratch)
            write_page(page.scratch, sweep_page(table))
            sheet.publish()
            page.publish()
        if folder == out.scratch:
            out.publish()
    moved = [note for own in (*notes, sheet.notes, page.notes, out.notes) for note in own]
    wrote = f"Wrote {out.path}: {sheet.path.name}, {page.path.name}, and a folder for each job"
    return "\n\n".join([as_text(table), *moved, wrote])
