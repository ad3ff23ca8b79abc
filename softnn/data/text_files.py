"""Turning a file's bytes into text."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import filterfalse, islice
from pathlib import Path
from typing import Any, TextIO

from softnn.core.errors import InputError


def suffix_of(path: Path) -> str:
    """In lower case, and that of the content where a file is gzipped."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    import chardet

    open_file: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with open_file(path, "rb") as raw:  # the first accent may come very late
            blocks = iter(lambda: raw.read(1 << 20) + raw.readline(), b"")
            sample = b"".join([*islice(blocks, 1), *islice(filterfalse(bytes.isascii, blocks), 4)])
        era = chardet.EncodingEra.MODERN_WEB
        encoding = chardet.detect(sample, max_bytes=len(sample) + 1, encoding_era=era)["encoding"]
        if encoding is None:
            raise InputError(
                f"{path.name} is not a text file. Check its suffix, or save it as CSV."
            )
        with open_file(path, "rt", encoding=encoding, newline="") as file:
            yield file
    except UnicodeError as error:
        raise InputError(
            f"{path.name} cannot be decoded ({error}). Save it as UTF-8 with a byte-order mark."
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path.name} is not whole gzip ({error}). Export it again.") from None
