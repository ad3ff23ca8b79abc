"""Highlights and sets of codes, through the files and the commands."""

import json
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import softnn
from softnn.data.corrections import read_corrections, write_review
from softnn.data.write import write_chunks
from softnn.workflows.inputs import read_training_data

QUICK = "model=linear topics=none"


def span(start, end, label):
    return {"start": start, "end": end, "label": label}


def read(data, **options):
    return read_training_data(softnn.TrainOptions.of(data, **options))


def spans(targets):
    return [one and [own[:3] for own in one.highlights] for one in targets.marks]


@pytest.fixture
def mixed():
    labels = [[span(0, 5, "a;1"), span(6, 11, "é")], [], ["é", "c"], "c", None, []]
    return pd.DataFrame({"text": [f"Late. Torn. {n}" for n in "uvwxyz"], "label": labels})


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "jsonl", "parquet"])
@pytest.mark.parametrize("rows", [[0, 1, 2, 3, 4, 5], [0, 1, 4, 5]])
def test_every_format_reads_back_the_same(tmp_path, mixed, suffix, rows):
    table, path = mixed.iloc[rows], tmp_path / f"a.{suffix}"
    write_chunks([table[:-1], table[-1:]], path)
    found, expected = read(path, label_separator=";").targets, read(table).targets
    assert found.classes == expected.classes
    assert spans(found) == spans(expected)
    assert_allclose(found.shares, expected.shares)


def test_options_keep_the_highlights(mixed):
    assert spans(read(mixed, per_class=1).targets).count([]) == 1
    assert spans(read(mixed.assign(id=[1, 2, 2, 2, 2, 2]), id="id").targets) == [
        [(0, 5, "a;1"), (6, 11, "é")],
        [],
    ]
    partial = read(mixed, unmarked="unknown").targets
    assert partial.is_read.tolist() == [True, False, True, True, False, False]
    assert partial.marks[0].is_partial


@pytest.mark.parametrize("line", ["train", "generate", "evaluate predictions=a.csv"])
def test_wrong_offsets_name_the_row_of_the_table(command, mixed, line):
    mixed.assign(label=[*mixed["label"][:5], [span(40, 50, "c")]]).to_csv("a.csv")
    said = command(f"{line} data.path=a.csv", fails=True)
    assert "Row 6 of a.csv has a highlight from 40 to 50" in said


def test_corrected_highlights_join_the_tables_own(tmp_path, mixed):
    texts = ["  Late.   Torn. u", "Late. Torn. y", " Some other text"]
    labels = [[span(10, 15, "c")], [span(0, 5, "c")], [span(1, 5, "d")]]
    pd.DataFrame({"text": texts, "label": labels}).to_csv(path := tmp_path / "a.csv")
    again = tmp_path / "review.xlsx"
    none = pd.DataFrame(columns=["label", "suggestion", "text"])
    write_review(again, none, read_corrections(path, "text", "label"), ["c", "d"])
    for corrections in (path, again):
        data = read(mixed, corrections=corrections)
        first = [(0, 5, "a;1"), (6, 11, "c")]
        assert spans(data.targets) == [first, [], None, None, [(0, 5, "c")], [], [(1, 5, "d")]]
        assert data.texts[-1] == texts[-1]
        assert data.targets.is_wholly_marked.nonzero()[0].tolist() == [0, 1, 5]


def test_drop_downs_give_a_text_several_codes(tmp_path, mixed):
    path, rows = tmp_path / "review.xlsx", mixed.assign(label=None, suggestion="c")
    write_review(path, rows[["label", "suggestion", "text"]], None, ["c", "d", "e"])
    book = openpyxl.load_workbook(path)
    lists = book.active.data_validations.dataValidation
    assert [str(one.sqref) for one in lists] == ["A2:A7", "D2:D7", "E2:E7"]
    for cell, code in {"A6": "c", "D6": "d", "E6": "e", "E7": "d"}.items():
        book.active[cell] = code
    book.save(path)
    found = read(mixed, corrections=path).targets.over(["c", "d", "e"])
    assert_allclose(found.shares[4:, :3], [[1 / 3] * 3, [0, 1, 0]])


def test_the_examples_highlights_have_its_labels():
    for text, labels, marks in softnn.load_example().itertuples(index=False):
        assert {one["label"] for one in marks} == set(labels)
        assert all(one["end"] <= len(text) for one in marks)


def test_evaluate_and_score_agree_on_highlights(command):
    rows = softnn.load_example()[-150:].reset_index(drop=True)
    rows.loc[len(rows)] = ["Hello there. Have a lovely weekend, all of you.", [], []]
    rows.assign(part=(["test", "train", "train"] * 51)[:151]).to_json("a.json", orient="records")
    line = "data.path=a.json data.label=highlights data.split=part"
    said = command(f"train {line} {QUICK} out=run")
    assert "no topic" in said
    assert "mixed sentences" not in said
    assert "your own" in command(f"evaluate {line} predictions=run/shares.csv", fails=True)
    command("predict checkpoint=run data.path=a.json out=shares.csv")
    command(f"evaluate {line} predictions=shares.csv out=files")
    test = rows[::3]
    answers = softnn.load("run").annotate(test["text"])
    expected = softnn.score(test["highlights"], answers, texts=test["text"])
    own, files = (
        json.loads(Path(out, "metrics.json").read_text())["scores"]["real"]
        for out in ("run", "files")
    )
    assert own["linear"]["n"] == files["shares"]["n"] == 51
    for found in (own["linear"], files["shares"]):
        for metric in ("share_error", "mention_micro_f1"):
            assert found[metric] == pytest.approx(expected[metric], abs=1e-4)
    for scores in (own, files):
        assert all(0 < row["jensen_shannon"] < 1 for row in scores.values())
        assert scores["commonest answer"]["share_error"] > 1.5 * expected["share_error"]


def test_sets_of_codes_get_no_share_error(command, example):
    rows = pd.concat([example[example["label"].str.len() > 1], example[:60]]).drop_duplicates(
        "text"
    )
    run = softnn.run_training(rows, model="linear", topics="none", out="run")
    assert list(run.scores) == ["real"]
    assert run.scores["real"]["share_error"].isna().all()
    assert "share error" not in run.report.lower()
    assert list(run.figures) == ["micro_f1", "macro_f1"]
    f1 = run.scores["real"]["mention_micro_f1"]
    assert f1["linear"] > f1["commonest answer"] + 0.2
    assert set(run.metrics["codes"]["linear"]) == set(run.model.classes_)


def test_the_review_suggests_every_topic(linear):
    found = linear.review(["My card was charged twice. The courier lost my parcel."], size=1)
    assert set(found["topics"][0]) == {"billing", "delivery"}
