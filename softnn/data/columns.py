"""Finding the column that a user means."""

import csv
import re
import shlex
import unicodedata
from collections.abc import Callable, Iterable, Sequence

import pandas as pd

from softnn.core.errors import InputError, listing, nearest

Names = str | Sequence[str]

# The dot that İ leaves on an i; Hebrew's vowel points; Arabic's, and its stretching stroke.
_OPTIONAL_MARKS = re.compile("(?<=i)\u0307|[\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u065f\u0670]")


def without_optional_marks(word: str) -> str:
    """For a word in lower case, with its accents composed."""
    return word if word.isascii() else _OPTIONAL_MARKS.sub("", word) or word


def column_key(name: object) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


def named(*names: object) -> Callable[[str], bool]:
    keys = set(map(column_key, names))
    return lambda cell: len(cell) < 1000 and column_key(cell) in keys


def distinct_names(header: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for place, name in enumerate(header):
        name = name or f"column_{place + 1}"
        while name in names:
            name += " "  # still matches its twin, so that naming either is reported as ambiguous
        names[name] = None
    return list(names)


def repeated_columns(columns: Iterable[str], name: str) -> list[str]:
    """The column called `name`, and its repeats. pandas names those Labels.1, Labels.2, …"""
    columns = list(columns)
    matches = list(filter(named(name), columns))
    if len({match.rstrip(" ") for match in matches}) != 1:
        return list(filter(None, [find_column(pd.DataFrame(columns=matches), name)]))
    if not matches[0][-1].isdigit():  # Q1.1 is another question than Q1
        while (repeat := f"{matches[0]}.{len(matches)}") in columns:
            matches.append(repeat)
    return matches


def listed_names(given: Names, columns: Iterable[str] = ()) -> list[str]:
    """One name, or a list of them. `[a,b]` is a list as it is typed, unless it is a column."""
    if not isinstance(given, str):
        return list(map(str, given if isinstance(given, Iterable) else [given]))
    if not re.fullmatch(r"\[.+\]", given) or any(map(named(given), columns)):
        return [given]
    quote = "'" if re.search(r"[\[,] *'", given) else '"'
    return next(csv.reader([given[1:-1]], quotechar=quote, skipinitialspace=True))


def label_columns(columns: Sequence[str], given: Names) -> dict[str, list[str]]:
    """For each name, its column and the repeats. `cats` may stand for cats.a, cats.b, …"""

    def parts(name: str) -> list[str]:
        found = [own for own in columns if column_key(own).startswith(f"{column_key(name)}.")]
        return found if len(found) > 1 else []

    return {n: repeated_columns(columns, n) or parts(n) for n in listed_names(given, columns)}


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


def column_hint(table: pd.DataFrame, name: object, option: str, likely: str | None = None) -> str:
    others = [column for column in table.columns if not named(name)(column)]
    example = shlex.quote(f"{option}={nearest(name, others) or likely or 'COLUMN'}")
    shown = listing((" ".join(column.split())[:60] for column in table.columns), 30)
    return f"Its columns are: {shown}. Name one with {example}"
