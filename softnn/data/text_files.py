"""Turning a file's bytes into text."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import chardet

from softnn.core.errors import InputError

_BYTES_TO_JUDGE = 1 << 29  # the first accent may come very late


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    size = min(path.stat().st_size + 1, _BYTES_TO_JUDGE)
    with path.open("rb") as raw:
        encoding = chardet.detect(
            raw.read(size), max_bytes=size, encoding_era=chardet.EncodingEra.MODERN_WEB
        )["encoding"]
    if encoding is None:
        raise InputError(f"{path.name} is not a text file. Check its suffix, or save it as CSV.")
    try:
        with path.open(encoding=encoding, newline="") as file:
            yield file
    except UnicodeError as error:
        raise InputError(
            f"{path.name} cannot be decoded ({error}). Save it as UTF-8 with a byte-order mark."
        ) from None
