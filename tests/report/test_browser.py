"""One run that has every part of the page, opened in Chromium."""

import json
import re
import shutil

import numpy as np
import openpyxl
import pandas as pd
import pytest

import softnn
from softnn.report import documents, packing
from softnn.workflows.inputs import read_training_data

HOSTILE = '</script><img src=x onerror="document.title=1"><script>document.title=2</script>'
PRIVATE = "Ring 555 010 4477 or write to jo@zeta.org. The IRS  took my café\nmoney. Not fine. Fine."
FORMULA = '=HYPERLINK("x"); the first parcel, 配送が遅い'
FRAME = {"Experience": {"Staff": "customer service", "=Website": "website"}, "Money": ["billing"]}
# Each figure, and what the list says when it is clicked.
FOLLOW_ALL = """() => [...document.querySelectorAll("a.figure")].map((link) => {
  link.click();
  return [link.textContent, link.getAttribute("href"), document.getElementById("found").textContent];
})"""


@pytest.fixture(scope="module")
def table(months):
    rng, table = np.random.default_rng(0), months.replace({"label": {"returns": HOSTILE}})
    table.loc[:2, "text"] = [f"{table['text'][0]} Zebra {HOSTILE}", PRIVATE, FORMULA]
    table.loc[3, "text"] = " ".join(["The parcel came late again."] * 400)
    is_late = table["label"] == "delivery"
    return table.assign(
        label=table["label"].mask((table.index % 5 == 4) & (table.index < 480)),
        region=np.where(rng.random(len(table)) < 0.3 + 0.5 * is_late, "North", "South"),
        weight=rng.choice([0.8, 1, 1.5], len(table)),
        pleased=np.where(rng.random(len(table)) < 0.1 + 0.7 * is_late, "No", "Yes"),
    )


