"""Sentences go to Label Studio and doccano as suggestions, and come back as corrections."""

import json
from pathlib import Path

import pandas as pd
import pytest

from softnn import InputError, SoftClassifier
from softnn.data.corrections import read_corrections, with_corrections

LATE, TWICE = "My parcel is a week late 😡😡.", "You charged my card twice."
TEXTS = [f" {LATE} {TWICE}", "", f"<p>{TWICE}</p>"]
EXPECTED = [[(LATE, "delivery"), (TWICE, "billing")], [(TWICE, "billing")]]


@pytest.fixture
def exported(command, linear):
    linear.save("model")
    pd.DataFrame({"Comment": TEXTS, "label": "mine", "key": "A-1"}).to_csv("new.csv", index=False)

    def run(tool, out):
        line = f"predict checkpoint=model data.path=new.csv data.text=Comment unit=sentence export={tool}"
        assert f"out=tasks{Path(out).suffix}" in command(f"{line} out=a.csv", fails=True)
        return command(f"{line} out={out}"), Path(out).read_text()

    return run


def corrected(path):
    more, targets = with_corrections(TEXTS, None, read_corrections(path, "Comment", "Topic"))
    assert not more
    return [
        [(text[start:end], name) for start, end, name, _ in marks.highlights]
        for text, marks in zip(TEXTS, targets.marks, strict=True)
        if marks
    ]


def test_label_studio(exported):
    said, written = exported("label_studio", "tasks.json")
    tasks = json.loads(written)
    assert '<Label value="billing"/>' in said
    assert tasks[1]["data"] == {"input_label": "mine", "key": "A-1", "text": TEXTS[2]}
    assert tasks[1]["predictions"][0]["result"] == [
        {
            "id": "s0",
            "from_name": "label",
            "to_name": "text",
            "type": "labels",
            "value": {"start": 3, "end": 3 + len(TWICE), "text": TWICE, "labels": ["billing"]},
        }
    ]
    with pytest.raises(InputError, match="no column 'label'"):
        corrected("tasks.json")  # suggestions are no truth
    tasks[0]["annotations"], tasks[1]["annotations"] = tasks[0]["predictions"], []
    Path("export.json").write_text(json.dumps(tasks))
    assert corrected("export.json") == EXPECTED[:1]


def test_doccano(exported):
    tasks = list(map(json.loads, exported("doccano", "tasks.jsonl")[1].splitlines()))

    def as_a_browser_cuts(text, start, end):
        return text.encode("utf-16-le")[2 * start : 2 * end].decode("utf-16-le")

    assert [
        [(as_a_browser_cuts(task["text"], start, end), name) for start, end, name in task["label"]]
        for task in tasks
    ] == EXPECTED
    assert corrected("tasks.jsonl") == EXPECTED


def test_fit_asks_about_joined_labels():
    with pytest.raises(InputError, match=r"str.split\('#'\)"):
        SoftClassifier().fit(["a", "b", "c"], pd.Series(["x", "y", "x#y"]))
