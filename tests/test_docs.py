"""The commands and the Python that the docs show, run as they stand."""

import re
import shlex
import shutil
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import softnn
from softnn.embeddings.pretrained import ENGLISH

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NEED_SERVERS = ("cluster.address", "slurm")  # test_scale.py has these


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [
        shlex.join(shlex.split(line, comments=True)[1:])
        for line in lines
        if line.startswith("softnn ")
    ]


@pytest.fixture
def readers_files(command, single, linear):
    table = single.assign(id=single.index, date=pd.date_range("2025-01-01", periods=520, freq="3h"))
    table.rename(columns={"text": "Comment", "label": "Topic", "date": "Date"}).to_excel(
        "feedback.xlsx"
    )
    Path("new.csv").write_text("Comment\nThe parcel never came.\n")
    Path("test.csv").write_text(
        "text,label\nMy parcel vanished.,delivery\nA wrong invoice.,billing\n"
    )
    Path("exports").mkdir()
    for name, rows in (("january", table[:260]), ("february", table[240:]), ("labelled", single)):
        rows.to_csv(f"{name}.csv", index=False)
        rows.to_csv(f"exports/{name}.csv", index=False)
    references = softnn.generate_references(single["text"], single["label"], size=40)
    references.to_csv("truth.csv")
    for name in ("mine", "theirs"):
        linear.annotate(references["text"]).to_csv(f"{name}.csv")
    shutil.copytree(ROOT / "examples", "examples")


def label_the_review(path, example):
    truth, book = (
        dict(zip(example["text"], example["label"], strict=True)),
        openpyxl.load_workbook(path),
    )
    for label, _, text, *_ in book.active.iter_rows(min_row=2):
        label.value = ";".join(truth[text.value])
    book.save(path)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if commands(page) and page.stem != "benchmarks"],
    ids=lambda page: page.name,
)
def test_commands(page, command, readers_files, linear, example, hub, request):
    if page.name != "README.md":
        request.getfixturevalue("short_training")
    lines = [line for line in commands(page) if not any(word in line for word in NEED_SERVERS)]
    if any("model=descriptions" in line for line in lines):
        hub(ENGLISH)
    if not any("out=outputs/model" in line for line in lines):
        linear.save("outputs/model")
    for block in blocks(page, "yaml"):
        if named := re.match(r"# (\S+\.yaml)\n", block):
            Path(named[1]).write_text(block)
    for line in lines:
        if corrections := re.search(r"data\.corrections=(\S+)", line):
            label_the_review(corrections[1], example)
        assert "Wrote " in command(line)
    if page.name == "no-labels.md":
        rows = pd.read_csv("outputs/corrected/shares.csv")
        assert sum(map(list.__contains__, example["label"], rows["predicted"])) > 0.85 * len(rows)


def test_python(command, short_training):
    scope = {}
    for block in (block for page in PAGES for block in blocks(page, "python")):
        exec(block, scope)
    assert '"predicted":"delivery"' in scope["handle"]("The parcel never came.")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
        assert (page.parent / target).exists()
        if anchor:
            titles = re.findall(
                r"(?m)^#+ (.*)", (page.parent / target if target else page).read_text()
            )
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]
