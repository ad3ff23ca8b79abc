"""The settings under `hydra`, typed or in a user's config. Each is followed or refused."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from omegaconf import OmegaConf

from softnn.cli.config import Config, composing, group_choices, leaves, with_hydra
from softnn.cli.overrides import choices_of, key_of, literal, typed_folder
from softnn.core.errors import InputError, check_choice
from softnn.core.extras import require_extra

_FOLDERS = ("hydra.run.dir", "hydra.sweep.dir")
_FOR_SWEEPS = ("hydra/launcher", "hydra/sweeper", "hydra.launcher.*", "hydra.sweeper.*")
_FOLLOWED = ("hydra.mode", *_FOLDERS, *_FOR_SWEEPS)
_SET_BY_HYDRA = ("hydra.overrides", "hydra.runtime", "hydra.job.override_dirname")
_CLUSTER = ("joblib", "slurm", "submitit_local", "submitit_slurm")


class HydraSettings(NamedTuple):
    overrides: list[str]  # as Hydra reads them
    arguments: list[str]  # the job's own, with any that a sweeper's `params` add
    is_sweep: bool
    out: list[str]  # the override that stands for Hydra's folder, if one was named
    launcher: Config | None = None  # None: the jobs run here, in turn
    search: Config | None = None  # Optuna's settings


def read_settings(
    command: str, arguments: list[str], is_sweep: bool, folder: Path | None
) -> HydraSettings:
    typed = [one for one in arguments if key_of(one).startswith(("hydra/", "hydra."))]
    arguments = [one for one in arguments if one not in typed]
    if not (typed or folder):
        return HydraSettings([], arguments, is_sweep, [])
    typed = list(map(_checked, typed))
    groups = group_choices(command, folder)
    experiments = [
        [f"experiment={name}"]
        for one in arguments
        if key_of(one) == "experiment"
        for name, _ in choices_of(one, True, groups)
        if name in groups.get("experiment", ())
    ]
    (own, given), *others = (_settings(command, e + typed, folder) for e in experiments or [[]])
    if any(theirs != given for _, theirs in others):
        raise InputError("These experiments differ in Hydra's settings. Run each on its own.")
    usual = _settings(command, [], folder)[1]
    changed = [key for key in given if given[key] != usual.get(key)]
    for key in changed:
        _check_key(key)
    mode = own["mode"] and own["mode"].name
    if is_sweep and mode == "RUN":
        raise InputError("hydra.mode=RUN and -m disagree. Give only one.")
    is_sweep = is_sweep or mode == "MULTIRUN"
    for key in map(key_of, typed):
        if not is_sweep and _is_among(key, (*_FOR_SWEEPS, _FOLDERS[1])):
            raise InputError(f"{key} sets up a sweep. Use it with train -m.")
        if is_sweep and key == _FOLDERS[0]:
            raise InputError("hydra.run.dir is for a single run. Give hydra.sweep.dir, or out.")
    place, choices = _FOLDERS[is_sweep], own["runtime"]["choices"]
    has_out = "out" in map(key_of, arguments)
    if has_out and place in map(key_of, typed):
        raise InputError(f"{place} and out both name the output. Give only one.")
    out = [f"out={literal(given[place], inert=False)}"] if place in changed and not has_out else []
    if not is_sweep:
        return HydraSettings(typed, arguments, False, out)
    check_choice("hydra/sweeper", choices["hydra/sweeper"], ("basic", "optuna"))
    params = leaves(own["sweeper"].get("params") or {})
    more = [f"{k}={v}" for k, v in params.items() if key_of(k) not in map(key_of, arguments)]
    launcher = None if choices["hydra/launcher"] == "basic" else own["launcher"]
    search = own["sweeper"] if choices["hydra/sweeper"] == "optuna" else None
    return HydraSettings(typed, [*arguments, *more], True, out, launcher, search)


def _checked(override: str) -> str:
    key, _, value = override.partition("=")
    _check_key(key.lstrip("+"))
    if key_of(key) in _FOLDERS:
        return f"{key_of(key)}={typed_folder(key, value)}"
    if key_of(key) == "hydra/launcher" and value in _CLUSTER:
        require_extra("cluster", "A launcher")
    if key_of(key) == "hydra.launcher.backend" and value != "loky":
        raise InputError(f"{override} would do nothing: the joblib launcher always uses loky.")
    if key.startswith("+") and key_of(key).startswith(("hydra.sweeper.", "hydra.launcher.")):
        # A plus would add a key that nothing reads, unless it lies within a setting that is read.
        return override if key.count(".") > 2 else override.lstrip("+")
    return override


def _check_key(key: str) -> None:
    if not _is_among(key, _FOLLOWED) or key == "hydra.sweeper.max_batch_size":
        raise InputError(
            f"{key} would do nothing, as softnn keeps its own folders, logs and working folder. "
            f"Leave it out. Of Hydra's settings it takes: {', '.join(_FOLLOWED)}."
        )


def _is_among(key: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(key, pattern) for pattern in patterns)


def _settings(command: str, overrides: list[str], folder: Path | None) -> tuple[Any, Config]:
    with composing():
        own: Any = OmegaConf.to_container(with_hydra(command, overrides, folder).hydra)
    found = leaves(own, "hydra.")
    return own, {key: value for key, value in found.items() if not key.startswith(_SET_BY_HYDRA)}
