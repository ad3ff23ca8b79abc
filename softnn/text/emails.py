"""What an e-mail holds beside its writer's message: headers, and the messages that it answers.

The patterns start with a literal, which `re` finds fast. So the texts here start with a line break.
"""

import re
from collections.abc import Iterator

from softnn.text.excerpts import LETTER, LINE_START, Edit

_SPACES = r"[^\S\n]*+"
_VERB = (
    r"(?:wrote|writes|a écrit|schrieb|escribió|ha scritto|escreveu|schreef|skrev|napisał|kirjoitti"
    r"|yazdı|пишет|написал|写道)"
)
_OPENER = r"(?:On|Le|Am|El|Il|Em|Op|Den|W dniu|In article) "
_STAMP = r"(?:\d[:h]\d\d|\w@\w)"
_COLON_AT_END = re.compile(rf":{_SPACES}(?=\n)")
_WRITER = re.compile(rf"{_VERB}|@[\w.-]+ ?>\s*:")
_OPENS = re.compile(rf"\s*{_OPENER}.*\d")
_DATED = re.compile(rf"{_STAMP}|^\s*{_OPENER}.{{0,30}}\d,? (?:[A-Z]\S* ){{1,4}}{_VERB}")
_RUN_IN = re.compile(
    rf"(?<=\s){_OPENER}(?:(?!{_OPENER})[^\n]){{0,40}}?\d"
    rf"(?:[^\n]{{0,80}}?{_STAMP}[^\n]{{0,90}}? {_VERB}[^\n:]{{0,60}}:(?!\s*\n)"
    rf"|[^\n]{{0,90}}? {_VERB} ?: ?>)"
    r"|From: [^\n]{1,120} (?:Sent|Date): [^\n]{1,200} Subject: "
)
_RUN_IN_SIGNS = "wrote", "a écrit", "schrieb", "escribió", " Subject: "
_DIVIDER = re.compile(
    r"--+ ?(?i:(?:original|previous|earlier|reply)(?: message| e-?mail)?|ursprüngliche nachricht"
    r"|message d['’]origine|mensaje original|messaggio originale|mensagem original"
    r"|oorspronkelijk bericht|исходное сообщение|原始邮件) ?--+"
)
_REPLY_ABOVE = re.compile(r"\n[^\n]{0,50}(?:reply|write) (?i:above this line)[^\n]{0,20}(?=\n)")
_FORWARDED = re.compile(
    r"\n[ -]*(?i:(?:begin )?forwarded message|message transféré|weitergeleitete nachricht"
    rf"|mensaje reenviado)[ :-]*{_SPACES}(?=\n)"
)
_POINTS_ON = re.compile(r"(?i)\b(?:fyi|below|forward\w*|fwd?|ci-dessous|unten|abajo)\b")
_FROM = "From|Von|De|Da|Van|Från|Fra|От|发件人|差出人"
_SUBJECT = "Subject|Betreff|Objet|Asunto|Oggetto|Assunto|Onderwerp|Ämne|Emne|Тема|主题|件名"
_OTHER_FIELDS = (
    r"To|Cc|CC|Bcc|Sent|Date|Reply-To|Importance|Attachments|Organization|Lines|Distribution"
    r"|Keywords|Summary|Newsgroups|References|Sender|Received|Originator|Expires|Path|Priority"
    r"|[A-Z]\w*(?:-\w+)+|An|Gesendet|Datum|À|A|Envoyé|Para|Enviado(?: el)?|Fecha|Inviato|Data|Aan"
    r"|Verzonden|Till|Skickat|Кому|Отправлено|收件人|发送时间|宛先|送信日時"
)
_FIELD = rf"\n{_SPACES}\**(?:{_FROM}|{_SUBJECT}|{_OTHER_FIELDS})\**\s?[:：][^\n]*"
_FIELDS = re.compile(rf"{_FIELD}(?:(?:\n{_SPACES}){{0,4}}{_FIELD})+")
_ANY_FIELD = re.compile(r"\n[A-Z][\w-]+:? [^\n]*[,;@][^\s,;]")  # the block goes on above
_IS_FROM = re.compile(rf"\n{_SPACES}\**(?:{_FROM})\**\s?[:：]")
_SUBJECT_LINE = re.compile(
    rf"\n{_SPACES}\**(?:{_SUBJECT})\**\s?[:：]\**(?:{_SPACES}(?i:re|fwd?|aw|wg|tr) ?:)*([^\n]*)"
)
_OF_MAIL = re.compile(rf"@|\n{_SPACES}\**(?:{_SUBJECT}|Sent|Gesendet|Envoyé|Enviado)\b")
_FORM_FIELD = re.compile(r"\s*(?:Name|Phone|Message|Message [Bb]ody|Body|Comments?|Description):")
_TITLE = re.compile(
    r"(?i)(?:new|ticket|case|request|contact|\W*#)\b[^.!?]*(?:\d|form|message|submission)\W*"
)
_ANSWERED = re.compile(r"(?i)\n\W*Sent:|: (?:re|aw):")
_QUOTED_LINES = re.compile(rf"\n{_SPACES}>[^\n]*(?:\n{_SPACES}>[^\n]*)*")
_NO_QUOTATION = re.compile(r"\s*>\s?[\d$€£=:._<][^\n]*")  # "> 5 days", and faces
_QUOTE_FOLLOWS = re.compile(r"\s*>")
_REPORTS = re.compile(rf"(?i){_VERB}|@|sa(?:id|ys?)|told|repl(?:y|ied)|answer|message|mail|quote")
HEADER_CUE = (
    rf"{LINE_START}\**(?:{_FROM})\**[ \xa0]?[:：]|(?i:above this line|forwarded message)|--- ?\w"
)
EARLIER_CUE = (
    rf"{HEADER_CUE}|{_VERB}[^\n]*:|@[\w.-]+ ?>\s*:|-- ?[^\s-]+(?: [^\s-]+)? ?--| Subject: "
)
QUOTE_CUE = rf"{LINE_START}>"
_LONGEST_ATTRIBUTION, _WORDS_OF_A_NAME, _WORDS_OF_A_NOTE = 250, 6, 20


