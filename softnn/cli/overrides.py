"""What was typed, as Hydra overrides. Paths and column names need no more than shell quoting."""

import csv
import re
from collections.abc import Mapping
from itertools import islice, product
from math import prod
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Override, Quote, QuotedString, RangeSweep
from hydra.errors import HydraException

from softnn.core.errors import InputError

# Users' own words stand in these. Hydra's grammar would break on spaces, brackets and accents.
_LIST_KEYS = {"data.path", "predictions", "labels", "data.no_topic", "data.corrections"}
_TEXT_KEYS = _LIST_KEYS | {
    "checkpoint",
    "codebook",
    "out",
    "data.weight",
    "data.parent",
    "data.text",
    "data.label",
    "data.label_separator",
    "data.split",
    "data.id",
    "cluster.address",
    "embedding.corpus",
    "embedding.folder",
    "embedding.name",
    "embedding.path",
    "embedding.patterns",
    "embedding.prompt",
    "embedding.text",
    "model.descriptions",
    "model.dictionaries",
    "report.by",
    "report.date_format",
    "report.outcome",
    "report.path",
    "topics.from",
    "topics.reference",
    "topics.reference_text",
    "tracker.experiment",
    "tracker.uri",
}
_NEVER_SWEPT = {"out", "data.label_separator", "report.date_format"}
_SWEEP_COMMA = re.compile(r",(?! )(?![^\[]*\])")  # not "Name, first", nor inside a list
_QUOTED = r""""[^"]*"|'[^']*'"""
_CHOICE = re.compile(rf" *({_QUOTED}|\[[^\]]*\]|[^,]+)")
_CALL = re.compile(r"(glob|int|interval|range|shuffle|sort|str|tag)\(.*\)")
_FLAGS = re.compile(r"(?i)(true|false|null|yes|no|on|off|\d|,)*")
MOST_JOBS = 1000

Choice = tuple[str, str]  # a value as it is shown, and its override as Hydra reads it
Groups = Mapping[str, list[str]]


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def jobs_of(arguments: list[str], sweep: bool, groups: Groups) -> list[list[Choice]]:
    choices = [choices_of(argument, sweep, groups) for argument in arguments]
    if prod(map(len, choices)) > MOST_JOBS:
        raise InputError(f"A sweep may have up to {MOST_JOBS:,} jobs. Give fewer values.")
    return [list(job) for job in product(*choices)]


def choices_of(argument: str, sweep: bool, groups: Groups) -> list[Choice]:
    key, equals, value = argument.partition("=")
    if key.startswith("~"):
        raise InputError(f"An option cannot be deleted. To unset one, write {key_of(key)}=null.")
    if not equals:
        raise InputError(
            f"{argument!r} is not an option. Write options as key=value, such as "
            'data.path=comments.csv, and quote one that has spaces: "data.text=My column".'
        )
    is_named = key_of(key) == "sentiment" and not _FLAGS.fullmatch(value)  # an encoder
    if key_of(key) in _TEXT_KEYS or is_named:
        is_one = not sweep or key in _NEVER_SWEPT or _exists(value)
        values = [value] if is_one else _names(argument, value)
        return [(_unquoted(one), f"{key}={_quoted(key_of(key), one)}") for one in values]
    if not (override := parsed(argument)):
        raise InputError(
            f"{argument!r} cannot be read. Check the option's name and value against --help."
        )
    if not override.is_sweep_override():
        return [(value, argument)]
    if not sweep:
        raise InputError(f"{key} was given several values. To run each, add -m.")
    return [(one, f"{key}={one}") for one in _swept(override, groups)]


def parsed(argument: str) -> Override | None:
    try:
        return OverridesParser.create().parse_override(argument)
    except HydraException:
        return None


def _swept(override: Override, groups: Groups) -> list[str]:
    key, value = override.key_or_group, override.value()
    if override.is_interval_sweep():
        raise InputError(
            f"{key} was given an interval, which only a running search takes "
            "(hydra/sweeper=optuna). Otherwise, give values."
        )
    if isinstance(value, RangeSweep) and not value.step:
        raise InputError(f"{override.input_line} has a step of 0. Give another.")
    if isinstance(value, Glob) and key not in groups:
        raise InputError(f"glob() picks among configs, as in model=glob(*). List {key}'s values.")
    every = (
        value.filter(groups[key]) if isinstance(value, Glob) else override.sweep_string_iterator()
    )
    if not (values := list(islice(every, MOST_JOBS + 1))):
        raise InputError(f"{override.input_line} has no values. Give some that exist.")
    return values


def _names(argument: str, value: str) -> list[str]:
    """The paths or names that a sweep runs over."""
    if choice := re.fullmatch(r"choice\((.+)\)", value):
        return [one.strip() for one in _CHOICE.findall(choice[1])] or [value]
    if re.fullmatch(rf"({_QUOTED})(,({_QUOTED}))+", value):
        return _CHOICE.findall(value)
    if _CALL.fullmatch(value) and (call := parsed(argument)) and call.is_sweep_override():
        return _swept(call, {})
    return [value] if _unquoted(value) != value else _SWEEP_COMMA.split(value)


def _exists(value: str) -> bool:
    try:
        return Path(value).exists()
    except OSError:  # a long list is too long for a file's name
        return False


def _unquoted(value: str) -> str:
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] in "'\"" else value


def _quoted(key: str, value: str) -> str:
    if value in ("", "null"):
        return "null"
    if key in _LIST_KEYS and value[0] + value[-1] == "[]" and not _exists(value):
        quote = "'" if re.search(r"[\[,] *'", value) else '"'
        items = next(csv.reader([value[1:-1]], quotechar=quote, skipinitialspace=True))
        return f"[{','.join(map(literal, items))}]"
    return literal(_unquoted(value))


def typed_folder(key: str, value: str) -> str:
    """Hydra's folders keep their interpolations, such as `${now:%H-%M}`."""
    if not value:
        raise InputError(f"{key} needs a folder, such as {key}=outputs/first")
    return literal(_unquoted(value), inert=False)


def literal(text: str, inert: bool = True) -> str:
    if inert:
        text = re.sub(r"(\\*)\$\{", r"\1\1\\${", text)  # or OmegaConf would interpolate it
    return QuotedString(text, Quote.single).with_quotes()
