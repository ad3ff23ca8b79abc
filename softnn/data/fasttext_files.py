"""fastText's files: a text on each line, with its labels as words that start with `__label__`."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from softnn.data.layouts.cells import FASTTEXT_PREFIX

_LABEL = re.compile(rf"(?<!\S){FASTTEXT_PREFIX}(\S+?)(?:\s*,(?=\s)|(?!\S))\s*")
_DOCCANO_COMMENT = " __comment__"


def is_fasttext(head: str) -> bool:
    """A header, and a delimiter beside the labels, make it a table with such labels."""
    lines = [line for line in head.splitlines() if line.strip()]
    if FASTTEXT_PREFIX not in head or not _LABEL.search(head):
        return False
    return bool(_LABEL.search(lines[0])) or not all("\t" in line for line in lines[:2])


def fasttext_rows(lines: Iterable[str]) -> Iterator[list[Any]]:
    """Under a header."""
    yield ["text", "label"]
    for line in lines:
        if not line.isspace():
            parts = _LABEL.split(line.partition(_DOCCANO_COMMENT)[0])
            labels = parts[1::2]
            yield ["".join(parts[::2]).strip(), labels if labels[1:] else next(iter(labels), None)]
