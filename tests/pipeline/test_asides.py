"""Greetings, footers and canned lines get no topic's share, unless the labels claim them."""

import numpy as np
import pytest

import softnn
from softnn import SoftClassifier

FOOTER = "This message and its attachments are meant only for the addressee."
CLAIM = "I demand my money back under the consumer act."
PARCEL = "My parcel arrived three days late."


@pytest.fixture(scope="module")
def texts(train):
    ends = np.where(np.arange(len(train)) % 2, f"\n{FOOTER}", "")
    return train["text"] + np.where(train["label"] == "billing", f"\n{CLAIM}", "") + ends


@pytest.fixture(scope="module")
def model(texts, train, tmp_path_factory):
    folder = tmp_path_factory.mktemp("asides")
    SoftClassifier("linear").fit(texts, train["label"]).save(folder)
    return softnn.load(folder)


def test_only_the_message_is_on_topic(model):
    lines = ["Dear Mr Smith,", PARCEL, "Thanks in advance!", "Kind regards, Anna", FOOTER]
    text = "\n".join(lines)
    sentences, answer = model.explain(text), model.annotate([text]).iloc[0]
    assert sentences["text"][sentences["on_topic"] > 0].tolist() == [PARCEL]
    assert [topics for topics in sentences["topics"] if topics] == [["delivery"]]
    assert answer["on_topic"] == pytest.approx(len(PARCEL.split()) / len(text.split()))
    assert answer["topics"] == ["delivery"]
    assert answer.filter(like="share_").sum() == pytest.approx(1)
    assert sentences._repr_html_().count("<small") == 1


def test_a_text_of_asides_has_no_topic(model):
    answers = model.annotate(["Hello there!", f"Hi,\n{FOOTER}", "Hello, Refund", "", "zzzq"])
    assert answers["status"].tolist()[:2] == ["no_topic"] * 2
    assert "no_topic" not in answers["status"].tolist()[2:]
    assert answers["on_topic"].fillna(-1).tolist() == [0, 0, 1, -1, 0]


def test_a_line_that_goes_with_one_label_keeps_its_topic(model):
    assert model.explain(f"{PARCEL} {CLAIM}")["on_topic"].tolist() == [1, 1]


def test_a_label_for_greetings_keeps_them(train):
    texts = [*train["text"][:100], *["Hello!", "Hi there", "Good morning"] * 5]
    model = SoftClassifier("linear").fit(texts, [*train["label"][:100], *["hail"] * 15])
    assert model.annotate(["Hello there"])["topics"][0] == ["hail"]


def test_a_footer_describes_no_topic_even_with_no_labels(texts):
    model = SoftClassifier("clusters", n_topics=4).fit(texts)
    assert "addressee" not in str(model.describe(texts))
