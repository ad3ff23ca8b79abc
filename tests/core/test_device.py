"""Choosing a card and computing on it, with torch's view of the cards mocked."""

import warnings

import numpy as np
import pytest
import torch

import softnn
from softnn.clustering import batch
from softnn.core import device
from softnn.core.device import computing_on, resolve_device
from softnn.core.errors import SoftnnError
from softnn.models.protocol import Runtime

NO_CODE = "CUDA error: no kernel image is available for execution on the device\nMore advice"
BACKENDS = torch.backends


@pytest.fixture
def cards(monkeypatch):
    """`cards(None, "fault")` is a card that works, and one that raises that."""

    def install(*faults):
        def ones(size, device):
            if fault := faults[torch.device(device).index or 0]:
                raise RuntimeError(fault)
            return torch.zeros(size)

        monkeypatch.setattr(torch, "ones", ones)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(faults))
        monkeypatch.setattr(device, "_is_cpu_build", lambda: False)

    device._fault_of.cache_clear()
    yield install
    BACKENDS.cuda.matmul.fp32_precision, BACKENDS.cudnn.benchmark = "none", False
    device._fault_of.cache_clear()


@pytest.mark.parametrize(
    "faults, chosen", [([None], "cuda"), ([NO_CODE], "cpu"), ([NO_CODE, None], "cuda:1")]
)
def test_auto_takes_only_a_card_that_torch_can_run_on(cards, faults, chosen):
    cards(*faults)
    assert resolve_device("auto") == torch.device(chosen)


def test_asking_for_a_card_that_torch_cannot_run_on_is_one_error(cards, command):
    cards(NO_CODE)
    assert "cannot run on that card" in command("train device=cuda", fails=True)


@pytest.mark.parametrize(
    "error",
    [
        torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB."),
        RuntimeError("CUDA error: out of memory"),
        RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
    ],
)
def test_running_out_of_memory_is_one_error(cards, error, monkeypatch):
    def fail(*_):
        raise error

    cards(None)
    monkeypatch.setattr(batch, "choose_step", fail)
    with pytest.raises(SoftnnError, match="device=cpu"):
        softnn.FuzzyKMeans(2).fit(np.eye(3))


@pytest.mark.parametrize("step", ["fit", "load", "predict"])
def test_a_classifier_that_runs_out_of_memory_gives_one_error(cards, linear, step, monkeypatch):
    def fail(*_):
        raise torch.OutOfMemoryError("CUDA out of memory.")

    cards(None)
    monkeypatch.setattr("softnn.api.classifier.fit_pipeline", fail)
    monkeypatch.setattr("softnn.api.classifier.load_pipeline", fail)
    monkeypatch.setattr("softnn.models.two_stage.context.stage.ContextStage._alone", fail)
    monkeypatch.setattr(linear.pipeline_.model, "runtime", Runtime(torch.device("cuda")))
    steps = {
        "fit": lambda: softnn.SoftClassifier().fit(["late parcel", "wrong bill"], ["a", "b"]),
        "load": lambda: softnn.load("model"),
        "predict": lambda: linear.predict(["late parcel"]),
    }
    with pytest.raises(SoftnnError, match="device=cpu"):
        steps[step]()


def settings():
    parts = BACKENDS, BACKENDS.cudnn.conv, BACKENDS.cuda.matmul
    precisions = [part.fp32_precision for part in parts]
    return precisions, BACKENDS.cudnn.benchmark, torch.get_deterministic_debug_mode()


@pytest.mark.parametrize("callers_own", [False, True])
def test_a_card_is_exact_until_the_last_call_ends_and_no_longer(cards, callers_own):
    cards(None)
    if callers_own:
        BACKENDS.cuda.matmul.fp32_precision, BACKENDS.cudnn.benchmark = "tf32", True
    before, filters = settings(), warnings.filters[:]
    with computing_on("cpu"):
        assert settings() == before
    first = computing_on("auto")
    first.__enter__()
    with pytest.raises(RuntimeError, match="a bug"), computing_on("cuda"):
        first.__exit__(None, None, None)  # as in two threads, whose calls overlap
        assert settings() == (["ieee"] * 3, False, 1)
        raise RuntimeError("a bug")
    assert (settings(), warnings.filters) == (before, filters)
    with BACKENDS.flags(fp32_precision="ieee"):
        assert BACKENDS.cudnn.conv.fp32_precision == "ieee"  # it still inherits
