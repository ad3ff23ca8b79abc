"""Several files, streams, stopped jobs, a cluster and launchers."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from softnn.data import grids, json_files, read, typed_files
from softnn.data.columns import named
from softnn.data.write import write_table
from softnn.workflows import parts, scoring

QUICK = "model=linear model.context=false references.size=0 topics=none"


def table_at(path):
    return read.read_table(Path(path), named("text"))


@pytest.fixture
def files(command, linear, held_out):
    linear.save("model")
    Path("in/later").mkdir(parents=True)
    rows = held_out.assign(id=[f"{n:03}" for n in held_out.index])
    write_table(rows[:60], Path("in/a.csv"))
    write_table(
        rows[50:100].rename(columns={"text": " Text"}).assign(extra=1), Path("in/b.parquet")
    )
    write_table(rows[100:], Path("in/later/c.jsonl"))
    return rows


@pytest.mark.parametrize("suffix", read.SUFFIXES)
def test_a_stream_of_several_files_is_one_table(command, files, linear, suffix, monkeypatch):
    for module in (grids, json_files, typed_files):
        monkeypatch.setattr(module, "ROWS_AT_A_TIME", 7)
    monkeypatch.setattr(scoring, "_ROWS_IN_A_BATCH", 10)
    assert "Skipped 10 rows" in command(
        f"predict checkpoint=model data.path=in data.id=ID out=all{suffix}"
    )
    found, expected = table_at(f"all{suffix}"), linear.annotate(files["text"])
    assert found["id"].tolist() == files["id"].tolist()
    assert [bool(cell) and cell == cell for cell in found["extra"]] == [
        50 <= n < 100 for n in files.index
    ]
    assert_frame_equal(
        found.filter(like="share_").astype(float), expected.filter(like="share_"), atol=1e-5
    )
    assert sorted(path.name for path in Path().iterdir()) == [f"all{suffix}", "in", "model"]


def test_types_and_keys_that_change_late_in_a_file(command, linear, monkeypatch):
    monkeypatch.setattr(json_files, "ROWS_AT_A_TIME", 2)
    monkeypatch.setattr(scoring, "_ROWS_IN_A_BATCH", 2)
    linear.save("model")
    rows = [{"text": "", "id": 2**60 + 1}] * 2 + [{"text": "late parcel", "id": "x", "more": 1.5}]
    Path("a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    command("predict checkpoint=model data.path=a.jsonl out=b.parquet")
    found = pd.read_parquet("b.parquet")
    assert (found["id"].tolist(), found["more"][2]) == ([str(2**60 + 1)] * 2 + ["x"], 1.5)


def test_sentences_and_a_report(command, files, linear):
    command(
        "predict checkpoint=model data.path=in/a.csv unit=sentence out=s.parquet report.path=r.html report.by=label"
    )
    found = pd.read_parquet("s.parquet")
    assert [files["text"][r.row][r.start : r.end] for r in found.itertuples()] == found[
        "text"
    ].tolist()
    assert (found["id"].astype(int) == found["row"]).all()
    assert_frame_equal(
        found.filter(like="share_"), linear.sentences(files["text"][:60]).filter(like="share_")
    )
    assert "How groups differ" in Path("r.html").read_text()
    assert "report.path" in command(
        "predict checkpoint=model data.path=in report.path=r.html", fails=True
    )
    assert "report.path" in command(
        "predict checkpoint=model data.path=in report.by=label", fails=True
    )


def test_a_stopped_job_carries_on(command, files, monkeypatch):
    import softnn.predict

    expected = command("predict checkpoint=model data.path=in out=whole").splitlines()[:7]
    score, scored = parts.Part.score, []

    def stopping(part, model):
        scored.append(part.source.path.name)
        if len(scored) == 3:
            raise KeyboardInterrupt
        score(part, model)

    monkeypatch.setattr(parts.Part, "score", stopping)
    assert softnn.predict.main(["checkpoint=model", "data.path=in", "out=out"]) == 130
    assert not Path("out").exists()
    os.utime("in/a.csv", (1, 1))  # a file that changed is scored again
    assert command("predict checkpoint=model data.path=in out=out").splitlines()[:7] == expected
    assert scored[3:] == ["a.csv", "c.jsonl"]
    assert all(
        Path("out", name).read_bytes() == Path("whole", name).read_bytes()
        for name in ("a.csv", "later/c.jsonl")
    )
    Path("out/mine.txt").write_text("mine")
    assert "never replaced" in command(
        "predict checkpoint=model data.path=in out=out overwrite=true", fails=True
    )
    assert "inside the input" in command(
        "predict checkpoint=model data.path=in out=in/out", fails=True
    )


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_a_cluster_gives_the_same_output_though_a_worker_is_killed(command, linear, held_out):
    distributed = pytest.importorskip("distributed")
    linear.save("model")
    Path("in").mkdir()
    for number in range(8):
        held_out.sample(1500, replace=True, random_state=number).to_parquet(f"in/{number}.parquet")
    command("predict checkpoint=model data.path=in out=alone.csv")
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        patch.dict(os.environ),
        distributed.LocalCluster(
            n_workers=2, worker_dashboard_address="127.0.0.1:0", **options
        ) as cluster,
    ):
        finished = []

        def kill():
            deadline = time.monotonic() + 120
            while not list(Path().glob(".*.parts/*.json")) and time.monotonic() < deadline:
                time.sleep(0.005)
            finished.append(len(list(Path().glob(".*.parts/*.json"))))
            os.kill(cluster.workers[0].pid, signal.SIGKILL)

        (killer := threading.Thread(target=kill)).start()
        command(
            f"predict checkpoint=model data.path=in cluster.address={cluster.scheduler_address} out=cluster.csv"
        )
        killer.join()
    assert 0 < finished[0] < 8
    assert Path("cluster.csv").read_bytes() == Path("alone.csv").read_bytes()


@pytest.mark.parametrize("launcher", ["joblib hydra.launcher.n_jobs=2", "submitit_local"])
def test_launchers_give_what_one_process_does(command, launcher):
    pytest.importorskip("submitit")
    line = f"train -m {QUICK} data.per_class=20 seed=0,1"
    command(f"{line} out=alone")
    arguments = [
        sys.executable,
        "-m",
        "softnn",
        *f"{line} hydra/launcher={launcher} out=out".split(),
    ]
    ended = subprocess.run(arguments, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    alone, launched = (
        pd.read_csv(f"{out}/sweep.csv").drop(columns="seconds") for out in ("alone", "out")
    )
    assert_frame_equal(alone, launched, atol=1e-4)
    assert sorted(path.name for path in Path("out").iterdir()) == [
        "0",
        "1",
        "report.html",
        "sweep.csv",
    ]


@pytest.mark.skipif(bool(shutil.which("srun")), reason="it would submit real jobs")
def test_slurm_is_ready_but_says_when_it_is_missing(command, capsys):
    pytest.importorskip("submitit")
    import softnn.train

    assert (
        softnn.train.main(["-m", "hydra/launcher=slurm", "hydra.launcher.partition=a", "seed=0,1"])
        == 1
    )
    assert "srun" in capsys.readouterr().err
    assert "train -m" in command("train hydra/launcher=joblib", fails=True)


def test_names_stay_from_month_to_month(command, single, short_training):
    single[:400].assign(id=np.arange(400)).to_csv("jan.csv", index=False)
    single[380:].assign(id=np.arange(380, 520) * 1.0).to_excel("feb.xlsx", index=False)
    assert "520 rows" in command(
        'train "data.path=[jan.csv,feb.xlsx]" data.id=id model=linear references.size=0 out=run'
    )
    command("predict checkpoint=run data.path=feb.xlsx subtopics=true out=feb.csv")
    found, topics = pd.read_csv("feb.csv").dropna(subset="subtopic"), pd.read_csv("run/topics.csv")
    assert set(zip(found["predicted"], found["subtopic"], strict=True)) <= set(
        zip(topics["class"], topics["name"], strict=True)
    )
