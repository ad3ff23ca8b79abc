"""A model that was saved and loaded is the one that was fitted."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.base import clone

import softnn
from softnn import InputError

RELEASED = Path(__file__).parent / "checkpoints"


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
    assert loaded.report(texts, labels) == model.report(texts, labels)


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
