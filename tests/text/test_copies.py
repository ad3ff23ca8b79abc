"""Near-copies and seen texts: what boilerplate must not change, and what is not stored."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import softnn
from softnn.text.boilerplate import boilerplate
from softnn.text.copies import copy_groups
from softnn.text.corpus import Corpus
from softnn.text.seen import SeenTexts

QUICK = "model=linear model.context=false references.size=0 topics=none"
SHORT = "This message was sent from the customer portal and may be monitored for quality."
LONG = (
    "Please note. This e-mail and any attachments are confidential and intended solely for the "
    "addressee. If you have received it in error, please notify the sender at once and delete it "
    "from your system. Any views expressed are those of the author and not necessarily those of "
    "the company. We accept no liability for damage caused by any virus. Please consider the "
    "environment before you print this message or its attachments."
)
LETTER = (
    "We, the undersigned customers, demand that every invoice be refunded in full. The billing was "
    "wrong for months on end, and nobody at the head office has answered any of our letters."
)
ADDITIONS = {
    "short": lambda row, text: f"{text} {SHORT}",
    "long": lambda row, text: f"{text}\n\n{LONG}",
    "header": lambda row, text: f"{LONG[:-1]} {text}",
    "joined": lambda row, text: f"{text.rstrip('.!?')} {LONG}",
    "several": lambda row, text: f"{text} {[SHORT, LONG, '', ''][row % 4]}",
    "seldom": lambda row, text: f"{text} {LONG * (row % 30 == 0)}",
    "numbered": lambda row, text: f"{text} Your ticket has the number {row}, so quote it. {SHORT}",
}


def corpus_of(texts, addition=None):
    added = texts if addition is None else map(ADDITIONS[addition], range(len(texts)), texts)
    return Corpus.from_texts(list(added), "en")


@pytest.mark.parametrize("addition", ADDITIONS)
def test_boilerplate_changes_no_group(single, addition):
    own = single["text"].tolist()
    letters = [f"{LETTER} Yours, {a} {b}." for a in "ABCDEFG" for b in ("Lee", "Roy", "Kim")]
    texts = [*own, *own[:9], *letters, *["Very good."] * 40, *["Too slow."] * 40]
    expected = [*range(len(own)), *range(9), *np.repeat(len(own) + np.arange(3), [21, 40, 40])]
    assert_array_equal(copy_groups(corpus_of(texts)), expected)
    assert_array_equal(copy_groups(corpus_of(texts, addition)), expected)


@pytest.mark.parametrize("addition", ADDITIONS)
def test_boilerplate_makes_no_text_seen(train, held_out, addition):
    corpus = corpus_of(train["text"], addition)
    seen = SeenTexts.of(corpus)
    assert seen.find(corpus).all()
    assert not seen.find(corpus_of(held_out["text"], addition)).any()
    mixed = softnn.generate_references(corpus, train["label"], size=100)
    assert seen.find(corpus_of(mixed["text"])).mean() >= 0.95


def test_the_mask_has_the_footer_and_no_form_letter(single):
    corpus = corpus_of([*single["text"], *(f"{LETTER} Case {n}." for n in range(50))], "long")
    assert boilerplate(corpus).tolist() == [text in LONG for text in corpus.sentence_texts()]


def test_short_questions_that_differ_are_no_form_letter():
    endings = "card", "transfer", "refund", "deposit", "payment", "top up", "new card"
    questions = [f"How long do I have to wait for my {ending}?" for ending in endings]
    groups = copy_groups(corpus_of([*questions, questions[0].upper()]))
    assert groups.tolist() == [*range(len(endings)), 0]


@pytest.mark.parametrize("footer", [SHORT, LONG], ids=["14 words", "70 words"])
def test_a_footer_leaves_the_scores_and_the_trends(command, single, footer):
    table = single.assign(text=single["text"] + f" {footer}")
    table[:400].to_csv("a.csv")
    table[400:].to_csv("b.csv")
    command(f"train data.path=a.csv {QUICK} out=run")
    command("evaluate checkpoint=run data.path=b.csv references.size=0 out=scores")
    for folder, size in ("run", 80), ("scores", len(table) - 400):
        scores = json.loads(Path(folder, "metrics.json").read_text())["scores"]["real"]
        assert next(iter(scores.values()))["n"] == size

    is_late = np.where(table["label"] == "delivery", table.index % 10 > 0, table.index % 5 == 0)
    table.assign(date=np.where(is_late, "2025-02-15", "2025-01-15")).to_csv("c.csv")
    command(f"train data.path=c.csv {QUICK} report.by=date out=dated")
    change = json.loads(Path("dated/metrics.json").read_text())["changes"][0]
    assert (change["name"], change["is_trend"]) == ("delivery", True)
    assert change["shares_counting_copies_once"] == pytest.approx(change["shares"])


@pytest.mark.parametrize(
    "secret, guess",
    [
        ("My PIN is 4821.", "My PIN is 9035."),
        ("My PIN is \uff14\uff18\uff12\uff11.", "My PIN is AB12."),
        ("My name is Zorblatt.", "My name is Quuxington."),
        ("Write to jane.smith@example.com.", "Write to bill@post.org."),
        ("See https://example.com/jane?key=blue today.", "See www.post.org/bill today."),
    ],
)
def test_what_is_stored_does_not_depend_on_a_secret(train, secret, guess):
    stored = []
    for text in secret, guess:
        corpus = corpus_of([*train["text"], text])
        seen = SeenTexts.of(corpus)
        assert seen.find(corpus).all()
        stored.append(np.append(seen.hashes, seen.fingerprints(corpus)))
    assert_array_equal(*stored)


def test_another_word_list_changes_no_fingerprint(train, monkeypatch):
    seen = SeenTexts.of(corpus_of(train["text"]))
    monkeypatch.setattr("softnn.text.private.is_common", None)
    assert SeenTexts(seen.hashes).find(corpus_of(train["text"])).all()


def test_a_template_with_other_figures_is_not_seen():
    template = "The bank said that it forecast a shortage of {} million in the money market. {}"
    remarks = "Exports fell.", "Bonds were quiet.", "Taxes drained funds.", "Dealers expect help."
    texts = [template.format(100 + n, remark) for n, remark in enumerate(remarks)]
    others = [f"{text} {LONG[13 + 80 * n :][:80]}" for n, text in enumerate(texts[:3])]
    assert not SeenTexts.of(corpus_of(others)).find(corpus_of(texts[3:])).any()


@pytest.mark.parametrize("version", [1, 2])
def test_earlier_formats_know_their_training_texts(example, version):
    model = softnn.load(Path(__file__).parents[1] / f"checkpoints/format_{version}/cnn")
    texts = example["text"][example["label"].map({"billing", "delivery", "website"}.issuperset)]
    assert_array_equal(model.has_seen(texts), np.arange(len(texts)) < 70)


@pytest.mark.parametrize("texts", [[], [""] * 6, ["?!"] * 6, ["", "1 2 3 4 5", "@"]])
def test_texts_with_no_words_are_no_trouble(texts):
    corpus = corpus_of(texts)
    assert len(copy_groups(corpus)) == len(texts)
    assert not boilerplate(corpus).any()
    assert not SeenTexts.of(corpus).find(corpus).any()
