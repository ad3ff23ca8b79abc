"""What survey and labelling tools export is read as the plain table of the same texts."""

import json
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from softnn import InputError
from softnn.workflows.options import DataOptions, ReportOptions
from softnn.workflows.reading import how_read, read_dataset

TEXTS = [
    "The bus came late again.",
    "My ticket cost too much.",
    "Every seat was torn.",
    "We waited for an hour.",
    "Fares went up in May.",
    "The cushions are damp.",
    "It was late. It was dear, too.",
    "Dear fares. Hard seats.",
]
NAMES = ["delay", "fare", "seat"]
LISTS = [[name] for name in NAMES * 2] + [["delay", "fare"], ["fare", "seat"]]
FIRSTS = [own[0] for own in LISTS]
SINGLES = [[name] for name in FIRSTS]
TICKS = [[int(name in own) for name in NAMES] for own in LISTS]
GRIDS = [".csv", ".tsv", ".xlsx"]
FORMATS = [*GRIDS, ".jsonl", ".json", ".parquet"]


@pytest.fixture
def save(tmp_path):
    def saved(table, suffix):
        """A list of rows, the header first, or a mapping of columns. pandas writes it."""
        is_rows = isinstance(table, list)
        table = pd.DataFrame(table[1:], columns=table[0]) if is_rows else pd.DataFrame(table)
        path = tmp_path / f"export{suffix}"
        if suffix in (".csv", ".tsv"):
            table.to_csv(path, index=False, sep="," if suffix == ".csv" else "\t")
        elif suffix == ".xlsx":
            table.to_excel(path, index=False)
        elif suffix == ".parquet":
            table.to_parquet(path)
        else:
            table.to_json(
                path, orient="records", lines=suffix == ".jsonl", indent=suffix == ".json"
            )
        return path

    return saved


def read(path, **options):
    return read_dataset(DataOptions(path, **options))


def labels_of(dataset):
    targets = dataset.required_targets("")
    return [[targets.classes[at] for at in np.flatnonzero(row)] for row in targets.shares]


def check(path, lists=LISTS, **options):
    dataset = read(path, **options)
    assert dataset.texts().tolist() == TEXTS
    assert labels_of(dataset) == lists
    return " ".join(how_read(dataset, dataset.targets()))


def qualtrics(with_ids):
    ids = [[json.dumps({"ImportId": name}) for name in ("start", "_id", "QID7", "QID8")]]
    return [
        ["StartDate", "ResponseId", "Q7", "Theme"],
        ["Date de début", "ID de réponse", "How was your trip?", "Main theme"],
        *(ids * with_ids),
        *(["2026-02-01 08:00", "R_x", *row] for row in zip(TEXTS, FIRSTS, strict=True)),
    ]


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("with_ids", [True, False])
def test_qualtrics(save, suffix, with_ids):
    path = save(qualtrics(with_ids), suffix)
    assert "Qualtrics" in check(path, SINGLES, text="Q7", label="Theme")
    check(path, SINGLES, text="how was your trip?", label="Theme")
    check(path, SINGLES, text="Q7", label="Main theme")


def test_qualtrics_without_its_own_columns_and_as_a_dataframe(save):
    rows = [row[2:] for row in qualtrics(False)]
    check(save(rows, ".csv"), SINGLES, text="Q7", label="Theme")
    check(pd.DataFrame(rows[1:], columns=rows[0]), SINGLES, text="Q7", label="Theme")


def test_a_first_answer_that_asks_something_is_no_header(save):
    path = save({"Q1": ["Why so late?", *TEXTS], "label": ["delay", *FIRSTS]}, ".csv")
    assert len(read(path, text="Q1").table) == 9


@pytest.mark.parametrize("suffix", GRIDS)
def test_survey_monkey_with_a_box_for_each_answer(save, suffix):
    rows = [
        ["Respondent ID", "Any remarks?", "About what?", "", "", ""],
        ["", "Open-Ended Response", *NAMES, "Other (please specify)"],
        *(
            [n, text, *(name if name in own else "" for name in NAMES), "the driver" * (n == 2)]
            for n, (text, own) in enumerate(zip(TEXTS, LISTS, strict=True), 1)
        ),
    ]
    path = save(rows, suffix)
    assert "SurveyMonkey" in check(path, text="Any remarks?", label="About what?")
    check(path, text="Open-Ended Response", label=NAMES)


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize(
    "on, off", [(1, 0), ("x", None), ("Yes", "No"), (True, False), (1.0, None), ("TRUE", "NA")]
)
def test_tick_columns(save, suffix, on, off):
    boxes = {name: [on if name in own else off for own in LISTS] for name in NAMES}
    path = save({"text": TEXTS} | boxes, suffix)
    check(path, label="[delay, fare,SEAT]")
    with pytest.raises(InputError, match=r'"data.label=\[delay,fare,seat\]"'):
        read(path).required_targets("")


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
@pytest.mark.parametrize("filler", ["NA", None, "-", "None", "0"])
def test_code_columns(save, suffix, filler):
    seconds = [[*own, filler][1] for own in LISTS]
    path = save({"text": TEXTS, "Code 1": FIRSTS, "Code 2": seconds}, suffix)
    check(path, label=["Code 1", "Code 2"])
    with pytest.raises(InputError, match=r"\[Code 1,Code 2\]"):
        read(path).required_targets("")


