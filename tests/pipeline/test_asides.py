"""Greetings, footers and canned lines get no topic's share, unless the labels claim them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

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


@pytest.mark.parametrize("codebook", [None, {"money": ["billing", "returns"]}])
def test_predict_proba_gives_the_shares_of_a_whole_reading(model, held_out, codebook):
    texts = ["Hello there!", f"Hi,\n{PARCEL}\n{FOOTER}", "", "zzzq", *held_out["text"]]
    model = model.with_codebook(codebook)
    assert_allclose(model.predict_proba(texts), model.predict_proba(model.read(texts)), atol=1e-7)


def test_a_line_that_goes_with_one_label_keeps_its_topic(model):
    assert model.explain(f"{PARCEL} {CLAIM}")["on_topic"].tolist() == [1, 1]


def test_a_label_for_greetings_keeps_them(train):
    texts = [*train["text"][:100], *["Hello!", "Hi there", "Good morning"] * 5]
    model = SoftClassifier("linear").fit(texts, [*train["label"][:100], *["hail"] * 15])
    assert model.annotate(["Hello there"])["topics"][0] == ["hail"]


def test_a_footer_describes_no_topic_even_with_no_labels(texts):
    model = SoftClassifier("clusters", n_topics=4).fit(texts)
    assert "addressee" not in str(model.describe(texts))


def test_an_email_gets_the_shares_of_its_new_text(linear, held_out):
    clean = held_out["text"][:40]
    quoted = "\n\nOn 5 Jan 2026 at 09:14, Shop wrote:\n> " + held_out["text"][40:80].to_numpy()
    signed = "<p>" + clean + "</p>\nKind regards,<br>Returns Desk<br>Ask about free delivery"
    expected = linear.annotate(clean)
    for texts in (clean + quoted, signed):
        found = linear.annotate(texts)
        assert_frame_equal(found.drop(columns="on_topic"), expected.drop(columns="on_topic"))
        assert (found["on_topic"] < expected["on_topic"]).all()
    rows = linear.sentences(signed)
    spans = zip(rows["row"], rows["start"], rows["end"], strict=True)
    assert [signed[row][start:end] for row, start, end in spans] == rows["text"].tolist()
    assert rows["text"].tolist() == linear.sentences(clean)["text"].tolist()


def test_asides_do_not_sway_the_rest(model):
    lines = ["Hello!", "How can I help you today?", PARCEL, FOOTER]
    assert_allclose(*model.predict_proba(["\n".join(lines), PARCEL]), atol=1e-6)


def test_a_command_sets_aside_the_footer_of_its_file(command, linear, held_out):
    linear.save("model")
    hint = np.where(held_out["label"] == "billing", "\nThis concerns one of our invoices.", "")
    footer = "\nOur couriers deliver your parcel on every weekday."
    held_out.assign(text=held_out["text"] + hint + footer).to_csv("new.csv")
    assert "1 sentence recurs" in command(
        "predict checkpoint=model data.path=new.csv unit=sentence out=a.csv"
    )
    on_topic = pd.read_csv("a.csv").groupby("text")["on_topic"].max()
    assert on_topic[footer.strip()] == 0
    assert on_topic["This concerns one of our invoices."] > 0


def test_an_earlier_checkpoint_still_reads_every_word(tmp_path):
    softnn.load(Path(__file__).parents[1] / "checkpoints/format_2/cnn").save(tmp_path)
    text = f"{PARCEL}\n> {CLAIM}"
    for given in ([text], softnn.Corpus.from_texts([text])):
        assert len(softnn.load(tmp_path).sentences(given)) == 2
