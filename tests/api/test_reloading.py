"""A model that was saved and loaded is the one that was fitted."""

import json
import zlib
from pathlib import Path

import numpy as np
import pytest
import Stemmer
import wordfreq
from pandas.testing import assert_frame_equal
from sklearn.base import clone

import softnn
from softnn import CheckpointError, InputError
from softnn.pipeline.made_with import fingerprints
from softnn.report.tables import held_out_curve
from softnn.text import language
from softnn.text.corpus import Corpus
from softnn.text.stop_words import library_stop_words

RELEASED = Path(__file__).parents[1] / "checkpoints"


def reloaded(model, folder):
    model.save(folder)
    return softnn.load(folder)


def test_wrong_labels_are_found_after_loading(train, tmp_path):
    texts, labels = train["text"], train["label"].copy()
    swapped = labels.index[labels == "delivery"][:6]
    labels[swapped] = "billing"
    model = softnn.SoftClassifier("linear", model_options={"context": False}).fit(texts, labels)
    loaded = reloaded(model, tmp_path)
    found = loaded.review(texts, labels)
    assert np.isin(swapped, found["row"]).sum() >= 3
    assert_frame_equal(found, model.review(texts, labels))
    assert_frame_equal(held_out_curve(loaded.pipeline_), held_out_curve(model.pipeline_))


def test_an_earlier_checkpoint_does_not_pass_all_labels_as_right(example):
    model = softnn.load(RELEASED / "format_2" / "cnn")
    rows = example[example["label"].map({"billing", "delivery", "website"}.issuperset)][:70]
    with pytest.raises(InputError, match="Fit again"):
        model.review(rows["text"], rows["label"])
    assert len(model.review(rows["text"], size=5)) == 5


@pytest.mark.parametrize("as_option", [False, True])
def test_a_refit_never_loses_the_descriptions(train, tiny_encoder, tmp_path, as_option):
    texts, described = train["text"][:40], {"late": ["It came days late."], "price": ["Too dear."]}
    given = {"descriptions": described}
    model = softnn.SoftClassifier(
        "descriptions",
        embedding_options={"name": tiny_encoder},
        model_options={"context": False} | (given if as_option else {}),
        **({} if as_option else given),
    ).fit(texts)
    loaded = reloaded(model, tmp_path / "model")
    assert "days late" not in (tmp_path / "model" / "model.json").read_text()
    with pytest.raises(InputError, match="set_params"):
        clone(loaded).fit(texts, train["label"][:40])
    loaded.set_params(descriptions=described).fit(texts)
    np.testing.assert_allclose(loaded.predict_proba(texts), model.predict_proba(texts), atol=1e-5)
    for quotes_nothing in (["late", "price"], "labels.yaml"):
        loaded.set_params(descriptions=quotes_nothing)
        assert reloaded(loaded, tmp_path / "model").descriptions == quotes_nothing


def test_another_list_of_stop_words_changes_no_answer(clusters, held_out, tmp_path, monkeypatch):
    expected = clusters.annotate(held_out["text"])
    clusters.save(tmp_path)
    monkeypatch.setattr(language, "usual_stop_words", lambda _: frozenset({"parcel", "order"}))
    loaded = softnn.load(tmp_path)
    assert_frame_equal(loaded.annotate(held_out["text"]), expected)
    assert_frame_equal(loaded.annotate(Corpus.from_texts(held_out["text"], "en")), expected)


def test_another_stemmer_is_refused(clusters, tmp_path, monkeypatch):
    clusters.save(tmp_path)
    porter = Stemmer.Stemmer("porter")
    monkeypatch.setattr(Stemmer, "Stemmer", lambda *_: porter)
    with pytest.raises(CheckpointError, match="pip install pystemmer==3"):
        softnn.load(tmp_path)


@pytest.mark.parametrize("code, stemmer", [("es", "es"), ("pl", "zz"), ("nl", "dutch_porter")])
def test_format_2_keeps_its_stop_words_and_stemmer(code, stemmer, rng, tmp_path):
    """PyStemmer 3.0 had no stemmer for Polish, and 2.2 another for Dutch."""
    words = wordfreq.top_n_list(code, 500, "small")
    texts = [" ".join(rng.choice(words[number % 2 :: 2], 14)) for number in range(100)]
    then = language.SavedLanguage.of(code, library_stop_words(code), stemmer)
    model = softnn.SoftClassifier("dictionaries").fit(Corpus.from_texts(texts, then), [0, 1] * 50)
    model.save(tmp_path)
    manifest = json.loads((tmp_path / "model.json").read_text())
    del manifest["parts"]["about"]["made_with"]
    del manifest["parts"]["mentions"], manifest["parts"]["asides"]
    thresholds, domain = (manifest["parts"][name] for name in ("thresholds", "domain"))
    thresholds["presence"], domain["shape"] = 0.15, domain.pop("in_topics")
    thresholds["off_topic"] = thresholds["off_topic"] and [*thresholds["off_topic"].values()][:3]
    (tmp_path / "model.json").write_text(json.dumps(manifest | {"format_version": 2}))
    loaded = softnn.load(tmp_path)
    assert_frame_equal(loaded.annotate(texts), model.annotate(texts))
    assert_frame_equal(reloaded(loaded, tmp_path).annotate(texts), model.annotate(texts))


def test_the_installed_libraries_read_words_as_released_checkpoints_expect():
    """If this fails, narrow the version in pyproject.toml. Never change the number."""
    codes = [
        "ar",
        "ca",
        "cs",
        "da",
        "de",
        "el",
        "en",
        "es",
        "fa",
        "fi",
        "fr",
        "hi",
        "hu",
        "id",
        "it",
        "lt",
        "nl",
        "no",
        "pl",
        "pt",
        "ro",
        "ru",
        "sr",
        "sv",
        "ta",
        "tr",
    ]
    saved = (language.SavedLanguage.of(code, library_stop_words(code), code) for code in codes)
    assert zlib.crc32(json.dumps(list(map(fingerprints, saved))).encode()) == 2746805386


@pytest.mark.parametrize("language", ["fr", "ko", "is"])
def test_any_list_of_stop_words_survives_saving(language, tmp_path):
    """Two of these lists hold a bar, and the last is empty."""
    model = softnn.SoftClassifier("linear", language=language)
    model.fit(["colis perdu", "facture fausse"] * 2, ["a", "b"] * 2).save(tmp_path)
    assert softnn.load(tmp_path).predict(["colis"]) == ["a"]
