import numpy as np
import pytest

import softnn
from softnn import Corpus, discover_topics, npmi
from softnn.text.shown_words import completed, in_whole_words, storable_words
from softnn.topics.naming import made_distinct

# Model-written.
THEMES = {
    "hours on hold": ["phone", "queue", "music", "operator", "line"],
    "PSLF payment count": ["employer", "tracker", "teacher", "portal", "tally"],
    "interest rate": ["balance", "percent", "principal", "bank", "statement"],
}
CLOSINGS = [
    "I appreciate your prompt attention to this matter.",
    "Thank you for your time and assistance.",
    "I look forward to your prompt response and a swift resolution.",
]
UNSPACED = {
    "zh": [["快递", "包裹", "仓库", "快递员", "地址"], ["退款", "客服", "信用卡", "账单", "手续费"]],
    "ja": [["配達", "荷物", "宅配", "倉庫", "住所"], ["返金", "請求", "手数料", "口座", "クレジット"]],
    "th": [["อาหาร", "อร่อย", "ขนม", "น้ำตาล", "กาแฟ"], ["พนักงาน", "บริการ", "ราคา", "โรงแรม", "สะอาด"]],
}  # fmt: skip


def complaints(rng, n=40):
    texts = []
    for phrase, words in THEMES.items():
        for _ in range(n):
            a, b, c, d = rng.permutation(words)[:4]
            texts.append(f"It is about the {phrase}, and the {a}. My {b}, {c}, {d} too.")
    return texts


def unspaced(language, rng):
    stop = " " if language == "th" else "。"
    return [
        "".join("".join(rng.permutation(words)[:3]) + stop for _ in range(2))
        for words in UNSPACED[language] * 50
    ]


@pytest.mark.parametrize("method", ["clusters", "lda"])
def test_a_name_is_the_phrase_of_its_texts_as_they_write_it(rng, method):
    table = discover_topics(complaints(rng), None, method=method, n_topics=3, language="en")
    assert set(table["name"]) == set(THEMES)


def test_the_topics_of_the_cluster_model_are_named_by_phrases(rng):
    model = softnn.SoftClassifier("clusters", n_topics=3, language="en").fit(complaints(rng))
    assert set(model.classes_) == set(THEMES)


def test_every_name_stands_in_two_texts_of_its_class(single):
    for row in discover_topics(single["text"], single["label"]).itertuples():
        texts = single["text"][single["label"] == row[1]].str.lower()
        assert texts.str.contains(row.name.lower().rstrip("s"), regex=False).sum() >= 1 + (
            " " in row.name
        )
        assert len(row.name.split()) <= 5


def test_no_name_quotes_one_person_however_often_the_text_was_sent(rng):
    letter = "My neighbour Peter Miller owes money. Peter Miller lied, and Peter Miller left."
    table = discover_topics([*complaints(rng, 3), *[letter] * 5], ["a"] * 9 + ["b"] * 5)
    assert " " not in table["name"].iloc[-1]


@pytest.mark.parametrize("method", ["clusters", "lda"])
def test_the_formulas_of_letters_are_no_subtopic(rng, method):
    texts = [text + " ".join(["", *CLOSINGS]) * (n % 2) for n, text in enumerate(complaints(rng))]
    table = discover_topics(texts, None, method=method, n_topics=4, language="en")
    assert not set(table["words"].sum()) & set(" ".join(CLOSINGS).replace(".", "").split())


def test_the_same_words_count_outside_a_formula_and_where_a_text_has_no_others():
    texts = ["Prompt attention from the nurse.", "Thank you for your prompt help.", "Thank you for the prompt refund."]  # fmt: skip
    content = storable_words(Corpus.from_texts(texts, "en"))
    assert content.counts(content.corpus.doc_token_offsets).sum(axis=1).tolist() == [3, 3, 1]


def test_a_name_that_is_taken_gets_more_words_or_a_number():
    names = made_distinct(["late fee"] * 3, [["fee"], ["fee", "card"], ["late"]])
    assert names == ["late fee", "late fee, card", "late fee (3)"]


@pytest.mark.parametrize("language", UNSPACED)
def test_keywords_without_spaces_are_whole_words(rng, language, tmp_path):
    texts, known = unspaced(language, rng), {word for own in UNSPACED[language] for word in own}
    model = softnn.SoftClassifier("clusters", n_topics=2, language=language).fit(texts)
    table = discover_topics(texts, None, n_topics=2, language=language)
    described = [word for lines in model.describe(texts).values() for word in lines[0].split(", ")]
    for words in (table["words"].sum(), described):
        assert len(set(words)) >= 8 and set(words) <= known
    assert all(any(name in text for text in texts) for name in [*table["name"], *model.classes_])
    assert (npmi([own[:3] for own in table["words"]], texts) > 0.2).all()

    names = model.fit_subtopics(texts, n_topics=2)["name"]
    model.save(tmp_path)
    assert set(softnn.load(tmp_path).annotate(texts, subtopics=True)["subtopic"]) == set(names)
    page = model.report(texts)
    assert all(name in page for name in [*names, *model.classes_])


def test_whole_words_keep_the_sentences_and_lose_the_addresses():
    texts = ["No change here. 信用卡退款 mail jane@mail.com", "", "Write to sam@mail.com now."]
    corpus = Corpus.from_texts(texts, "en")
    whole = in_whole_words(corpus)
    words = np.array(whole.vocabulary)[whole.tokens]
    assert [" ".join(own) for own in np.split(words, whole.token_offsets[1:-1])] == [
        "no change here",
        "信用卡 退款 mail",
        "write to _ now",
    ]


def test_a_pair_of_characters_is_completed_or_dropped():
    corpus = Corpus.from_texts(["信用卡退款了", "我的信用卡退款"], "zh")
    assert completed(["用卡", "卡退", "信用 用卡", "refund"], corpus) == [
        "信用卡",
        "",
        "信用卡",
        "refund",
    ]
