import zipfile
from xml.etree import ElementTree

import pandas as pd
import pytest

from softnn import InputError
from softnn.data.columns import named
from softnn.data.corrections import write_review
from softnn.data.read import read_table
from softnn.data.write import write_table


def read(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(path, named("text"))


def with_quotes(layout, opens, closes):
    texts = [f"Remark number {n} here" for n in range(60)]
    texts[5] = opens
    if closes:
        texts[closes] = 'A screen of 15"'
    header = layout.format(id="id", text="text", label="label")
    return texts, "\n".join(
        [header, *(layout.format(id=n, text=t, label="a") for n, t in enumerate(texts))]
    )


@pytest.mark.parametrize("closes", [6, 10, 50, None])
@pytest.mark.parametrize("opens", ['"Great service', '"Heated" they say'])
@pytest.mark.parametrize("layout", ["{text},{label}", "{id},{text}", "{id};{text};{label}"])
def test_a_stray_quote_is_an_error_with_its_line(tmp_path, layout, opens, closes):
    with pytest.raises(InputError, match="line 7 "):
        read(tmp_path / "a.csv", with_quotes(layout, opens, closes)[1])


@pytest.mark.parametrize("layout", ["{text}", "{text}, {label}"])
def test_a_stray_quote_among_lines_that_read_like_prose(tmp_path, layout):
    with pytest.raises(InputError, match="line 7 "):
        read(tmp_path / "a.csv", with_quotes(layout, '"Great service', 50)[1])


@pytest.mark.parametrize("closes", [50, None])
@pytest.mark.parametrize("opens", ['"Great service', '"Heated" they say'])
def test_bare_quotes_between_tabs_are_text(tmp_path, opens, closes):
    texts, content = with_quotes("{text}\t{label}", opens, closes)
    assert read(tmp_path / "a.tsv", content)["text"].tolist() == texts


@pytest.mark.parametrize("columns", [["text"], ["text", "label"], ["id", "text", "label"]])
@pytest.mark.parametrize(
    "texts",
    [
        ["Hi,\n\nit is late, again.\nSo, no.\nRegards,\nJo"],
        ["I paid $1,000\nthanks"],
        ["late, wet\nslow, rude"],
        ["late,again\nthanks", "one\ntwo"],
        ["a table:\n" + "a,1\n" * 40 + "end"],
    ],
)
def test_real_line_breaks_stay(tmp_path, columns, texts):
    table = pd.DataFrame({"id": "1", "text": ["fine", *texts], "label": "a"})[columns]
    assert read(tmp_path / "a.csv", table.to_csv(index=False))["text"].tolist()[1:] == texts


def test_indented_lines_stay(tmp_path):
    table = pd.DataFrame({"text": ["\tone\n\ttwo\n\tthree\n\tfour\nJo"], "label": "a"})
    assert read(tmp_path / "a.tsv", table.to_csv(index=False, sep="\t")).equals(
        table.astype(object)
    )


@pytest.mark.parametrize("bad", [b"caf\xc3", b"caf\xe9 noir", b"it\x92s", b"\xe2\x80"])
@pytest.mark.parametrize("text", ["très tard", "очень поздно", "太晚了"])
@pytest.mark.parametrize("n_before", [3, 300])
def test_one_bad_byte_is_an_error_with_its_line(tmp_path, bad, text, n_before):
    good = f"{text},a\n".encode()
    with pytest.raises(InputError, match=f"line {n_before + 2} "):
        read(tmp_path / "a.csv", b"text,label\n" + good * n_before + bad + b",b\n" + good)


@pytest.mark.parametrize(
    "text, encoding",
    [
        ("包裹来得太晚了，客服也没有回复我的问题。", "gbk"),
        ("荷物の到着がとても遅れました。", "cp932"),
        ("Посылка пришла очень поздно, и никто не ответил.", "cp1251"),
    ],
)
def test_code_pages_are_no_damage(tmp_path, text, encoding):
    content = f"text;label\n{text};a\n{text};b\n".encode(encoding)
    assert read(tmp_path / "a.csv", content)["text"].tolist() == [text] * 2


def test_a_workbook_is_valid_xml_whatever_its_texts(tmp_path):
    odd = "a" + "".join(map(chr, [*range(32), 0xD800, 0xDFFF, 0xFFFE, 0xFFFF])) + "z😀"
    table = pd.DataFrame([[odd, [odd], odd]], dtype=object)
    table.columns = pd.Index(["text", "label", odd], dtype=object)
    write_table(table, tmp_path / "a.xlsx")
    write_review(tmp_path / "b.xlsx", table.replace("\ud800\udfff", "", regex=True), None, [odd])
    for path in tmp_path.iterdir():
        with zipfile.ZipFile(path) as book:
            for name in book.namelist():
                ElementTree.fromstring(book.read(name))
        assert read_table(path, named("text"))["text"][0].endswith("z😀")
