"""The classifier's kernels against plain versions."""

import itertools

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from softnn import Corpus
from softnn.core.arrays import offsets_of
from softnn.models.cnn import network
from softnn.models.context.windows import LONGEST_WINDOW, _similarity, cut_windows
from softnn.models.linear import svm
from softnn.models.weights import Adam, to_device


def test_the_svm_equals_liblinear(train, rng, monkeypatch):
    monkeypatch.setattr(svm, "_EPOCHS", 60)
    rows = sparse.csr_array(TfidfVectorizer(dtype=np.float32).fit_transform(train["text"]))
    peer = LinearSVC(C=0.5, intercept_scaling=svm._BIAS_FEATURE, tol=1e-6).fit(rows, train["label"])
    signs = np.where(train["label"].to_numpy()[:, None] == peer.classes_, 1, -1)
    weights, bias = svm.fit_svm(rows, signs, np.full(len(signs), 0.5), rng)
    assert_allclose(rows @ weights + bias, peer.decision_function(rows), atol=1e-3)


def test_a_documents_bayes_score_is_its_tfidf_times_the_table(linear, held_out):
    lexicon, _, evidence, *_ = linear.fitted_.model.stages
    terms, tables = lexicon.read(Corpus.from_texts(held_out["text"], "en")), evidence.linear
    scores = tables.score(terms, tables.word_table(terms), 0, 20)
    for doc in range(20):
        stems = terms.stems[slice(*terms.corpus.doc_token_offsets[doc : doc + 2])]
        stems, counts = np.unique(stems[stems >= 0], return_counts=True)
        vector = (1 + np.log(counts)) * tables.idf[stems]
        length = np.hypot(np.linalg.norm(vector), tables.unknown_idf[0])
        assert_allclose(
            scores.docs[doc, 2], vector @ tables.stem_table[stems, 6:12] / length, atol=1e-4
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


def test_packed_sentences_score_as_they_do_alone(rng):
    cpu, offsets = torch.device("cpu"), offsets_of(np.array([1, 5, 0, 2, 9]))
    table = {"vectors": rng.normal(size=(20, 6)), "rarity": rng.random(20)}
    table["vectors"][0] = table["rarity"][0] = 0
    weights, words = to_device(network.new_weights(6, 8, 3, rng), cpu), to_device(table, cpu)
    rows = rng.integers(20, size=offsets[-1])

    def classify(*sentences):
        return network.classify(
            weights, words, network.pack(rows, offsets, np.array(sentences)).on(torch.device("cpu"))
        )[0]

    assert_allclose(
        classify(0, 1, 2, 3, 4), torch.cat([classify(one) for one in range(5)]), atol=1e-5
    )


def test_the_optimiser_finds_a_least_squares_solution(rng):
    inputs, outputs = (
        torch.tensor(rng.normal(size=(50, 3))).float(),
        torch.tensor(rng.normal(size=50)).float(),
    )
    weights = {"w": torch.zeros(3)}
    optimiser = Adam(weights, 0.05, 300)
    for _ in range(300):
        optimiser.step((inputs @ weights["w"] - outputs).square().mean())
    assert weights["w"].tolist() == pytest.approx(np.linalg.lstsq(inputs, outputs)[0], abs=1e-3)
