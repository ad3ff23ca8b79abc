"""`train -m`: several jobs, and one table and page over them."""

import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from softnn.core.atomic import atomic_folder
from softnn.core.progress import announce, within
from softnn.data.write import write_table
from softnn.runs.config import Config
from softnn.runs.output import REPORT, SWEEP, output_folder, write_page
from softnn.runs.overrides import key_of
from softnn.runs.plugins import register_models
from softnn.runs.terminal import as_text
from softnn.runs.train import check, read_input, train_job


@dataclass(frozen=True)
class _Job:
    configs: list[Config]
    out: Path
    folder: Path  # where the jobs are written, until the sweep is whole
    config_dir: Path | None
    memory: dict[str, Any]

    def __call__(self, number: int) -> dict[str, float]:
        start = time.perf_counter()
        register_models(self.config_dir)  # this may be another process
        config = self.configs[number] | {"out": str(self.out / str(number))}
        with within(f"Job {number + 1} of {len(self.configs)}"):
            _, figures = train_job(config, self.folder / str(number), self.memory)
        return figures | {"seconds": round(time.perf_counter() - start)}


def run(
    jobs: list[list[tuple[str, str]]],
    configs: list[Config],
    launcher: list[str],
    config_dir: Path | None,
) -> str:
    out = output_folder(configs[0], [path for config in configs for path in check(config)])
    for config in {repr((c["data"], c["model"]["name"], c["report"])): c for c in configs}.values():
        read_input(config)  # a wrong column must not wait for the jobs before it
    swept = [place for place, column in enumerate(zip(*jobs, strict=True)) if len(set(column)) > 1]
    with ExitStack() as stack:
        # A new sweep keeps each job as it finishes. An earlier one stays whole until this one is.
        folder = stack.enter_context(atomic_folder(out)) if out.exists() else out
        job = _Job(configs, out, folder.resolve(), config_dir, {})
        if launcher:
            from softnn.runs.launchers import launcher_for

            announce(f"Waiting for {len(jobs)} jobs")
            figures = stack.enter_context(launcher_for(launcher, config_dir, folder))(
                job, len(jobs)
            )
        else:
            figures = list(map(job, range(len(jobs))))
        table = pd.DataFrame(
            {"job": number, **{key_of(own[place][1]): own[place][0] for place in swept}, **found}
            for number, (own, found) in enumerate(zip(jobs, figures, strict=True))
        )
        from softnn.report.page import sweep_page

        write_table(table, folder / SWEEP)
        write_page(folder / REPORT, sweep_page(table))
    return f"{as_text(table)}\n\nWrote {out}: {SWEEP}, {REPORT}, and a folder for each job"
