"""A text after cuts and replacements, with the way back to its offsets."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from softnn.core.arrays import Array

BREAK = "\n\n"  # no sentence runs across one
LINE_START = r"(?:^|[\n\r])[\t \xa0]*"  # for the cues of `messages.py`
LETTER = re.compile(r"[^\W\d_]")
_APART = 1 << 32  # characters; more than any text has


class Edit(NamedTuple):
    start: int
    end: int
    new: str = BREAK
    is_cut: bool = True  # or the same words, spelt otherwise


class _Places(NamedTuple):
    """Of one round of edits: where each replacement starts and ends, and what it replaced."""

    starts: list[int]
    ends: list[int]
    old_starts: list[int]
    old_ends: list[int]


class Excerpt(NamedTuple):
    text: str
    n_cut: int = 0  # words
    rounds: tuple[_Places, ...] = ()

    def edited(self, edits: Iterable[Edit]) -> "Excerpt":
        """Of two edits that overlap, the second loses its start."""
        parts, places = [], _Places([0], [0], [0], [0])
        n_cut = self.n_cut
        for start, end, new, is_cut in sorted(edits):
            done = places.old_ends[-1]
            if end > (start := max(start, done)):
                parts += [self.text[done:start], new]
                n_cut += len(self.text[start:end].split()) if is_cut else 0
                at = places.ends[-1] + start - done
                for column, place in zip(places, (at, at + len(new), start, end), strict=True):
                    column.append(place)
        if not parts:
            return self
        text = "".join(parts) + self.text[places.old_ends[-1] :]
        return Excerpt(text, n_cut, (places, *self.rounds))


def source_spans(excerpts: Sequence[Excerpt], owners: Array, spans: Array) -> Array:
    """Where the spans stand in the texts as they were given. `owners` has the excerpt of each."""
    spans, n_rounds = spans.astype(np.int64), np.array([len(one.rounds) for one in excerpts])
    for depth in range(n_rounds.max()):
        rounds = [one.rounds[depth] for one in excerpts if len(one.rounds) > depth]
        starts, ends, old_starts, old_ends = (
            np.fromiter(chain.from_iterable(column), np.int64)
            for column in zip(*rounds, strict=True)
        )
        # With the excerpts far apart, one search serves them all.
        keys = starts + _APART * np.flatnonzero(n_rounds > depth).repeat(
            [len(places.starts) for places in rounds]
        )
        rows = np.flatnonzero(n_rounds[owners] > depth)
        (start, end), shift = spans[rows].T, _APART * owners[rows].astype(np.int64)
        at = np.searchsorted(keys, shift + start, "right") - 1
        spans[rows, 0] = np.where(start < ends[at], old_starts[at], old_ends[at] + start - ends[at])
        at = np.searchsorted(keys, shift + end.clip(min=1)) - 1
        spans[rows, 1] = old_ends[at] + (end - ends[at]).clip(min=0)
    return spans
