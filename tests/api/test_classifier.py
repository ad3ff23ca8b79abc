import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import softnn
from softnn import InputError, SoftClassifier

BILLING = "I was charged twice on my card and the invoice shows the wrong tax."
DELIVERY = "The courier left the parcel in the rain and tracking never updated."


@pytest.fixture(scope="module")
def references(held_out):
    return softnn.generate_references(
        held_out["text"], held_out["label"], size=400, kind="passages"
    )


@pytest.fixture(scope="module")
def peer_error(train, references):
    peer = make_pipeline(TfidfVectorizer(sublinear_tf=True), LogisticRegression(C=100))
    peer.fit(train["text"], train["label"])
    return softnn.score(references, peer.predict_proba(references["text"]))["share_error"]


def error(model, references):
    return softnn.score(references, model.annotate(references["text"]))["share_error"]


def test_shares_are_twice_as_good_as_logistic_regression(cnn, linear, references, peer_error):
    assert max(error(cnn, references), error(linear, references)) < peer_error / 2


def test_the_context_stage_lowers_the_error(linear, train, references):
    alone = SoftClassifier("linear", model_options={"context": False}).fit(
        train["text"], train["label"]
    )
    assert error(linear, references) < 0.9 * error(alone, references)


def test_a_clear_half_and_half_text_is_confident(cnn):
    row = cnn.annotate([f"{BILLING} {DELIVERY}"]).iloc[0]
    assert row["share_billing"] == pytest.approx(14 / 26, abs=0.1)
    assert sorted(row["topics"]) == ["billing", "delivery"]
    assert row["confidence"] > 0.9


def test_confidence_tracks_how_often_the_answer_is_right(train, held_out, rng):
    def noisy(table):
        return table["label"].where(rng.random(len(table)) > 0.35, rng.permutation(table["label"]))

    model = SoftClassifier("linear").fit(train["text"], noisy(train))
    answers = model.annotate(held_out["text"])
    right = np.mean(
        [(model.predict(held_out["text"]) == noisy(held_out)).mean() for _ in range(10)]
    )
    assert answers["confidence"].mean() == pytest.approx(right, abs=0.1)
    assert ((answers["predicted"] == "Uncertain") == (answers["confidence"] < 0.5)).all()


def test_shares_ignore_the_batch_and_its_order(any_model, held_out):
    texts = ["refund", "", "😀", *held_out["text"][:30], " ".join(held_out["text"][:40])]
    alone = np.vstack([any_model.predict_proba([text]) for text in texts])
    assert not np.allclose(alone[3], alone[0])
    assert_allclose(alone.sum(axis=1), 1)
    assert_allclose(any_model.predict_proba(texts), alone, atol=1e-5)
    assert_allclose(any_model.predict_proba(texts[::-1]), alone[::-1], atol=1e-5)


def test_explain_adds_up_to_the_documents_shares(any_model):
    text = f"  {BILLING}\n\n{DELIVERY} Never again."
    rows = any_model.explain(text)
    assert [text[start:end] for start, end in rows[["start", "end"]].values] == rows[
        "text"
    ].tolist()
    mean = np.average(
        rows.filter(like="share_"), axis=0, weights=rows["text"].str.split().str.len()
    )
    assert_allclose(mean, any_model.predict_proba([text])[0], atol=1e-6)


def test_clauses_of_a_short_text_get_their_own_topics(cnn):
    shares = cnn.explain("parcel arrived late, charged twice on my card, but the agent was kind")
    tops = shares.filter(like="share_").idxmax(axis=1).tolist()
    assert tops == ["share_delivery", "share_billing", "share_customer service"]


