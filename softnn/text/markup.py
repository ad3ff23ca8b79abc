"""HTML, and the marks of forums and ticket systems. What is left is what a reader would see."""

import re
from collections.abc import Iterator
from html import unescape
from html.entities import html5
from html.parser import HTMLParser
from itertools import pairwise
from typing import Any

from softnn.text.excerpts import BREAK, Edit, Excerpt

SIGNS = "<", "&", "[", "{"
CUE = r"<[A-Za-z/!]|&#?\w+;|\]\(|\[(?:/|cid:|image:)|\{(?:color|noformat|code|panel|quote)"
_BLOCKS = {
    *("p", "div", "li", "ul", "ol", "dl", "dt", "dd", "hr", "pre", "blockquote", "center"),
    *("table", "tbody", "thead", "tr", "td", "th", "html", "body", "section", "article"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "header", "footer", "figure", "figcaption", "o:p"),
}
_INLINE = {"a", "b", "i", "u", "em", "strong", "span", "font", "img", "sub", "sup", "code", "br"}
_UNSEEN = {"head", "style", "script", "title", "svg", "xml"}
_ATTRIBUTES = r"""(?:\s+[\w:-]+\s*=\s*(?:"[^"<]*"|'[^'<]*'|[^\s<>"']+))*"""
# "<name>", "a <b and c> d" and "<jo@mail.example>" make no text HTML, and nor does a lone script.
_SURE_TAG = re.compile(
    rf"<(?:/?(?i:{'|'.join(sorted((_BLOCKS | _INLINE) - {'img'}))}){_ATTRIBUTES}\s*/?>"
    r"|!--.|/style>|img [^<>]*src=.?(?:https?|cid|data):)"
)
_TAG = re.compile(r"</?[A-Za-z][\w:-]*(?:\s[^>]*|/)?>")
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7};|#[xX][\da-fA-F]{1,6};|\w{2,8};)")
_CODES = (
    re.compile(r"\](\((?:https?://|mailto:)[^\s)]*\))"),  # the address of a Markdown link
    re.compile(
        r"(\[(?:/?(?:b|i|u|url|color|size|font)(?:=[^\]\n]{1,300})?|(?:cid|image):[^\]\n]{1,99})\])"
    ),
    re.compile(r"(\{(?:color|noformat|code|panel)(?::[^}\n]{1,99})?\})"),
)
_QUOTES = (
    re.compile(r"\[(?i:quote(?:=[^\]\n]{1,99})?\](?:(?!\[quote).)*?\[/quote)\]", re.DOTALL),
    re.compile(r"\{quote\}.*?\{quote\}", re.DOTALL),
)
_LINE_BREAK = re.compile(r"\n")
QUOTE_MARK, SIGNATURE_MARK = "> ", "\n-- \n"


def without_markup(excerpt: Excerpt) -> Excerpt:
    """What HTML marks as a quotation or a signature comes out as plain e-mails mark them."""
    for _ in range(2):  # tags may have been escaped
        if "<" in excerpt.text and _SURE_TAG.search(excerpt.text):
            excerpt = excerpt.edited(_tags(excerpt.text))
        before = excerpt
        if "&" in excerpt.text:
            excerpt = excerpt.edited(_entities(excerpt.text))
        if excerpt is before or not ("</" in excerpt.text or "<br" in excerpt.text):
            break
    text = excerpt.text
    if "]" in text or "}" in text:
        return excerpt.edited(Edit(*m.span(1), "") for own in _CODES for m in own.finditer(text))
    return excerpt


def as_seen(sentences: list[str]) -> list[str]:
    whole = "".join(sentences)
    if not any(sign in whole for sign in SIGNS):
        return sentences
    return [
        without_markup(Excerpt(own)).text
        if "<" in own or "&" in own or "]" in own or "}" in own
        else own
        for own in sentences
    ]


def quotations(text: str) -> Iterator[Edit]:
    """Those of forums and of Jira."""
    if "uote" in text or "UOTE" in text:
        yield from (Edit(*found.span()) for own in _QUOTES for found in own.finditer(text))


def _entities(text: str) -> Iterator[Edit]:
    for found in _ENTITY.finditer(text):
        if found[1][0] == "#" or found[1] in html5:
            yield Edit(*found.span(), unescape(f"&{found[1]}").replace("\xa0", " "), is_cut=False)
        elif found[0].startswith("&amp;"):
            yield Edit(found.start(), found.start() + len("&amp;"), "&", is_cut=False)


class _Events(HTMLParser):
    """Where each piece starts, its kind, and a tag's name and attributes."""

    def __init__(self, text: str) -> None:
        super().__init__(convert_charrefs=False)
        self.found: list[tuple[int, str, str, str]] = []
        # On one line, a column is an offset. The parser gives up at some `&#` and `<![`.
        self.feed(text.replace("\n", " ").replace("&", " ").replace("<![", "<!_"))
        self.close()
        self.found.append((len(text), "text", "", ""))

    def _add(self, kind: str, tag: str = "", attributes: Any = "") -> None:
        self.found.append((self.getpos()[1], kind, tag, str(attributes)))

    def handle_starttag(self, tag: str, attrs: Any) -> None:
        self._add("start", tag, attrs)

    def handle_startendtag(self, tag: str, attrs: Any) -> None:
        self._add("empty", tag)

    def handle_endtag(self, tag: str) -> None:
        self._add("end", tag)

    def handle_data(self, data: str) -> None:
        self._add("text")

    def handle_comment(self, data: str) -> None:
        self._add("note")

    def handle_decl(self, decl: str) -> None:
        self._add("note")

    def handle_pi(self, data: str) -> None:
        self._add("note")


def _tags(text: str) -> Iterator[Edit]:
    events = _Events(text).found
    closed = {tag for _, kind, tag, _ in events if kind == "end"}
    unseen, depth = None, 0  # of quotations
    for (start, kind, tag, attributes), (end, *_) in pairwise(events):
        if unseen or kind == "note" or (kind == "start" and tag in _UNSEEN & closed):
            unseen = None if (kind, tag) == ("end", unseen) else unseen or tag
            yield Edit(start, end, "")
        elif kind == "text":
            breaks = _LINE_BREAK.finditer(text, start, end) if depth else ()
            yield from (Edit(*found.span(), f"\n{QUOTE_MARK}", is_cut=False) for found in breaks)
        elif _is_markup(text[start:end], kind, tag, closed):
            if tag == "blockquote" and tag in closed:
                depth = max(depth + (kind == "start") - (kind == "end"), 0)
            new = BREAK if tag in _BLOCKS else "\n" if tag == "br" else " " * (tag == "img")
            new = new.replace("\n", f"\n{QUOTE_MARK}") if depth else new
            is_signature = not depth and tag in _BLOCKS and "signature" in attributes.lower()
            yield Edit(start, end, SIGNATURE_MARK if is_signature else new)


def _is_markup(typed: str, kind: str, tag: str, closed: set[str]) -> bool:
    """Not an address in angle brackets, or a word that someone put in them."""
    is_known = tag in _BLOCKS or tag in _INLINE or tag in closed
    return bool(_TAG.fullmatch(typed) and (is_known or kind == "empty")) or (
        "=" in typed and tag.isalnum()
    )
