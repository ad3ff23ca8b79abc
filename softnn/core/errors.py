"""The errors that a user can mend. Commands print them with no traceback."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from numbers import Integral


class SoftnnError(Exception):
    """Says what went wrong, why, and what to do."""


class InputError(SoftnnError, ValueError):
    """A file, an option or an argument cannot be used."""


class CheckpointError(InputError):
    """A saved model is missing, damaged or too new."""


def listing(names: Iterable[object], most: int = 20) -> str:
    """Join names for a message, cut short when there are many."""
    shown = [str(name) for name in names]
    more = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def count_of(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (int(count) != 1)}"


def nearest(name: object, known: Iterable[str]) -> str | None:
    """The known name that `name` is most likely a slip for."""
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    close = get_close_matches(str(name).lower(), by_lower_case, n=1)
    return by_lower_case[close[0]] if close else None


def check_choice(option: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        close = nearest(value, choices)
        hint = f" Did you mean {close}?" if close else ""
        raise InputError(f"{option} cannot be {value!r}. Choose from: {listing(choices)}.{hint}")


def check_count(option: str, value: object, least: int = 1, most: int | None = None) -> None:
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not whole or int(str(value)) < least or (most is not None and int(str(value)) > most):
        allowed = f"of {least} or more" if most is None else f"from {least} to {most:,}"
        raise InputError(f"{option} must be a whole number {allowed}, not {value!r}.")


def check_seed(seed: object) -> None:
    check_count("seed", seed, least=0, most=2**32 - 1)


def check_flag(option: str, value: object) -> None:
    if not isinstance(value, bool):
        raise InputError(f"{option} must be true or false, not {value!r}.")
