"""Finding words in code points.

A word is a run of letters, digits and marks. Scripts that use no spaces give overlapping pairs
of characters instead, which needs no dictionary; a run of katakana is one word.
"""

import numpy as np

from softnn.core.arrays import Array, offsets_of
from softnn.core.jit import kernel
from softnn.text.characters import KATAKANA, LETTER, MARK, SYMBOL, UNSPACED, code_points
from softnn.text.language import stems

_FNV_START = np.uint64(0xCBF29CE484222325)
_FNV_PRIME = np.uint64(0x100000001B3)
_MOST_PIECES = 30


@kernel
def _past_marks(codes: Array, kinds: Array, at: int) -> int:
    while kinds[codes[at]] == MARK:
        at += 1
    return at


@kernel
def find_words(codes: Array, kinds: Array) -> tuple[Array, Array]:
    """The start and the end of each word. `codes` ends with a space."""
    starts, ends = np.empty(len(codes), np.int32), np.empty(len(codes), np.int32)
    n, at = 0, 0
    while at < len(codes):
        kind = kinds[codes[at]]
        if kind < SYMBOL or kind == MARK:
            at += 1
            continue
        start, end = at, at + 1
        if kind == UNSPACED:
            at = end = _past_marks(codes, kinds, end)
            if kinds[codes[end]] == UNSPACED:
                end = _past_marks(codes, kinds, end + 1)
            elif n > 0 and ends[n - 1] == end:
                continue  # the last character of a run is already in a pair
        else:
            if kind == KATAKANA:
                while MARK <= kinds[codes[end]] <= KATAKANA:
                    end += 1
            elif kind != SYMBOL:
                while LETTER <= kinds[codes[end]] <= MARK:
                    end += 1
            at = end
        starts[n], ends[n] = start, end
        n += 1
    return starts[:n].copy(), ends[:n].copy()


@kernel
def hash_spans(codes: Array, lower: Array, starts: Array, ends: Array) -> Array:
    """A 64-bit FNV-1a hash of each span in lower case. Checkpoints depend on these values."""
    hashes = np.empty(len(starts), np.uint64)
    for span in range(len(starts)):
        value = _FNV_START
        for position in range(starts[span], ends[span]):
            value = (value ^ np.uint64(lower[codes[position]])) * _FNV_PRIME
        hashes[span] = value
    return hashes


@kernel
def spell(codes: Array, lower: Array, starts: Array, ends: Array) -> Array:
    """The given words in lower case, each followed by a space."""
    spelt = np.empty((ends - starts).sum() + len(starts), np.uint32)
    n = 0
    for word in range(len(starts)):
        for position in range(starts[word], ends[word]):
            spelt[n] = lower[codes[position]]
            n += 1
        spelt[n] = 32
        n += 1
    return spelt


def stem_hashes(words: list[str], language: str) -> Array:
    return hash_words(stems(words, language))


def hash_words(words: list[str]) -> Array:
    codes, lower = code_points("".join(words))
    offsets = offsets_of(np.fromiter(map(len, words), np.int64, len(words))).astype(np.int32)
    return hash_spans(codes, lower, offsets[:-1], offsets[1:])


@kernel
def _hash_pieces(codes: Array, offsets: Array, size: int, hashes: Array) -> None:
    """`codes` holds words with one space around each; `offsets` counts their pieces."""
    n, start = 0, 0
    for word in range(len(offsets) - 1):
        stop = start + 1
        while codes[stop] != 32:
            stop += 1
        for piece in range(offsets[word + 1] - offsets[word]):
            value = _FNV_START
            for position in range(start + piece, min(start + piece + size, stop + 1)):
                value = (value ^ np.uint64(codes[position])) * _FNV_PRIME
            hashes[n] = value
            n += 1
        start = stop


def hash_pieces(words: list[str], size: int) -> tuple[Array, Array]:
    """Hashes of each word's runs of `size` characters, its two edges included, with offsets."""
    codes, _ = code_points(" ".join(["", *words, ""]))
    lengths = np.diff(np.flatnonzero(codes == 32))[: len(words)] + 1
    offsets = offsets_of(np.clip(lengths - size + 1, 1, _MOST_PIECES))
    hashes = np.empty(offsets[-1], np.uint64)
    _hash_pieces(codes, offsets, size, hashes)
    return hashes, offsets
