"""Logging a finished run's options, losses, scores and report to MLflow."""

import logging
import math
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from softnn.core.errors import InputError, check_choice
from softnn.core.extras import load_library, require_extra
from softnn.core.progress import announce

Tracker = Callable[[Any], None]  # is given the finished `Run`

_DATABASE = "mlflow.db"
_LONGEST_VALUE = 500


@dataclass(frozen=True)
class MlflowTracker:
    name: str = "mlflow"
    uri: str | Path = "outputs/mlflow"  # a folder, or the address of a server or a database
    experiment: str = "softnn"

    def __post_init__(self) -> None:
        require_extra("mlflow", "tracker=mlflow")
        if not (isinstance(self.uri, str | Path) and self.uri and self.experiment):
            raise InputError("tracker.uri and tracker.experiment need values. Or leave them out.")
        if "://" not in str(self.uri) and Path(self.uri).expanduser().is_file():
            raise InputError(f"tracker.uri={self.uri} is a file. Name a folder, or an address.")

    def __call__(self, run: Any) -> None:
        """Of the user's texts, only what the report shows is sent: `metrics.json` has more."""
        client, experiment = self._connect()
        entities, now = load_library("mlflow.entities"), int(1000 * time.time())
        name = "/".join(run.path.absolute().parts[-2:])
        run_id = client.create_run(experiment, run_name=name).info.run_id
        status = "FAILED"
        try:
            client.log_batch(
                run_id,
                [
                    entities.Metric(_as_key(key), float(value), now, step)
                    for key, value, step in _measures(run)
                    if isinstance(value, int | float) and math.isfinite(value)
                ],
                [entities.Param(_as_key(key), value) for key, value in _options(run.config)],
            )
            if run.report:
                client.log_text(run_id, run.report, "report.html")
            status = "FINISHED"
        finally:
            client.set_terminated(run_id, status)

    def _connect(self) -> tuple[Any, str]:
        os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"  # it reads this as it loads, and later
        os.environ.setdefault("MLFLOW_LOGGING_LEVEL", logging.getLevelName(logging.WARNING))
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")  # or it waits for minutes
        if "://" in str(self.uri):
            return self._open(str(self.uri), None)
        folder = Path(self.uri).expanduser().resolve()
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):  # jobs side by side would each set the database up
            return self._open(f"sqlite:///{folder / _DATABASE}", (folder / "artifacts").as_uri())

    def _open(self, uri: str, artifacts: str | None) -> tuple[Any, str]:
        client, name = load_library("mlflow").MlflowClient(uri), str(self.experiment)
        found = client.get_experiment_by_name(name)
        return client, found.experiment_id if found else client.create_experiment(name, artifacts)


def tracker_of(given: Any) -> Tracker | None:
    """From its name, a mapping of its options, or a function of the user's own."""
    if given is None or callable(given):
        return given
    options = {"name": "mlflow", **given} if isinstance(given, Mapping) else {"name": given}
    check_choice("tracker", options["name"], ("none", "mlflow"))
    for option in options:
        check_choice("An option of tracker", option, ("name", "uri", "experiment"))
    return None if options["name"] == "none" else MlflowTracker(**options)


def track(tracker: Tracker | None, run: Any) -> list[str]:
    """The run is saved already, so a failure is only told of, in the notes that are returned."""
    if tracker:
        announce("Logging to the tracker")
        try:
            tracker(run)
        except Exception as error:
            reason = f"{type(error).__name__}: {error}".splitlines()[0]
            return [f"The tracker failed ({reason}). The run itself is whole. Check tracker.uri."]
    return []


def _measures(run: Any) -> Iterator[tuple[str, Any, int]]:
    """Each with its name and step."""
    yield from ((name, value, 0) for name, value in run.figures.items())
    for kind, methods in run.metrics.get("scores", {}).items():
        for method, scores in methods.items():
            yield from ((f"{kind}/{method}/{name}", value, 0) for name, value in scores.items())
    for curve in run.curves:
        for step, value in enumerate(curve.values, 1):
            yield f"curves/{curve.title}/{curve.y}", float(value), step


def _options(config: Mapping[str, Any], prefix: str = "") -> Iterable[tuple[str, str]]:
    for name, value in config.items():
        key = f"{prefix}{name}"
        if not isinstance(value, Mapping):
            yield key, str(value)[:_LONGEST_VALUE]
        elif prefix and prefix != "trainer.":  # such as descriptions, which are the user's texts
            yield key, f"{len(value)} entries"
        elif key != "tracker":  # its address may hold a password
            yield from _options(value, f"{key}.")


def _as_key(name: str) -> str:
    return re.sub(r"[^\w./ -]", "_", name)