def test_rows_that_cannot_be_answered(any_model):
    texts = pd.Series(["", None, "zzqx vvkp", "😀", "n/a"], index=[9, 7, 5, 3, 1])
    answers = any_model.annotate(texts)
    shares = answers.filter(like="share_").to_numpy()
    assert answers.index.tolist() == [9, 7, 5, 3, 1]
    assert answers["status"].tolist() == [
        "no_text",
        "no_text",
        "uncertain",
        "uncertain",
        "no_topic",
    ]
    assert answers["predicted"].tolist() == [None, None, "Uncertain", "Uncertain", "Uncertain"]
    assert answers["confidence"].tolist()[2:] == [0, 0, 0]
    assert np.isnan(shares[:2]).all()
    assert_allclose(shares[2:].sum(axis=1), 1)
    assert set(any_model.predict(texts)) <= set(any_model.classes_)
    assert any_model.predict_proba([]).shape == (0, 6)
    assert len(any_model.annotate([])) == len(any_model.explain("")) == 0


def test_no_text_gets_the_prior(linear, train):
    assert_allclose(
        linear.predict_proba([""])[0], train["label"].value_counts(normalize=True).sort_index()
    )


def test_all_of_a_very_long_text_counts(cnn):
    text = f"{BILLING} " * 30_000 + f"{DELIVERY} " * 10_000
    shares = cnn.annotate([text]).iloc[0]
    assert shares["share_delivery"] == pytest.approx(12 / (12 + 3 * 14), abs=0.01)


