"""The option `sentiment`, which can be checked without loading an encoder."""

from pathlib import Path

from softnn.core.errors import InputError
from softnn.core.extras import require_extra


def check_sentiment(given: object) -> None:
    if not isinstance(given, bool | str | Path | None):
        raise InputError(
            f"sentiment must be true, false, or a sentence encoder's name or folder, not {given!r}."
        )
    if given:
        require_extra("pretrained", "sentiment")
