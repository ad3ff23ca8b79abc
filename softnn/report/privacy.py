"""Masking what could identify a person: addresses, long numbers, and all of a link but its site."""

from typing import TYPE_CHECKING

import regex

from softnn.core.cache import digest
from softnn.text.characters import AT_SIGNS, LINK_SIGNS

if TYPE_CHECKING:
    from softnn.core.arrays import Array
    from softnn.text.corpus import Corpus

# Chinese, Thai and others put no space around an address, so it ends where the script changes.
_UNSPACED = r"[\p{Han}\p{Hira}\p{Kana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = rf"[\w--{_UNSPACED}]"
_AT = regex.compile("|".join(AT_SIGNS))
_E_MAIL = regex.compile(
    rf"(?V1)(?:(?<![{_LETTER}.+'%\-])[{_LETTER}.+'%\-]+|{_UNSPACED}{{1,8}})(?:{_AT.pattern})"
    rf"(?:(?:[{_LETTER}\-]++|{_UNSPACED}{{1,20}})(?:\.|%2[Ee]))"
    rf"(?:[{_LETTER}\-]++(?:(?:\.|%2[Ee])[{_LETTER}\-]++)*|{_UNSPACED}{{2,3}})"
)
_LINK = regex.compile(
    r"(?V1)(?:(?:://|www\.)[!-~--/?#]{1,256}+/\K|[?#&](?=[\w.%\[\]\-]{1,60}=))"
    r"[!-~--\"<>]*[\w=/&&!-~]"
)
_LONG_NUMBER = regex.compile(r"[+(]{0,2}\d(?:(?:\s++|[()./_-]){0,3}\d){5,}")  # phones, cards
_DAY, _MONTH, _YEAR = r"(?:[0-2]?\d|3[01])", r"(?:0?[1-9]|1[0-2])", r"(?:19|20)\d\d"
_AMOUNT = r"(?:\d{1,3}(?:[,.\ ']\d{3}){1,3}|\d{1,7})(?:[.,]\d\d?)?"
_CURRENCY = (
    r"(?:\p{Sc}|[円元원]|(?<!\p{L})(?i:usd|eur|gbp|chf|dollars?|euros?|pounds?|kr|zł)(?!\p{L}))"
)
_DATE_OR_AMOUNT = regex.compile(
    rf"""(?x)(?=[\d\p{{Sc}}A-Z])(?:(?<!\d[./-]?)|(?<=/{_YEAR}-))(?:
        (?:{_DAY}(?P<mark>[./-]){_MONTH}|{_MONTH}(?P<mark>[./-]){_DAY})(?P=mark){_YEAR}
      | (?:{_DAY}/{_MONTH}|{_MONTH}/{_DAY})/\d\d | {_DAY}\.{_MONTH}\.\d\d | {_MONTH}/{_YEAR}
      | {_YEAR}(?:(?P<mark>[./-]){_MONTH}(?:(?P=mark){_DAY})? | \ ?-\ ?{_YEAR})
      | 20[0-3]\d(?:0[1-9]|1[0-2])[0-3]\d | \d{{1,7}}\.\d\d
      | {_CURRENCY}\ ?{_AMOUNT}(?:-{_AMOUNT})?(?!\ \d{{3}})
      | (?<!\d\s){_AMOUNT}\ ?{_CURRENCY}(?!\ ?\d)
    )(?![./]?\d|-\d+(?![\d/]))"""
)
# Look-alikes of ASCII, one character for one.
_PLAIN = (
    {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
    | dict.fromkeys(map(ord, "‐‑‒–—−ーｰ"), ord("-"))
    | dict.fromkeys(map(ord, "\xa0\xad\u200b\u2009\u202f\u2060"), ord(" "))
)
_LOOK_ALIKE = regex.compile(f"[{''.join(map(chr, _PLAIN))}]")
# Private-use characters hold the places, so that the offsets of sentences stay right.
_NAMES = {"\ue000": "[e-mail]", "\ue001": "[link]", "\ue002": "[number]"}
_BLANKED = regex.compile("|".join(f"{blank}+" for blank in _NAMES))
_KEY_DIGITS = 10


def private_spans(text: str, numbers: bool = True) -> list[tuple[int, int, str]]:
    """The start, the end and the blank of each. They do not overlap."""
    if not text.isascii():
        text = _LOOK_ALIKE.sub(lambda found: found[0].translate(_PLAIN), text)
    spans: list[tuple[int, int, str]] = []

    def take(pattern: regex.Pattern[str], blank: str) -> str:
        def hide(found: regex.Match[str]) -> str:
            if blank:
                spans.append((found.start(), found.end(), blank))
            return "\0" * len(found[0])

        return pattern.sub(hide, text)

    e_mail, link, number = _NAMES
    if any(sign in text for sign in ("=", *LINK_SIGNS)):
        text = take(_LINK, link)
    if _AT.search(text):
        text = take(_E_MAIL, e_mail)
    if numbers and _LONG_NUMBER.search(text):
        text = take(_DATE_OR_AMOUNT, "")
        take(_LONG_NUMBER, number)
    return sorted(spans)


def blanked(text: str) -> str:
    """Of the same length. Done before a text is cut, as a cut may fall inside an address."""
    parts, done = [], 0
    for start, end, blank in private_spans(text):
        parts += [text[done:start], blank * (end - start)]
        done = end
    return "".join([*parts, text[done:]])


def spelt_out(blanked_text: str) -> str:
    if blanked_text.isascii():
        return blanked_text
    return _BLANKED.sub(lambda found: _NAMES[found[0][0]], blanked_text)


def masked(text: object) -> str:
    return spelt_out(blanked(str(text)))


def masked_key(blanked_text: str) -> str:
    """Finds a text again. A hash of the text as it is would confirm a guess at what was masked."""
    return "p" + digest(" ".join(spelt_out(blanked_text).split()))[:_KEY_DIGITS]


def shown_sentences(quotable: "Corpus", sentences: "Array") -> list[str]:
    """Of blanked texts. An address may show only once its markup is gone, so that is masked too."""
    found = []
    lengths = (quotable.spans[sentences, 1] - quotable.spans[sentences, 0]).tolist()
    for length, text in zip(lengths, quotable.sentence_texts(sentences), strict=True):
        is_as_given = len(text) == length
        found.append(" ".join(spelt_out(text if is_as_given else blanked(text)).split()))
    return found
