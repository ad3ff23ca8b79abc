"""A pretrained encoder is whole, is applied as its makers meant, and travels."""

import pickle
import shutil

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from sklearn.model_selection import cross_validate

import softnn
from softnn.cli.config import compose_config
from softnn.cli.overrides import jobs_of
from softnn.embeddings import pretrained
from softnn.embeddings.pretrained import saved_encoder

library = pytest.importorskip("sentence_transformers")
CPU = torch.device("cpu")
TEXTS = ["The parcel never arrived.", "Refund", "I was charged twice on my card."]
named_encoder = pretrained.named_encoder.__wrapped__


@pytest.fixture
def own(tiny_encoder, tmp_path):
    """An encoder with a pooling, a prompt and a size of its own."""
    options = {"prompts": {"task": "refund price "}, "default_prompt_name": "task"}
    model = library.SentenceTransformer(tiny_encoder, truncate_dim=8, **options)
    model[1] = type(model[1])(16, "max")
    model.save(str(tmp_path / "own"), create_model_card=False)
    return tmp_path / "own"


def assert_agrees(encoder, folder, **options):
    expected = library.SentenceTransformer(str(folder)).encode(
        TEXTS, normalize_embeddings=True, **options
    )
    assert_allclose(encoder.encode(TEXTS), expected, atol=0.02)


@pytest.mark.parametrize("prompt", [None, "", "website login: "])
def test_prompts_and_truncation_are_the_librarys_and_are_saved(own, prompt, tmp_path):
    encoder = named_encoder(str(own), CPU, prompt)
    assert_agrees(encoder, own, prompt=prompt)
    encoder.save(tmp_path / "saved")
    for again in (saved_encoder(tmp_path / "saved", CPU), pickle.loads(pickle.dumps(encoder))):
        assert (again.encode(TEXTS) == encoder.encode(TEXTS)).all()


def test_a_checkpoint_from_before_prompts_still_uses_none(own):
    assert_agrees(saved_encoder(own, CPU), own, prompt="")


def test_a_prompt_is_taken_as_typed():
    prompt = "Instruct: [a, b] ${c}\nQuery: "
    (job,) = jobs_of(["embedding=pretrained", f"embedding.prompt={prompt}"], False, {})
    config = compose_config("train", [override for _, override in job])
    assert config["embedding"]["prompt"] == prompt


@pytest.mark.parametrize("lost", ["modules.json", "token*", "1_Pooling/*", "*.safetensors"])
def test_half_a_folder_is_refused(own, lost):
    for path in own.glob(lost):
        path.unlink()
    with pytest.raises(softnn.InputError, match="cannot be loaded"):
        named_encoder(str(own), CPU)


def test_an_interrupted_download_is_finished(hub, tmp_path, monkeypatch):
    from huggingface_hub import constants

    hub(pretrained.ENGLISH)
    expected = pretrained.named_encoder(pretrained.ENGLISH, CPU).encode(TEXTS)
    cached = pretrained._download(pretrained.ENGLISH).parents[1]
    copy = shutil.copytree(cached, tmp_path / cached.name, symlinks=True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    for lost in ("modules.json", "1_Pooling/config.json", "tokenizer.json", "vocab.txt"):
        for path in copy.glob(f"snapshots/*/{lost}"):
            path.unlink()
    with monkeypatch.context() as offline, pytest.raises(softnn.InputError, match="connection"):
        offline.setattr(constants, "HF_HUB_OFFLINE", True)
        named_encoder(pretrained.ENGLISH, CPU)
    try:
        encoder = named_encoder("all-MiniLM-L6-v2", CPU)
    except softnn.InputError as error:
        pytest.skip(str(error))
    assert (encoder.encode(TEXTS) == expected).all()


@pytest.mark.parametrize("capability", [(7, 5), (9, 0)])
def test_large_activations_do_not_overflow_on_a_card(own, capability, monkeypatch):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
    on_a_card = pretrained._fastest_type(torch.device("cuda"))
    monkeypatch.setattr(pretrained, "_fastest_type", lambda _: on_a_card)
    model = library.SentenceTransformer(str(own))
    model[0].auto_model.encoder.layer[0].output.dense.bias.data[0] = 1e6
    assert np.isfinite(pretrained.SentenceEncoder(model, CPU).encode(TEXTS)).all()


def test_vectors_that_are_not_numbers_are_refused(own):
    encoder = named_encoder(str(own), CPU)
    next(encoder.model.parameters()).data[-200:] = np.nan
    with pytest.raises(softnn.InputError, match="NaN"):
        encoder.encode([*TEXTS, "website"])


def test_fitted_classifiers_come_back_from_other_processes(own, train):
    model = softnn.SoftClassifier(
        "linear", embedding="pretrained", embedding_options={"name": own, "prompt": "late "}
    )
    texts, labels = train["text"][:36], train["label"][:36]
    halves = np.arange(18), np.arange(18, 36)
    found = cross_validate(model, texts, labels, cv=[halves], n_jobs=2, return_estimator=True)
    (pipeline,) = found["estimator"]
    assert pipeline.pipeline_.model.encoder.prompt == "late "
    expected = model.fit(texts[:18], labels[:18]).predict_proba(TEXTS)
    assert_allclose(pipeline.predict_proba(TEXTS), expected, atol=1e-3)
