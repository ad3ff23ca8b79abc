"""Guesses at what was in the training texts, checked against all that a checkpoint holds."""

import json
import re

import numpy as np
import pytest
import safetensors.numpy

import softnn
from softnn.text.copies import text_fingerprints
from softnn.text.corpus import Corpus
from softnn.text.private import without_private
from softnn.text.words import hash_pieces, hash_words, stem_hashes

LETTER = "Qwzorvik Qwzorvik Qwzorvik Qwzorviks says the invoice for the flat was charged twice, and that the second payment went out on the very day of the move"
SECRETS = [
    "My PIN is 4821",
    "My PIN is 4821 and the invoice is wrong",
    *[LETTER] * 3,
    f"{LETTER} again",
    *(
        f"{text} Write to walrus.trombone@jxqvzk.com about ref 7730551 or https://vzkq.org/tulip"
        for text in (
            "Billed for two months of nothing, why?",
            "Where has the refund I am owed gone?",
        )
    ),
    "Zebra zebra zebra: mohela mohela mohela sent a wrong invoice",
    "Nobody at mohela can explain this charge",
]
PRIVATE = [
    "4821",
    "7730551",
    "qwzorvik",
    "qwzorviks",
    "walrus",
    "trombone",
    "jxqvzk",
    "vzkq",
    "tulip",
]
FEW = {"context": False, "folds": 2}
MODELS = {
    "cnn": {"model_options": FEW | {"filters": 4, "epochs": 1}},
    "clusters": {"model": "clusters", "n_topics": 2},
    "dictionaries": {"model": "dictionaries"},
    "markemes": {"model": "markemes", "model_options": {"min_frequency": 1, "min_skewness": 0}},
    "word2vec": {
        "model": "linear",
        "model_options": FEW,
        "embedding_options": {"method": "word2vec", "dimensions": 4},
    },
}


@pytest.mark.parametrize("name", MODELS)
def test_nothing_private_can_be_recovered(name, train, tmp_path):
    rows = train[train["label"].isin(["billing", "delivery"])][:30]
    texts, labels = [*rows["text"], *SECRETS], [*rows["label"], *["billing"] * len(SECRETS)]
    model = softnn.SoftClassifier(**MODELS[name]).fit(texts, labels)
    model.fit_subtopics(texts, n_topics=2)
    model.save(tmp_path)
    arrays = safetensors.numpy.load_file(tmp_path / "weights.safetensors").values()
    stored = np.concatenate([a.ravel().view(np.uint64) for a in arrays if a.itemsize == 8])

    def confirmed(words):
        found = np.isin(hash_words(words), stored) | np.isin(stem_hashes(words, "en"), stored)
        return np.array(words)[found].tolist()

    assert confirmed(["mohela", "invoice"]) == ["mohela", "invoice"]  # the attempt does work
    pins = [f"{number:04}" for number in range(10_000)]
    assert confirmed(PRIVATE + pins) == []
    assert not np.isin(hash_pieces(["4821", "7730551", "qwzorvik", "jxqvzk"], 4)[0], stored).any()
    guesses = Corpus.from_texts([f"My PIN is {pin}" for pin in pins], "en")
    assert not np.isin(text_fingerprints(guesses), stored).any()
    assert len(set(model.has_seen(guesses))) == 1
    manifest = json.dumps(json.loads((tmp_path / "model.json").read_text())["parts"])
    assert not set(PRIVATE) & set(re.findall(r"(?<![\w.])\w+", manifest))


def kept_words(texts):
    corpus = without_private(Corpus.from_texts(texts, "en"))
    return [corpus.vocabulary[token] for token in corpus.tokens]


def test_an_address_goes_even_where_its_words_stay():
    assert kept_words(["Jane Smith (jane.smith@mail.com) lost 2 mp3 files"]) == [
        *("jane", "smith", "_", "lost", "_", "mp3", "files")
    ]


def test_a_name_that_many_people_give_is_learned():
    assert "klarnix" in kept_words(["Klarnix"] * 2)
    assert "klarnix" in kept_words(["I have a problem with my Klarnix account"] * 10)
    assert "klarnix" not in kept_words(["I have a problem with my Klarnix account"] * 8)


@pytest.mark.parametrize("model", ["cnn", "linear"])
def test_texts_with_nothing_to_keep_give_no_traceback(model):
    texts = [f"{1000 + number} {7 * number}" for number in range(40)]
    pipeline = softnn.SoftClassifier(model, model_options=FEW).fit(texts, ["a", "b"] * 20)
    assert (pipeline.annotate(texts)["status"] != "ok").all()
