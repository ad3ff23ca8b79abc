"""An inverted index of a reference corpus: where each word stands, by paragraph or by window."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from softnn.core.arrays import Array, offsets_of
from softnn.core.atomic import atomic_folder
from softnn.core.cache import cache_folder, digest, stamp
from softnn.core.errors import InputError, check_count
from softnn.core.jit import kernel
from softnn.core.progress import track
from softnn.core.threads import map_threads, n_threads
from softnn.data.read import check_readable, stream_column
from softnn.text.corpus import as_strings
from softnn.text.segmentation import whole_words

_CHARACTERS_IN_A_SEGMENT = 8_000_000
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")
_CACHE_VERSION = 2  # raise this when the tokeniser or the layout changes


class Segment(NamedTuple):
    """Part of the reference. A unit is a paragraph or a window."""

    n_units: Array  # (1,)
    words: Array  # sorted hashes
    offsets: Array  # (n_words + 1,) where each word's runs start
    runs: Array  # (n_runs, 1 or 2) the first and the last of consecutive units that hold the word


@dataclass(frozen=True, eq=False)
class ReferenceIndex:
    """Build one to score several sets of topics against the same reference.

    With `window=None`, words occur together when they are in one paragraph. Otherwise a window
    of that many words slides over each text. Paragraphs (or with a window, texts) of fewer than
    `min_words` words are left out.
    """

    segments: list[Segment]
    window: int | None

    @classmethod
    def from_texts(
        cls, texts: Iterable[Any], window: int | None = None, min_words: int = 1
    ) -> Self:
        return cls(list(_segments(texts, window, min_words)), window)

    @classmethod
    def from_table(
        cls, path: str | Path, text: str = "text", window: int | None = None, min_words: int = 1
    ) -> Self:
        """Read a table's column in a stream. The index is cached until the file changes."""
        path = Path(path).expanduser()
        check_readable(path)
        key = digest(_CACHE_VERSION, stamp(path), text, window, min_words)
        folder = cache_folder() / "references" / key
        with suppress(OSError, ValueError, EOFError):  # not cached yet, or damaged
            return cls(_load(folder), window)

        def segments() -> Iterator[Segment]:
            return _segments(stream_column(path, text, "topics.reference_text"), window, min_words)

        with suppress(OSError):  # the cache is read-only or full
            _save(segments(), folder)
            return cls(_load(folder), window)
        return cls(list(segments()), window)

    @property
    def n_units(self) -> int:
        return sum(int(segment.n_units[0]) for segment in self.segments)


def _save(segments: Iterable[Segment], folder: Path) -> None:
    with atomic_folder(folder) as scratch:
        count = 0
        for count, segment in enumerate(segments, 1):
            for name, array in segment._asdict().items():
                np.save(scratch / f"{count}.{name}.npy", array)
        (scratch / "count").write_text(str(count))


def _load(folder: Path) -> list[Segment]:
    def array(number: int, name: str) -> Array:  # only the runs are large
        mode: Any = "c" if name == "runs" else None
        return np.asarray(np.load(folder / f"{number}.{name}.npy", mmap_mode=mode))

    numbers = range(1, int((folder / "count").read_text()) + 1)
    return [Segment(*(array(number, name) for name in Segment._fields)) for number in numbers]


def _segments(texts: Iterable[Any], window: int | None, min_words: int) -> Iterator[Segment]:
    if window is not None:
        check_count("window", window, least=2)
    check_count("min_words", min_words)
    parts, n_units = iter(track(_parts(texts), "Indexing the reference")), 0
    while some := list(islice(parts, 2 * n_threads())):
        for segment in map_threads(lambda part: _index(part, window, min_words), some):
            n_units += segment.n_units[0]
            yield segment
    if n_units == 0:
        raise InputError(f"The reference has no text of {min_words} words or more. Give another.")


def _parts(texts: Iterable[Any]) -> Iterator[list[str]]:
    rows, part, size = iter(texts), [], 0
    while some := as_strings(list(islice(rows, 64))):
        part += some
        size += sum(map(len, some))
        if size >= _CHARACTERS_IN_A_SEGMENT:
            yield part
            part, size = [], 0
    yield part


def _index(texts: list[str], window: int | None, min_words: int) -> Segment:
    if window is None:
        texts = [paragraph for text in texts for paragraph in _PARAGRAPH_BREAK.split(text)]
    _, hashes, tokens, offsets = whole_words(texts)
    order = np.argsort(hashes)
    tokens = np.argsort(order).astype(np.int32)[tokens]
    arguments = (tokens, offsets, window or len(tokens) + 1, min_words)
    columns = 1 if window is None else 2
    # Once to count each word's runs, and again to write them.
    ends = np.zeros(len(hashes), np.int64)
    _find_runs(*arguments, ends, np.empty((0, columns), np.int32))
    word_offsets = offsets_of(ends)
    runs = np.empty((word_offsets[-1], columns), np.int32)
    n_units = _find_runs(*arguments, word_offsets[:-1].copy(), runs)
    return Segment(np.array([n_units]), hashes[order], word_offsets, runs)


@kernel
def _find_runs(
    tokens: Array, offsets: Array, window: int, min_words: int, ends: Array, runs: Array
) -> int:
    """A text that is shorter than the window is one unit. Returns the number of units."""
    covered, n_units = np.full(len(ends), -1, np.int32), 0
    for text in range(len(offsets) - 1):
        length = offsets[text + 1] - offsets[text]
        if length < min_words:
            continue
        n_windows = max(1, length - window + 1)
        for place in range(length):
            word = tokens[offsets[text] + place]
            first = max(n_units + max(0, place - window + 1), covered[word] + 1)
            last = n_units + min(place, n_windows - 1)
            if first <= last:
                if len(runs):
                    runs[ends[word], 0], runs[ends[word], -1] = first, last
                ends[word] += 1
                covered[word] = last
        n_units += n_windows
    return n_units
