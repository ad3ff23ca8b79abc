"""How often words stand in the language at large."""

import gzip
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from softnn.core.arrays import Array

COMMON = 1e-6  # once in a million words, which is as far down as every language's list goes
_LISTED_UNDER = {"bs": "sh", "hr": "sh", "nn": "nb", "no": "nb", "sr": "sh", "tl": "fil"}


def word_frequencies(words: Sequence[str], language: str, wordlist: str = "best") -> Array:
    """Each word's part of running text; 0 for an unlisted word, or in a language with no list."""
    from wordfreq.preprocess import preprocess_text

    listed = frequency_list(language, wordlist)
    if not listed:
        return np.zeros(len(words))
    # The lists hold folded forms: "strasse", no final sigma, Serbian in Latin letters.
    code: Any = "sr" if _LISTED_UNDER.get(language) == "sh" else str(language)
    forms = (word.lower() if word.isascii() else preprocess_text(word, code) for word in words)
    if language == "zh":
        forms = (form.translate(_simplified()) for form in forms)
    return np.fromiter((listed.get(form, 0) for form in forms), float, len(words))


def is_common(words: Sequence[str], language: str, least: float = COMMON) -> Array:
    """For each word, whether the language at large uses it that often. A number never counts."""
    frequent = word_frequencies(words, language, "small" if least >= COMMON else "best") >= least
    return frequent & ~np.fromiter(map(str.isdigit, words), bool, len(words))


def frequency_list(language: str, wordlist: str = "small") -> dict[str, float]:
    """The commonest word first. The `small` list has just the common words."""
    import wordfreq

    code = _LISTED_UNDER.get(language, str(language))
    is_listed = code in wordfreq.available_languages(wordlist)
    return wordfreq.get_frequency_dict(code, wordlist) if is_listed else {}


@cache
def _simplified() -> dict[int, str]:
    """wordfreq's table for Traditional Chinese. The module that reads it would need jieba."""
    import msgpack
    from wordfreq.util import data_path

    packed = gzip.decompress(Path(data_path("_chinese_mapping.msgpack.gz")).read_bytes())
    return msgpack.unpackb(packed, strict_map_key=False)
