"""`--cfg` and `--info`, which Hydra prints itself."""

import os
import sys
from argparse import Namespace
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO

import hydra

from softnn.cli.config import CONF, composing, search_path
from softnn.core.errors import InputError


def shown(command: str, overrides: list[str], flags: Namespace) -> str:
    asked = [f"--cfg={flags.cfg}" if flags.cfg else f"--info={flags.info}"]
    asked += ["--resolve"] * flags.resolve + [f"--package={flags.package}"] * bool(flags.package)
    overrides = [*overrides, *search_path(flags.config_dir), f"hydra.job.name={command}"]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # so that it raises, and does not print and exit
    typed, sys.argv = sys.argv, [command, *overrides, *asked]
    try:
        with composing(), redirect_stdout(StringIO()) as text, redirect_stderr(StringIO()):
            hydra.main(str(CONF), command, version_base="1.3")(lambda config: None)()
    except SystemExit:
        raise InputError(
            f"--package {flags.package} is not in this config. Leave it out to see what is."
        ) from None
    finally:
        sys.argv = typed
    return text.getvalue().rstrip()
