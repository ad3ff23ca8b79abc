"""Only what a text's writer wrote is read, and offsets point into the cell as it was."""

import re
import time

import numpy as np
import pytest

from softnn.text.corpus import Corpus
from softnn.text.language import SavedLanguage
from softnn.text.private import without_private
from softnn.text.stock_phrases import is_service_line

OWN = "The café's bill was wrong. Please refund me."
OLD = "Your parcel left our depot today."
WRAPPED = [
    "<p>The caf&eacute;&#39;s bill was wrong.<br /><br />Please&nbsp;refund me.</p>",
    '<html><head><title>Re</title><style>p {color: red}</style></head><!-- x --><div class="a">{own}</div>',
    "&lt;div&gt;The caf&amp;eacute;'s bill was wrong. Please refund me.&lt;/div&gt;",
    '<div>{own}</div><div class="gmail_signature">Accounts desk<br>Ask about delivery</div>',
    "<div>{own}</div><div>On 5 Jan 2026, Shop &lt;a@b.example&gt; wrote:<br></div><blockquote><p>{old}</p><blockquote>a</blockquote>\nb</blockquote>",
    "<blockquote>{old}</blockquote><p>{own}</p>",
    "[quote=shop]{old}[/quote]{own}",
    "{quote}{old}{quote}\n{own} [cid:image001.png@01DB]",
    "{own}\n\nOn Mon, Jan 5, 2026 at 9:14 AM Shop <a@b.example> wrote:\n> {old}\n>\n> > Hello",
    "{own}\r\n\r\nOn Mon, Jan 5, 2026 at 9:14 AM Shop <\r\na@b.example> wrote:\r\n\r\n{old}",
    "{own}\nOn 5 January 2026, Customer Care wrote:\n{old}",
    "{own} On Mon, Jan 5, 2026 at 9:14 AM Shop wrote: {old}",
    "{own} On Monday 5 January, the shop wrote: > {old}",
    "Shop writes:\n>{old}\nThe café's bill was wrong.\n> More of it\n\nPlease refund me.",
    "{own}\n\nLe 5 janv. 2026 à 09:14, Boutique a écrit :\n\n{old}",
    "{own}\n\nAm 05.01.2026 um 09:14 schrieb Laden:\n{old}",
    "{own}\n\n2026年1月5日(月) 9:14 Shop <a@b.example>:\n> {old}",
    "{own}\n-----Original Message-----\n{old}",
    "{own} -----Original Message----- From: Shop {old}",
    "{own}\n________\nFrom: Shop\nSent: Monday\nTo: Me\nSubject: Parcel\n\n{old}",
    "<p>{own}</p><hr><p><b>Von:</b> Laden<br><b>Gesendet:</b> Montag</p><p>{old}</p>",
    "{own}\n\n---------- Forwarded message ---------\nFrom: a@b.example\nDate: 5 Jan\n\n{old}",
    "{own}\n##- Please type your reply above this line -##\n{old}",
    "From: a@b.example\nTo: c@d.example\nSubject: RE: The café's bill was wrong.\n\nPlease refund me.",
    "---------- Forwarded message ---------\nFrom: a@b.example\nDate: 5 Jan\n\n{own}",
    "{own}\n-----\nParcel Desk   <a@b.example>\nDepot Road",
    "{own}\n-- \nthe delivery team, fast since 1990",
    "{own}\n--\nParcel Desk\nExample Couriers",
    "{own}\n\nKind regards,\n\nParcel Desk\nExample Couriers Ltd\nAsk about next-day delivery to your door.",
    "{own}\nThanks,\nParcel Desk | Couriers\n\nOn 5 Jan 2026 at 09:14, Shop wrote:\n> {old}",
    "{own}\n\nParcel Desk\nDelivery Manager\n+44 20 7946 0000",
    "{own}\n\nParcel Desk | Example Couriers | www.couriers.example",
    "{own} Best regards, Parcel Desk, Example Couriers, 020 7946 0000",
    "{own}\n\nMit freundlichen Grüßen\nPaket Dienst\nBeispiel GmbH",
    "{own}\n\nSent from my Galaxy phone",
    "Agent: {old}\nCustomer: The café's bill was wrong.\nAgent: Oh.\nIs it late?\nCustomer: Please refund me.",
    "[10:02:11] Support Bot: {old}\n[10:03:40] Visitor 12: {own}",
    "Desk (10:02 AM): Hi, thanks for contacting us! {old}\nShopper (10:03 AM): {own}",
    "Desk: How can I help you today? {old}\nShopper: {own}\nDesk: It is on its way.",
    "Agent: {old} Customer: {own} Agent: It is on its way.",
    "Agent: Hello! {old}\n{own}\nAgent: Your courier is near.",
]
PLAIN = [
    "The price is < 5 and the wait > 9, a <b and c> d; see <name> at <jo@mail.example> & R&D;",
    "<script>alert(1)</script>",
    "Problems:\n> the pool is cold\n> the fee is high",
    "How long did it take?\n> 5 days",
    "> The whole text is one quotation.",
    "Support: slow\nPrice: fair\nAgent: rude",
    "My trip was bad.\nFrom: Leeds\nTo: York\nDate: 5 May\nThe train was late.",
    "I complained. On 03/04/2020 the company wrote: no refund. That is unfair.",
    "The pool is cold.\n--\nThe fee is high.",
    "It broke.\nThanks\nfor nothing, really.",
    "Likes\nThe Pool\nThe Sauna",
    "Hello.\nDelivery Problem\nThe parcel came wet, so call me on 020 7946 0000 today please.",
]


