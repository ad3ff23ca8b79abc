"""Word vectors drawn out of an encoder: they are its own, are built once, and travel alone."""

import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

import softnn
from softnn.core.linalg import unit_length
from softnn.embeddings import build
from softnn.embeddings.options import DistilledOptions
from softnn.embeddings.pretrained import ENGLISH
from softnn.text.corpus import Corpus

library = pytest.importorskip("sentence_transformers")
WORDS = ["refund", "parcel", "password", "charged", "courier", "website"]
QUICK = {"folds": 2, "trainer": {"teacher": {"sentences": 200}, "context": {"steps": 10}}}


def distilled(name, **options):
    corpus = Corpus.from_texts(WORDS, "en")
    return build.encoder_for(DistilledOptions(name=name, **options), corpus, torch.device("cpu"), 0)


@pytest.mark.parametrize("prompt", [None, "refund price "])
def test_words_are_as_far_apart_as_the_encoder_puts_them(tiny_encoder, prompt):
    expected = library.SentenceTransformer(tiny_encoder).encode(WORDS, prompt=prompt)
    found = distilled(tiny_encoder, prompt=prompt).word_vectors(Corpus.from_texts(WORDS, "en"))
    ours, theirs = (np.linalg.norm(v[1:] - v[0], axis=1) for v in (found, expected))
    assert_allclose(ours / ours.sum(), theirs / theirs.sum(), rtol=0.05)


def test_a_static_model_is_used_as_it_is(tiny_encoder, tmp_path, rng):
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding

    tokeniser = library.SentenceTransformer(tiny_encoder).tokenizer
    weights = rng.normal(1, 1, (len(tokeniser), 12)).astype(np.float32)
    model = library.SentenceTransformer(modules=[StaticEmbedding(tokeniser, weights)])
    model.save(str(tmp_path), create_model_card=False)
    encoder, texts = distilled(tmp_path, dimensions=4), [" ".join(WORDS), "Refund refund parcel"]
    assert_allclose(encoder.encode(texts), unit_length(model.encode(texts)), atol=0.01)
    assert encoder.teacher is None


def test_vectors_are_built_once_for_each_version_of_a_folder(tiny_encoder, tmp_path, monkeypatch):
    folder, calls, distil = shutil.copytree(tiny_encoder, tmp_path / "own"), [], build.distil
    monkeypatch.setattr(build, "distil", lambda *given: calls.append(1) or distil(*given))
    assert (distilled(folder).vectors == distilled(folder).vectors).all()
    assert len(calls) == 1
    (folder / "config.json").write_text((folder / "config.json").read_text() + " ")
    distilled(folder)
    assert len(calls) == 2


def test_odd_words_have_no_meaning_and_do_no_harm(tiny_encoder):
    encoder, texts = distilled(tiny_encoder), ["", "zzqx", "a" * 10_000, "\ud83d 😀", "refund"]
    assert np.linalg.norm(encoder.encode(texts), axis=1).round(3).tolist() == [0, 0, 0, 0, 1]
    corpus = Corpus.from_texts(texts, "en")
    assert np.array(corpus.vocabulary)[encoder.knows(corpus)].tolist() == ["refund"]


_WITHOUT_THE_EXTRA = """
import sys
sys.modules["sentence_transformers"] = sys.modules["transformers"] = None
import numpy as np, softnn
for folder in sys.argv[1:]:
    texts = np.load(f"{folder}.npy").tolist()
    np.save(f"{folder}.npy", softnn.load(folder).predict_proba(texts))
"""


def test_every_model_predicts_from_its_checkpoint_alone(tiny_encoder, train, held_out, tmp_path):
    rows, new = (t[t["label"].isin(["billing", "delivery", "website"])] for t in (train, held_out))
    options = {"embedding": "distilled", "embedding_options": {"name": tiny_encoder}}
    models = {
        "cnn": softnn.SoftClassifier(model_options=QUICK, **options),
        "linear": softnn.SoftClassifier("linear", model_options=QUICK, **options),
        "descriptions": softnn.SoftClassifier("descriptions", model_options=QUICK, **options),
        "clusters": softnn.SoftClassifier("clusters", n_topics=3, **options),
    }
    for name, model in models.items():
        model.fit(rows["text"], rows["label"]).save(tmp_path / name)
        np.save(tmp_path / f"{name}.npy", new["text"].to_numpy(str))
        assert not (tmp_path / name / "encoder").exists()
    folders = [str(tmp_path / name) for name in models]
    subprocess.run([sys.executable, "-c", _WITHOUT_THE_EXTRA, *folders], check=True)
    for name, model in models.items():
        shares = model.predict_proba(new["text"])
        assert_allclose(np.load(tmp_path / f"{name}.npy"), shares, atol=1e-5)
        assert_allclose(pickle.loads(pickle.dumps(model)).predict_proba(new["text"]), shares)
        found = softnn.score(
            new["label"],
            shares if name == "clusters" else model.predict(new["text"]),
            match=name == "clusters",
        )
        assert found["accuracy"] > (0.45 if name == "clusters" else 0.7)


def test_words_that_training_never_met_are_understood(hub, train):
    hub(ENGLISH)
    rows = train[train["label"].isin(["billing", "delivery"])]
    texts = ["Extortionate surcharges, levies", "Freight haulage shipments"]
    rows = rows[~rows["text"].str.contains("extort|surcharg|levie|freight|haul|shipm", case=False)]
    model = softnn.SoftClassifier(embedding="distilled", model_options=QUICK)
    assert model.fit(rows["text"], rows["label"]).predict(texts).tolist() == ["billing", "delivery"]
