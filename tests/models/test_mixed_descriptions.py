"""`model=descriptions` on texts that mix their topics. All texts here are model-written."""

import numpy as np
import pandas as pd
import pytest

import softnn
from softnn.embeddings.pretrained import ENGLISH

SENTENCES = {
    "food": ["The food was lousy.", "The pasta was delicious.", "Our pizza was cold.", "Great food and fresh fish."],
    "service": ["The service was slow.", "Our waiter was rude.", "The staff were attentive.", "Friendly service."],
    "ambience": ["The ambience is cosy.", "The atmosphere was lively.", "Soft music and dim lights.", "A lovely ambience."],
    "restaurant": ["This restaurant is a gem.", "I love this place.", "We will be back to this restaurant.", "This place is the best restaurant."],
}  # fmt: skip


def mixed(sentences: dict, size: int) -> pd.DataFrame:
    """Texts of three sentences, each drawn on its own."""
    rng, rows = np.random.default_rng(0), []
    for _ in range(size):
        text, marks = "", []
        for label in rng.choice(list(sentences), 3).tolist():
            start, text = len(text), text + rng.choice(sentences[label]) + " "
            marks.append({"start": start, "end": len(text) - 1, "label": label})
        labels = [mark["label"] for mark in marks]
        rows.append((text, marks, sorted(set(labels)), max(labels, key=labels.count), labels))
    return pd.DataFrame(rows, columns=["text", "highlights", "codes", "label", "each"])


def error(model, table) -> float:
    true = [[own.count(name) / 3 for name in model.classes_] for own in table["each"]]
    return 1 - np.minimum(model.predict_proba(table["text"]), true).sum(axis=1).mean()


@pytest.fixture(scope="module")
def comments(single):
    is_short = np.diff(softnn.Corpus.from_texts(single["text"]).sentence_offsets) == 1
    return mixed(single[is_short].groupby("label")["text"].agg(list).to_dict(), 300)


@pytest.fixture(scope="module")
def fit(tiny_encoder, comments):
    def fitted(labels=None, **options):
        options = {"descriptions": sorted(set(comments["label"]))} | options
        model = softnn.SoftClassifier(
            "descriptions", embedding_options={"name": tiny_encoder}, **options
        )
        return model.fit(comments["text"][:200], labels)

    return fitted


@pytest.fixture(scope="module")
def named(fit):
    return fit()


def test_names_alone_give_a_text_several_topics_and_no_certainty(named, comments, tmp_path):
    answers = named.annotate(comments["text"])
    assert np.median(answers["topics"].map(len)) >= 2
    assert named.predict_proba(comments["text"]).max(axis=1).mean() < 0.7
    assert answers["confidence"].max() < 0.98
    named.save(tmp_path)
    pd.testing.assert_frame_equal(softnn.load(tmp_path).annotate(comments["text"]), answers)


def test_examples_do_for_names_and_are_not_saved(fit, named, comments, single, tmp_path):
    examples = {name: own.tolist()[-12:] for name, own in single.groupby("label")["text"]}
    codes = {name: f"Q{place}" for place, name in enumerate(examples)}
    model = fit(descriptions={codes[name]: own for name, own in examples.items()})
    coded = comments.assign(each=[[codes[name] for name in own] for own in comments["each"]])
    assert error(model, coded) < 1.2 * error(named, comments)
    model.save(tmp_path)
    assert examples["billing"][0] not in (tmp_path / "model.json").read_text()


@pytest.mark.parametrize(("kind", "size"), [("label", 150), ("codes", 28), ("highlights", 28)])
def test_each_kind_of_label_moves_the_result(fit, named, comments, kind, size):
    model, test = fit(comments[kind][:size].tolist() + [None] * (200 - size)), comments[200:]
    assert error(model, test) < 0.95 * error(named, test)
    assert len(model.pipeline_.held_out) == size
    # One label is not all of a text.
    assert model.annotate(test["text"]).query("status == 'ok'")["topics"].map(len).mean() > 1.8


def test_held_out_answers_never_saw_their_labels(fit, comments):
    labels = np.random.default_rng(0).choice(sorted(set(comments["label"])), 200)
    assert fit(labels).pipeline_.held_out["right"].mean() < 0.27  # chance is one in six


def test_all_kinds_of_label_in_one_run(fit, named, comments, tmp_path):
    kinds = ["highlights"] * 40 + ["codes"] * 40 + ["label"] * 20
    labels = [comments[kind][row] for row, kind in enumerate(kinds)] + [None] * 100
    model, test = fit(labels, descriptions=["parking", *named.classes_]), comments[200:]
    assert model.pipeline_.model.parts.stage_weight > 0
    assert error(model, test) < 0.85 * error(named, test)
    model.save(tmp_path)
    pd.testing.assert_frame_equal(
        softnn.load(tmp_path).annotate(test["text"]), model.annotate(test["text"])
    )


@pytest.mark.parametrize("unmarked", ["no_topic", "unknown"])
def test_unmarked_sentences_have_no_topic_unless_they_are_unknown(fit, comments, unmarked):
    marks = [[m for m in own if m["label"] != "website"] for own in comments["highlights"][:28]]
    model = fit(marks + [None] * 172, unmarked=unmarked)
    on_topic = model.read(comments["text"]).sentence_shares.sum(axis=1)
    assert (np.quantile(on_topic, 0.1) < 0.7) == (unmarked == "no_topic")


def test_reviews_by_sentence(hub):
    hub(ENGLISH)
    reviews = mixed(SENTENCES, 150)
    model = softnn.SoftClassifier("descriptions", descriptions=[*SENTENCES, "location", "Other"])
    (note,) = model.fit(reviews["text"]).pipeline_.model.extras(None, None).notes
    assert "'restaurant' was taken as the general label" in note
    assert error(model, reviews) < 0.3
    assert model.predict(["The food was lousy."])[0] == "food"
    named = model.annotate(reviews["text"])["topics"].explode().value_counts() / len(reviews)
    true = reviews["codes"].explode().value_counts() / len(reviews)
    assert named["ambience"] == pytest.approx(true["ambience"], abs=0.1)
    assert named.get("location", 0) < 0.1  # "this place" is no location


def test_descriptions_and_examples_help(hub, comments, single):
    hub(ENGLISH)
    examples = {name: own.tolist()[-4:] for name, own in single.groupby("label")["text"]}
    named, described = (
        error(
            softnn.SoftClassifier("descriptions", descriptions=given).fit(comments["text"]),
            comments,
        )
        for given in (list(examples), examples)
    )
    assert described < named


def test_other_does_not_take_every_vague_sentence(hub):
    hub(ENGLISH)
    model = softnn.SoftClassifier("descriptions", descriptions=[*[*SENTENCES][:3], "Other"])
    texts = mixed(SENTENCES, 150)["text"]
    assert model.fit(texts).predict_proba(texts)[:, -1].mean() < 0.1
