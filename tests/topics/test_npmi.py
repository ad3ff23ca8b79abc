import itertools
import math

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from softnn import InputError, ReferenceIndex, coherence, npmi
from softnn.topics import index


def brute_force(words, texts, window, unseen, min_words):
    if window is None:
        texts = [paragraph for text in texts for paragraph in text.split("\n\n")]
    runs = [tokens for text in texts if len(tokens := text.lower().split()) >= min_words]
    size = window or 10**9
    units = [set(run[at : at + size]) for run in runs for at in range(max(1, len(run) - size + 1))]

    def probability(*together):
        return np.mean([unit >= set(together) for unit in units])

    return np.mean(
        [
            math.log(both / probability(a) / probability(b)) / -math.log(both)
            if (both := probability(a, b))
            else unseen
            for a, b in itertools.combinations(words, 2)
        ]
    )


@pytest.mark.parametrize("window", [None, 2, 5, 30])
@pytest.mark.parametrize("unseen, min_words", [(0, 1), (-1, 10)])
def test_npmi_equals_a_brute_force_count(rng, monkeypatch, window, unseen, min_words):
    monkeypatch.setattr(index, "_CHARACTERS_IN_A_SEGMENT", 100)
    words, probabilities = [f"W{number}é" for number in range(60)], rng.dirichlet(np.full(60, 0.3))
    texts = [
        "\n\n".join(
            " ".join(rng.choice(words, rng.integers(25), p=probabilities))
            for _ in range(rng.integers(4))
        )
        for _ in range(150)
    ]
    lists = [
        [word.lower() for word in rng.choice(words, size, replace=False)] for size in (2, 5, 10, 10)
    ]
    expected = [brute_force(words, texts, window, unseen, min_words) for words in lists]
    assert_allclose(npmi(lists, texts, window=window, unseen=unseen, min_words=min_words), expected)


def test_a_word_twice_in_a_window():
    assert npmi([["a", "b"]], ["a x a b y z"], window=3)[0] == pytest.approx(-0.170, abs=5e-4)


def test_a_word_that_the_reference_lacks():
    row = coherence([["Moon", "orbit", "zzz"]], ["moon orbit", "tea"]).iloc[0]
    assert row.to_dict() == pytest.approx(
        {"npmi": 1 / 3, "npmi_strict": -1 / 3, "unseen_pairs": 2 / 3, "coverage": 2 / 3}
    )


def test_edge_cases_are_finite():
    assert npmi([["a", "b"], ["a"], []], ["a b"]).tolist() == [1, 0, 0]
    assert len(npmi([], ["a b"])) == 0


def test_a_table_is_indexed_once_until_it_changes(tmp_path, monkeypatch):
    monkeypatch.setenv("SOFTNN_CACHE", str(tmp_path / "cache"))
    path, pair = tmp_path / "reference.csv", [["moon", "orbit"]]
    pd.DataFrame({"text": ["moon orbit", "tea"]}).to_csv(path)
    assert npmi(pair, path) == [1]
    with monkeypatch.context() as patch:
        patch.setattr(index, "stream_column", None)
        assert npmi(pair, ReferenceIndex.from_table(path)) == [1]
    next((tmp_path / "cache").rglob("*.runs.npy")).write_bytes(b"damaged")
    assert npmi(pair, path) == [1]
    pd.DataFrame({"text": ["moon", "orbit"]}).to_csv(path)
    assert npmi(pair, path) == [0]


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path, monkeypatch):
    path = tmp_path / "reference.csv"
    path.write_text("text\nmoon orbit\ntea\n")
    monkeypatch.setenv("SOFTNN_CACHE", str(path))
    assert npmi([["moon", "orbit"]], path) == [1]


@pytest.mark.parametrize(
    "lists, reference, message",
    [
        (["a", "b"], ["a b"], "list of words"),
        ([["a", "b"]], [""], "no text"),
        ([["a", "b"]], "a b", "list of texts"),
    ],
)
def test_bad_input(lists, reference, message):
    with pytest.raises(InputError, match=message):
        npmi(lists, reference)