@pytest.mark.parametrize("per_topic", [5, 15, 40])
def test_long_texts_keep_their_smaller_topic(cnn, held_out, per_topic):
    def about(label, n_texts):
        return " ".join(
            held_out["text"][held_out["label"] == label].sample(
                n_texts, replace=True, random_state=0
            )
        )

    main, minor = about("returns", per_topic), about("website", per_topic // 4)
    share = cnn.annotate([f"{main} {minor}"])["share_website"][0]
    assert share == pytest.approx(len(minor.split()) / len(f"{main} {minor}".split()), abs=0.1)


def test_five_hundred_labels(planted, rng):
    labels = np.arange(500).repeat(3)
    model = SoftClassifier("linear", language="en").fit(
        [planted.text(t, rng) for t in labels], labels
    )
    assert (
        model.predict([planted.text(topic, rng) for topic in range(500)]) == np.arange(500)
    ).mean() > 0.99
    long = " ".join(planted.text(topic, rng, 40) for topic in range(100))
    assert model.predict_proba([long])[0, :100].min() > 0.005


def test_soft_labels_alone_are_enough(train, references, peer_error):
    mixed = softnn.generate_references(train["text"], train["label"], size=900, kind="passages")
    mixed = mixed[mixed.filter(like="share_").max(axis=1) < 1]
    assert error(SoftClassifier().fit(mixed["text"], mixed), references) < 0.7 * peer_error


def test_lists_of_labels_alone_are_enough(train, references, peer_error):
    mixed = softnn.generate_references(train["text"], train["label"], size=900, kind="passages")
    present = mixed.filter(like="share_") > 0
    lists = [[name[6:] for name in row.index[row]] for _, row in present.iterrows()]
    kept = [row for row, names in enumerate(lists) if len(names) > 1]
    model = SoftClassifier("linear").fit(mixed["text"][kept], [lists[row] for row in kept])
    assert error(model, references) < 0.8 * peer_error


@pytest.mark.parametrize("name", ["cnn", "linear"])
def test_two_rows_train(name):
    model = SoftClassifier(name).fit([BILLING, DELIVERY], [10, 2])
    assert model.classes_.tolist() == [2, 10]
    assert model.predict(["charged twice", "parcel"]).tolist() == [10, 2]
    assert model.annotate(["parcel"])["share_2"][0] > 0.5


def test_tiny_classes_and_unlabelled_rows(train):
    texts = [*train["text"][:120], "The gift wrap had no ribbon or bow.", "", "unlabelled"]
    model = SoftClassifier().fit(texts, [*train["label"][:120], "wrapping", "blank", None])
    assert "blank" not in model.classes_
    assert model.predict(["No ribbon or bow on the gift wrap."]) == ["wrapping"]


@pytest.mark.parametrize(
    "first, second, query",
    [
        ("配送太慢了，快递还没有到。", "账单金额不对，被多收费了。", "快递太慢"),
        ("配達がとても遅いです。", "請求書の金額が違います。", "配達が遅い"),
        ("การจัดส่งช้ามาก", "ใบแจ้งหนี้ผิด", "ส่งช้า"),
        ("डिलीवरी बहुत देर से हुई।", "बिल की रकम गलत है।", "देर डिलीवरी"),
    ],
)
def test_other_scripts(first, second, query):
    texts = [first, second, first[3:], second[3:]]  # Thai has no list of common words to keep
    model = SoftClassifier("linear").fit(texts, ["late", "bill"] * 2)
    assert model.annotate([query])["predicted"][0] == "late"


def test_a_seed_fixes_the_result_and_no_global_state_changes(cnn, train, held_out):
    def state():
        return (
            random.getstate(),
            np.random.get_state()[1].tolist(),
            torch.get_rng_state().tolist(),
            torch.get_num_threads(),
        )

    before = state()
    again = clone(cnn).fit(train["text"], train["label"])
    assert state() == before
    assert_array_equal(again.predict_proba(held_out["text"]), cnn.predict_proba(held_out["text"]))


def test_a_cnn_that_only_memorises_is_not_trusted(train, held_out, rng):
    model = SoftClassifier(model_options={"epochs": 30, "folds": 2, "context": False})
    model.fit(train["text"][:200], rng.permutation(train["label"])[:200])
    losses = model.pipeline_.model.curves()[0].values
    assert losses[-1] < losses[0] * 0.7
    assert model.annotate(held_out["text"])["confidence"].mean() < 0.3


def test_threads_share_a_model(cnn, held_out):
    model, texts = pickle.loads(pickle.dumps(cnn)), held_out["text"][:32]
    with ThreadPoolExecutor(8) as pool:
        found = np.vstack(list(pool.map(lambda text: model.predict_proba([text]), texts)))
    assert_allclose(found, cnn.predict_proba(texts), atol=1e-5)


def test_scikit_learn_can_drive_it(train):
    pipeline = make_pipeline(SoftClassifier("linear", model_options={"context": False}))
    assert cross_val_score(pipeline, train["text"], train["label"], cv=2).min() > 0.8
    with pytest.raises(NotFittedError):
        SoftClassifier().predict(["text"])


def test_texts_and_sentences_that_were_trained_on_are_known(linear, train, held_out):
    mixed = softnn.generate_references(train["text"], train["label"], size=100)
    assert linear.has_seen([*train["text"].str.upper(), *mixed["text"]]).all()
    assert not linear.has_seen([*held_out["text"], ""]).any()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA card")
def test_a_checkpoint_from_cuda_gives_the_same_shares_on_the_cpu(train, held_out, tmp_path):
    model = SoftClassifier(device="cuda").fit(train["text"], train["label"])
    model.save(tmp_path)
    on_cpu = softnn.load(tmp_path, device="cpu").predict_proba(held_out["text"])
    assert_allclose(on_cpu, model.predict_proba(held_out["text"]), atol=1e-2)


@pytest.mark.parametrize(
    "options, labels, message",
    [
        ({}, None, "clusters"),
        ({}, ["a", "a"], "only one label"),
        ({}, ["a"], "2 texts but 1 labels"),
        ({"model": "cnm"}, ["a", "b"], "Did you mean cnn"),
        ({"model_options": {"epoch": 1}}, ["a", "b"], "Did you mean epochs"),
        ({"device": "gpu"}, ["a", "b"], "auto, cpu, cuda"),
        ({"language": "English"}, ["a", "b"], "two-letter"),
    ],
)
def test_bad_input(options, labels, message):
    with pytest.raises(InputError, match=message):
        SoftClassifier(**options).fit([BILLING, DELIVERY], labels)
