"""One column of labels, whatever wrote it. A new layout is a key in a table here, or a case."""

import re
import reprlib
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import repeat
from numbers import Real
from typing import Any

import numpy as np

from softnn.core.errors import InputError
from softnn.data.layouts.label_studio import is_annotations, task_answers
from softnn.data.layouts.ticks import BOXES, LISTS, TICKS, is_missing, tick_key
from softnn.data.layouts.written import is_written_out, read_written

FASTTEXT_PREFIX = "__label__"
# The keys under which an object holds its labels, the most telling first.
HOLDERS = (
    *("annotations", "result", "spans", "entities", "accept", "cats", "choices", "taxonomy"),
    *("labels", "label", "tags", "tag", "name", "value"),
)
_SCALARS = (str, int, float, np.number, np.bool_, type(None))
_SPAN_EDGES = (("start", "end"), ("start_offset", "end_offset"), ("begin", "end"))
_SHARE = re.compile(r"[-+]?[\d.,]+(?:e-?\d+)?\s*%?")
_BARE_LIST = re.compile(r"\s*[\[{]([^\[\]{}\"']*)[\]}]\s*")
_MAY_SPELL_MORE = re.compile(rf"\s*(?:[\[{{(]|c\(|{FASTTEXT_PREFIX})")


def plain_cells(cells: list[Any]) -> list[Any]:
    """Each as a label, a list of labels, a mapping to shares, a list of highlights, or missing."""
    is_flat = set(map(type, cells)) <= {str, int, float, type(None)}
    texts = {cell for cell in (set(cells) if is_flat else cells) if isinstance(cell, str)}
    if is_flat and not any(map(_MAY_SPELL_MORE.match, texts)):
        return cells
    spelt = _spelt(texts)
    values = [spelt[cell] if isinstance(cell, str) else _listed(cell) for cell in cells]
    if any(map(is_annotations, values)):
        values = task_answers(values)
    plain = []
    for row, value in enumerate(_by_position(values)):
        try:
            plain.append(_plain(value))
        except (ValueError, TypeError, RecursionError):
            shown = reprlib.Repr()
            shown.maxstring = 80
            raise InputError(
                f"The labels of row {row + 1} cannot be read: {shown.repr(cells[row])[:100]}. The "
                "cell may have been cut short. Give a label, a list, shares or highlights; or "
                "name a field inside the cell, as in data.label=column.field"
            ) from None
    return plain


def pooled(cells: list[Any]) -> Any:
    """Several plain cells of one text, as one. Shares have no sum, so the last stand."""
    filled = [cell for cell in cells if not is_missing(cell)]
    if len(filled) < 2:
        return filled[0] if filled else None
    if any(isinstance(cell, Mapping) and not _is_boxes(cell) for cell in filled):
        return filled[-1]
    items = (item for cell in filled for item in _items(cell))
    return list({repr(item): item for item in items}.values())


def _listed(cell: Any) -> Any:
    return cell.tolist() if isinstance(cell, np.ndarray) else cell


def _spelt(texts: set[str]) -> dict[str, Any]:
    """What each text stands for. `[a, b]` is a list only in a column of such cells."""
    found = {text: read_written(text) for text in texts}
    unread = [text for text in texts if found[text] is text and text.strip()]
    if all(map(_BARE_LIST.fullmatch, unread)) and any("," in text for text in unread):
        found |= {text: text.strip()[1:-1].split(",") for text in unread}
    for text in unread:
        if text.lstrip().startswith(FASTTEXT_PREFIX):
            found[text] = text.split(FASTTEXT_PREFIX)[1:]
    return found


def _by_position(values: list[Any]) -> list[Any]:
    """Rows of ticks or of shares, such as [1, 0, 0], name their labels by place."""
    if not all(_is_flat(value) or is_missing(value) for value in values):
        return values
    rows = [value for value in values if _is_flat(value) and value]
    keys, widths = {item: tick_key(item) for row in rows for item in set(row)}, set(map(len, rows))
    boxes = {item for item, key in keys.items() if key in BOXES}
    ticked = [row for row in rows if boxes.issuperset(row)]
    # [0], [1] and [0, 1] may be lists of the labels 0 and 1, but those have no label twice.
    n_repeats = sum(len(set(row)) < len(row) for row in ticked)
    is_ticks = 2 * n_repeats > len(rows) or (
        len(ticked) == len(rows) and (n_repeats or widths == {2})
    )
    is_shares = all(isinstance(item, Real) for item in keys) and any(0 < item < 1 for item in keys)
    if not (is_ticks or is_shares):
        return values
    if len(widths) > 1 or not (is_shares or len(ticked) == len(rows)):
        usual = Counter(map(len, rows)).most_common(1)[0][0]
        odd = next(r for r in rows if len(r) != usual or not (is_shares or boxes.issuperset(r)))
        raise InputError(
            f"The labels are rows of {usual} ticks or shares, but row {values.index(odd) + 1} has "
            f"{str(odd)[:60]}. Give every row a number for each label."
        )
    if is_shares:
        return [dict(enumerate(value)) if _is_flat(value) else None for value in values]
    return [
        [at for at, box in enumerate(value) if keys[box] in TICKS] if _is_flat(value) else None
        for value in values
    ]


