"""The part of a cell that its writer wrote, without markup, earlier messages and the like.

Each step has a cue, and runs only on the texts that have it. Arrow looks for the cues, many times
as fast as `re`, so plain texts cost little. A cue must mean the same to both.
"""

import re
from collections.abc import Callable, Iterable
from itertools import compress

import pandas as pd

from softnn.core.threads import map_threads
from softnn.data.cells import as_strings
from softnn.text import chats, emails, markup, signatures
from softnn.text.excerpts import LETTER, Edit, Excerpt

Step = Callable[[str], Iterable[Edit]]

_STEPS: dict[Step, str] = {
    markup.quotations: r"(?i:[\[{]quote)",
    emails.own_header: emails.HEADER_CUE,
    emails.earlier_messages: emails.EARLIER_CUE,
    emails.quoted_lines: emails.QUOTE_CUE,
    chats.others_turns: chats.CUE,
    signatures.signature: signatures.CUE,
}
_WORTH_COMPILING = 2000  # characters; Arrow compiles a cue at each call
# A text with none of these has no cue.
_SIGNS = "\n", "\r", ":", "--", *markup.SIGNS, *signatures.RUN_IN_SIGNS
_TEXTS_AT_A_TIME = 256


class Cell(str):
    """A text as it was given, of which some words were cut before it was tokenised."""

    n_cut: int


def as_cell(text: str, n_cut: int) -> Cell:
    cell = Cell(text)
    cell.n_cut = n_cut
    return cell


def own_parts(texts: list[str]) -> dict[int, Excerpt]:
    """Of the texts that have anything else, by their rows."""
    rows = _with_signs(texts)
    seen, parts = [texts[row] for row in rows], {}
    for at in _having(seen, [markup.CUE])[0]:
        parts[at] = markup.without_markup(Excerpt(seen[at]))
        seen[at] = parts[at].text
    for step, places in zip(_STEPS, _having(seen, list(_STEPS.values())), strict=True):
        for at in places:
            parts[at] = _after(step, parts.get(at) or Excerpt(seen[at]))
    return {rows[at]: part for at, part in parts.items() if part.rounds}


def _with_signs(texts: list[str]) -> list[int]:
    """A block at a time, as most blocks of short answers have none."""
    rows: set[int] = set()
    for first in range(0, len(texts), _TEXTS_AT_A_TIME):
        block = texts[first : first + _TEXTS_AT_A_TIME]
        for sign in filter("".join(block).__contains__, _SIGNS):
            rows.update(row for row, text in enumerate(block, first) if sign in text)
    return sorted(rows)


def _having(texts: list[str], cues: list[str]) -> list[list[int]]:
    """The places of the texts that have each cue."""
    if sum(map(len, texts)) < _WORTH_COMPILING:
        masks = [[re.search(cue, text, re.ASCII) for text in texts] for cue in cues]
    else:
        from pyarrow.compute import match_substring_regex

        column = as_strings(pd.Series(texts, dtype=object))
        masks = map_threads(lambda cue: match_substring_regex(column, cue).to_pylist(), cues)
    return [list(compress(range(len(texts)), mask)) for mask in masks]


def _after(step: Step, excerpt: Excerpt) -> Excerpt:
    """A cut that would leave no word is not made: a text that is one quotation is about that."""
    size = len(excerpt.text)
    lines = f"\n{excerpt.text}\n".replace("\r\n", "\t\n").replace("\r", "\n")
    shorter = excerpt.edited(Edit(max(a - 1, 0), min(b - 1, size)) for a, b, *_ in step(lines))
    return shorter if LETTER.search(shorter.text) else excerpt
