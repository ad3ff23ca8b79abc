"""Turning a file's bytes into text."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import filterfalse, islice, zip_longest
from pathlib import Path
from typing import Any, TextIO

from softnn.core.errors import InputError

_MOST_DAMAGE = 0.05  # of the characters; much of a Chinese code page is valid UTF-8 by chance


def suffix_of(path: Path) -> str:
    """In lower case, and that of the content where a file is gzipped."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _without_stray_bytes(sample: bytes) -> bytes:
    """One bad byte must not make all the other accents of UTF-8 pass for a code page."""
    text = sample.decode(errors="ignore")
    n_bad = len(sample.decode(errors="replace")) - len(text)
    n_accents = n_bad and len(text) - len(text.encode("ascii", "ignore"))
    return text.encode() if 0 < n_bad <= min(n_accents, len(text) * _MOST_DAMAGE) else sample


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    import chardet

    open_file: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with open_file(path, "rb") as raw:  # the first accent may come very late
            blocks = iter(lambda: raw.read(1 << 20) + raw.readline(), b"")
            sample = b"".join([*islice(blocks, 1), *islice(filterfalse(bytes.isascii, blocks), 4)])
        era, sample = chardet.EncodingEra.MODERN_WEB, _without_stray_bytes(sample)
        encoding = chardet.detect(sample, max_bytes=len(sample) + 1, encoding_era=era)["encoding"]
        if encoding is None:
            raise InputError(
                f"{path.name} is not a text file. Check its suffix, or save it as CSV."
            )
        with open_file(path, "rt", encoding=encoding, newline="") as file:
            yield file
    except UnicodeError:
        reopen = partial(open_file, path, "rt", encoding=encoding, newline="")
        with reopen(errors="replace") as marked, reopen(errors="ignore") as dropped:
            pairs = enumerate(zip_longest(marked, dropped), 1)
            line = next(number for number, (one, other) in pairs if one != other)
        raise InputError(
            f"{path.name} is in {encoding}, but line {line:,} has a character that is cut short "
            "or in another encoding. Retype it, and save the file as UTF-8."
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path.name} is not whole gzip ({error}). Export it again.") from None
