"""Tuned numbers as frozen dataclasses, which are checked as they are read from a mapping."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from math import inf
from numbers import Real
from typing import Any, Self

from softnn.core.errors import InputError, check_choice, check_count

_MOST = 100_000


def fraction(default: float) -> Any:
    """A field that must stay under 1."""
    return field(default=default, metadata={"under": 1})


@dataclass(frozen=True)
class Settings:
    """A field is a count, a count or `auto`, a tuple of counts, a float from 0, or `Settings`."""

    @classmethod
    def of(cls, given: Any, prefix: str) -> Self:
        """`prefix` is the option's name, for messages. What is not given keeps its default."""
        if not isinstance(given, Mapping):
            raise InputError(f"{prefix} holds further options, and cannot be {given!r}.")
        known, found = {entry.name: entry for entry in fields(cls)}, {}
        for name, value in given.items():
            check_choice(f"An option of {prefix}", name, known)
            default, option = known[name].default, f"{prefix}.{name}"
            if isinstance(default, Settings):
                value = default.of(value, option)
            elif isinstance(default, float):
                _check_number(option, value, known[name].metadata.get("under", inf))
            elif isinstance(default, tuple):
                value = tuple(value) if isinstance(value, list | tuple) and value else (value,)
                for count in value:
                    check_count(option, count, most=_MOST)
            elif value != default:
                check_count(option, value, most=_MOST)
            found[name] = value
        return cls(**found)

    @staticmethod
    def or_auto(value: int | str, automatic: int) -> int:
        return automatic if isinstance(value, str) else value


def _check_number(option: str, value: Any, under: float) -> None:
    if isinstance(value, bool) or not (isinstance(value, Real) and 0 <= float(value) < under):
        allowed = "of 0 or more" if under == inf else f"from 0 to under {under}"
        raise InputError(f"{option} must be a number {allowed}, not {value!r}.")
