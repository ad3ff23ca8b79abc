"""What depends on the language: its detection, abbreviations, stop words and stems."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Self

from softnn.core.errors import InputError
from softnn.text.stop_words import usual_stop_words

NO_LANGUAGE = "zz"  # for tokens that are no words
_NO_WORDS = "zxx"  # as the detector says it

_ORDINALS_END_IN_A_DOT = frozenset({"cs", "da", "de", "et", "fi", "hr", "hu", "no", "sk", "sl"})


class SavedLanguage(str):
    """A language's code, with the stop words and the stemmer that a checkpoint was made with."""

    stops: frozenset[str]
    stemmer: str
    verbatim: bool  # see `is_verbatim`

    @classmethod
    def of(cls, code: str, stops: frozenset[str], stemmer: str, verbatim: bool = False) -> Self:
        language = cls(code)
        language.stops, language.stemmer, language.verbatim = stops, stemmer, verbatim
        return language


def is_verbatim(language: str) -> bool:
    """Markup, quotations and optional marks are read as any other text, as in formats 1 and 2."""
    return isinstance(language, SavedLanguage) and language.verbatim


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
        return language if language.islower() else language.lower()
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


def stop_words(language: str) -> frozenset[str]:
    return language.stops if isinstance(language, SavedLanguage) else usual_stop_words(language)


def stems(words: list[str], language: str) -> list[str]:
    """Snowball stems, or the words themselves in a language that has no stemmer."""
    language = getattr(language, "stemmer", language)
    if language == NO_LANGUAGE:
        return words
    import Stemmer

    try:
        stemmer = Stemmer.Stemmer(language, 0)  # not shared: a stemmer is not thread-safe
    except KeyError:
        return words
    return stemmer.stemWords(words)
