"""Labels with their descriptions, and themes with their words, from a file or from Python."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from softnn.core.errors import InputError, listing
from softnn.data.labels import MOST_LABELS, label_key
from softnn.data.read import existing


def _named(given: Any, option: str, example: str) -> dict[Any, Any]:
    if isinstance(given, str | Path):
        from softnn.data.documents import read_mapping  # a model alone needs no YAML

        given = read_mapping(existing(given, option), example)
    elif isinstance(given, Iterable) and not isinstance(given, Mapping):
        given = dict.fromkeys(given)
    if not isinstance(given, Mapping) or not 2 <= len(given) <= MOST_LABELS:
        raise InputError(f"{option} must have 2 to {MOST_LABELS:,} names, each as in: {example}")
    names = [name.strip() if isinstance(name, str) else name for name in given]
    keys = list(map(label_key, names))
    if twins := [name for name, key in zip(names, keys, strict=True) if keys.count(key) > 1]:
        raise InputError(f"{option} has one name twice: {listing(twins, 4)}. Join their entries.")
    if "" in names:
        raise InputError(f"{option} has an entry with no name. Write each as in: {example}")
    return dict(zip(names, given.values(), strict=True))


def _items(value: Any) -> list[Any]:
    """A mapping becomes its pairs. YAML makes one of any line that holds a colon."""
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [item for part in value for item in _items(part)]
    return [value] if value is not None and str(value).strip() else []


def read_descriptions(given: Any) -> dict[Any, list[str]]:
    """From a list of names, a mapping from name to a text or texts, or a YAML file of either."""

    def texts(item: Any) -> list[str]:
        if not isinstance(item, tuple):
            return [str(item).strip()]
        found = [f"{item[0]}: {text}" for part in _items(item[1]) for text in texts(part)]
        return found or [item[0]]

    named = _named(given, "model.descriptions", "billing: [charges, invoices and refunds]")
    return {
        name: [t for item in _items(value) for t in texts(item)] for name, value in named.items()
    }


def read_dictionaries(given: Any) -> dict[Any, dict[str, float]]:
    """Each theme's words and phrases. One that has no weight gets the theme's median."""
    example, found = "billing: [invoice, refund, credit card]", {}
    for theme, value in _named(given, "model.dictionaries", example).items():
        weights: dict[str, float | None] = {}
        for item in _items(value):
            words, weight = item if isinstance(item, tuple) else (item, None)
            for word in filter(str.strip, re.split(r"[,;\n]", str(words))):
                weights[word.strip()] = _weight(weight, word, theme)
        if not weights:
            raise InputError(f"The theme {theme!r} has no words. Write it as in: {example}")
        typed = sorted(weight for weight in weights.values() if weight is not None) or [1.0]
        found[theme] = {w: typed[len(typed) // 2] if v is None else v for w, v in weights.items()}
    return found


def _weight(typed: Any, word: str, theme: Any) -> float | None:
    if typed is None or typed == "":
        return None
    if not re.fullmatch(r"\+?(\d+[.,]?\d*|[.,]\d+)", str(typed).strip()):
        raise InputError(
            f"The weight of {word!r} in the theme {theme!r} is {typed!r}. Write a number of 0 or "
            "more, or none at all."
        )
    return float(str(typed).replace(",", "."))
