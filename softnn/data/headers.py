"""The rows under a header that are part of it, as survey tools write them."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from softnn.data.columns import column_key

# A reader's chunk may list, under this key of its `attrs`, what else each column is called.
OTHER_NAMES = "softnn_other_names"
ROWS_TO_JUDGE = 50

_QUESTION_NUMBER = re.compile(r"q(?:id)?\d[\w.#]*")
_QUALTRICS_NUMBERS = {"startdate", "enddate", "recordeddate", "progress", "duration (in seconds)"}
_QUALTRICS_QUESTIONS = {"response id", "responseid", "recorded date", "response type"}
_MONKEY_IDS = {"respondent id", "respondentid", "respondent_id", "collector id", "collector_id"}
_MONKEY_KINDS = {"open-ended response", "response"}
_UNNAMED = re.compile(r"(?:column_\d+|unnamed: \d+)?")
_FREE_TEXT = re.compile(r"specify|préciser|angeben|especifi|^other$|^comments?$")

Rows = Sequence[Sequence[Any]]


class Header(NamedTuple):
    names: list[str]
    other_names: dict[str, list[str]]  # such as each column's question
    n_rows: int = 0  # under the names
    tool: str = ""


def read_header(names: list[str], rows: Rows) -> Header:
    """`rows` are the first under the names, with None for an empty cell."""
    keys = list(map(column_key, names))
    typed = [["" if cell is None else str(cell).strip() for cell in row] for row in rows]
    if not typed or len(typed[0]) != len(names):
        return Header(names, {})
    if _has_import_ids(typed[0]):
        return Header(names, {}, 1, "Qualtrics")
    has_ids = len(typed) > 1 and _has_import_ids(typed[1])
    if has_ids or _are_questions(keys, typed):
        questions = {name: [own] for name, own in zip(names, typed[0], strict=True) if own}
        return Header(names, questions, 1 + has_ids, "Qualtrics")
    if _are_answer_kinds(keys, typed[0]):
        return _survey_monkey(names, typed[0])
    return Header(names, {})


def looks_like_data(rows: Rows) -> bool:
    """Whether the first row is one like the others: a sentence, or with a cell that comes again."""
    first, *others = (["" if cell is None else str(cell).strip() for cell in row] for row in rows)
    others = [row for row in others if len(row) == len(first) and row != first]
    is_sentence = any(len(cell.split()) > 3 and cell[-1] in ".!" for cell in first)
    recurs = any(cell and cell == row[at] for row in others for at, cell in enumerate(first))
    is_long = any(len(cell.split()) > 2 and cell[-1] not in "?:" for cell in first)
    return (is_sentence and not any("?" in cell for cell in first)) or (recurs and is_long)


def _has_import_ids(row: list[str]) -> bool:
    return any(cell.startswith("{") and "ImportId" in cell[:14] for cell in row)


def _are_questions(keys: list[str], rows: list[list[str]]) -> bool:
    """In any language, Qualtrics has words in this row above its dates and numbers."""
    first, others = rows[0], [row for row in rows[1:] if len(row) == len(keys)]
    if not others or not ("responseid" in keys or any(map(_is_numbered, keys))):
        return False
    if _QUALTRICS_QUESTIONS.intersection(map(column_key, first)):
        return True

    def stands_out(at: int) -> bool:
        below = [row[at] for row in others if row[at]]
        if not first[at] or not below or re.search(r"\d", first[at]):
            return False
        if keys[at] in _QUALTRICS_NUMBERS:
            return all(re.search(r"\d", cell) for cell in below)
        is_coded = 2 * len(set(below)) <= len(below) and first[at] not in below
        return is_coded and asks

    # With its own columns deleted, only the questions are left to tell by.
    asks = all(first) and any(
        _is_numbered(key) and cell.endswith("?") for key, cell in zip(keys, first, strict=True)
    )
    return any(map(stands_out, range(len(keys))))


def _is_numbered(key: str) -> bool:
    return bool(_QUESTION_NUMBER.fullmatch(key) or key == "v1")


def _are_answer_kinds(keys: list[str], row: list[str]) -> bool:
    ids = [cell for key, cell in zip(keys, row, strict=True) if key in _MONKEY_IDS]
    kinds = set(map(column_key, row)) - {""}
    has_gaps = any(map(_UNNAMED.fullmatch, keys))
    is_plain = "open-ended response" in kinds and len(keys) > 1
    return is_plain or (bool(ids) and not any(ids) and bool(kinds & _MONKEY_KINDS or has_gaps))


def _survey_monkey(names: list[str], parts: list[str]) -> Header:
    """A question with several boxes names only the first of its columns."""
    is_further = [bool(_UNNAMED.fullmatch(column_key(name))) for name in names]
    renamed, others, question = [], {}, ""
    for at, (name, part) in enumerate(zip(names, parts, strict=True)):
        question = question if is_further[at] else name
        if part and question and any(is_further[at : at + 2]):
            is_free = is_further[at] and _FREE_TEXT.search(column_key(part))
            is_whole = column_key(part) in _MONKEY_KINDS
            name = question if is_whole else f"{question} - {part}"
            others[name] = [part] if is_free or is_whole else [part, question]
        elif part:
            others[name] = [part]
        renamed.append(name)
    return Header(renamed, others, 1, "SurveyMonkey")