def test_several_columns_of_numbers(save):
    def given(first, second):
        return read(save({"text": "a", "p": first, "q": second}, ".csv"), label="[p,q]")

    assert labels_of(given([1, 12, 3], [3, 0, 0])) == [["1", "3"], ["12"], ["3"]]
    assert given(["25%", "1"], ["0,75", ""]).targets().shares.tolist() == [[0.25, 0.75], [1, 0]]
    assert given([30, 100], [70, 0]).targets().shares[0].tolist() == [0.3, 0.7]
    for first, second in (([1, 2, 2], [2, 2, 1]), (["x", "x", "maybe"], ["", "x", "x"])):
        with pytest.raises(InputError, match="a box for each label, but row"):
            given(first, second).targets()
    with pytest.raises(InputError, match="no column 'r'"):
        read(save({"text": ["a"], "p": 1, "q": 0}, ".csv"), label="[p,r]")


def test_a_column_may_be_named_like_a_list(save):
    check(save({"text": TEXTS, "[a,b]": FIRSTS, "a": 1, "b": 0}, ".csv"), SINGLES, label="[a,b]")


@pytest.mark.parametrize("suffix", GRIDS)
def test_repeated_columns(save, suffix):
    rows = [["Comment", "Labels", "Comment", "Labels"]]
    rows += [["Late.", "delay", "Dear.", "fare"], ["", "seat", "Torn.", ""]]
    path = save(rows, suffix)
    for given in (path, pd.read_csv(save(rows, ".csv"))):
        dataset = read(given, text="Comment", label="Labels")
        assert dataset.texts().tolist() == ["Late.\n\nDear.", "Torn."]
        assert labels_of(dataset) == [["delay", "fare"], ["seat"]]


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize(
    "cell",
    [
        list,
        np.array,
        lambda own: {"choices": own},
        lambda own: [{"id": 7, "name": name} for name in own],
        lambda own: {name: float(name in own) for name in NAMES},
        lambda own: {name: name in own for name in NAMES},
        lambda own: {"cats": dict.fromkeys(own, 1)},
        lambda own: [{"result": [{"from_name": "q", "value": {"choices": own}}]}],
    ],
)
def test_labels_in_a_cell(save, suffix, cell):
    check(save({"text": TEXTS, "label": list(map(cell, LISTS))}, suffix))


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize(
    "kind", [list, np.array, lambda row: np.array(row, float), lambda row: list(map(str, row))]
)
def test_ticks_by_position(save, suffix, kind):
    path = save({"text": TEXTS, "label": list(map(kind, TICKS))}, suffix)
    check(path, [list(map(NAMES.index, own)) for own in LISTS])


@pytest.mark.parametrize("separator", ["#", ";", ", ", " | ", " "])
def test_joined_labels_are_asked_about(save, separator):
    path = save({"text": TEXTS, "label": list(map(separator.join, LISTS))}, ".csv")
    with pytest.raises(InputError, match=r"label_separator=.*label_separator=none"):
        read(path).targets()
    check(path, label_separator=separator.strip() or " ")
    assert len(read(path, label_separator="none").targets().classes) == 5


def test_labels_with_levels_are_whole(save):
    labels = ["bus#late", "bus#dirty", "tram#late", "tram#dirty", "bus", "fares, passes"]
    assert len(read(save({"text": "a", "label": labels}, ".csv")).targets().classes) == 6


def task(text, *annotations):
    results = [{"result": own, "was_cancelled": not own} for own in annotations]
    guess = [{"result": [{"from_name": "topic", "value": {"choices": ["guess"]}}]}]
    return {"data": {"text": text, "wave": "a"}, "annotations": results, "predictions": guess}


def choices(name, own):
    return {"from_name": name, "type": "choices", "value": {"choices": own}}


