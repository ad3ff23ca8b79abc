"""Running a sweep's jobs through one of Hydra's launchers: joblib, or submitit for Slurm."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from hydra._internal.callbacks import Callbacks
from hydra.core.global_hydra import GlobalHydra
from hydra.core.plugins import Plugins
from hydra.types import HydraContext

from softnn.cli.config import CONF, CONFIG_ERRORS, search_path, unusable
from softnn.cli.overrides import literal
from softnn.core.errors import SoftnnError
from softnn.core.extras import require_extra

LOGS = ".launcher"


@contextmanager
def launcher_for(
    overrides: list[str], folder: Path | None, out: Path
) -> Iterator[Callable[..., list[Any]]]:
    """Yields `launch(job, n_jobs)`, which returns `job(number)` for each number, in order.

    The jobs' configs are composed and checked already, so Hydra is told only their numbers.
    """
    if any(
        "submitit" in override or "slurm" in override or "joblib" in override
        for override in overrides
    ):
        require_extra("cluster", "A launcher")
    logs = out.resolve() / LOGS
    with initialize_config_dir(str(CONF), version_base="1.3"):
        try:
            given = [*overrides, *search_path(folder), f"hydra.sweep.dir={literal(str(logs))}"]
            config = compose("launch", given, return_hydra_config=True)
        except CONFIG_ERRORS as error:
            raise unusable(error) from None
        context = HydraContext(GlobalHydra.instance().config_loader(), Callbacks(config))

        def launch(job: Callable[[int], Any], n_jobs: int) -> list[Any]:
            launcher = Plugins.instance().instantiate_launcher(
                context, lambda c: job(c.job), config
            )
            try:
                ended = launcher.launch([[f"job={number}"] for number in range(n_jobs)], 0)
            except (RuntimeError, OSError) as error:
                raise SoftnnError(
                    f"The launcher failed ({str(error).strip().splitlines()[0]}). Finished jobs "
                    f"are kept, and its logs are in {logs}."
                ) from None
            shutil.rmtree(logs, ignore_errors=True)
            return [one.return_value for one in ended]

        yield launch