def _is_flat(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(map(isinstance, value, repeat(_SCALARS)))


def _plain(value: Any) -> Any:
    if isinstance(value, LISTS):
        return _shares(dict(value)) if _is_pairs(value) else list(_items(value))
    if not isinstance(value, Mapping):
        return _name(value)
    holder = _holder(value)
    if _edges(value) or holder == "taxonomy":
        return list(_items(value))
    # A topic that is called "value" or "name" has its share under that key.
    is_shares = holder is None or all(map(_is_share, value.values()))
    return _shares(value) if is_shares else _plain(value[holder])


def _name(value: Any) -> Any:
    if is_written_out(value):
        raise ValueError
    hash(value)
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _shares(value: Mapping[Any, Any]) -> Any:
    """Several ticks are a list, as they say nothing of proportions."""
    value = {name: share for name, share in value.items() if share is not None}
    if any(isinstance(share, LISTS | Mapping) for share in value.values()):
        raise ValueError
    if not _is_boxes(value):
        return value
    ticked = _ticked(value)
    return ticked if len(ticked) > 1 else dict.fromkeys(value, 0) | dict.fromkeys(ticked, 1)


def _is_boxes(value: Mapping[Any, Any]) -> bool:
    return all(tick_key(box) in BOXES for box in value.values())


def _ticked(boxes: Mapping[Any, Any]) -> list[Any]:
    return [name for name, box in boxes.items() if tick_key(box) in TICKS]


def _is_share(value: Any) -> bool:
    key = tick_key(value)
    return key in BOXES or bool(_SHARE.fullmatch(key))


def _is_pairs(value: Any) -> bool:
    """A Parquet map, from labels to their shares."""
    return len(value) > 0 and all(
        isinstance(pair, list | tuple)
        and len(pair) == 2
        and isinstance(pair[0], str)
        and isinstance(pair[1], Real)
        for pair in value
    )


def _holder(value: Mapping[Any, Any]) -> str | None:
    return next((key for key in HOLDERS if value.get(key) is not None), None)


def _edges(value: Mapping[Any, Any]) -> tuple[Any, Any] | None:
    for start, end in _SPAN_EDGES if _holder(value) else ():
        if value.get(start) is not None:
            return _whole(value[start]), _whole(value.get(end))
    return None


def _whole(offset: Any) -> Any:
    """An array holds one type, so [0, 5, "a"] may have become three texts."""
    return int(offset) if isinstance(offset, str) and offset.isdecimal() else offset


def _items(value: Any) -> Iterator[Any]:
    """The labels and the highlights in it, at any depth."""
    if isinstance(value, Mapping):
        yield from _inside(value)
    elif isinstance(value, LISTS):
        for item in map(_listed, value):
            if _is_span(item):
                item = dict(zip(("start", "end", "label"), item, strict=True))
            yield from _items(item)
    elif not is_missing(value):
        yield _name(value)


def _is_span(item: Any) -> bool:
    """As doccano and spaCy write one: [0, 5, "billing"]."""
    is_three = isinstance(item, list | tuple) and len(item) == 3
    return is_three and all(isinstance(_whole(edge), Real) for edge in item[:2])


def _inside(value: Mapping[Any, Any]) -> Iterator[Any]:
    holder, edges = _holder(value), _edges(value)
    if str(value.get("answer")) in ("reject", "ignore"):  # Prodigy judges each span too
        return
    if not edges and _is_boxes(value):
        names = _ticked(value)
    elif holder == "taxonomy":
        names = [" > ".join(map(str, _items(path))) for path in value[holder]]
    elif holder:
        names = list(_items(value[holder]))
    else:
        names = [dict(value)]  # is refused as a highlight, with the form of one
    if edges is None:
        yield from names
        return
    mood = {"sentiment": value["sentiment"]} if "sentiment" in value else {}
    for name in names or [None]:
        yield {"start": edges[0], "end": edges[1], "label": name, **mood}
