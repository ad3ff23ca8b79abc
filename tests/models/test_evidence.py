"""The classifier's kernels against plain versions."""

import itertools
import json
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

import softnn
from softnn import Corpus
from softnn.core.arrays import offsets_of
from softnn.models.two_stage.context.windows import LONGEST_WINDOW, _similarity, cut_windows
from softnn.models.two_stage.evidence.linear import svm
from softnn.models.two_stage.layers import Linear
from softnn.models.two_stage.settings import CnnSettings, EncoderSettings
from softnn.models.two_stage.training import train as train_network

EXAMPLE = Path(__file__).parents[2] / "examples" / "own_evidence" / "evidence" / "openings.py"


def test_the_svm_equals_liblinear(train, rng):
    rows = sparse.csr_array(TfidfVectorizer(dtype=np.float32).fit_transform(train["text"]))
    peer = LinearSVC(C=0.5, intercept_scaling=svm._BIAS_FEATURE, tol=1e-6).fit(rows, train["label"])
    signs = np.where(train["label"].to_numpy()[:, None] == peer.classes_, 1, -1)
    weights, bias = svm.fit_svm(rows, signs, np.full(len(signs), 0.5), 60, rng)
    assert_allclose(rows @ weights + bias, peer.decision_function(rows), atol=1e-3)


def test_a_documents_bayes_score_is_its_tfidf_times_the_table(linear, held_out):
    model = linear.pipeline_.model
    terms = model.lexicon.read(Corpus.from_texts(held_out["text"], "en"))
    tables = model.sources["linear"]
    scores = tables.score(terms.part(0, 20))
    for doc in range(20):
        stems = terms.stems[slice(*terms.corpus.doc_token_offsets[doc : doc + 2])]
        stems, counts = np.unique(stems[stems >= 0], return_counts=True)
        vector = (1 + np.log(counts)) * tables.idf[stems]
        length = np.hypot(np.linalg.norm(vector), tables.unknown_idf[0])
        assert_allclose(
            scores.docs[doc, scores.channels.index("stem_bayes")],
            vector @ tables.stem_table[stems, 6:12] / length,
            atol=1e-4,
        )


def test_similarity_equals_dense_cosines(rng):
    lengths, idf = rng.integers(0, 9, 30), rng.uniform(1, 3, 15).astype(np.float32)
    offsets, windows = offsets_of(lengths), np.array([0, 7, 8, 30])
    stems = rng.integers(-1, 15, offsets[-1], dtype=np.int32)
    found, _ = _similarity(stems, idf, offsets, windows)
    dense = (
        np.array([np.isin(np.arange(15), part) for part in np.split(stems, offsets[1:-1])]) * idf
    )
    dense /= np.sqrt((dense**2).sum(axis=1, keepdims=True) + 1)
    for first, stop in itertools.pairwise(windows):
        expected = np.sqrt(dense[first:stop] @ dense[first:stop].T) * (1 - np.eye(stop - first))
        assert_allclose(found[first:stop, : stop - first], expected, atol=1e-6)


def test_windows_hold_every_sentence_once(rng):
    sizes = rng.integers(0, 200, 100)
    docs, lengths = cut_windows(offsets_of(sizes))
    assert np.bincount(docs, lengths, 100).tolist() == sizes.tolist()
    assert 1 <= lengths.min() <= lengths.max() <= LONGEST_WINDOW


def test_the_training_loop_finds_a_least_squares_solution(rng):
    inputs, outputs = (torch.tensor(rng.normal(size=(50, n))).float() for n in (3, 1))
    layer, settings = Linear(3, 1, bias=False), EncoderSettings(learning_rate=0.05, weight_decay=0)

    def loss(_):
        return (layer(inputs) - outputs).square().sum(), 50

    curve = train_network(layer, loss, [range(100)] * 3, 300, settings, "line")
    solution, residual, *_ = np.linalg.lstsq(inputs, outputs)
    assert_allclose(layer.weight.detach().T, solution, atol=1e-3)
    assert curve[-1] == pytest.approx(float(residual[0]) / 50, abs=1e-3)


def test_a_source_of_ones_own_is_cross_fitted_and_saved(planted, rng, tmp_path):
    """Every sentence has the same words. Only their order tells the class."""
    runpy.run_path(str(EXAMPLE))
    words, labels = planted.vocabulary(0, 6), rng.integers(3, size=120)
    texts = [" ".join([words[n], "1", *rng.permutation(np.delete(words, n))]) for n in labels]
    model = softnn.SoftClassifier("linear", language="en", model_options={"evidence": "openings"})
    model.fit(texts[:80], labels[:80]).save(tmp_path)
    loaded = softnn.load(tmp_path)
    assert (loaded.predict(texts[80:]) == labels[80:]).all()
    blend = loaded.pipeline_.model.stage.blend
    assert blend.channels[blend.weights.argmax()] == "openings/first_word"
    with pytest.raises(softnn.InputError, match="register_evidence"):
        softnn.SoftClassifier(model_options={"evidence": ["endings"]}).fit(texts, labels)


def test_the_trainer_is_obeyed_and_saved(train, tmp_path):
    trainer = {"cnn": {"widths": [2, 3], "epochs": 2}, "context": {"width": 8, "steps": 5}}
    model = softnn.SoftClassifier(model_options={"trainer": trainer, "filters": 4})
    model.fit(train["text"][:60], train["label"][:60]).save(tmp_path)
    loaded = softnn.load(tmp_path)
    assert_allclose(loaded.predict_proba(train["text"]), model.predict_proba(train["text"]))
    layers = loaded.pipeline_.model.sources["cnn"].network.convolve.layers
    assert [(layer.out_channels, layer.kernel_size[0]) for layer in layers] == [(4, 2), (4, 3)]
    assert [len(curve.values) for curve in loaded.pipeline_.model.curves()] == [2, 5]
    saved = json.loads((tmp_path / "model.json").read_text())["parts"]["model"]["trainer"]
    assert saved["cnn"]["learning_rate"] == CnnSettings().learning_rate


@pytest.mark.parametrize(
    "model, trainer, message",
    [
        ("cnn", {"cnn": {"dropout": 1}}, "trainer.cnn.dropout must be a number from 0 to under 1"),
        ("cnn", {"cnn": {"learning_rat": 1}}, "Did you mean learning_rate"),
        ("cnn", {"context": {"batch_size": 0}}, "whole number"),
        ("cnn", {"cnn": {"widths": []}}, "whole number"),
        ("cnn", {"cnn": 3}, "further options"),
        ("linear", {"cnn": {"dropout": 0.1}}, "goes with model=cnn"),
        ("linear", {"context": {"learning_rate": 1e30}}, "diverged"),
    ],
)
def test_a_wrong_trainer_is_refused(train, model, trainer, message):
    model = softnn.SoftClassifier(model, model_options={"trainer": trainer})
    with pytest.raises(softnn.InputError, match=message):
        model.fit(train["text"][:60], train["label"][:60])


def test_predicting_imports_no_optimiser(cnn, tmp_path):
    """`torch.optim` brings the compiler with it, which takes a second."""
    cnn.save(tmp_path)
    code = f"import softnn, sys; softnn.load({str(tmp_path)!r}).annotate(['late'])"
    subprocess.run(
        [sys.executable, "-c", f"{code}; sys.exit('torch._dynamo' in sys.modules)"], check=True
    )
