import re
import unicodedata

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from softnn import Corpus, InputError
from softnn.text import tokenise
from softnn.text.copies import copy_groups
from softnn.text.folds import assign_blocks, assign_folds, hold_out
from softnn.text.non_answers import non_answers


def sentences(text, language="en"):
    return Corpus.from_texts([text], language).sentence_texts()


def words(text, language="en"):
    corpus = Corpus.from_texts([text], language)
    return [corpus.vocabulary[token] for token in corpus.tokens]


WRAPPED = "The parcel came on Tuesday, a week after the date that the\nwebsite had promised."


@pytest.mark.parametrize(
    "parts, glue",
    [
        (["It was late.", "Why?", "Nobody knew!"], " "),
        (["Dr. Lee paid $3.50 at shop.com, e.g. for tea.", "It was cold."], " "),
        (['She said "It is late.', 'It is broken."', "Then she left."], " "),
        (["It was late.", "Nobody called."], ""),
        (["late,", "damaged,", "but the agent was kind"], " "),
        (["the parcel came a whole week after the date that was promised", "box was wet"], "\n"),
        (["Late delivery", "Rude agent", "Wrong bill"], "\r\n"),
        ([WRAPPED, "That was bad."], " "),
        ([WRAPPED.replace("\n", "\r\n"), "That was bad."], " "),
        (
            ["Here is what went wrong with the order that I placed last week.", "- late", "- wet"],
            "\n",
        ),
        (["1. It was late", "2. It was wet"], "\n"),
        (["It cost 1,000 euros"], ""),
        (["配送太慢了。", "客服很好。"], ""),
        (["डिलीवरी देर से हुई।", "सेवा अच्छी थी।"], " "),
    ],
)
def test_sentences(parts, glue):
    assert sentences(glue.join(parts)) == parts


def test_german_ordinals_and_abbreviations_end_no_sentence():
    parts = ["Am 3. Mai kam bzw. fehlte das Paket.", "Es war nass."]
    assert sentences(" ".join(parts), "de") == parts


def test_a_run_with_no_stops_is_still_cut():
    assert Corpus.from_texts(["word " * 1000], "en").word_counts.max() <= 120


def test_words_equal_a_regular_expression(example):
    for text in example["text"][:100]:
        assert words(text) == re.findall(r"[^\W_]+|[$£€%]", text.lower())


def test_unspaced_scripts_give_pairs_and_keep_marks():
    assert words("配送太慢") == ["配送", "送太", "太慢"]
    assert words("コーヒーが熱い")[0] == "コーヒー"
    assert words("ช้ามาก")[0] == "ช้า"
    assert words("डिलीवरी देर") == ["डिलीवरी", "देर"]


def test_spellings_of_one_word_are_one_word():
    assert set(words(f"Café {unicodedata.normalize('NFD', 'café')} CAFÉ ca\xadfé")) == {"café"}


def test_sentences_cover_all_of_any_text(rng):
    pieces = [*"ab Z 1.,!?\n\r\t\"')-$。配ー😀\u0301\0\ud800\x1c\u200b", "word", " ", "Dr.", "\n\n"]
    texts = ["".join(rng.choice(np.array(pieces, object), rng.integers(40))) for _ in range(1500)]
    corpus = Corpus.from_texts(texts, "en")
    found = corpus.sentence_texts()
    for doc, text in enumerate(texts):
        own = found[slice(*corpus.sentence_offsets[doc : doc + 2])]
        assert re.sub(r"[\s\u200b]", "", "".join(own)) == re.sub(r"[\s\u200b]", "", text)
    assert corpus.token_offsets[-1] == len(corpus.tokens)
    assert (corpus.word_counts > 0).all()
    assert all(corpus.vocabulary)


def test_word_counts_are_those_of_split(example):
    corpus = Corpus.from_texts(example["text"], "en")
    assert corpus.word_counts.tolist() == [len(text.split()) for text in corpus.sentence_texts()]


