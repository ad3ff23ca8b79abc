from itertools import compress

import pytest

from softnn.text.content import ContentWords
from softnn.text.corpus import Corpus
from softnn.text.frequencies import is_common, word_frequencies


@pytest.mark.parametrize(
    "language, text",
    [
        ("no", "penger"),
        ("nn", "pengene"),
        ("hr", "račun"),
        ("bs", "račun"),
        ("sr", "račun рачун"),
        ("tl", "pera"),
        ("de", "Straße"),
        ("el", "λογαριασμός"),
        ("zh", "問題 问题 銀行"),
        ("ar", "حِساب"),
        ("ro", "ştiri știri"),
    ],
)
def test_everyday_words_are_common(language, text):
    words = Corpus.from_texts([text], language).vocabulary
    assert (word_frequencies(words, language) > 1e-6).all()
    assert is_common(words, language).all()


def test_names_and_numbers_are_not_common():
    words = ["refund", "mohela", "zzqx", "4821", "7", "0000"]
    assert is_common(words, "en").tolist() == [True] + [False] * 5
    assert not is_common(words, "sw").any()


@pytest.mark.parametrize(
    "language, text",
    [
        ("zh", "我哋今日去邊度食飯呀？佢唔喺度，你唔好嬲啦。"),
        ("ar", "انا مش عارف ادخل على الحساب بتاعي ومحدش بيرد عليا خالص"),
        ("en", ""),
    ],
)
def test_a_language_without_a_code_is_taken_for_the_nearest(language, text):
    assert Corpus.from_texts([text] * 3).language == language


@pytest.mark.parametrize(
    "language, text, content",
    [
        ("es", "La cuenta de nuestro trabajo estaba aquí", "cuenta trabajo"),
        ("fr", "Le retour de cette pièce", "retour pièce"),
        ("pt", "O sistema de apoio dessa viagem", "sistema apoio viagem"),
        ("ru", "Деньги только через банк", "деньги банк"),
        ("ms", "Harga makanan tersebut", "harga makanan"),
        ("nb", "Hvorfor kunne ikke pakken", "pakken"),
    ],
)
def test_topic_words_are_no_stop_words(language, text, content):
    corpus = Corpus.from_texts([text], language)
    kept = ContentWords.of(corpus).word_terms >= 0
    assert list(compress(corpus.vocabulary, kept)) == content.split()
