"""Thematic dictionaries and markemes."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import softnn
from softnn.clustering.correspondence import correspondence
from softnn.models.markemes.index import markedness, skewness
from softnn.topics.keywords import marks


def test_correspondence_analysis_is_the_textbooks_and_keeps_empty_rows(rng):
    table = rng.poisson(2, (12, 7)).astype(float)
    whole = table / table.sum()
    rows, columns = whole.sum(axis=1), whole.sum(axis=0)
    left, values, _ = np.linalg.svd(
        (whole - np.outer(rows, columns)) / np.sqrt(np.outer(rows, columns))
    )
    found, words, inertia = correspondence(sparse.csr_array(np.pad(table, (1, 0))), 3, rng)
    assert_allclose(
        np.abs(found[1:]), np.abs(left[:, :3] * values[:3] / np.sqrt(rows)[:, None]), atol=1e-6
    )
    assert_allclose(inertia, values[:3] ** 2)
    assert not found[0].any() and not words[0].any()


def test_test_values_are_hypergeometric(rng):
    counts = rng.poisson(4000, (5, 3)).astype(float)
    null = stats.hypergeom(counts.sum(), counts.sum(axis=1, keepdims=True), counts.sum(axis=0))
    assert_allclose(marks(counts)[0], (counts - null.mean()) / null.std(), rtol=1e-3)


@pytest.mark.parametrize("name", ["dictionaries", "markemes"])
def test_planted_themes_are_found_with_no_labels(name, planted, rng):
    topics = rng.integers(3, size=150)
    texts = [planted.text(topic, rng) for topic in topics]
    options = {"min_skewness": 0} if name == "markemes" else {}
    model = softnn.SoftClassifier(name, n_topics=3, model_options=options).fit([*texts, "", "n/a"])
    assert (
        softnn.score(topics.tolist(), model.predict_proba(texts), match=True)["share_error"] < 0.02
    )
    mixed = model.annotate([f"{planted.text(0, rng, 4)} {planted.text(1, rng, 4)}"])
    assert np.sort(mixed.filter(like="share_").to_numpy()[0]) == pytest.approx(
        [0, 0.5, 0.5], abs=0.1
    )


def test_a_dictionary_for_each_label_with_collocations(dictionaries, held_out):
    assert dictionaries.score(held_out["text"], held_out["label"]) > 0.85
    assert "parcel" in list(dictionaries.dictionaries_["delivery"])[:10]
    assert any(" " in word for words in dictionaries.dictionaries_.values() for word in words)


def test_typed_dictionaries_phrases_and_the_smallest_difference_rule(tmp_path):
    path = tmp_path / "mine.yaml"
    path.write_text(
        "wine: carte des vins, TV; rouge\npayment:\n  carte: 1,0\n  factures:\n", encoding="utf-8"
    )
    texts = [
        "La carte des vins",
        "Ma carte, ma facture",
        "TV et facture",
        "Rouge, TV et facture",
        "dimanche",
    ]
    model = softnn.SoftClassifier(
        "dictionaries", language="fr", model_options={"dictionaries": path}
    ).fit(texts)
    assert [sorted(found) for found in model.annotate(texts[:3])["topics"]] == [
        ["wine"],
        ["payment"],
        ["payment", "wine"],
    ]
    assert model.annotate(texts)["status"].iloc[-1] == "uncertain"


def test_the_file_of_dictionaries_can_be_edited_and_loaded(command, held_out):
    command("train model=dictionaries model.n_topics=6 references.size=0 topics=none out=found")
    first = softnn.load("found")
    text = Path("found/dictionaries.yaml").read_text().replace(f"{first.classes_[0]}:", "Renamed:")
    Path("mine.yaml").write_text(text)
    command(
        "train model=dictionaries model.dictionaries=mine.yaml references.size=0 topics=none out=mine"
    )
    second = softnn.load("mine")
    assert second.classes_.tolist() == ["Renamed", *first.classes_[1:]]
    assert_allclose(second.predict_proba(held_out["text"]), first.predict_proba(held_out["text"]))
    assert pd.read_csv("mine/pairs.csv")["part"].sum() == pytest.approx(1)


@pytest.mark.parametrize("is_global", [False, True])
def test_intem_follows_its_formula(rng, is_global):
    counts, lengths = rng.poisson(0.8, (6, 15)).astype(np.float32), rng.integers(3, 9, 15)
    by_length = np.bincount(lengths, counts.sum(axis=0)) if is_global else None
    found = markedness(sparse.csr_array(counts), lengths, by_length).toarray()
    for row, word in zip(*np.nonzero(counts), strict=True):
        own, pool = counts[row], counts.sum(axis=0) if is_global else counts[row]
        by_frequency = 1 - own[own >= own[word]].sum() / own.sum()
        assert found[row, word] == pytest.approx(
            by_frequency - 1 + pool[lengths <= lengths[word]].sum() / pool.sum(), abs=1e-6
        )
    assert_allclose(
        skewness(sparse.csr_array(counts)),
        np.nan_to_num(stats.skew(counts.astype(float), bias=False)),
        atol=1e-6,
    )


def test_the_transformer(single):
    vectorizer = softnn.MarkemeVectorizer(max_features=60, min_skewness=1.5)
    assert (
        cross_val_score(
            make_pipeline(vectorizer, MultinomialNB()), single["text"], single["label"], cv=3
        ).mean()
        > 0.55
    )
    counts, words = (
        vectorizer.fit_transform(single["text"], single["label"]),
        list(vectorizer.get_feature_names_out()),
    )
    first, second, value = vectorizer.correlations(single["text"]).iloc[0]
    assert value == pytest.approx(
        np.corrcoef(counts[:, [words.index(first), words.index(second)]].toarray().T)[0, 1]
    )
    text = "The refrigerator hums. That refrigerator leaks on the mat, and the refrigerator is hot."
    assert vectorizer.keywords([text, ""]) == [["refrigerator"], []]


def test_markeme_runs_and_the_study(command):
    command("train model=markemes references.size=0 topics=none out=run")
    assert Counter(pd.read_csv("run/markemes.csv")["class"]).keys() == set(
        softnn.load("run").classes_
    )
    assert pd.read_csv("run/shares.csv")["keywords"].notna().any()
    line = 'train experiment=markemes data.corpus=null "study.sizes=[10,100]" study.folds=3'
    assert "study.topics" in command(line, fails=True)
    command(f"{line} study.topics=null out=study")
    table = pd.read_csv("study/study.csv").pivot_table("accuracy", "size", "method")
    assert table.shape == (2, 4)
    assert (table.loc[100] > table.loc[10]).all()
