"""The CUDA paths, nearly all with no card. `scripts/benchmark gpu` checks the rest."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import softnn
from softnn.core.threads import ahead
from softnn.models.two_stage.context import stage as context_training
from softnn.models.two_stage.evidence.cnn import source as cnn_training

TESTS = Path(__file__).parent


def run_check(check, settings):
    command = [sys.executable, TESTS / "gpu_checks.py", check]
    ended = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout + ended.stderr


@pytest.mark.parametrize(
    "check",
    [
        "kernels_agree",
        "runs_stop_as_on_the_cpu",
        "the_benchmark_needs_few_libraries",
        "kernels_compile_for_a_card",
    ],
)
def test_triton(check, tmp_path):
    pytest.importorskip("triton")
    settings = {
        "TRITON_INTERPRET": str(int("compile" not in check)),
        "TRITON_CACHE_DIR": str(tmp_path),
        "PYTHONPATH": os.pathsep.join([str(TESTS.parent), str(TESTS.parent / "scripts")]),
    }
    run_check(check, settings)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA card")
@pytest.mark.parametrize(
    "check",
    [
        "a_seed_gives_one_result_on_a_card",
        "a_checkpoint_from_a_card_agrees_with_the_cpu",
        "a_full_card_gives_one_error",
    ],
)
def test_on_a_card(check):
    run_check(check, {})


def test_preparing_batches_ahead_changes_nothing(cnn, train, held_out, monkeypatch):
    monkeypatch.setattr(context_training, "prepared", lambda make, items, _: ahead(make, items))
    model = softnn.SoftClassifier().fit(train["text"], train["label"])
    assert (model.predict_proba(held_out["text"]) == cnn.predict_proba(held_out["text"])).all()


def test_mixed_precision_trains_as_well(cnn, train, monkeypatch):
    monkeypatch.setattr(cnn_training, "mixed_precision", lambda _: torch.autocast("cpu"))
    model = softnn.SoftClassifier().fit(train["text"], train["label"])
    found, expected = (m.pipeline_.model.curves()[0].values for m in (model, cnn))
    assert found != expected
    assert min(found) == pytest.approx(min(expected), rel=0.05)
