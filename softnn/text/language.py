"""What depends on the language: its detection, abbreviations, stop words and stems."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache

from softnn.core.errors import InputError
from softnn.core.extras import load_library

NO_LANGUAGE = "zz"  # for tokens that are no words
_NO_WORDS = "zxx"  # as the detector says it

# What the apostrophe leaves of "don't" and "we've", and filler that scikit-learn does not list.
_ENGLISH_FILLER = (
    "aren couldn d didn doesn don hadn hasn haven isn ll m mustn s shouldn t ve wasn weren won "
    "wouldn did does doing having just like really said say says going got"
)
# scikit-learn lists these, but they name what many texts are about.
_ENGLISH_CONTENT = "amount bill call computer fire interest system"
_ORDINALS_END_IN_A_DOT = frozenset({"cs", "da", "de", "et", "fi", "hr", "hu", "no", "sk", "sl"})


def check_language(language: str) -> None:
    is_code = isinstance(language, str) and len(language) == 2 and language.isalpha()
    if language != "auto" and not (is_code and language.isascii()):
        raise InputError(
            f"The language cannot be {language!r}. "
            "Give a two-letter code such as en, de or fr, or auto."
        )


def resolve_language(language: str, texts: Sequence[str]) -> str:
    """Check a language code, or for `auto` detect it from a sample spread over the texts."""
    check_language(language)
    if language != "auto":
        return language.lower()
    filled = [text for text in texts if text.strip()]
    sample = [text[:300].lower() for text in filled[:: len(filled) // 200 + 1]]
    # Ten texts to a vote: short ones alone are often misjudged.
    votes = Counter(_detect(" ".join(sample[at : at + 10])) for at in range(0, len(sample), 10))
    return next((code for code, _ in votes.most_common() if code != _NO_WORDS), "en")


def _detect(text: str) -> str:
    """A language with no two-letter code, such as Cantonese, passes for the nearest with one."""
    import py3langid

    ranked = py3langid.rank(text.encode(errors="ignore"))
    return next(code for code, _ in ranked if len(code) == 2 or code == _NO_WORDS)


@lru_cache(maxsize=1 << 16)
def is_abbreviation(word: str, language: str) -> bool:
    """Whether a full stop after this lower-case word leaves the sentence open."""
    if word.isdigit():
        return len(word) <= 2 and language in _ORDINALS_END_IN_A_DOT
    if len(word) == 1:
        return word.isascii()
    import sentencex

    return len(sentencex.segment(language, f"So {word}. Xeno so")) == 1


@cache
def stop_words(language: str) -> frozenset[str]:
    if language == "en":  # stopwordsiso's English list also drops "problem", "order" and "net"
        listed = load_library("sklearn.feature_extraction.text").ENGLISH_STOP_WORDS
        listed |= set(_ENGLISH_FILLER.split())
        return frozenset(listed - set(_ENGLISH_CONTENT.split()))
    import stopwordsiso

    return frozenset(stopwordsiso.stopwords(language))


def stems(words: list[str], language: str) -> list[str]:
    """Snowball stems, or the words themselves in a language that has no stemmer."""
    if language == NO_LANGUAGE:
        return words
    import Stemmer

    try:
        stemmer = Stemmer.Stemmer(language, 0)  # not shared: a stemmer is not thread-safe
    except KeyError:
        return words
    return stemmer.stemWords(words)
