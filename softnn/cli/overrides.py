"""What was typed, as Hydra overrides. Paths and column names need no more than shell quoting."""

import csv
import re
from itertools import product
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from softnn.core.errors import InputError

# Users' own words stand in these. Hydra's grammar would break on spaces, brackets and accents.
_LIST_KEYS = {"data.path", "predictions", "labels", "data.no_topic", "data.corrections"}
_TEXT_KEYS = _LIST_KEYS | {
    "checkpoint",
    "out",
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
    "report.path",
    "topics.reference",
    "topics.reference_text",
}
_NEVER_SWEPT = {"out", "data.label_separator", "report.date_format"}
_SWEEP_COMMA = re.compile(r",(?! )(?![^\[]*\])")  # not "Name, first", nor inside a list
MOST_JOBS = 1000


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def jobs_of(arguments: list[str], sweep: bool) -> list[list[tuple[str, str]]]:
    """For each job, its overrides: each as it is shown, and as Hydra reads it."""
    choices, n_jobs = [_choices(argument, sweep) for argument in arguments], 1
    for options in choices:
        n_jobs *= len(options)
    if not 0 < n_jobs <= MOST_JOBS:
        raise InputError(f"This sweep has {n_jobs:,} jobs, and may have 1 to {MOST_JOBS:,}.")
    return [list(job) for job in product(*choices)]


def _choices(argument: str, sweep: bool) -> list[tuple[str, str]]:
    key, equals, value = argument.partition("=")
    if not equals:
        raise InputError(
            f"{argument!r} is not an option. Write options as key=value, such as "
            'data.path=comments.csv, and quote one that has spaces: "data.text=My column".'
        )
    if key_of(key) in _TEXT_KEYS:
        is_one = not sweep or key in _NEVER_SWEPT or _exists(value) or _unquoted(value) != value
        values = [value] if is_one else _SWEEP_COMMA.split(value)
        return [(one, f"{key}={_quoted(key_of(key), one)}") for one in values]
    try:
        override = OverridesParser.create().parse_override(argument)
    except HydraException:
        raise InputError(
            f"{argument!r} cannot be read. Check the option's name and value against --help."
        ) from None
    if not override.is_sweep_override():
        return [(value, argument)]
    if not sweep or not override.is_discrete_sweep():
        raise InputError(f"{key} was given several values. To run each, list them and add -m.")
    return [(one, f"{key}={one}") for one in override.sweep_string_iterator()]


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


def literal(text: str) -> str:
    inert = re.sub(r"(\\*)\$\{", r"\1\1\\${", text)  # or OmegaConf would interpolate it
    return QuotedString(inert, Quote.single).with_quotes()
