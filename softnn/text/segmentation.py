"""Whole words in scripts that use no spaces, from ICU's dictionaries.

Models read such text as pairs of characters. What is shown to a person must be words.
"""

from functools import lru_cache

import numpy as np
import regex

from softnn.core.arrays import Array, offsets_of
from softnn.text.characters import LETTER, UNSPACED, UNSPACED_LETTER, encode
from softnn.text.frequencies import is_common
from softnn.text.tokenise import read_words, spaced_lengths

_RUN = regex.compile(rf"(?V1)(?:{UNSPACED_LETTER}\p{{M}}*)+")
_FIRST_UNSPACED = 0xE00  # Thai
_HAN = regex.compile(r"\p{Han}+")
_ONE_VOWEL = {"\u0e4d\u0e32": "\u0e33", "\u0ecd\u0eb2": "\u0eb3"}  # NFKC cuts these in two


def is_unspaced(words: list[str]) -> Array:
    """For each word, whether it starts in such a script."""
    codes, kinds, _ = encode("".join([word[0] for word in words]))
    return kinds[codes] == UNSPACED


def whole_words(texts: list[str]) -> tuple[list[str], Array, Array, Array]:
    """The distinct words, their hashes, the tokens, and each text's first token."""
    codes, kinds, lower = encode(" ".join([*texts, " "]))
    wide = np.flatnonzero(codes >= _FIRST_UNSPACED)
    places = wide[kinds[codes[wide]] == UNSPACED]
    if has_runs := len(places) > 0:
        texts, edges = texts.copy(), offsets_of(spaced_lengths(texts))
        for row in np.unique(np.searchsorted(edges, places, "right") - 1).tolist():
            texts[row] = _RUN.sub(_spaced, texts[row])
        codes = encode(" ".join([*texts, " "]))[0]
        kinds = np.where(kinds == UNSPACED, LETTER, kinds)
    starts, _, words, hashes, tokens = read_words(codes, kinds, lower)
    for halves, vowel in _ONE_VOWEL.items() if has_runs else ():
        words = [word.replace(halves, vowel) for word in words]
    return words, hashes, tokens, np.searchsorted(starts, offsets_of(spaced_lengths(texts)))


def _spaced(run: regex.Match[str]) -> str:
    from icu4py.breakers import WordBreaker

    words = [""]
    for word in WordBreaker(run[0], ""):
        if 1 in (len(word), len(words[-1])) and words[-1] and _is_compound(words[-1] + word):
            words[-1] += word
        else:
            words.append(word)
    return " ".join(words) + " "


@lru_cache(maxsize=1 << 16)
def _is_compound(word: str) -> bool:
    """ICU cuts lone characters off many Chinese words that are in daily use, such as 客服."""
    return bool(_HAN.fullmatch(word) and is_common([word], "zh")[0])