@pytest.mark.parametrize("suffix", [".json", ".jsonl", ".parquet", ".csv"])
def test_label_studio(save, suffix):
    pairs = zip(TEXTS, LISTS, strict=True)
    tasks = [
        task(text, [], [choices("topic", own), choices("mood", ["sad"])]) for text, own in pairs
    ]
    path = save(pd.DataFrame(tasks).to_dict("list"), suffix)
    check(path, text="data.text", label="annotations.topic")
    with pytest.raises(InputError, match=r"mood, topic.*data\.label=annotations\."):
        read(path, text="data.text", label="annotations").targets()
    for wrong in ("text", "text" if suffix == ".csv" else "data"):
        with pytest.raises(InputError, match=r"data\.text=data\.text"):
            read(path, text=wrong)
    assert read_dataset(DataOptions(path, "data.text"), report=ReportOptions(by="data.wave")).has(
        "data.wave"
    )


@pytest.mark.parametrize("suffix", [".json", ".csv", ".xlsx"])
@pytest.mark.parametrize(
    "span",
    [
        lambda start, end, name: [start, end, name],
        lambda start, end, name: {"start_offset": start, "end_offset": end, "label": name},
        lambda start, end, name: {"start": start, "end": end, "label": name, "token_start": 0},
        lambda start, end, name: {"start": start, "end": end, "labels": [name], "text": "…"},
        lambda start, end, name: {
            "result": [{"value": {"start": start, "end": end, "labels": [name]}}]
        },
    ],
)
def test_spans_are_highlights(save, suffix, span):
    cell = [span(0, 12, "delay"), span(13, 30, "fare")]
    marks = read(save({"text": [TEXTS[6]], "label": [cell]}, suffix)).targets().marks
    assert [one[:3] for one in marks[0].highlights] == [(0, 12, "delay"), (13, 30, "fare")]


def test_a_task_that_nobody_finished_is_unlabelled(save):
    marked = [{"value": {"start": 0, "end": 3, "labels": ["delay"]}}]
    tasks = [task("Late", marked), task("Skipped", []), task("Unopened")]
    path = save(pd.DataFrame(tasks).to_dict("list"), ".json")
    targets = read(path, text="data.text", label="annotations").targets()
    assert targets.is_read.tolist() == [True, False, False]


@pytest.mark.parametrize("indent", [None, 1])
def test_rows_inside_a_document(tmp_path, indent):
    path, table = tmp_path / "a.json", pd.DataFrame({"text": TEXTS, "label": LISTS})
    rows = table.to_dict("records")
    for whole in (
        *(json.loads(table.to_json(orient=way)) for way in ("columns", "split", "index", "table")),
        table.to_dict("list"),
        {"count": 8, "users": [{"id": 1}] * 9, "page": {"tickets": rows}},
    ):
        path.write_text(json.dumps(whole, indent=indent))
        check(path)
    path.write_text(json.dumps({"old": rows[:2], "new": rows}, indent=indent))
    with pytest.raises(InputError, match=r"old, new.*data\.text=old\.text"):
        read(path)
    check(path, text="new.text")


@pytest.mark.parametrize("suffix", FORMATS)
def test_prodigy(save, suffix):
    rows = [
        [text, name, "accept" if name in own else "reject"]
        for text, own in zip(TEXTS, LISTS, strict=True)
        for name in NAMES
    ]
    rows = [["text", "label", "answer"], *rows, ["Pardon?", "fare", "ignore"]]
    assert "15 rows rejected" in check(save(rows, suffix))


@pytest.mark.parametrize("suffix", FORMATS)
def test_rows_with_one_id_and_text_pool_their_labels(save, suffix, monkeypatch):
    monkeypatch.setattr("softnn.data.grids.ROWS_AT_A_TIME", 3)
    rows = [[n, TEXTS[n], own[1]] for n, own in enumerate(LISTS) if own[1:]]
    rows += [[0, "An earlier wording.", "seat"], *zip(range(8), TEXTS, FIRSTS, strict=True)]
    said = check(save([["id", "text", "label"], *rows], suffix), id="id")
    assert "1 row whose data.id" in said
    assert "2 rows with the same text" in said


def test_a_later_file_replaces_a_rows_labels(save):
    paths = [save({"id": [1], "text": "a", "label": x}, f"_{x}.jsonl") for x in ("old", "new")]
    assert labels_of(read(paths, id="id")) == [["new"]]


def test_a_hugging_face_folder(tmp_path):
    kind = {"_type": "ClassLabel", "names": NAMES}
    features = {"label": kind, "labels": {"_type": "Sequence", "feature": kind}}
    about = {"huggingface": json.dumps({"info": {"features": features}})}
    (tmp_path / "data").mkdir()
    for name in ("README.md", "LICENSE", "dataset_infos.json", "data/notes.txt"):
        (tmp_path / name).write_text("{}")
    numbers = [list(map(NAMES.index, own)) for own in LISTS]
    table = pa.table({"text": TEXTS, "label": [0, 1, 2, -1] * 2, "labels": numbers}, metadata=about)
    pq.write_table(table, tmp_path / "data" / "train.parquet")
    assert "2 with no label" in check(tmp_path, [["delay"], ["fare"], ["seat"], []] * 2)
    check(tmp_path, label="labels")


