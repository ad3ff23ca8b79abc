"""A text after cuts and replacements, with the way back to its offsets."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import NamedTuple

BREAK = "\n\n"  # no sentence runs across one
LINE_START = r"(?:^|[\n\r])[\t \xa0]*"  # for the cues of `messages.py`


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

    def start(self, place: int) -> int:
        at = bisect_right(self.starts, place) - 1
        return self.old_starts[at] if place < self.ends[at] else self._after(at, place)

    def end(self, place: int) -> int:
        at = max(bisect_left(self.starts, place) - 1, 0)
        return self._after(at, max(place, self.ends[at]))

    def _after(self, at: int, place: int) -> int:
        return self.old_ends[at] + place - self.ends[at]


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

    def source_span(self, start: int, end: int) -> tuple[int, int]:
        for places in self.rounds:
            start, end = places.start(start), places.end(end)
        return start, end
