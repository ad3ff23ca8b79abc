"""Lists and objects that a cell holds as text, as JSON, Python, NumPy and R write them."""

import json
import re
from ast import literal_eval
from contextlib import suppress
from typing import Any

_OPENS = re.compile(r"\s*(?:[\[{(]|c\()")
_OPENS_DATA = re.compile(r"""\s*(?:\[\s*(?:["'{]|[\[(]\s*\d)|\{\s*["'])""")
_TOKEN = re.compile(
    r"""(?P<dropped>,\s*dtype=[^)]*|[\w.]+(?=\())"""  # array([...], dtype=object), c(...)
    r"""|(?P<item>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[\w.+-]+)|\S"""
)


def read_written(cell: Any) -> Any:
    """The list or the mapping that a text spells. Any other cell stays as it is."""
    if isinstance(cell, str) and _OPENS.match(cell):
        for parse in (json.loads, _as_printed):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                if isinstance(found := parse(cell), list | tuple | set | dict):
                    return sorted(found, key=str) if isinstance(found, set) else found
    return cell


def is_written_out(cell: Any) -> bool:
    """Whether this text is a list or a mapping, or the start of one."""
    return isinstance(cell, str) and bool(_OPENS_DATA.match(cell) or read_written(cell) is not cell)


def _as_printed(text: str) -> Any:
    """NumPy prints no commas, so Python would read ['a' 'b'] as one word."""
    parts, follows_item = [], False
    for token in _TOKEN.finditer(text):
        if not token["dropped"]:
            parts.append("," * (follows_item and bool(token["item"] or token[0] in "[{(")))
            parts.append("None" if token[0] in ("nan", "NA") else token[0])
            follows_item = bool(token["item"] or token[0] in "]})")
    if parts[-1] not in "]})" or ("," in parts[::2] and parts[1] != "["):
        raise ValueError("a label in brackets, such as (1 2)")
    return literal_eval("".join(parts))
