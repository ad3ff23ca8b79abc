"""Masking what could identify a person in the texts that a report quotes."""

import re

_E_MAIL = re.compile(r"(?<![\w.+'%-])[\w.+'%-]+@[\w-]+(?:\.[\w-]+)+")
_LONG_NUMBER = re.compile(
    r"[+(]{0,2}\d(?:[ \xa0\u202f()./\u2010-\u2013-]{0,3}\d){5,}"
)  # phones, cards
# Private-use characters hold the places, so that the offsets of sentences stay right.
_NAMES = {"\ue000": "[e-mail]", "\ue001": "[number]"}
_BLANKED = re.compile("\ue000+|\ue001+")


def blanked(text: str) -> str:
    """Of the same length. Done before a text is cut, as a cut may fall inside an address."""
    if "@" in text:
        text = _E_MAIL.sub(lambda found: "\ue000" * len(found[0]), text)
    return _LONG_NUMBER.sub(lambda found: "\ue001" * len(found[0]), text)


def masked(text: object) -> str:
    return " ".join(_BLANKED.sub(lambda found: _NAMES[found[0][0]], blanked(str(text))).split())