def cell(wrapping):
    return wrapping.replace("{own}", OWN).replace("{old}", OLD)


def words(corpus):
    return [corpus.vocabulary[token] for token in corpus.tokens]


@pytest.mark.parametrize("wrapping", WRAPPED)
def test_only_the_writers_own_words_are_read(wrapping):
    corpus = Corpus.from_texts([cell(wrapping)], "en")
    assert corpus.sentence_texts() == ["The café's bill was wrong.", "Please refund me."]
    assert words(corpus) == words(Corpus.from_texts([OWN], "en"))
    assert corpus.texts == [cell(wrapping)]
    assert re.fullmatch(r"The caf.* wrong\.", corpus.source_texts()[0])
    assert corpus.cut_words()[0] > 0


@pytest.mark.parametrize("text", PLAIN)
def test_what_only_looks_like_it_stays(text):
    verbatim = SavedLanguage.of("en", frozenset(), "en", verbatim=True)
    assert Corpus.from_texts([text], "en").sentence_texts() == (
        Corpus.from_texts([text], verbatim).sentence_texts()
    )


def test_a_postscript_and_a_message_under_its_own_header_stay():
    signed = f"{OWN}\nRegards,\nParcel Desk\nP.S. The box was wet."
    handed = "See below.\nBegin forwarded message:\nFrom: a@b.example\nTo: Me\n\nThe box was wet."
    form = "You have mail.\nFrom: a@b.example\nSubject: Box\nMessage: The box was wet."
    ticket = "Ticket #12\nFrom: a@b.example\nSubject: Box\n\nThe box was wet."
    for text in (signed, handed, form, ticket):
        found = words(Corpus.from_texts([text], "en"))
        assert "wet" in found
        assert not {"desk", "example", "forwarded"} & set(found)


def test_markup_inside_a_sentence():
    text = 'A <b>ve</b>ry <a href="http://x.example/?a=1&b">late</a> [box](https://x.example/y).'
    corpus = Corpus.from_texts([text, "<p> </p>"], "en")
    assert corpus.sentence_texts() == ["A very late [box]."]
    assert corpus.source_texts() == [text]
    assert corpus.has_text.tolist() == [True, False]


def test_an_address_is_private_wherever_markup_has_moved_it():
    texts = [f'<div class="a b c">Write to jo.smith&#64;mail.com about the {n}</div>' for n in "ab"]
    assert words(without_private(Corpus.from_texts(texts, "en")))[:5] == [
        "write",
        "to",
        "_",
        "about",
        "the",
    ]


def test_any_mixture_gives_spans_in_order_and_the_same_in_any_batch(rng):
    lines = [line for text in [*map(cell, WRAPPED), *PLAIN] for line in text.splitlines(True)]
    lines += ["<![x", "&#", "&#0;", "<a href='", "\ud800", "😀", "\r", "</p"]
    texts = [
        "".join(own[: rng.integers(1, 3 * len(own) + 1)] for own in rng.choice(lines, 5).tolist())
        for _ in range(300)
    ] + list(map(cell, WRAPPED))
    corpus = Corpus.from_texts(texts, "en")
    for doc, text in enumerate(texts):
        alone, own = Corpus.from_texts([text], "en"), corpus.part(doc, doc + 1)
        assert alone.spans.tolist() == own.spans.tolist()
        assert (np.diff([0, *own.spans[:, 0], len(text)]) >= 0).all()
        assert (np.diff(own.spans) > 0).all()
        assert own.spans.max(initial=0) <= len(text)


@pytest.mark.parametrize(
    "piece", ["> a\n", "<p>a", "From: a@b\n", "On 1 a wrote ", "\n", "[quote]", "Agent: a "]
)
def test_a_long_run_of_one_cue_is_read_at_once(piece):
    start = time.process_time()
    assert Corpus.from_texts([f"Late: no.\n{piece * 5000}"], "en").n_sentences
    assert time.process_time() - start < 3


def test_stock_lines():
    stock = [
        "Hi, thank you for contacting Example Bank support!",
        "How may I assist you today?",
        "Is there anything else I can help you with?",
        "Please hold while I look into that.",
        "I'm so sorry to hear that.",
        "This chat may be recorded for training purposes.",
        "This e-mail and its attachments are confidential.",
        "If you have received this message in error, delete it.",
    ]
    own = [
        "Thank you for calling me back so quickly.",
        "Is there anything else I can do?",
        "How can I help my mother open an account?",
        "They left me on hold.",
        "My request has been received but nothing happened.",
    ]
    assert list(filter(is_service_line, stock + own)) == stock


def test_optional_marks_make_no_other_word():
    assert len(Corpus.from_texts(["İade iade I\u0307ade", "خِدْمَة خدمة خـدمة"], "ar").vocabulary) == 2
