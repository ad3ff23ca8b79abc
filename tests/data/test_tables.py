import openpyxl
import pandas as pd
import pytest

from softnn import InputError
from softnn.data.dataset import Columns, Dataset, predicted_shares, true_shares, with_answers
from softnn.data.read import as_paths
from softnn.data.sources import open_sources
from softnn.data.write import write_table

ROWS = [
    ["007", "Café: it’s late, again", "NA"],
    ["12345678901234567890", 'a "big"\nbill; sadly', "null"],
]
CLEAN = pd.DataFrame(ROWS, columns=["id", "text", "label"])


def read(path):
    return Dataset.of(open_sources(as_paths(path), ("text",)), Columns())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("above", ["", "sep={}\r\n", "Survey, March\n\n"])
def test_delimited_files_as_people_save_them(tmp_path, encoding, delimiter, above):
    path = tmp_path / "table.CSV"
    path.write_bytes(
        (above.format(delimiter) + CLEAN.to_csv(index=False, sep=delimiter) + "\n\n").encode(
            encoding
        )
    )
    assert read(path).table.values.tolist() == ROWS


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_late_first_accent(tmp_path, encoding):
    path = tmp_path / "table.csv"
    path.write_bytes(
        ("text,label\n" + "the parcel was late,a\n" * 100_000 + "café était fermé,b\n").encode(
            encoding
        )
    )
    assert read(path).texts().iloc[-1] == "café était fermé"


def test_one_column_keeps_its_commas_and_blank_rows(tmp_path):
    (tmp_path / "a.txt").write_text('Text\nlate, again\n\n"wet, too"\n')
    assert read(tmp_path / "a.txt").texts().tolist() == ["late, again", "", "wet, too"]


def test_a_workbook_with_a_title_on_a_later_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Data")
    for row in (["Survey"], [], ["id", " Text ", "label"], *ROWS):
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx").texts().tolist() == CLEAN["text"].tolist()
    book.copy_worksheet(sheet)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="Sheet, Data, Data Copy"):
        read(tmp_path / "a.xlsx")


def test_a_folder_of_texts(tmp_path):
    for name in ("billing/1.txt", "delivery/2.txt", "delivery/.hidden"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"about {name}")
    dataset = read(tmp_path)
    assert dataset.texts().tolist() == ["about billing/1.txt", "about delivery/2.txt"]
    assert dataset.targets().classes == ["billing", "delivery"]


def test_several_files_join_by_column_name(tmp_path):
    (tmp_path / "a.csv").write_text("text,label\none,x\n")
    (tmp_path / "b.jsonl").write_text('{"Label": ["x", "y"], "TEXT": "two"}\n')
    dataset = read([tmp_path / "a.csv", tmp_path / "b.jsonl"])
    assert dataset.texts().tolist() == ["one", "two"]
    assert dataset.targets().is_list.tolist() == [False, True]


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".jsonl", ".parquet"])
def test_what_is_written_reads_back(tmp_path, suffix):
    risky = ["=1+1", "'=kept", "@home", "-dash", "+33 1", "-5", "it's"]
    table = pd.concat([CLEAN, pd.DataFrame({"id": "x", "text": risky, "label": "a"})])
    write_table(table, tmp_path / f"a{suffix}")
    assert read(tmp_path / f"a{suffix}").table.values.tolist() == table.values.tolist()


def test_no_cell_becomes_a_formula(tmp_path):
    table = pd.DataFrame({"=name": ["=1+1", "-5", "@x"]})
    write_table(table, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text("utf-8").split() == ["\ufeff'=name", "'=1+1", "-5", "'@x"]
    write_table(table, tmp_path / "a.xlsx")
    assert {cell.data_type for (cell,) in openpyxl.load_workbook(tmp_path / "a.xlsx").active} == {
        "s"
    }


def test_a_failed_write_keeps_the_earlier_file(tmp_path):
    write_table(CLEAN, tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="32,767"):
        write_table(pd.DataFrame({"text": ["x" * 40_000]}), tmp_path / "a.xlsx")
    assert [path.name for path in tmp_path.iterdir()] == ["a.xlsx"]
    assert len(read(tmp_path / "a.xlsx").table) == 2


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("a.csv", b"", "no rows"),
        ("a.csv", b"text,label\n", "no rows"),
        ("a.csv", b"body,label\nx,y\n", "no column 'text'. Its columns are: body, label"),
        ("a.csv", b"Text,TEXT\nx,y\n", "Several columns match"),
        ("a.csv", b"text,label\nlate, again,y\n", "Row 1 .* more cells"),
        ("a.csv", b'text,label\n"open,y\nnext,z\n', "quotation mark"),
        ("a.csv", b"\x89PNG\r\n\x1a\n\0\0\0\0", "not a text file"),
        ("a.xlsx", b"text,label", "not a workbook"),
        ("a.parquet", b"PAR1", "not whole Parquet"),
        ("a.jsonl", b'{"text": "a"}\n[1]\n', "Line 2"),
        ("a.doc", b"text", "cannot read a.doc"),
    ],
)
def test_bad_files_name_their_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path / name).texts()


def test_predictions_are_never_the_truth_and_nothing_is_lost():
    def answers(share):
        fixed = {"predicted": ["a"], "status": "ok", "confidence": 1, "topics": "a"}
        return pd.DataFrame(fixed | {"share_a": share, "share_b": 1 - share})

    once = with_answers(pd.DataFrame({"share_a": [0.25], "share_b": 0.75}), answers(0.5))
    twice = with_answers(once, answers(1.0))
    assert twice.columns.is_unique
    assert twice.shape[1] == 14
    assert predicted_shares(twice).values.tolist() == [[1, 0]]
    assert true_shares(once).values.tolist() == true_shares(twice).values.tolist() == [[0.25, 0.75]]
    assert true_shares(with_answers(pd.DataFrame({"text": ["x"]}), answers(0.5))) is None


def test_other_ways_to_save_the_same_table(tmp_path):
    import gzip
    import zipfile

    table = pd.DataFrame({"text": ["très tard", "NA"], "label": ["a", "b"]})
    table.to_json(tmp_path / "a.json", orient="records", indent=2)
    table.to_json(tmp_path / "a.ndjson.gz", orient="records", lines=True)
    table.to_excel(tmp_path / "a.xlsm", index=False)
    (tmp_path / "a.CSV.gz").write_bytes(
        gzip.compress("text;label\ntrès tard;a\n  \nNA;b\n".encode())
    )
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = ("".join(map(cell.format, row)) for row in (table.columns, *table.to_numpy()))
    sheet = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr("content.xml", f'<table:table table:name="a">{sheet}</table:table>')
    for path in sorted(tmp_path.iterdir()):
        assert read(path).table.to_numpy().tolist() == table.to_numpy().tolist(), path
    (tmp_path / "b.csv.gz").write_bytes(gzip.compress(b"text\na\n")[:-6])
    with pytest.raises(InputError, match="gzip"):
        read(tmp_path / "b.csv.gz")
