"""What all commands share: help, options, progress, errors and exit codes."""

import atexit
import gc
import os
import sys
from importlib import import_module

from softnn.cli.terminal import printable, showing_progress
from softnn.core.errors import InputError, SoftnnError

_BAD_INPUT, _FAILED, _INTERRUPTED = 2, 1, 130


def run_command(command: str, usage: str | None, arguments: list[str] | None = None) -> int:
    """Run `softnn.workflows.<command>`, and return the exit code."""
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
            print(printable(_run(command, arguments)))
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


def _run(command: str, arguments: list[str]) -> str:
    from softnn.cli.config import compose_jobs, group_choices
    from softnn.cli.flags import read_flags
    from softnn.cli.hydra_settings import read_settings
    from softnn.cli.overrides import jobs_of
    from softnn.cli.plugins import load_plugins

    flags, arguments = read_flags(arguments)
    folder = flags.config_dir
    hydra = read_settings(command, arguments, flags.multirun, folder)
    if hydra.is_sweep and command != "train":
        raise InputError(f"Only train runs sweeps. Run {command} once for each value, without -m.")
    load_plugins(folder)
    if hydra.search and not (flags.cfg or flags.info):
        with showing_progress():
            return import_module("softnn.cli.search").run(hydra, folder)
    choices = jobs_of(hydra.arguments, hydra.is_sweep, group_choices(command, folder))
    jobs = compose_jobs(command, [[o for _, o in job] + hydra.out for job in choices], folder)
    if flags.cfg or flags.info:
        if len(jobs) > 1:
            raise InputError("--cfg and --info show one job. Give each option one value.")
        show = import_module("softnn.cli.show")
        return show.shown(command, jobs[0].overrides + hydra.overrides, flags)
    with showing_progress():
        if hydra.is_sweep:
            return import_module("softnn.cli.sweep").run(choices, jobs, hydra.launcher, folder)
        return import_module("softnn.cli.commands").run(command, jobs[0].config)
