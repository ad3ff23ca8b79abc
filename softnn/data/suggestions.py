"""Highlights as suggestions, in the forms that Label Studio and doccano import."""

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from xml.sax.saxutils import quoteattr

import pandas as pd

from softnn.core.atomic import atomic_file
from softnn.core.errors import InputError, check_choice
from softnn.data.cells import cells_of, plain
from softnn.data.dataset import with_answers
from softnn.data.highlights import Highlight

Row = dict[str, Any]  # `text`, `label` with its highlights, and the user's other columns


def _label_studio(row: Row) -> Row:
    """The names are those of its template for named entities. It counts characters as we do."""
    data = {name: cell for name, cell in row.items() if name != "label"}
    result = [
        {
            "id": f"s{number}",
            "from_name": "label",
            "to_name": "text",
            "type": "labels",
            "value": {"start": start, "end": end, "text": row["text"][start:end], "labels": [name]},
        }
        for number, (start, end, name, _) in enumerate(row["label"])
    ]
    return {"data": data, "predictions": [{"model_version": "softnn", "result": result}]}


def _doccano(row: Row) -> Row:
    """It counts as a browser does, an emoji twice."""

    def units(place: int) -> int:
        if row["text"].isascii():
            return place
        return len(row["text"][:place].encode("utf-16-le", "surrogatepass")) // 2

    return row | {
        "label": [[units(start), units(end), name] for start, end, name, _ in row["label"]]
    }


def _label_studio_advice(classes: list[Any]) -> str:
    labels = "".join(f"<Label value={quoteattr(str(name))}/>" for name in classes)
    return (
        "Import it into a Label Studio project whose labelling interface is:\n"
        f'<View><Labels name="label" toName="text">{labels}</Labels>'
        '<Text name="text" value="$text"/></View>\nGive its JSON export as data.corrections.'
    )


def _doccano_advice(classes: list[Any]) -> str:
    return (
        "Import it as JSONL into a doccano project for sequence labelling that allows overlapping "
        "spans. Export only the approved documents, unzip them, and give them as data.corrections."
    )


class Tool(NamedTuple):
    suffix: str
    task: Callable[[Row], Row]
    advice: Callable[[list[Any]], str]


TOOLS = {
    "label_studio": Tool(".json", _label_studio, _label_studio_advice),
    "doccano": Tool(".jsonl", _doccano, _doccano_advice),
}


def check_tool(name: str, out: str | Path | None) -> None:
    check_choice("export", name, TOOLS)
    suffix = TOOLS[name].suffix
    if out is None or Path(out).suffix.lower() != suffix:
        raise InputError(f"export={name} writes one {suffix} file. Name it: out=tasks{suffix}")


def suggested(rows: pd.DataFrame, text: str, sentences: pd.DataFrame) -> pd.DataFrame:
    """The rows that have a text, with a highlight for each topic of each of its `sentences`."""
    highlights: list[list[Highlight]] = [[] for _ in range(len(rows))]
    columns = (sentences[name].tolist() for name in ("row", "start", "end", "topics"))
    for row, start, end, topics in zip(*columns, strict=True):
        highlights[row] += [Highlight(start, end, str(name)) for name in topics]
    own = pd.DataFrame({"text": list(map(str, rows[text])), "label": highlights}, dtype=object)
    return with_answers(rows.drop(columns=text), own).iloc[sentences["row"].unique()]


def write_suggestions(tables: Iterable[pd.DataFrame], path: Path, tool: str) -> None:
    """Whole or not at all. The tables are those of `suggested`."""
    is_array = TOOLS[tool].suffix == ".json"
    with atomic_file(path) as scratch, scratch.open("w", encoding="ascii", newline="") as file:
        file.write("[" * is_array)
        for number, task in enumerate(map(TOOLS[tool].task, _rows(tables))):
            file.write("," * (is_array and number > 0) + json.dumps(task, default=plain) + "\n")
        file.write("]\n" * is_array)


def _rows(tables: Iterable[pd.DataFrame]) -> Iterator[Row]:
    for table in tables:
        for cells in zip(*(cells_of(column) for _, column in table.items()), strict=True):
            yield dict(zip(table.columns, cells, strict=True))
