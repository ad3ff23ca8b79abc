"""Finding the column that a user means."""

import shlex
import unicodedata
from collections.abc import Callable

import pandas as pd

from softnn.core.errors import InputError, listing, nearest


def column_key(name: object) -> str:
    return " ".join(unicodedata.normalize("NFC", str(name)).casefold().split())


def named(name: object) -> Callable[[str], bool]:
    key = column_key(name)
    return lambda cell: len(cell) < 1000 and column_key(cell) == key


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
        example = shlex.quote(f"{option}={nearest(name, table.columns) or 'COLUMN'}")
        raise InputError(
            f"{source} has no column {name!r}. Its columns are: "
            f"{listing((column[:60] for column in table.columns), 30)}. Name one: {example}"
        )
    return found
