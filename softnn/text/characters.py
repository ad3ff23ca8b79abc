"""What each character means to the tokeniser."""

from functools import cache
from typing import Any

import numpy as np

from softnn.core.arrays import Array

# The order matters: the kernels test `kind >= LETTER` for "part of a word".
SPACE, NEWLINE, OTHER, CLOSER, BULLET, COMMA, STOP, WIDE_STOP, SYMBOL = range(1, 10)
LETTER, CAPITAL, DIGIT, MARK, KATAKANA, UNSPACED = range(10, 16)

# What marks an address, for the terms of a model and for the masks of a report.
AT_SIGNS = "@", "\uff20", "%40", "%2540", "&#64;", "&#064;"
LINK_SIGNS = "://", "www."

UNSPACED_LETTER = r"[[\p{Han}\p{Hiragana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&\p{L}]"
_KINDS = [
    (NEWLINE, r"[\n\r\v\f\x85\u2028\u2029]"),
    (SPACE, r"[\s\x1c-\x1f\u200b\ufeff]"),
    (MARK, r"[[\p{M}\u200c\u200d\xad]--[\ufe00-\ufe0f]]"),
    (DIGIT, r"\p{N}"),
    (KATAKANA, r"[[\p{Katakana}\u30fc\uff70\uff9e\uff9f]&&\p{L}]"),
    (UNSPACED, UNSPACED_LETTER),
    (CAPITAL, r"[\p{Lu}\p{Lt}]"),
    (LETTER, r"\p{L}"),
    (STOP, r"[.!?…]"),
    (WIDE_STOP, r"\p{Sentence_Terminal}"),
    (COMMA, r"[,;،؛、，；]"),
    (CLOSER, r"""["'\p{Pe}\p{Pf}\p{Pi}]"""),
    (BULLET, r"[-*•·–—▪►]"),
    (SYMBOL, r"[\p{Sc}%]"),
    (OTHER, r"(?s:.)"),
]

# Filled as characters are met: classifying all of Unicode would take seconds.
_kinds = np.zeros(0x110000, np.uint8)
_lower = np.zeros(0x110000, np.uint32)


@cache
def _pattern() -> Any:
    import regex

    return regex.compile("|".join(f"({pattern})" for _, pattern in _KINDS), regex.V1)


def _learn(codes: Array) -> None:
    for code in codes.tolist():
        _lower[code] = ord(chr(code).lower()[0])
        _kinds[code] = _KINDS[_pattern().match(chr(code)).lastindex - 1][0]


_lower[:128] = [ord(chr(code).lower()) for code in range(128)]


def code_points(text: str) -> tuple[Array, Array]:
    """With a table from code point to lower case."""
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    if not text.isascii():
        _learn(np.unique(codes[_kinds[codes] == 0]))
    return codes, _lower


def encode(text: str) -> tuple[Array, Array, Array]:
    """The code points of `text`, and tables from code point to kind and to lower case."""
    _learn(np.flatnonzero(_kinds[:128] == 0))
    codes, lower = code_points(text)
    return codes, _kinds, lower
