"""Hydra's flags: those that softnn takes, and what to do in place of the others."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import NoReturn

from softnn.core.errors import InputError, check_choice

_FLAGS: dict[tuple[str, ...], dict] = {
    ("--multirun", "-m"): {"action": "store_true"},
    ("--run", "-r"): {"action": "store_true"},
    ("--config-dir", "-cd"): {},
    ("--cfg", "-c"): {},
    ("--package", "-p"): {},
    ("--resolve",): {"action": "store_true"},
    ("--info", "-i"): {"nargs": "?", "const": "all"},
}
_INFO = ("all", "config", "defaults", "defaults-tree", "plugins", "searchpath")
_OWN_CONFIG = "Put your config in FOLDER/experiment/, and give --config-dir FOLDER experiment=NAME."
_INSTEAD = {
    **dict.fromkeys(("--config-name", "-cn", "--config-path", "-cp"), _OWN_CONFIG),
    "--experimental-rerun": "A run's config.yaml has the options that repeat it.",
    "--version": "Run: softnn --version",
}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"The flags cannot be read ({message}). See --help.")


def read_flags(arguments: list[str]) -> tuple[Namespace, list[str]]:
    """The flags, and the other arguments."""
    parser, known = _Parser(add_help=False), [name for names in _FLAGS for name in names]
    for names, kind in _FLAGS.items():
        parser.add_argument(*names, **kind)
    for flag in (one.partition("=")[0] for one in arguments if one.startswith("-")):
        if flag not in known:
            usual = f"Write options as key=value. The flags are: --help, {', '.join(known)}."
            raise InputError(f"This command has no flag {flag}. {_INSTEAD.get(flag, usual)}")
    flags, others = parser.parse_known_args(arguments)
    if "=" in (flags.info or ""):  # it took the next option for its value
        flags.info, others = "all", [flags.info, *others]
    if flags.cfg is not None:
        check_choice("--cfg", flags.cfg, ("job", "hydra", "all"))
    if flags.info is not None:
        check_choice("--info", flags.info, _INFO)
    if (flags.package is not None or flags.resolve) and not flags.cfg:
        raise InputError("--package and --resolve go with --cfg. Add: --cfg job")
    if (flags.cfg and flags.info) or (flags.run and flags.multirun):
        raise InputError("Give only one of --cfg and --info, and of --run and --multirun.")
    if (given := flags.config_dir) is not None:
        flags.config_dir = Path(given).expanduser().resolve()
        if not (given and flags.config_dir.is_dir()):
            raise InputError(f"--config-dir must name a folder, and {given!r} is none.")
    return flags, others
