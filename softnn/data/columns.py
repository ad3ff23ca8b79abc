"""Finding the column that a user means."""

import shlex
import unicodedata
from collections.abc import Callable

import pandas as pd

from softnn.core.errors import InputError, listing, nearest


def column_key(name: object) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


def named(*names: object) -> Callable[[str], bool]:
    keys = set(map(column_key, names))
    return lambda cell: len(cell) < 1000 and column_key(cell) in keys


def find_column(table: pd.DataFrame, name: object) -> str | None:
    """The column called `name`, whatever its case and spacing."""
    matches = list(filter(named(name), table.columns))
    alike = [match for match in matches if match.strip() == str(name).strip()]
    if len(matches) > 1 and len(alike) != 1:
        raise InputError(
            f"Several columns match {name!r}: {listing(map(repr, matches))}. Rename all but one."
        )
    return (alike or matches or [None])[0]


def require_column(table: pd.DataFrame, name: object, option: str, source: str) -> str:
    found = find_column(table, name)
    if found is None:
        raise InputError(f"{source} has no column {name!r}. {column_hint(table, name, option)}")
    return found


def column_hint(table: pd.DataFrame, name: object, option: str) -> str:
    others = [column for column in table.columns if not named(name)(column)]
    example = shlex.quote(f"{option}={nearest(name, others) or 'COLUMN'}")
    shown = listing((" ".join(column.split())[:60] for column in table.columns), 30)
    return f"Its columns are: {shown}. Name one with {example}"