def test_the_result_does_not_depend_on_the_parts(example, monkeypatch):
    whole = Corpus.from_texts(example["text"], "en")
    monkeypatch.setattr(tokenise, "_CHARACTERS_AT_A_TIME", 3000)
    parts = Corpus.from_texts(example["text"], "en")
    assert parts.vocabulary == whole.vocabulary
    for name in ("tokens", "word_hashes", "token_offsets", "spans", "continues"):
        assert_array_equal(getattr(parts, name), getattr(whole, name))


def test_take_equals_tokenising_those_texts(example):
    taken = Corpus.from_texts(example["text"], "en").take(np.array([7, 2, 7]))
    fresh = Corpus.from_texts(example["text"][[7, 2, 7]], "en")
    assert taken.sentence_texts() == fresh.sentence_texts()
    assert_array_equal(taken.word_hashes[taken.tokens], fresh.word_hashes[fresh.tokens])


def test_missing_values_are_blank_and_rows_go_by_position():
    corpus = Corpus.from_texts(
        pd.Series(["a", None, np.nan, " \n", 7], index=[9, 4, 2, 0, 1]), "en"
    )
    assert corpus.has_text.tolist() == [True, False, False, False, True]


@pytest.mark.parametrize(
    "texts", ["one text", [b"bytes"], [["nested"]], pd.DataFrame({"a": [1], "b": [2]})]
)
def test_what_is_not_a_list_of_texts_is_refused(texts):
    with pytest.raises(InputError):
        Corpus.from_texts(texts)


@pytest.mark.parametrize(
    "language, text",
    [
        ("de", "Die Lieferung kam viel zu spät und die Rechnung war leider falsch."),
        ("fr", "La livraison est arrivée en retard et la facture était fausse."),
        ("en", "The delivery came far too late and the invoice was wrong."),
    ],
)
def test_language_is_detected(language, text):
    assert Corpus.from_texts(["", text]).language == language


def test_variants_of_a_form_letter_are_one_group(example, rng):
    letter = " ".join(example["text"][:5]).split()
    variants = [
        " ".join(np.where(rng.random(len(letter)) < 0.02, "XXXX", letter)) for _ in range(50)
    ]
    groups = copy_groups(Corpus.from_texts([*variants, *example["text"][5:]], "en"))
    assert len(set(groups[:50])) == 1
    assert len(set(groups)) == 1 + len(example) - 5


@pytest.mark.parametrize("in_blocks", [False, True])
def test_folds_keep_groups_together_and_classes_even(rng, in_blocks):
    groups = rng.integers(300, size=1000)
    classes = groups % 3
    folds = (
        assign_blocks(classes, groups, 5) if in_blocks else assign_folds(classes, groups, 5, rng)
    )
    table = pd.DataFrame({"group": groups, "class": classes, "fold": folds})
    assert (table.groupby("group")["fold"].nunique() == 1).all()
    sizes = table.groupby(["class", "fold"])["group"].nunique().unstack()
    assert (sizes.max(axis=1) - sizes.min(axis=1) <= 1).all()


def test_blocks_are_consecutive_inside_each_class():
    assert (
        assign_blocks(np.arange(12) % 2, np.arange(12), 3).tolist() == [0] * 4 + [1] * 4 + [2] * 4
    )


def test_holding_out_leaves_every_class_something(rng):
    classes = np.r_[np.arange(20), np.full(50, 20)]
    held = hold_out(classes, np.arange(70), 5, rng)
    assert set(classes[~held]) == set(classes)
    assert held.sum() == 10


def test_non_answers():
    empty = ["n/a", "N/A.", "Thanks!", "no, thank you", "RAS", "---", "nichts"]
    real = ["no refund", "thanks for the refund", "😀", "", "late"]
    assert non_answers(Corpus.from_texts(empty + real, "en")).tolist() == [True] * 7 + [False] * 5
