import html
import re
from pathlib import Path

import numpy as np
import pytest

import softnn
from softnn.report.privacy import blanked, masked


def words_on(page):
    """Those of the text, the attributes and the embedded data, without the images."""
    return html.unescape(re.sub(r'"data:[^"]*"|<wbr>', "", page)).lower()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("電話は０９０－１２３４－５６７８です", "電話は[number]です"),
        ("090ー1234ー5678", "[number]"),
        ("4111\n1111\t1111 \r\n  1111.", "[number]."),
        ("to jane%40example.com.", "to [e-mail]."),
        ("ｊａｎｅ＠ｅｘａｍｐｌｅ．ｃｏｍ", "[e-mail]"),
        ("josé@münchen.example", "[e-mail]"),
        ("请发邮件到jane@example.com谢谢你们", "请发邮件到[e-mail]谢谢你们"),
        ("用户@例子.中国", "[e-mail]"),
        (
            "See https://example.com/reset/aB3x?token=s3cret&u=jo@x.org.",
            "See https://example.com/[link].",
        ),
        ("example.com/a?token=s3cret 好", "example.com/a[link] 好"),
        ("点击example.com?token=s3cret谢谢", "点击example.com[link]谢谢"),
        ("06.12.34.56.78 or 0221/12/03/25", "[number] or [number]"),
        ("$4111111111111111", "$[number]"),
        ("$ 555 010 4477", "$ [number]"),
        ("Call 5550104 $20", "Call [number] $20"),
        ("12/03/2025 555-010-4477", "12/03/2025 [number]"),
        ("123-45-6789, 20-12-34, 192.168.10.25", "[number], [number], [number]"),
    ],
)
def test_what_is_masked(text, expected):
    assert (masked(text), len(blanked(text))) == (expected, len(text))


@pytest.mark.parametrize(
    "text",
    [
        "{$3300.00} and $150000, or $1500-2000 (3300.00)",
        "1.250.000,50 € ou 125 000 euros, USD 250000, 150000円",
        "12/03/2025 10:30, 2025-03-12, 31.01.25, 03/2025, 2019–2023",
        "01/02/2025-03/04/2025 in export_20250115.csv",
        "Why? It is 2+2=4 @ https://example.com.",
    ],
)
def test_what_is_not_masked(text):
    assert masked(text) == text


def test_labels_groups_and_titles_are_masked(command, single):
    labels = {"billing": "ann@zeta.org", "delivery": "bo@zeta.org", "returns": "call 555 010 4477"}
    single = single[:200]
    table = single.replace({"label": labels}).assign(
        agent=np.resize(["cy@zeta.org", "x"], len(single))
    )
    table.loc[:9, "label"] = "ann@zeta.org"
    table.to_csv("5550104477.csv")
    command(
        "train data.path=5550104477.csv model=linear model.context=false references.size=0 report.by=agent out=out"
    )
    page = words_on(Path("out/report.html").read_text("utf-8"))
    assert not re.search("zeta|4477", page)
    assert '"[e-mail] (2)"' in page and "call [number]" in page


def signed(table, signature):
    texts, rows = table["text"].copy(), table.index[table["label"] == "billing"][:25]
    texts[rows] += f" {signature}"
    return texts, np.where(table.index.isin(rows) | (table.index % 2 == 0), "2025-02", "2025-01")


@pytest.mark.parametrize(
    "name", ["Sarah Miller", "sarah miller", "Zbigniew Oyelaran", "Vladimir Obama"]
)
def test_no_name_shows_without_texts(linear, single, name):
    texts, months = signed(single, name)
    usual, none = (
        words_on(linear.report(texts, by=months, carry=carry)) for carry in ("all", "none")
    )
    for word in name.lower().split():
        assert f'"word">{word}<' in usual and word not in none
    assert '"word">parcel<' in none


@pytest.mark.parametrize("model", ["clusters", "dictionaries"])
def test_found_topics_are_named_without_names_and_addresses(single, held_out, model):
    signature = " Sarah Miller Mohela zelda@quuxmail.org "
    single = single[:200]
    texts = single["text"].mask(
        single["label"] == "billing", single["text"].str.replace(r"\.|$", signature, regex=True)
    )
    pipeline = softnn.SoftClassifier(model, n_topics=4).fit(texts)
    pipeline.fit_subtopics(texts)
    assert re.search("sarah|miller", " ".join(pipeline.classes_).lower())
    usual, none = (words_on(pipeline.report(texts, carry=c)) for c in ("all", "none"))
    assert '"word">mohela<' in usual and not re.search("zelda|quuxmail", usual)
    assert not re.search("sarah|miller|mohela|zelda|quuxmail", none)
    assert not re.search("zelda|quuxmail", words_on(pipeline.report(held_out["text"])))
