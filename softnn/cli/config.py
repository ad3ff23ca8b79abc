"""Composing a command's config with Hydra."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from hydra import compose, initialize_config_dir
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from softnn.cli.overrides import key_of, literal
from softnn.core.errors import InputError, check_choice, check_flag, listing, nearest
from softnn.models.two_stage.settings import TrainerSettings

Config = dict[str, Any]

_PACKAGE = Path(__file__).parents[1]
# A wheel has `conf` inside the package, and a checkout beside it.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
_GROUPS = {"train": ("model", "embedding", "topics", "tracker", "experiment")}
_TWO_STAGES = "model=cnn, linear or descriptions"
_OWNERS = {
    "cnn": "model=cnn",
    "context": f"{_TWO_STAGES}, and model.context=true",
    "encoder": f"{_TWO_STAGES}, and an embedding other than corpus",
}


class Job(NamedTuple):
    config: Config  # plain values, with every interpolation resolved
    overrides: list[str]  # from which Hydra composes it
    known: list[str]  # the options that it takes
    asked: list[str]  # those that it was given, taken or not


@contextmanager
def composing() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError) as error:
        reason = str(error).strip().splitlines()[0]
        raise InputError(f"The options cannot be applied ({reason}). See --help.") from None


def with_hydra(command: str, overrides: list[str], folder: Path | None) -> DictConfig:
    """The config, and Hydra's own settings in it. `folder` holds further configs."""
    with composing(), initialize_config_dir(str(CONF), command, version_base="1.3"):
        return compose(command, [*overrides, *search_path(folder)], return_hydra_config=True)


def search_path(folder: Path | None) -> list[str]:
    return [f"hydra.searchpath=[{literal(f'file://{folder}')}]"] if folder else []


def group_choices(command: str, folder: Path | None) -> dict[str, list[str]]:
    folders = [CONF, *filter(None, [folder])]
    return {
        group: sorted({path.stem for f in folders for path in (f / group).glob("*.yaml")})
        for group in _GROUPS.get(command, ())
    }


def compose_config(command: str, overrides: list[str], folder: Path | None = None) -> Config:
    return compose_jobs(command, [overrides], folder)[0].config


def compose_jobs(command: str, jobs: list[list[str]], folder: Path | None) -> list[Job]:
    """In a sweep, an option goes to the jobs that have it. One of them must."""
    composed = [compose_job(command, job, folder) for job in jobs]
    known = list(dict.fromkeys(key for job in composed for key in job.known))
    for key in (key for job in composed for key in job.asked if key not in known):
        raise InputError(f"{command} has no option {key} here. {_hint(command, key, known)}")
    return composed


def compose_job(command: str, overrides: list[str], folder: Path | None) -> Job:
    """Leaves out the options that this job does not have."""
    groups, typed = group_choices(command, folder), [one.lstrip("+") for one in overrides]
    chosen = [one for one in typed if key_of(one) in groups]
    for one in chosen:
        check_choice(key_of(one), one.partition("=")[2], groups[key_of(one)])
    listed = leaves(_plain(command, chosen, folder, resolve=False))
    trainer = _trainer_defaults() if command == "train" else {}
    asked = [*map(key_of, typed), *(k for k in trainer if listed.get(k, trainer[k]) != trainer[k])]
    known = [*groups, *(listed | trainer)]
    chosen += [f"++{one}" for one in typed if one not in chosen and key_of(one) in known]
    config = _plain(command, chosen, folder, resolve=True)
    for name in ("overwrite", "subtopics"):
        check_flag(name, config.get(name, False))
    if trainer:
        parts = _trainer_parts(config)
        known = [key for key in known if key not in trainer or key.split(".")[1] in parts]
        chosen += _keep_trainer(config, parts, asked)
    return Job(config, chosen, known, asked)


def _plain(command: str, overrides: list[str], folder: Path | None, resolve: bool) -> Any:
    config = with_hydra(command, overrides, folder)
    with composing():
        return {
            key: OmegaConf.to_container(value, resolve=resolve, throw_on_missing=resolve)
            if OmegaConf.is_config(value)
            else value
            for key, value in config.items_ex(resolve)
            if key != "hydra"
        }


def leaves(config: Config, prefix: str = "") -> Config:
    """Each value under its dotted key."""
    found: Config = {}
    for name, value in config.items():
        key = f"{prefix}{name}"
        found |= leaves(value, f"{key}.") if isinstance(value, dict) else {key: value}
    return found


def _trainer_defaults() -> Config:
    found = leaves(asdict(TrainerSettings()), "trainer.")
    return {key: list(value) if isinstance(value, tuple) else value for key, value in found.items()}


def _trainer_parts(config: Config) -> set[str]:
    """Those that this run trains."""
    from softnn.embeddings.options import CorpusOptions, DistilledOptions
    from softnn.models.options import LinearOptions
    from softnn.models.registry import ModelPlan

    model, embedding = config["model"], config["embedding"]
    plan = ModelPlan.of(
        model["name"], options_of(model), embedding["kind"], options_of(embedding, "kind")
    )
    options, vectors = plan.options, plan.embedding
    if config["task"] != "train" or not isinstance(options, LinearOptions):
        return set()
    has = {
        "cnn": "cnn" in options.sources,
        "teacher": "cnn" in options.sources and isinstance(vectors, DistilledOptions),
        "context": options.context,
        "encoder": not isinstance(vectors, CorpusOptions) or vectors.method != "lsa",
    }
    return {part for part in vars(options.trainer) if has.get(part, True)}


def _keep_trainer(config: Config, parts: set[str], asked: list[str]) -> list[str]:
    """Drops the other parts, and fills in the short forms. Returns overrides that do the same."""
    overrides = [f"~trainer.{part}" for part in config["trainer"] if part not in parts]
    config["trainer"] = {part: own for part, own in config["trainer"].items() if part in parts}
    for name in ("filters", "epochs") if "cnn" in parts else ():
        if (value := config["model"].get(name)) is not None:
            if f"trainer.cnn.{name}" in asked:
                raise InputError(f"model.{name} is short for trainer.cnn.{name}. Give only one.")
            config["trainer"]["cnn"][name] = value
            overrides.append(f"trainer.cnn.{name}={value}")
    return overrides


def _hint(command: str, key: str, known: list[str]) -> str:
    group, _, name = key.partition(".")
    if command == "train" and key in _trainer_defaults():
        return f"It goes with {_OWNERS.get(name.split('.')[0], _TWO_STAGES)}."
    files = sorted((CONF / group).glob("*.yaml")) if group in _GROUPS.get(command, ()) else []
    owners = [f"{group}={f.stem}" for f in files if name in yaml.safe_load(f.read_bytes())]
    namesakes = [k for k in known if k.endswith(f".{key.rpartition('.')[2]}")]
    close = " or ".join(namesakes) or nearest(key, known)
    hint = f"Did you mean {close}? " if close else ""
    hint = f"It goes with {' or '.join(owners)}. " if owners else hint
    siblings = [k for k in known if k.startswith(f"{key.rpartition('.')[0] or key}.")]
    others = dict.fromkeys("trainer.*" if k.startswith("trainer.") else k for k in known)
    return f"{hint}It has: {listing(siblings or others, 45)}."


def options_of(group: Config, naming_key: str = "name") -> Config:
    """A group's options, without what says which of the group it is."""
    return {key: value for key, value in group.items() if key not in (naming_key, "_target_")}
