import subprocess
import sys
from datetime import datetime
from pathlib import Path
from unittest.mock import Mock

import pandas as pd
import pytest

from softnn.core.claims import Claim
from softnn.workflows import output

QUICK = "data.path=a.csv model=linear model.context=false references.size=0 topics=none"
PREDICT = "predict checkpoint=model data.path="


def tree(folder="."):
    return sorted(path.as_posix() for path in Path(folder).rglob("*") if path.is_file())


@pytest.fixture
def files(command, linear, held_out):
    linear.save("model")
    for name in ("a.csv", "b.csv"):
        held_out.groupby("label").head(4).to_csv(name, index=False)


@pytest.mark.parametrize(
    "line, theirs, kept",
    [
        (f"train {QUICK} out=out", "out/review.xlsx", "out_2/shares.csv"),
        (f"train -m {QUICK} seed=0 out=out", "out/0/notes.txt", "out/0_2/shares.csv"),
        (f"train -m {QUICK} seed=0 out=out", "out/sweep.csv", "out/sweep_2.csv"),
        ("evaluate checkpoint=model data.path=a.csv out=out", "out/x", "out_2/shares.csv"),
        ("generate size=5 out=out.csv", "out.csv", "out_2.csv"),
        (f"{PREDICT}a.csv out=out.csv overwrite=true", "out.csv", "out_2.csv"),
        (f"{PREDICT}[a.csv,b.csv] out=out.csv", "out.csv", "out_2.csv"),
        (f"{PREDICT}[a.csv,b.csv] out=out", "out/a.csv", "out_2/b.csv"),
        (f"{PREDICT}a.csv report.path=r.html", "r.html", "r_2.html"),
    ],
)
def test_what_is_saved_during_a_run_stays(command, files, monkeypatch, line, theirs, kept):
    publish = Claim.publish

    def save_first(claim):
        Path(theirs).parent.mkdir(parents=True, exist_ok=True)
        Path(theirs).write_text("mine")
        monkeypatch.setattr(Claim, "publish", publish)
        publish(claim)

    monkeypatch.setattr(Claim, "publish", save_first)
    said = command(line)
    assert Path(theirs).read_text() == "mine"
    assert Path(kept).stat().st_size > 40
    assert "_2" in said.partition("The result is in ")[2]
    assert not list(Path().rglob(".*"))


def test_a_report_may_go_inside_the_folder_of_tables(command, files):
    command(f"{PREDICT}[a.csv,b.csv] out=out report.path=out/r.html")
    assert tree("out") == ["out/a.csv", "out/b.csv", "out/r.html", "out/r.summary.xlsx"]


@pytest.mark.parametrize("is_edited", [False, True])
def test_overwrite_covers_only_what_was_there_at_the_start(tmp_path, is_edited):
    review = tmp_path / "out" / "review.xlsx"
    review.parent.mkdir()
    review.write_text("blank")
    with Claim(review.parent, overwrite=True) as out:
        out.scratch.mkdir()
        (out.scratch / review.name).write_text("new")
        if is_edited:
            review.write_text("filled in")
        out.publish()
    found = [Path(name).read_text() for name in tree(tmp_path)]
    assert found == (["filled in", "new"] if is_edited else ["new"])


def test_runs_that_start_in_one_second_get_a_folder_each(command, monkeypatch):
    monkeypatch.setattr(output, "datetime", Mock(now=lambda: datetime(2026, 1, 1)))
    with output.output_folder(None, False, []), output.output_file(None, False, [], "a.csv"):
        command("generate size=5")
    assert tree() == ["outputs/2026-01-01_00-00-00_3/references.csv"]


@pytest.mark.parametrize("name", ["out.csv", "outputs/earlier/shares.csv"])
def test_a_live_run_is_left_alone_and_a_killed_one_is_cleared(command, name):
    script = (
        "from pathlib import Path; from softnn.core.claims import Claim\n"
        f"with Claim(Path({name!r})) as out: out.scratch.write_text('half'); print(flush=True); input()"
    )
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as other:
        other.stdout.readline()
        before = tree()
        assert "another run" in command(f"generate size=5 out={name}")
        assert tree() == sorted([*before, name.replace(".csv", "_2.csv")])
        other.kill()
    Path(".out.csv.0123abcd.partial").touch()
    command("generate size=6")
    assert not list(Path().glob("outputs/*/.*"))
    assert command("generate size=7 out=out.csv").endswith("topics.\n\nWrote out.csv\n")
    assert len(pd.read_csv("out.csv")) == 7
    assert not list(Path().rglob(".*"))


def test_evaluate_reads_each_text_once(command, files, monkeypatch):
    from softnn.pipeline.pipeline import Pipeline

    read, sizes = Pipeline.read, []
    monkeypatch.setattr(Pipeline, "read", lambda s, c: sizes.append(len(c)) or read(s, c))
    command("evaluate checkpoint=model data.path=a.csv references.size=0")
    assert sizes == [24]
