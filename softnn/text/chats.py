"""In a chat's transcript: who speaks and when, and all that the staff say."""

import re
from collections.abc import Iterator

from softnn.text.excerpts import LINE_START, Edit
from softnn.text.stock_phrases import SERVICE_WORDS, is_service_line

_STAFF = (
    r"agent|bot|chatbot|assistant|operator|advis[eo]r|representative|rep|conseill[eè]re?|agente"
)
_OFFICE = "support|system|staff|service|mitarbeiter|berater"
_IS_STAFF = re.compile(rf"(?i)\b(?:{_STAFF}|{_OFFICE})\b")
_IS_SURELY_STAFF = re.compile(rf"(?i)\b(?:{_STAFF})\b")
_IS_CUSTOMER = re.compile(
    r"(?i)\b(?:customer(?! (?:service|support|care))|user|visitor|cliente?|caller|guest|kunde)\b"
    r"|^(?:me|you)$"
)
_TIME = r"[\[(]?(?:[\d/.-]{6,10},? )?\d\d?:\d\d(?::\d\d)?(?: ?[APap][Mm])?[\])]?"
_TURN = re.compile(
    rf"\n[^\S\n]*(?P<time>{_TIME}(?: -)? )?"
    rf"\[?(?P<who>[^\W\d][\w.'-]*(?: [\w.'(-][\w.')-]*){{0,3}})\]?"
    rf"(?P<late> {_TIME})? ?:(?!\d|//)"
)
_RUN_IN = re.compile(
    rf"(?<=\s)(?P<time>{_TIME} )?(?P<who>Agent|Bot|Assistant|Customer|User|Visitor)(?P<late>):"
)
_RUN_IN_SIGNS = " Agent:", " Customer:", " User:", " Visitor:"
_ADDRESSES = re.compile(r"(?i)\b(?:your?|hello|hi|thanks?|please|welcome)\b")
_SENTENCE = re.compile(r"[^.!?\n]+")
_MOST_SPEAKERS = 4
_NAME = r"(?:[^\s:]+ ){0,3}[^\s:]*"
CUE = (
    rf"{LINE_START}(?:{_TIME}|{_NAME}:[^\n]*\b(?:{'|'.join(SERVICE_WORDS)})\b)"
    rf"|\d:\d\d(?: ?[APap][Mm])?[\])]? ?:\D|\b(?i:{_STAFF}|{_OFFICE})\)?(?: [^\s:]+){{0,3}}\]? ?:"
    rf"|{'|'.join(_RUN_IN_SIGNS)}"
)


def others_turns(text: str) -> Iterator[Edit]:
    """It takes a customer, times or a stock line, as "Support: slow" may be a survey's answer."""
    turns = list(_TURN.finditer(text)) if ":" in text else []
    if any(map(text.__contains__, _RUN_IN_SIGNS)):
        known = {turn.end() for turn in turns}
        turns += [turn for turn in _RUN_IN.finditer(text) if turn.end() not in known]
        turns.sort(key=lambda turn: turn.start())
    if not turns:
        return
    speakers = {turn["who"] for turn in turns}
    customers = set(filter(_IS_CUSTOMER.search, speakers))
    staff = set(filter(_IS_STAFF.search, speakers - customers))
    ends = [*(turn.start() for turn in turns[1:]), len(text)]
    lines = [
        text[turn.end() : end].partition("\n")[0] for turn, end in zip(turns, ends, strict=True)
    ]
    if len(speakers) <= _MOST_SPEAKERS:
        named = zip((turn["who"] for turn in turns), lines, strict=True)
        polite = {who for who, line in named if who not in customers and _has_stock_line(line)}
    else:
        polite = set()
    is_timed = len(turns) > 1 and all(turn["time"] or turn["late"] for turn in turns)
    if is_timed or (customers and staff) or (polite and speakers - polite - staff):
        staff |= polite
        for turn, end in zip(turns, ends, strict=True):
            yield Edit(turn.start(), end if turn["who"] in staff else turn.end())
        return
    for turn, line in zip(turns, lines, strict=True):  # the customer's own lines have no name
        if turn["who"] in polite or (
            _IS_SURELY_STAFF.search(turn["who"]) and _ADDRESSES.search(line)
        ):
            yield Edit(turn.start(), turn.end() + (len(line) if turn.re is _TURN else 0))


def _has_stock_line(line: str) -> bool:
    return any(is_service_line(found[0]) for found in _SENTENCE.finditer(line[:300]))
