"""The convolution against torch's own, and the CNN as one source of evidence among others."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch.nn.functional import conv1d, pad

import softnn
from softnn.core.arrays import offsets_of
from softnn.core.simd import peak_place
from softnn.embeddings.corpus import window_vectors
from softnn.models.two_stage.context.windows import build_windows, likeliest
from softnn.models.two_stage.evidence.cnn.network import Convolution, Sentences
from softnn.models.two_stage.evidence.cnn.pooling import max_pool, max_pool_in_torch
from softnn.models.two_stage.evidence.source import score_all
from softnn.models.two_stage.settings import CnnSettings
from softnn.models.two_stage.training import shuffled_batches

OFFSETS = offsets_of(np.array([1, 5, 0, 2, 9]))


@pytest.mark.parametrize("widths", [(3,), (1, 2, 4, 5)])
@torch.no_grad()
def test_the_convolution_is_torchs_on_each_sentence_alone(rng, widths):
    vectors, tokens = torch.tensor(rng.normal(size=(20, 6))).float(), rng.integers(20, size=17)
    convolve = Convolution(6, CnnSettings(filters=8, widths=widths), rng).eval()
    for layer in convolve.layers:
        layer.bias += torch.tensor(rng.normal(size=8))
    found = convolve(vectors, Sentences(np.arange(20), tokens, OFFSETS))
    for row, own in zip(found, np.split(tokens, OFFSETS[1:-1]), strict=True):
        if not len(own):
            assert not row.any()
            continue
        expected = [
            conv1d(pad(vectors[own].T, (w // 2, (w - 1) // 2)), layer.weight, layer.bias).amax(1)
            for w, layer in zip(widths, convolve.layers, strict=True)
        ]
        assert_allclose(row, torch.cat(expected).relu() / 2, atol=1e-5)


@pytest.mark.parametrize("n_taps", [1, 3, 4])
def test_the_kernel_and_the_path_of_a_card_give_one_gradient(rng, n_taps):
    responses = torch.tensor(rng.normal(size=(7, n_taps, 20))).float().requires_grad_()
    text = rng.integers(7, size=17), OFFSETS, rng.random(17) > 0.3
    weights, found = torch.tensor(rng.normal(size=(5, 20))).float(), []
    for pool in (max_pool, max_pool_in_torch):
        pooled = pool(responses, *text)
        found.append((pooled.detach(), *torch.autograd.grad((pooled * weights).sum(), responses)))
    for ours, theirs in zip(*found, strict=True):
        assert_allclose(ours, theirs, atol=1e-5)


@pytest.mark.parametrize("k", [2, 8, 16, 17, 77])
def test_candidates_are_a_stable_sorts(rng, k):
    support = rng.integers(-20, 0, (50, k)).astype(np.float32)
    assert (likeliest(support) == np.argsort(-support, axis=1, kind="stable")[:, :8]).all()
    assert [peak_place(row) for row in support] == support.argmax(axis=1).tolist()


def test_examples_are_drawn_as_often_as_they_weigh(rng):
    uses = np.array([0, 0.25, 1, 2.5])
    batches = shuffled_batches(uses, 2, rng)
    counts = np.bincount(np.concatenate([next(batches) for _ in range(4000)]), minlength=4)
    assert_allclose(counts / counts.sum(), uses / uses.sum(), atol=0.01)


def test_words_with_the_same_neighbours_get_the_same_vector(rng):
    """0 and 1 never meet. Both stand among 4 to 9, and 2 and 3 among 10 to 15."""
    middles = rng.integers(4, size=2000)
    sides = 4 + 6 * (middles // 2) + rng.integers(6, size=(2, 2000))
    ids = np.stack([sides[0], middles, sides[1]], axis=1).ravel()
    vectors = window_vectors(ids, np.arange(0, 6001, 3), 16, 4, rng)
    assert min(vectors[0] @ vectors[1], vectors[2] @ vectors[3]) > 0.9
    assert abs(vectors[0] @ vectors[2]) < 0.1


def test_the_cnn_sees_an_order_that_stems_and_pairs_do_not(rng):
    """The class is which of two words comes first. A word that never recurs stands between."""
    labels = rng.integers(2, size=400)
    ends = ("apple {} river", "river {} apple")
    fillers = ["red", "green", "blue", "warm", "cold", "tall", "short", "quick", "slow", "soft"]
    texts = [
        " ".join(
            [
                *rng.choice(fillers, 4),
                "1",
                ends[label].format(1000 + n),
                "1",
                *rng.choice(fillers, 4),
            ]
        )
        for n, label in enumerate(labels)
    ]
    model = softnn.SoftClassifier(language="en", model_options={"folds": 2, "epochs": 20})
    model.fit(texts[:300], labels[:300])
    assert (model.predict(texts[300:]) == labels[300:]).mean() > 0.95
    stage = model.pipeline_.model.stage
    assert stage.blend.channels[stage.blend.weights.argmax()] == "cnn/network"
    assert stage.shape[1] == len(stage.blend.channels)  # the context stage sees it too


def test_a_text_of_one_sentence_is_answered_as_it_was_calibrated(cnn, held_out):
    """Predicting takes a short cut past the windows that held-out texts go through."""
    model, corpus = cnn.pipeline_.model, softnn.Corpus.from_texts(held_out["text"], "en")
    assert {1, 2} <= set(np.diff(corpus.sentence_offsets))
    terms, stage = model.lexicon.read(corpus), model.stage
    windows = build_windows(terms, score_all(model.sources, terms), stage.blend, stage.shape[1])
    assert_allclose(model.sentence_shares(corpus), stage.sentence_shares(windows), atol=1e-3)
