"""What all commands share: help, options, progress, errors and exit codes."""

import os
import sys
from importlib import import_module

from softnn.core.errors import InputError, SoftnnError
from softnn.runs.terminal import printable, showing_progress

_SWEEP_FLAGS = {"-m", "--multirun"}
_BAD_INPUT, _FAILED, _INTERRUPTED = 2, 1, 130


def run_command(command: str, usage: str | None, arguments: list[str] | None = None) -> int:
    """Run `softnn.runs.<command>`, and return the exit code."""
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        if {"-h", "--help"} & set(arguments):
            print(usage)
        else:
            _run(command, arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except SoftnnError as error:
        return _fail(str(error), _BAD_INPUT)
    except OSError as error:
        return _fail(f"{error}. Check the path, its permissions and the free space.", _FAILED)
    except MemoryError:
        return _fail("Memory ran out. Use fewer rows at a time.", _FAILED)
    except KeyboardInterrupt:
        return _fail("Stopped. No unfinished output was kept.", _INTERRUPTED)
    return 0


def _fail(message: str, code: int) -> int:
    print(printable(f"softnn: {message}"), file=sys.stderr)
    return code


def _run(command: str, arguments: list[str]) -> None:
    from softnn.runs.config import compose_config
    from softnn.runs.overrides import jobs_of

    sweep = bool(_SWEEP_FLAGS & set(arguments))
    if sweep and command != "train":
        raise InputError(f"Only train runs sweeps. Run {command} once for each value, without -m.")
    jobs = jobs_of([argument for argument in arguments if argument not in _SWEEP_FLAGS], sweep)
    configs = [compose_config(command, [override for _, override in job]) for job in jobs]
    with showing_progress():
        if sweep:
            summary = import_module("softnn.runs.sweep").run(jobs, configs)
        else:
            summary = import_module(f"softnn.runs.{command}").run(configs[0])
    print(printable(summary))
