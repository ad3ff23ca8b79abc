"""What a checkpoint takes from outside libraries: stop words, stems and abbreviations.

The stop words are stored. The other two are rules, so a fingerprint tells when they have changed.
"""

import zlib
from importlib.metadata import version
from itertools import compress, islice
from pathlib import Path
from typing import Any

import numpy as np

from softnn.core.arrays import Array
from softnn.core.errors import CheckpointError
from softnn.text.frequencies import frequency_list
from softnn.text.language import (
    NO_LANGUAGE,
    SavedLanguage,
    is_abbreviation,
    is_verbatim,
    stems,
    stop_words,
)
from softnn.text.stop_words import library_stop_words, usual_stop_words
from softnn.text.words import hash_words, stem_hashes

_WORDS_TO_TRY = 10_000
_PLAINLY_BETTER = 1.1


def fingerprints(language: str) -> dict[str, int]:
    """Of what each library makes of the language's commonest words."""
    words = [*islice(frequency_list(language), _WORDS_TO_TRY), *sorted(stop_words(language))]
    made = {
        "pystemmer": stems(words, language),
        "sentencex": [word for word in words if is_abbreviation(word, language)],
    }
    return {library: zlib.crc32(" ".join(found).encode()) for library, found in made.items()}


def made_with(language: str) -> dict[str, Any]:
    return {
        "libraries": {
            library: {"version": version(library), "fingerprint": found}
            for library, found in fingerprints(language).items()
        },
        "stemmer": getattr(language, "stemmer", language),
        "verbatim": is_verbatim(language),
        "stop_words": "\n".join(sorted(stop_words(language))),
    }


def checked_language(code: str, saved: dict[str, Any], folder: Path) -> str:
    stops = frozenset(saved["stop_words"].splitlines())
    language = SavedLanguage.of(code, stops, saved["stemmer"], saved.get("verbatim", False))
    for library, found in fingerprints(language).items():
        then = saved["libraries"][library]
        if found != then["fingerprint"]:
            raise CheckpointError(
                f"The checkpoint in {folder} was made with {library} {then['version']}, and the "
                f"installed {version(library)} reads words otherwise, which would change its "
                f"answers. Run pip install {library}=={then['version']}, or train again."
            )
    return language


def earlier_language(code: str, words: Array, terms: Array) -> str:
    """Formats 1 and 2 recorded nothing, so their hashes of words and stems must tell the stemmer.

    PyStemmer 3 has stemmers for languages that had none, and a new one for Dutch.
    """
    stops = usual_stop_words(code) if code == "en" else library_stop_words(code)
    listed = [word for word in islice(frequency_list(code), _WORDS_TO_TRY) if word not in stops]
    known = list(compress(listed, np.isin(hash_words(listed), words)))
    before = "dutch_porter" if code == "nl" else NO_LANGUAGE
    now, then = (np.isin(stem_hashes(known, name), terms).sum() for name in (code, before))
    return SavedLanguage.of(
        code, stops, before if then > _PLAINLY_BETTER * now else code, verbatim=True
    )
