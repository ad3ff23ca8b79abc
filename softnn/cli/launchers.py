"""Running a sweep's jobs through one of Hydra's launchers: joblib, or submitit for Slurm."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.core.plugins import Plugins
from hydra.experimental.callback import Callback
from hydra.types import HydraContext
from omegaconf import OmegaConf

from softnn.cli.config import CONF, Config, composing
from softnn.cli.overrides import literal
from softnn.core.errors import SoftnnError
from softnn.core.progress import announce

LOGS = ".launcher"


def launch(
    job: Callable[[int], Any], numbers: Sequence[int], settings: Config | None, out: Path
) -> list[Any]:
    """`job(number)` for each number, in order; with no launcher's settings, in this process.

    The jobs' configs are composed and checked already, so Hydra is told only their numbers.
    """
    if settings is None:
        return list(map(job, numbers))
    announce(f"Waiting for {len(numbers)} jobs")
    logs = out.resolve() / LOGS
    with composing(), initialize_config_dir(str(CONF), "train", version_base="1.3"):
        config = compose("launch", [f"hydra.sweep.dir={literal(str(logs))}"], True)
        config.hydra.launcher = None  # or the basic launcher's schema would check the next line
        config.hydra.launcher = OmegaConf.create(settings)
        no_callbacks: Any = Callback()
        context = HydraContext(GlobalHydra.instance().config_loader(), no_callbacks)
        try:
            launcher = Plugins.instance().instantiate_launcher(
                context, lambda own: job(own.job), config
            )
            ended = launcher.launch([[f"job={number}"] for number in numbers], 0)
        except (RuntimeError, OSError, ValueError, TypeError) as error:
            raise SoftnnError(
                f"The launcher failed ({str(error).strip().splitlines()[0]}). Finished jobs "
                f"are kept, and its logs are in {logs}."
            ) from None
    shutil.rmtree(logs, ignore_errors=True)
    return [one.return_value for one in ended]
