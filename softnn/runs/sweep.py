"""`train -m`: several jobs, and one table over them."""

import time
from contextlib import nullcontext
from typing import Any

import pandas as pd

from softnn.core.atomic import atomic_folder
from softnn.core.progress import within
from softnn.data.write import write_table
from softnn.runs.config import Config
from softnn.runs.output import SWEEP, output_folder
from softnn.runs.overrides import key_of
from softnn.runs.terminal import as_text
from softnn.runs.train import check, read_input, train_job


def run(jobs: list[list[tuple[str, str]]], configs: list[Config]) -> str:
    out = output_folder(configs[0], [path for config in configs for path in check(config)])
    for config in {repr((c["data"], c["model"]["name"])): c for c in configs}.values():
        read_input(config)  # a wrong column must not wait for the jobs before it

    swept = [place for place, column in enumerate(zip(*jobs, strict=True)) if len(set(column)) > 1]
    rows: list[dict[str, Any]] = []
    memory: list[Any] = []
    # A new sweep keeps each job as it finishes. An earlier one stays whole until this one is.
    with atomic_folder(out) if out.exists() else nullcontext(out) as folder:
        for number, (job, config) in enumerate(zip(jobs, configs, strict=True)):
            start = time.perf_counter()
            with within(f"Job {number + 1} of {len(jobs)}"):
                _, figures = train_job(
                    config | {"out": str(out / str(number))}, folder / str(number), memory
                )
            varied = {key_of(job[place][1]): job[place][0] for place in swept}
            rows.append(
                {"job": number, **varied, **figures, "seconds": round(time.perf_counter() - start)}
            )
        table = pd.DataFrame(rows)
        write_table(table, folder / SWEEP)
    return f"{as_text(table)}\n\nWrote {out}: {SWEEP}, and a folder for each job"