def test_a_partitioned_table(tmp_path):
    table = pd.DataFrame({"text": TEXTS, "label": [f"{x}/é" for x in FIRSTS], "zone": "007"})
    table.to_parquet(folder := tmp_path / "run=1.parquet", partition_cols=["zone", "label"])
    found = read(folder).table
    assert sorted(found[table.columns].values.tolist()) == sorted(table.values.tolist())
    assert found.shape[1] == 3


def test_merged_cells(tmp_path):
    book = openpyxl.Workbook()
    rows = [[], [None, "text", "label"], [None, "a", "x"], [None, "b"], [None, "c"], [None, "d"]]
    for row in rows:
        book.active.append(row)
    book.active.merge_cells("C3:C5")
    book.save(tmp_path / "a.xlsx")

    def cell(text, more=""):
        return f'<table:table-cell office:value-type="string"{more}><text:p>{text}</text:p></table:table-cell>'

    covered = "<table:covered-table-cell/>"
    rows = [cell("text") + cell("label"), cell("a") + cell("x", ' table:number-rows-spanned="3"')]
    rows += [cell("b") + covered, cell("c") + covered, cell("d")]
    spaces = (
        f'xmlns:{x}="urn:oasis:names:tc:opendocument:xmlns:{x}:1.0"'
        for x in ("office", "table", "text")
    )
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as ods:
        ods.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        ods.writestr("META-INF/manifest.xml", "<manifest/>")
        sheet = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
        ods.writestr(
            "content.xml", f'<table:table {" ".join(spaces)} table:name="a">{sheet}</table:table>'
        )
    for name in ("a.xlsx", "a.ods"):
        assert labels_of(read(tmp_path / name)) == [["x"]] * 3 + [[]]


@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_files_put_end_to_end(tmp_path, mark):
    header, *rows = qualtrics(True)
    table, path = pd.DataFrame(rows, columns=header), tmp_path / "a.csv"
    halves = [table[:6], table.drop(index=range(2, 6))]
    path.write_text("".join(mark + half.to_csv(index=False, quoting=1) for half in halves), "utf-8")
    assert "3 rows with the header again" in check(path, SINGLES, text="Q7", label="Theme")
    path.write_text("text,label\na,x\nlabel,text\ny,b\n")
    with pytest.raises(InputError, match="another order"):
        read(path)


@pytest.mark.parametrize(
    "line", ["{labels} {text}", "{labels}\t{text}", "{text} {labels}", "{labels} , {text}"]
)
def test_fasttext(tmp_path, line):
    prefixed = [" ".join(f"__label__{name}" for name in own) for own in LISTS]
    lines = [line.format(labels=own, text=text) for own, text in zip(prefixed, TEXTS, strict=True)]
    (tmp_path / "train.txt").write_text("\r\n".join(lines))
    check(tmp_path / "train.txt")
    check(tmp_path)
    pd.DataFrame({"text": TEXTS, "label": prefixed}).to_csv(tmp_path / "a.tsv", sep="\t")
    check(tmp_path / "a.tsv")


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_spss_and_stata(tmp_path, suffix):
    import pyreadstat

    table = pd.DataFrame({"id": range(8), "q1": TEXTS, "label": list(map(NAMES.index, FIRSTS))})
    getattr(pyreadstat, f"write_{suffix}")(
        table,
        str(path := tmp_path / f"a.{suffix}"),
        column_labels={"q1": "Any remarks?"},
        variable_value_labels={"label": dict(enumerate(NAMES))},
    )
    check(path, SINGLES, text="Any remarks?")
    assert list(map(str, read(path, text="q1").table["id"])) == list("01234567")
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match="cannot be read"):
        read(path)


@pytest.mark.parametrize("suffix", GRIDS)
@pytest.mark.parametrize("stop", [".", ""])
def test_a_missing_header(save, suffix, stop):
    rows = [[text[:-1] + stop, name] for text, name in zip(TEXTS, FIRSTS, strict=True)]
    with pytest.raises(InputError, match=r"header .* missing"):
        read(save(rows, suffix))


def test_a_plain_file_is_said_in_two_lines(save):
    dataset = read(save({"text": [*TEXTS, ""], "label": [*LISTS[:-1], None, None]}, ".jsonl"))
    assert how_read(dataset, dataset.targets()) == [
        "Read 8 texts from export.jsonl, column 'text'. 1 more row had no text.",
        "Found 3 labels in 'label': delay (3), fare (3), seat (2). Texts: 1 with several labels; 1 with no label.",
    ]
