"""From strings to the arrays of a Corpus."""

import unicodedata
from typing import NamedTuple

import numpy as np
import pandas as pd

from softnn.core.arrays import Array, batches, offsets_of
from softnn.core.threads import map_threads
from softnn.data.columns import without_optional_marks
from softnn.text.characters import encode
from softnn.text.language import is_abbreviation, is_verbatim
from softnn.text.sentences import find_sentences
from softnn.text.words import find_words, hash_spans, hash_words, spell

_CHARACTERS_AT_A_TIME = 1 << 20
_LONGEST_ABBREVIATION = 5


class Tokenised(NamedTuple):
    vocabulary: list[str]
    word_hashes: Array
    tokens: Array
    sentences_per_text: Array
    tokens_per_sentence: Array
    spans: Array
    word_counts: Array
    continues: Array


def tokenise(texts: list[str], language: str) -> Tokenised:
    """Words are numbered in order of appearance, so the result does not depend on the threads."""
    runs = batches(offsets_of(spaced_lengths(texts)), _CHARACTERS_AT_A_TIME) or [(0, 0)]
    parts = map_threads(lambda run: _tokenise_part(texts[slice(*run)], language), runs)
    if len(parts) == 1:
        return parts[0]
    ids, hashes = pd.factorize(np.concatenate([part.word_hashes for part in parts]))
    words = np.array([word for part in parts for word in part.vocabulary], dtype=object)
    bases = offsets_of(np.array([len(part.vocabulary) for part in parts]))
    ids = ids.astype(np.int32)
    return Tokenised(
        words[_first_places(ids)].tolist(),
        hashes,
        np.concatenate([ids[base:][part.tokens] for base, part in zip(bases, parts, strict=False)]),
        *(np.concatenate(columns) for columns in zip(*(part[3:] for part in parts), strict=True)),
    )


def spaced_lengths(texts: list[str]) -> Array:
    return np.fromiter(map(len, texts), np.int64, len(texts)) + 1


def read_words(
    codes: Array, kinds: Array, lower: Array, verbatim: bool = False
) -> tuple[Array, Array, list[str], Array, Array]:
    starts, ends = find_words(codes, kinds)
    tokens, hashes = pd.factorize(hash_spans(codes, lower, starts, ends), size_hint=len(ends) // 8)
    first = _first_places(tokens)
    spelling = spell(codes, lower, starts[first], ends[first]).tobytes().decode("utf-32-le")
    words = spelling.split()
    if not spelling.isascii():
        words, hashes, tokens = _merge_spellings(words, tokens, verbatim)
    return starts, ends, words, hashes, tokens.astype(np.int32)


def _tokenise_part(texts: list[str], language: str) -> Tokenised:
    codes, kinds, lower = encode(" ".join([*texts, " "]))
    starts, ends, words, hashes, tokens = read_words(codes, kinds, lower, is_verbatim(language))
    abbreviations = np.zeros(len(words), bool)
    before_dot = (codes[ends] == ord(".")) & (ends - starts <= _LONGEST_ABBREVIATION)
    asked = pd.unique(tokens[before_dot])
    abbreviations[asked] = [is_abbreviation(words[word], language) for word in asked.tolist()]
    offsets = offsets_of(spaced_lengths(texts))
    sentences = find_sentences(codes, kinds, offsets, starts, ends, abbreviations[tokens])
    return Tokenised(words, hashes, tokens, *sentences)


def _merge_spellings(
    words: list[str], tokens: Array, verbatim: bool
) -> tuple[list[str], Array, Array]:
    """Make one word of forms that differ only in encoding, such as composed accents."""
    plain = [word if word.isascii() else normal_form(word, verbatim) for word in words]
    ids, hashes = pd.factorize(hash_words(plain))
    return [plain[at] for at in _first_places(ids).tolist()], hashes, ids[tokens]


def normal_form(word: str, verbatim: bool = False) -> str:
    word = unicodedata.normalize("NFKC", word.replace("\xad", "")).lower().replace(" ", "")
    return word if verbatim else without_optional_marks(word)


def _first_places(ids: Array) -> Array:
    """Where each id first stands, for ids that are numbered in order of appearance."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(ids), prepend=-1))
