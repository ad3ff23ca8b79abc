"""Composing a command's config with Hydra."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import yaml
from hydra import compose, initialize_config_dir
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from softnn.cli.overrides import key_of, literal
from softnn.core.errors import InputError, check_choice, check_flag, listing, nearest

Config = dict[str, Any]

_PACKAGE = Path(__file__).parents[1]
# A wheel has `conf` inside the package, and a checkout beside it.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
_GROUPS = {"train": ("model", "embedding", "topics", "experiment")}
CONFIG_ERRORS = (HydraException, OmegaConfBaseException, yaml.YAMLError)


def search_path(folder: Path | None) -> list[str]:
    return [f"hydra.searchpath=[{literal(f'file://{folder}')}]"] if folder else []


def unusable(error: Exception) -> InputError:
    return InputError(f"The options cannot be applied ({str(error).splitlines()[0]}). See --help.")


def compose_jobs(command: str, jobs: list[list[str]], folder: Path | None) -> list[Config]:
    """In a sweep over models or embeddings, an option goes to the jobs that have it."""
    swept = {key_of(column[0]) for column in zip(*jobs, strict=True) if len(set(column)) > 1}
    groups = swept.intersection(_GROUPS.get(command, ()))
    optional = {key for key in map(key_of, jobs[0]) if key.partition(".")[0] in groups} - groups
    configs = [compose_config(command, job, folder, optional) for job in jobs]
    known = sorted({key for config in configs for key in _keys(config)})
    _check_keys(command, sorted(optional), known)
    return configs


def compose_config(
    command: str, overrides: list[str], folder: Path | None = None, optional: Collection[str] = ()
) -> Config:
    """Plain values, with every interpolation resolved. `folder` holds further configs."""
    groups, folders = _GROUPS.get(command, ()), [CONF, *filter(None, [folder])]
    chosen = [override.lstrip("+") for override in overrides if key_of(override) in groups]
    for override in chosen:
        known = sorted({p.stem for f in folders for p in (f / key_of(override)).glob("*.yaml")})
        check_choice(key_of(override), override.partition("=")[2], known)
    if "model=descriptions" in chosen and "embedding" not in map(key_of, chosen):
        chosen.append("embedding=pretrained")
    chosen += search_path(folder)
    values = [override.lstrip("+") for override in overrides if key_of(override) not in groups]
    try:
        with initialize_config_dir(str(CONF), version_base="1.3"):
            config = _plain(compose(command, chosen))
            values = [v for v in values if key_of(v) not in optional or key_of(v) in _keys(config)]
            _check_keys(command, list(map(key_of, values)), [*_keys(config), *groups])
            config = _plain(compose(command, chosen + values)) if values else config
    except CONFIG_ERRORS as error:
        raise unusable(error) from None
    for name in ("overwrite", "subtopics"):
        check_flag(name, config.get(name, False))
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
            group, _, name = key.partition(".")
            files = (
                sorted((CONF / group).glob("*.yaml")) if group in _GROUPS.get(command, ()) else []
            )
            owners = [f"{group}={f.stem}" for f in files if name in yaml.safe_load(f.read_bytes())]
            close = next((k for k in known if k.endswith(f".{key}")), None) or nearest(key, known)
            siblings = [k for k in known if name and k.split(".")[0] == group]
            hint = (
                f"It goes with {' or '.join(owners)}. "
                if owners
                else f"Did you mean {close}? "
                if close
                else ""
            )
            choices = listing(siblings or known, 40)
            raise InputError(f"{command} has no option {key} here. {hint}It has: {choices}.")


def options_of(group: Config, naming_key: str = "name") -> Config:
    """A group's options, without what says which of the group it is."""
    return {key: value for key, value in group.items() if key not in (naming_key, "_target_")}