def own_header(text: str) -> Iterator[Edit]:
    """That of the message itself, or of one that it only hands on. The subject stays."""
    start = 0
    if "above this line" in text[:200].lower() and (line := _REPLY_ABOVE.match(text)):
        yield Edit(*line.span())
    if (marker := _forwarded(text)) and _only_hands_on(text[: marker.start()]):
        yield Edit(*marker.span())
        start = marker.end()
    header = next(_headers(text), None)
    if header and _opens_message(text, start, header):
        subject = _SUBJECT_LINE.search(text, *header.span())
        yield Edit(header.start(), subject.start(1) if subject else header.end())
        yield Edit(subject.end() if subject else header.end(), header.end())
        yield Edit(header.end(), header.end() + 1)


def earlier_messages(text: str) -> Iterator[Edit]:
    """From where one starts to the end, where nothing marks its lines."""
    headers = (
        own for own in _headers(text) if not _ANY_FIELD.match(text, _above(text, own.start()))
    )
    found = [*headers, _forwarded(text)]
    found += _DIVIDER.finditer(text) if "--" in text else ()
    found += _REPLY_ABOVE.finditer(text) if "bove this line" in text else ()
    found += _RUN_IN.finditer(text) if any(map(text.__contains__, _RUN_IN_SIGNS)) else ()
    starts = [own.start() for own in found if own] + [
        start
        for start, end in _attributions(text)
        if _DATED.search(" ".join(text[start:end].split())) and not _QUOTE_FOLLOWS.match(text, end)
    ]
    if starts := [start for start in starts if LETTER.search(text, 0, start)]:
        yield Edit(len(text[: min(starts)].rstrip("_-=* \t\n")), len(text))


def quoted_lines(text: str) -> Iterator[Edit]:
    """Those that start with >, and who wrote them. The answers between them stay."""
    if ">" not in text:
        return
    for block in _QUOTED_LINES.finditer(text):
        above = text[max(block.start() - _LONGEST_ATTRIBUTION, 0) : block.start()].rstrip()
        above = above.rpartition("\n")[2]
        is_list = above.endswith(":") and not _REPORTS.search(above)
        if not is_list and (above.endswith(":") or not _NO_QUOTATION.fullmatch(block[0])):
            yield Edit(*block.span())
    for start, end in _attributions(text):
        line = " ".join(text[start:end].split())
        is_bare = _DATED.search(line) or _OPENS.match(line) or line.count(" ") < _WORDS_OF_A_NAME
        if is_bare and _QUOTE_FOLLOWS.match(text, end):
            yield Edit(start, end)


def _opens_message(text: str, start: int, header: re.Match[str]) -> bool:
    """A contact form or a ticket system may put a title above the header."""
    above = text[start : header.start()]
    if not LETTER.search(above) or _FORM_FIELD.match(text, header.end()):
        return True
    is_title = len(above.split()) < _WORDS_OF_A_NAME and _TITLE.fullmatch(above.strip())
    return bool(is_title) and not _ANSWERED.search(header[0])


def _above(text: str, line_start: int) -> int:
    return max(text.rfind("\n", 0, line_start), 0)


def _forwarded(text: str) -> re.Match[str] | None:
    return _FORWARDED.search(text) if "orwarded" in text or "---" in text else None


def _only_hands_on(note: str) -> bool:
    n_words = len(note.split())
    return n_words < 3 or (n_words <= _WORDS_OF_A_NOTE and bool(_POINTS_ON.search(note)))


def _headers(text: str) -> Iterator[re.Match[str]]:
    """A journey has a From and a To too."""
    has_from = (":" in text or "：" in text) and _IS_FROM.search(text)
    for found in _FIELDS.finditer(text) if has_from else ():
        if _IS_FROM.search(found[0]) and _OF_MAIL.search(found[0]):
            yield found


def _attributions(text: str) -> Iterator[tuple[int, int]]:
    """Such as "On Monday, Support wrote:", which may be wrapped."""
    for colon in _COLON_AT_END.finditer(text):
        start, end = text.rfind("\n", 0, colon.start()), colon.end()
        if end - start <= _LONGEST_ATTRIBUTION and _WRITER.search(text, start, end):
            above = _above(text, start)
            line = text[above:start].rstrip()
            is_wrapped = _OPENS.match(line) and line[-1] not in ".!?"
            yield above if is_wrapped and not _OPENS.match(text[start:end]) else start, end
