"""Masking what could identify a person in the texts that a report quotes."""

import re
from collections import Counter

import numpy as np

from softnn.text.corpus import Corpus, once_for_a_corpus

_E_MAIL = re.compile(r"(?<![\w.+'%-])[\w.+'%-]+@[\w-]+(?:\.[\w-]+)+")
_LONG_NUMBER = re.compile(
    r"[+(]{0,2}\d(?:[ \xa0\u202f()./\u2010-\u2013-]{0,3}\d){5,}"
)  # phones, cards
# Private-use characters hold the places, so that the offsets of sentences stay right.
_NAMES = {"\ue000": "[e-mail]", "\ue001": "[number]"}
_WORD = re.compile(r"[^\W_]+")
_BLANKED = re.compile("\ue000+|\ue001+")


def blanked(text: str) -> str:
    """Of the same length. Done before a text is cut, as a cut may fall inside an address."""
    if "@" in text:
        text = _E_MAIL.sub(lambda found: "\ue000" * len(found[0]), text)
    return _LONG_NUMBER.sub(lambda found: "\ue001" * len(found[0]), text)


def masked(text: object) -> str:
    return " ".join(_BLANKED.sub(lambda found: _NAMES[found[0][0]], blanked(str(text))).split())


@once_for_a_corpus
def _address_words(corpus: Corpus) -> set[str]:
    addresses = (found for text in corpus.texts if "@" in text for found in _E_MAIL.findall(text))
    inside = Counter(
        word for found in addresses for word in _WORD.findall(found.lower().split("@")[0])
    )
    counts = np.bincount(corpus.tokens, minlength=len(corpus.vocabulary)).tolist()
    return {
        word for word, n in zip(corpus.vocabulary, counts, strict=True) if 0 < n < 2 * inside[word]
    }


def without_addresses(keywords: str, corpus: Corpus) -> str:
    """A word that stands mostly in e-mail addresses must not come back as a keyword."""
    private = _address_words(corpus)
    return _WORD.sub(lambda word: "[e-mail]" if word[0] in private else word[0], keywords)
