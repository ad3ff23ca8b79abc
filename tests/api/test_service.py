"""The library as a guest in someone's process, and with someone's own model."""

import contextlib
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import softnn
from softnn.models import registry

OWN_MODEL = Path(__file__).parents[2] / "examples" / "own_model"
GUEST = """
import csv, logging, os, random, sys, warnings
import numba, numpy, pandas, sklearn.base, threadpoolctl, torch

def refuse(event, arguments):
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR) and arguments[0] != os.devnull
    if writes or event in ("os.mkdir", "socket.connect"):
        raise PermissionError(event)

def state():
    pools = {pool["filepath"]: pool["num_threads"] for pool in threadpoolctl.threadpool_info()}
    return pools, (
        random.getstate(), numpy.random.get_state()[1].tolist(), torch.get_rng_state().tolist(),
        torch.get_num_threads(), torch.is_grad_enabled(), logging.root.level,
        list(logging.root.handlers), csv.field_size_limit(), dict(os.environ), numpy.geterr(),
    )

pools, before = state()
sys.dont_write_bytecode = True
sys.addaudithook(refuse)
import softnn
model = softnn.load(sys.argv[1])
assert model.annotate(["The parcel came late."])["predicted"][0] == "delivery"
assert len(softnn.load_example()) > 600
assert state()[1] == before and pools.items() <= state()[0].items()
"""


def test_it_loads_offline_and_read_only_prints_nothing_and_changes_nothing(cnn, tmp_path):
    cnn.save(tmp_path)
    ended = subprocess.run([sys.executable, "-c", GUEST, tmp_path], capture_output=True, text=True)
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "", "")


def test_eight_threads_share_a_model_that_was_just_loaded(any_model, held_out, tmp_path):
    any_model.save(tmp_path)
    model, texts = softnn.load(tmp_path), held_out["text"][:48]
    with ThreadPoolExecutor(8) as pool:
        found = pd.concat(pool.map(lambda text: model.annotate([text]), texts), ignore_index=True)
    assert_frame_equal(found, any_model.annotate(texts), atol=1e-4)


def test_a_model_of_your_own_through_the_commands(command, train, held_out, monkeypatch):
    monkeypatch.setattr(registry, "_models", {})
    monkeypatch.setattr(sys, "path", sys.path.copy())
    shutil.copytree(OWN_MODEL, "my configs")
    train.to_csv("train.csv")
    held_out.to_csv("test.csv")
    own = '--config-dir "my configs"'
    command(
        f"train {own} model=centroids model.sharpness=3 data.path=train.csv references.size=0 out=run"
    )
    registry._models.clear()
    assert "--config-dir" in command("predict checkpoint=run data.path=test.csv", fails=True)
    assert "centroids" in command(
        f"evaluate {own} checkpoint=run data.path=test.csv references.size=50"
    )
    model = softnn.load("run")
    assert model.pipeline_.model.sharpness == 3
    assert model.score(held_out["text"], held_out["label"]) > 0.85
    with pytest.raises(softnn.InputError, match="lacks fit"):
        softnn.register_model("nothing", object)


def test_a_model_that_is_installed_as_an_entry_point(tmp_path, monkeypatch, train):
    (info := tmp_path / "mine-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[softnn.models]\nmine = centroids:Centroids\n")
    for folder in (tmp_path, OWN_MODEL):
        monkeypatch.syspath_prepend(folder)
    softnn.SoftClassifier("mine").fit(train["text"], train["label"]).save(tmp_path / "model")
    assert softnn.load(tmp_path / "model").predict(["My parcel is late"])[0] == "delivery"


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_no_color_and_pipes(tmp_path):
    import pty

    def errors(in_terminal, **settings):
        reader, writer = pty.openpty() if in_terminal else os.pipe()
        arguments = [
            sys.executable,
            "-m",
            "softnn",
            "generate",
            "size=5",
            "overwrite=true",
            "out=a.csv",
        ]
        settings = (
            {k: v for k, v in os.environ.items() if "COLOR" not in k}
            | {"TERM": "xterm-256color"}
            | settings
        )
        with subprocess.Popen(
            arguments, cwd=tmp_path, env=settings, stdout=subprocess.PIPE, stderr=writer
        ) as process:
            os.close(writer)
            written = b""
            # Read as it runs, or a slow run fills the terminal's buffer and waits for ever.
            with contextlib.suppress(OSError):  # a terminal's way to say that it is closed
                while part := os.read(reader, 1 << 16):
                    written += part
        os.close(reader)
        assert process.returncode == 0
        return written

    assert b"\x1b[33m" in errors(True)
    assert b"\x1b[3" not in errors(True, NO_COLOR="1")
    assert b"\x1b" not in errors(False)
