"""Composing a command's config with Hydra."""

from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from softnn.core.errors import InputError, check_choice, listing, nearest
from softnn.runs.overrides import key_of

Config = dict[str, Any]

_PACKAGE = Path(__file__).parents[1]
# A wheel has `conf` inside the package, and a checkout beside it.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
_GROUPS = {"train": ("model", "embedding", "topics", "experiment")}


def compose_config(command: str, overrides: list[str]) -> Config:
    """Plain values, with every interpolation resolved."""
    groups = _GROUPS.get(command, ())
    chosen = [override for override in overrides if key_of(override) in groups]
    for override in chosen:
        known = sorted(path.stem for path in (CONF / key_of(override)).glob("*.yaml"))
        check_choice(key_of(override), override.partition("=")[2], known)
    chosen = [override.lstrip("+") for override in chosen]
    values = [override.lstrip("+") for override in overrides if key_of(override) not in groups]
    try:
        with initialize_config_dir(str(CONF), version_base="1.3"):
            config = _plain(compose(command, chosen))
            _check_keys(command, list(map(key_of, values)), [*_keys(config), *groups])
            config = _plain(compose(command, chosen + values)) if values else config
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"The options cannot be applied ({reason}). See --help.") from None
    for name in ("overwrite", "subtopics"):
        if not isinstance(config.get(name, False), bool):
            raise InputError(f"{name} must be true or false, not {config[name]!r}.")
    return config


def _plain(config: Any) -> Any:
    return OmegaConf.to_container(config, resolve=True, throw_on_missing=True)


def _keys(config: Config, prefix: str = "") -> list[str]:
    return [
        key
        for name, value in config.items()
        for key in (
            _keys(value, f"{prefix}{name}.") if isinstance(value, dict) else [prefix + name]
        )
    ]


def _check_keys(command: str, typed: list[str], known: list[str]) -> None:
    for key in typed:
        if key not in known:
            close = next((k for k in known if k.endswith(f".{key}")), None) or nearest(key, known)
            siblings = [k for k in known if "." in key and k.split(".")[0] == key.split(".")[0]]
            hint = f"Did you mean {close}? " if close else ""
            choices = listing(siblings or known, 40)
            raise InputError(f"{command} has no option {key} here. {hint}It has: {choices}.")


def options_of(group: Config) -> Config:
    """A group's options, without its name."""
    return {key: value for key, value in group.items() if key != "name"}
