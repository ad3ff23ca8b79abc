"""Masking what could identify a person in the sentences that a report quotes."""

import re

_E_MAIL = re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_LONG_NUMBER = re.compile(r"\+?\(?\d(?:[ ()./-]{0,2}\d){5,}")  # phones, cards, accounts


def masked(text: str) -> str:
    return _LONG_NUMBER.sub("[number]", _E_MAIL.sub("[e-mail]", text))
