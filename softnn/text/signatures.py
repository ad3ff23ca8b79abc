"""The name, title, address and small print under a message."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from softnn.text.excerpts import LINE_START, Edit
from softnn.text.stock_phrases import SIGN_OFFS, THANKS, phrases

_LONGEST, _MOST_LINES = 2000, 25  # characters and lines, from a signature's start to the end
_LONGEST_HEAD, _LINES_TO_CONTACT = 100, 6
_LEAST_PROSE_WORDS = 5  # in lower case
_SHORT_SIGN_OFFS = "best, yours, rgds, br, respectfully, warmly, take care, mfg, lg, vg, gruß, cdt"
_LINE = re.compile(r"\S[^\n]*")
# Few words before the line's end or its first comma or bar; or a note from a phone.
_MAY_OPEN = re.compile(r"(?:[^\s,|]++[^\S\n]*+){1,7}+[\n,|–—•(]|(?:Sent|Envoyé|Von) |.{1,40} - ")
_RULE = re.compile(r"[-_=*~—]{2,}\s*")
_CONTACT = re.compile(
    r"\w@\w|www\.|https?:"
    r"|(?:\+|\b(?i:tel|tél|phone|mob|mobile|cell|fax|[tmp]:)\D{0,3})\d[\d ().-]{6}"
    r"|\d{3}[ .)-]+\d{3,4}[ .-]\d{4}"
    r"|\b(?:Manager|Director|Officer|Engineer|Consultant|Analyst|Head of|CEO|Ltd|Inc|LLC|GmbH)\b"
)
_OWN_AGAIN = re.compile(r"(?i:p\.? ?p?\.?s\b|btw\b|edit:|also\b)")
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y)\b")
_DEVICE = re.compile(
    r"(?:Sent (?:from|via|with) (?:my |the )?(?:i[Pp]\w+|[A-Z]\w+|phone|mobile)|Get Outlook for"
    r"|Envoyé (?:de|depuis) mon|Von meinem \w+ gesendet|Enviado desde mi)(?: [^\s.]+){0,6}\.?\s*"
)
RUN_IN_SIGNS = "egards", "incerely"
_CLOSES = "|".join(phrases(f"{THANKS},{SIGN_OFFS},{_SHORT_SIGN_OFFS}"))
_FIRST_WORDS = {close.split()[0] for close in f"{_CLOSES}|with|warmest".split("|")} - {"i"}
_SPELT = sorted(own for word in _FIRST_WORDS for own in (word, word.title(), word.upper()))
CUE = (
    rf"{LINE_START}(?:--|(?:I look|{'|'.join(_SPELT)})(?: [^\n\r,.]*)?(?:,|[.! \t]*[\r\n])"
    rf"|Sent |Get Outlook|Envoyé |Von meinem |Enviado )|{'|'.join(RUN_IN_SIGNS)}|{_CONTACT.pattern}"
)


@cache
def _patterns() -> tuple[Any, Any, Any]:
    """A line with a name; one with a sign-off, and perhaps a name; those two inside a line."""
    import regex  # the GPU benchmark runs without it

    word = r"(?:\p{Lu}[\p{L}'’-]*\.?|de|van|von|der)"
    person = rf"(?:{word} ){{0,3}}\p{{Lu}}[\p{{L}}'’-]*"
    title = r"\**(?:,| [|–—•(-]) ?[\p{Lu}\d+].*|\s+\S+@.*"
    name = rf"[-–—~*]* ?{person}(?:(?<=\b\p{{Lu}})\.|{title})?\**\s*"
    more = rf"(?:,? (?:and|&) (?:{_CLOSES})| again| in advance)?"
    close = rf"(?i:(?:with |many |warmest )?(?:{_CLOSES}){more})"
    formal = r"(?:(?:Kind|Best|Warm) [Rr]egards|Regards|(?:Yours s|S)incerely)"
    run_in = rf"(?<=[.!?] +){formal},? {person}"
    return (
        regex.compile(name),
        regex.compile(rf"{close}(?:[,.!]?\s*|, (?P<name>{name}))"),
        regex.compile(run_in),
    )


def signature(text: str) -> Iterator[Edit]:
    """Up to a postscript, or to where the writer plainly goes on."""
    first_break = text.find("\n", max(len(text) - _LONGEST, 0))
    found = list(_LINE.finditer(text, first_break))[-_MOST_LINES:]
    lines = [line[0] for line in found]
    for at, head in enumerate(lines):
        if len(head) < _LONGEST_HEAD and _MAY_OPEN.match(text, first := found[at].start()):
            above = text[max(first - _LONGEST_HEAD, 0) : first].rstrip()
            if above and (n_lines := _length(lines[at:], above)):
                yield Edit(first, found[at + n_lines - 1].end())
                return
    if any(sign in text for sign in RUN_IN_SIGNS):
        run_in = _patterns()[2].search(text, max(len(text) - _LONGEST // 4, 0))
        if run_in and not _FIRST_PERSON.search(text, run_in.end()):
            yield Edit(run_in.start(), len(text))


def _length(lines: list[str], above: str) -> int:
    """Of the signature that starts at the first of these lines; 0 where none does."""
    name, sign_off, _ = _patterns()
    head, following = lines[0], "".join(lines[1:2])
    if head.rstrip("\t") == "-- ":
        return _until(lines, _OWN_AGAIN.match)
    if _DEVICE.fullmatch(head):
        return 1
    close = sign_off.fullmatch(head)
    if close and (close["name"] or name.fullmatch(following)):
        return _until(lines, _goes_on)
    is_rule = _RULE.fullmatch(head)
    if not is_rule and not (above[-1] in ".!?" or head[0] in "-–—~"):
        return 0
    signed = following if is_rule else head
    is_signed = name.fullmatch(signed) or (is_rule and _CONTACT.search(signed))
    if not is_signed or sum(word.isalpha() and word.islower() for word in signed.split()) > 1:
        return 0
    n_lines = _until(lines, _is_prose)
    has_contact = any(map(_CONTACT.search, lines[: min(n_lines, _LINES_TO_CONTACT)]))
    if head.rstrip() == "--" and (has_contact or n_lines == len(lines)):
        return _until(lines, _goes_on)
    return n_lines if has_contact and (n_lines > 1 or "|" in head) else 0


def _until(lines: list[str], is_own: Callable[[str], object]) -> int:
    return next((at for at, line in enumerate(lines) if at and is_own(line)), len(lines))


def _is_prose(line: str) -> bool:
    words = line.split()
    n_plain = sum(word.islower() for word in words)
    return n_plain >= _LEAST_PROSE_WORDS or (n_plain > 1 and words[-1][-1] in ".!?")


def _goes_on(line: str) -> bool:
    is_personal = _FIRST_PERSON.search(line) and _is_prose(line) and not _DEVICE.fullmatch(line)
    return bool(_OWN_AGAIN.match(line) or is_personal)
