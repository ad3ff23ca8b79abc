"""What all commands share: help, options, progress, errors and exit codes."""

import atexit
import gc
import os
import sys
from importlib import import_module
from pathlib import Path

from softnn.cli.terminal import printable, showing_progress
from softnn.core.errors import InputError, SoftnnError

_SWEEP_FLAGS = {"-m", "--multirun"}
_BAD_INPUT, _FAILED, _INTERRUPTED = 2, 1, 130


def run_command(command: str, usage: str | None, arguments: list[str] | None = None) -> int:
    """Run a command, and return the exit code."""
    is_program = arguments is None
    if arguments is None:
        # Collecting the libraries' many objects, as they load and at exit, takes half a second.
        gc.set_threshold(100_000, 20, 100)
        atexit.register(_skip_collecting)
        arguments = sys.argv[1:]
    try:
        if {"-h", "--help"} & set(arguments):
            print(usage)
        else:
            _run(command, arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except SoftnnError as error:
        return _fail(str(error), _BAD_INPUT if isinstance(error, InputError) else _FAILED)
    except OSError as error:
        return _fail(f"{error}. Check the path, its permissions and the free space.", _FAILED)
    except MemoryError:
        return _fail("Memory ran out. Use fewer rows at a time.", _FAILED)
    except KeyboardInterrupt:
        _fail("Stopped. Nothing unfinished stands under the name of the output.", _INTERRUPTED)
        if is_program:
            os._exit(_INTERRUPTED)  # all is cleaned up, and threads may be far from done
        return _INTERRUPTED
    return 0


def _skip_collecting() -> None:
    if "triton" not in sys.modules:  # it would print what was not collected, as leaks
        gc.freeze()


def _fail(message: str, code: int) -> int:
    print(printable(f"softnn: {message}"), file=sys.stderr)
    return code


def _config_dir(arguments: list[str]) -> tuple[Path | None, list[str]]:
    """The folder that `--config-dir` names, and the other arguments."""
    for place, argument in enumerate(arguments):
        flag, equals, value = argument.partition("=")
        if flag in ("--config-dir", "-cd"):
            value = value if equals else "".join(arguments[place + 1 : place + 2])
            if not (value and Path(value).expanduser().is_dir()):
                raise InputError(f"--config-dir must name a folder, and {value!r} is none.")
            return Path(value).expanduser().resolve(), arguments[:place] + arguments[
                place + 2 - bool(equals) :
            ]
    return None, arguments


def _run(command: str, arguments: list[str]) -> None:
    from softnn.cli.config import compose_jobs
    from softnn.cli.overrides import jobs_of
    from softnn.cli.plugins import register_models

    config_dir, arguments = _config_dir(arguments)
    sweep = bool(_SWEEP_FLAGS & set(arguments))
    launcher = [
        argument for argument in arguments if argument.lstrip("+").startswith(("hydra/", "hydra."))
    ]
    if sweep and command != "train":
        raise InputError(f"Only train runs sweeps. Run {command} once for each value, without -m.")
    if launcher and not sweep:
        raise InputError(f"{launcher[0]} sets up the launcher of a sweep. Use it with train -m.")
    jobs = jobs_of([a for a in arguments if a not in _SWEEP_FLAGS and a not in launcher], sweep)
    configs = compose_jobs(command, [[override for _, override in job] for job in jobs], config_dir)
    register_models(config_dir)
    with showing_progress():
        if sweep:
            summary = import_module("softnn.cli.sweep").run(jobs, configs, launcher, config_dir)
        else:
            summary = import_module("softnn.cli.commands").run(command, configs[0])
    print(printable(summary))