@pytest.fixture(scope="module")
def run(table, tiny_encoder, tmp_path_factory):
    return softnn.run_training(
        table,
        model="linear",
        model_options={"context": False},
        topics={"n_topics": 2},
        references=0,
        by=["date", "region"],
        outcome="pleased",
        weight="weight",
        codebook=FRAME,
        sentiment=tiny_encoder,
        out=tmp_path_factory.mktemp("page") / "run",
    )


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("Chromium is not on the PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        flags = ["--disable-background-networking", "--disable-ipc-flooding-protection"]
        yield driver.chromium.launch(executable_path=path, args=flags)


@pytest.fixture
def page(browser, run):
    """It may log nothing, and load nothing."""
    page, problems = browser.new_page(viewport={"width": 360, "height": 700}), []
    page.on("console", problems.append)
    page.on("pageerror", problems.append)
    page.on("request", lambda request: request.url[:4] == "http" and problems.append(request.url))
    page.goto((run.path / "report.html").as_uri())
    page.wait_for_selector(".document")
    yield page
    page.close()
    assert problems == []


def found(page):
    return int(page.inner_text("#found b").split()[0].replace(",", ""))


def downloaded(page, selector):
    with page.expect_download() as download:
        page.click(selector)
    return download.value.path()


def assert_figures_agree(page):
    followed = page.evaluate(FOLLOW_ALL)
    for figure, address, summary in followed:
        is_count = re.fullmatch(r"[\d,]+", figure)
        wanted = f"^{figure} text" if is_count else rf" {re.escape(figure)}( |$)"
        assert re.search(wanted, summary), address
    return {key for _, address, _ in followed for key in re.findall(r"([\w-]+)=", address)}


def test_every_figure_is_that_of_the_texts_that_it_opens(page):
    assert assert_figures_agree(page) == {
        *("topic", "by0", "by1", "letter", "theme", "status", "mood", "outcome"),
        *("not-topic", "not-by1", "not-letter"),
    }


def test_the_figures_are_those_of_the_runs_answers(page, run, table):
    answers = run.answers[run.answers["status"] != "no_text"]
    is_new = run.results.analysis.new.docs[answers.index]
    has = answers["topics"].map(lambda topics: "delivery" in topics) & ~is_new
    row = page.locator("#topic-table tr", has=page.get_by_text("delivery", exact=True))
    part, count, unhappy, _ = row.locator("a.figure").all_inner_texts()
    assert int(count) == has.sum()
    assert float(part[:-1]) == pytest.approx(
        100 * np.average(has, weights=answers["weight"]), abs=0.51
    )
    is_unhappy = answers["sentiment_delivery"][has] <= -0.095
    expected = np.average(is_unhappy, weights=answers["weight"][has])
    assert float(unhappy[:-1]) == pytest.approx(100 * expected, abs=0.51)

    row.get_by_text("delivery").click()
    page.select_option("#filter-by1", label="North")
    listed = pd.read_csv(downloaded(page, "#download-list"))
    assert sorted(listed["row"] - 1) == list(answers.index[has & (answers["region"] == "North")])
    own = table.loc[listed["row"] - 1]
    assert listed["date"].tolist() == own["date"].tolist()
    assert listed["label"].isna().tolist() == own["label"].isna().tolist()
    assert "Label: delivery · Model: delivery" in page.inner_text("#list")


def test_the_view_is_in_the_address(page):
    def state():
        controls = (page.input_value(name) for name in ("#topic", "#filter-by0", "#search"))
        return found(page), *controls

    states = [state()]
    for act in (
        lambda: (page.fill("#topic", "deliv"), page.press("#topic", "Enter")),
        lambda: page.select_option("#filter-by0", label="Feb 2025"),
        lambda: page.locator("#search").press_sequentially("parcel"),
    ):
        act()
        states.append(state())
    assert states[-1][1:] == ("delivery", "1", "parcel")
    assert (np.diff([own[0] for own in states]) < 0).all()
    page.reload()
    page.wait_for_selector(".document")
    page.emulate_media(media="print")
    assert "Topic: delivery; Search: parcel" in page.inner_text("#printed-filter")
    page.emulate_media(media="screen")
    for earlier in states[::-1]:
        page.wait_for_selector(f"#found b:text-matches('^{earlier[0]} ')")
        assert state() == earlier
        if earlier != states[0]:
            page.go_back()


def test_search(page, table):
    def hits(typed):
        page.fill("#search", typed)
        return found(page), page.locator("mark").all_inner_texts()

    assert hits("irs") == (1, ["IRS"])
    assert hits('"CAFE money" took') == (1, ["took", "café money"])
    assert hits('"money cafe"') == (0, [])
    assert hits("遅い") == (1, ["遅い"])
    assert hits("parcel")[0] == table["text"].str.contains(r"(?i)\bparcel\b").sum()
    assert hits("deliver*")[0] == table["text"].str.contains(r"(?i)\bdeliver").sum()
    assert hits("row 3")[0] == 1 and FORMULA[:10] in page.inner_text(".document")
    assert hits("7")[0] == 1 + table["text"].str.contains(r"\b7\b").sum()
    assert page.inner_text(".document").startswith("Row 7 ")
    assert hits("zebra")[0] == 1 and "onerror=" in page.inner_text(".document")
    assert page.title() == "DataFrame"


def test_downloads_and_the_workbook_hold_the_pages_tables(page, run):
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    book = openpyxl.load_workbook(run.path / "summary.xlsx")
    assert (
        page.locator("table").count() < page.locator("[data-table]").count() == len(book.worksheets)
    )
    assert "f" not in {cell.data_type for sheet in book for row in sheet for cell in row}
    sheet = pd.read_excel(run.path / "summary.xlsx", "Topics", engine="openpyxl")
    on_page = page.locator("#topic-table td:nth-child(4)").all_inner_texts()
    assert sheet["Texts"].tolist() == list(map(int, on_page))
    from_page = pd.read_csv(downloaded(page, "[data-table='0']"))
    pd.testing.assert_frame_equal(from_page.replace("'=Website", "=Website"), sheet, atol=1e-4)
    assert "'=Website" in from_page["Topic"].tolist()
    listed = pd.read_csv(downloaded(page, "#download-list")).set_index("row")["text"]
    assert listed[3] == f"'{FORMULA}" and "[number] or write to [e-mail]" in listed[2]


def test_corrections_survive_a_reload_and_find_their_sentences(page, table, tmp_path):
    for row, sentence, label in (
        (2, 0, "Staff › customer service"),
        (2, -1, "product quality"),
        (4, 2, "Money › billing"),
    ):
        page.fill("#search", f"row {row}")
        page.locator(".sentence").nth(sentence).click()
        page.select_option(".document select", label=label)
    page.reload()
    assert page.inner_text(".tag:has-text('✎')") == "✎ Money"
    path = shutil.copy(downloaded(page, "#download-corrections"), tmp_path / "corrections.csv")
    assert not re.search("4477|zeta", path.read_text("utf-8"))

    backwards = table[::-1].reset_index(drop=True)
    data = read_training_data(softnn.TrainOptions.of(backwards, corrections=path))
    private, long = (
        [
            (data.texts[row][own.start : own.end], own.label)
            for own in data.targets.marks[row].highlights
        ]
        for row in (len(table) - 2, len(table) - 4)
    )
    assert len(data.texts) == len(table) and data.targets.is_marked.sum() == 2
    assert private[0] == (PRIVATE.split(" The IRS")[0], "customer service")
    assert private[-2:] == [("Not fine.", table["label"][1]), ("Fine.", "product quality")]
    assert [at for at, (_, label) in enumerate(long) if label != table["label"][3]] == [2]


def test_a_packed_page_with_no_room_for_all_texts_still_counts_them_all(
    page, linear, held_out, monkeypatch, tmp_path
):
    monkeypatch.setattr(packing, "MOST_PLAIN", 0)
    monkeypatch.setattr(documents, "MOST_BYTES", 6000)
    texts, ratings = (
        held_out["text"] + " 👍",
        (held_out["label"] == "billing") * 2 + held_out.index % 3,
    )
    (tmp_path / "packed.html").write_text(linear.report(texts, outcome=ratings), "utf-8")
    page.goto((tmp_path / "packed.html").as_uri())
    page.wait_for_selector(".document")
    listed = pd.read_csv(downloaded(page, "#download-list")).set_index("row")["text"].sort_index()
    assert len(listed) == len(texts) > listed.count() > 10
    assert listed.dropna().tolist() == [
        " ".join(texts[row - 1].split()) for row in listed.dropna().index
    ]
    assert "outcome" in assert_figures_agree(page)


def test_the_first_screen_and_the_metrics_say_what_was_planted(page, run):
    findings = page.inner_text(".findings")
    assert "from 15 Jan 2025 to 30 Mar 2025" in findings and "lithium" in findings
    assert re.search(r"delivery rose from .* in Jan 2025 to .* in Feb 2025", findings)
    assert "delivery goes with more “No”" in findings
    assert not re.search("(?i)linear|F1|NPMI", page.inner_text("body"))
    drivers = json.loads((run.path / "metrics.json").read_text())["drivers"]
    assert [own["topic"] for own in drivers if own["is_named"] and own["effect"] > 0] == [
        "delivery"
    ]


def test_one_of_many_topics_is_found_by_typing(page, planted, rng, tmp_path):
    topics = np.repeat(range(24), np.arange(24) // 8 + 2)
    texts, labels = [planted.text(t, rng) for t in topics], [f"card_{t}_lost" for t in topics]
    model = softnn.SoftClassifier("dictionaries", language="en").fit(texts, labels)
    (tmp_path / "many.html").write_text(model.report(texts, labels), "utf-8")
    page.goto((tmp_path / "many.html").as_uri())
    names = page.locator("#topic-table a.name:visible")
    assert names.count() == 15 and "card_7_lost" not in names.all_inner_texts()
    page.fill("#find-topic", "LOST _7")
    assert names.all_inner_texts() == ["card_17_lost", "card_7_lost"]
    page.emulate_media(media="print")
    assert names.count() == 24
