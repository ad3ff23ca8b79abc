"""Label Studio's `annotations`: for each task, an entry for each person who opened it."""

from collections.abc import Mapping
from typing import Any

from softnn.core.errors import InputError, listing
from softnn.data.columns import column_key
from softnn.data.layouts.ticks import LISTS

_WITH_LABELS = ("choices", "labels", "taxonomy")  # not ratings, notes or relations


def is_annotations(cell: Any) -> bool:
    return isinstance(cell, LISTS) and any(map(_is_annotation, cell))


def of_question(cell: Any, name: str) -> list[dict[str, Any]] | None:
    """The annotations, with only their answers to one question."""
    key = column_key(name)
    return [
        {**one, "result": [own for own in _answers(one) if column_key(own.get("from_name")) == key]}
        for one in filter(_is_annotation, cell)
    ]


def questions(cells: list[Any]) -> list[str]:
    found = (_task_answers(cell) or () for cell in cells)
    return sorted({str(answer.get("from_name")) for answers in found for answer in answers})


def task_answers(cells: list[Any]) -> list[Any]:
    """None for a task that nobody has finished, and so for an empty list."""
    if len(names := questions(cells)) > 1:
        raise InputError(
            f"The annotations answer several questions: {listing(names)}. Name the one to "
            f"learn, as in data.label=annotations.{names[0]}"
        )
    return [
        _task_answers(cell) if is_annotations(cell) or _is_empty(cell) else cell for cell in cells
    ]


def _is_empty(cell: Any) -> bool:
    return isinstance(cell, LISTS) and len(cell) == 0


def _is_annotation(one: Any) -> bool:
    return isinstance(one, Mapping) and isinstance(one.get("result"), LISTS)


def _answers(annotation: Mapping[str, Any]) -> list[Any]:
    return [
        answer
        for answer in annotation["result"]
        if isinstance(answer, Mapping) and isinstance(answer.get("value"), Mapping)
        if any(answer["value"].get(key) is not None for key in _WITH_LABELS)
    ]


def _task_answers(cell: Any) -> list[Any] | None:
    """Those of everyone who finished it, unless one is marked as the ground truth."""
    every = filter(_is_annotation, cell if isinstance(cell, LISTS) else ())
    done = [one for one in every if one.get("was_cancelled") is not True]
    chosen = [one for one in done if one.get("ground_truth") is True] or done
    return [answer for one in chosen for answer in _answers(one)] if done else None
