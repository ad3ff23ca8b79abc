"""From a command's config to its options, and from its result to the terminal's text."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields
from typing import Any

import pandas as pd

from softnn.cli.config import Config, options_of
from softnn.cli.terminal import as_text, printable
from softnn.core.errors import InputError, check_choice, listing
from softnn.core.progress import hearing
from softnn.report import tables
from softnn.studies.options import MarkemeStudy, SoftStudy
from softnn.workflows.options import NESTED, TrainOptions
from softnn.workflows.results import Run, Saved, ScoredRun, StudyRun
from softnn.workflows.train import train

_STUDIES: dict[str, Any] = {study.task: study for study in (SoftStudy, MarkemeStudy)}
_MOST_TOPICS_SHOWN = 10
_MOST_CODES_SHOWN = 5


def run(command: str, config: Config) -> str:
    do = {"train": _train, "evaluate": _evaluate, "predict": _predict, "generate": _generate}
    return "\n\n".join(filter(None, do[command](config)))


def train_options(config: Config) -> TrainOptions:
    given = _flat(config)
    task, study, trainer = given.pop("task"), given.pop("study", {}), given.pop("trainer", None)
    check_choice("task", task, ("train", *_STUDIES))
    if kind := _STUDIES.get(task):
        if set(study) != {entry.name for entry in fields(kind)}:
            raise InputError(f"The study has options of its own. Run it as experiment={task}.")
        given["study"] = kind(**study)
    return TrainOptions.of(
        given,
        model=config["model"]["name"],
        model_options=options_of(config["model"]) | ({"trainer": trainer} if trainer else {}),
        embedding=config["embedding"]["kind"],
        embedding_options=options_of(config["embedding"], "kind"),
    )


def _flat(config: Config) -> Config:
    groups = {group for group, _ in NESTED.values()}
    nested = {name: config[group][key] for name, (group, key) in NESTED.items() if group in config}
    return {key: value for key, value in config.items() if key not in groups} | nested


def _train(config: Config) -> list[str]:
    told: list[str] = []

    def show(notes: list[str]) -> None:
        told.extend(notes)
        with suppress(BrokenPipeError):  # the run is still wanted
            print(printable("\n".join(notes)), end="\n\n", flush=True)

    with hearing(show):
        done = train(train_options(config))
    return [*_summary(done, told), _written(done)]


def _evaluate(config: Config) -> list[str]:
    from softnn.workflows.evaluate import run_evaluation

    done = run_evaluation(_flat(config))
    tests = tables.significance_table(done.scores if config["predictions"] else {})
    return [*_summary(done), as_text(tests.as_text()) if tests.rows else "", _written(done)]


def _predict(config: Config) -> list[str]:
    from softnn.workflows.predict import run_prediction

    done = run_prediction(_flat(config))
    paths = " and ".join(map(str, filter(None, [done.path, done.report_path, done.summary_path])))
    return [_totals(done.statuses, done.totals), *done.notes, *done.moved, f"Wrote {paths}"]


def _generate(config: Config) -> list[str]:
    from softnn.workflows.generate import GenerateOptions, generate

    done = generate(GenerateOptions.of(config))
    return [*done.notes, _written(done)]


def _written(saved: Saved) -> str:
    names = sorted(path.name + "/" * path.is_dir() for path in saved.path.glob("*"))
    return "\n".join([*saved.moved, f"Wrote {saved.path}{': ' * bool(names)}{listing(names, 12)}"])


def _summary(done: Run, told: Sequence[str] = ()) -> list[str]:
    if isinstance(done, StudyRun):
        return [done.heading, *map(as_text, done.tables)]
    assert isinstance(done, ScoredRun)
    results = done.results
    analysis, found = results.analysis, results.assessment
    parts = [": ".join(filter(None, [results.title, results.subtitle]))]
    if analysis:
        parts.append(_totals(analysis.tally.statuses, analysis.totals))
    shown = tables.score_tables(found)
    if found.truth.is_mixed:
        parts += [f"{said}\n{as_text(table.as_text())}" for said, table in shown]
        parts += (
            [as_text(tables.code_table(found, _MOST_CODES_SHOWN).as_text())] if found.codes else []
        )
    elif shown:
        parts += [as_text(shown[0][1].as_text()), tables.topics_line(found.topics_f1)]
    curve = tables.held_out_curve(analysis.pipeline) if analysis else None
    if analysis and curve is not None and analysis.pipeline.thresholds.is_chosen:
        parts += [as_text(tables.coverage_table(curve)), tables.coverage_line(analysis.pipeline)]
    if results.topic_quality and results.topic_quality["n_topics"]:
        parts.append(tables.coherence_line(results.topic_quality, results.reference))
    return [*parts, "\n".join(note for note in results.notes if note not in told)]


def _totals(statuses: Counter[str], totals: pd.DataFrame) -> str:
    lines = [tables.status_line(statuses)]
    if totals["share"].any():
        lines.append(f"{'share':>6}{'mentioned in':>19}")
        is_parent = totals.get("is_parent", totals["share"] < 0)
        lines += _total_lines(totals[~is_parent], "topics")
        lines += ["Parents:", *_total_lines(totals[is_parent], "parents")] * bool(is_parent.any())
    if n_new := totals.attrs["on_new_theme"]:
        lines.append(
            f"{n_new:,} texts are on a theme that the model never learned, and are not in these "
            "shares. Label some of them, and train again."
        )
    return "\n".join(lines)


def _total_lines(totals: pd.DataFrame, kind: str) -> list[str]:
    shown, rest = totals[:_MOST_TOPICS_SHOWN], totals["share"][_MOST_TOPICS_SHOWN:]
    lines = [
        f"{row.share:6.1%} ±{50 * (row.high - row.low):<4.1f} {row.mentioned:6.1%} "
        f"±{50 * (row.mentioned_high - row.mentioned_low):<4.1f} {row.topic}"
        for row in shown.itertuples()
    ]
    return lines + [f"{rest.sum():6.1%}{'':20}{len(rest)} other {kind}"] * bool(len(rest))
