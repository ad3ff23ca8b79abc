"""Which of the texts' words a report may show as keywords, and in the names of topics."""

import pkgutil
import re
from collections import Counter
from collections.abc import Iterable
from functools import cache, cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any

import regex

from softnn.models.registry import model_spec
from softnn.report.privacy import masked, private_spans
from softnn.text.corpus import Corpus
from softnn.text.frequencies import is_common
from softnn.text.segmentation import whole_words
from softnn.text.shown_words import in_whole_words, word_uses
from softnn.text.tokenise import normal_form
from softnn.topics.naming import listed_names, made_distinct

if TYPE_CHECKING:
    from softnn.analysis.corpus import CorpusAnalysis

_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_CAPITALISES_NOUNS = ("de", "lb")
_NAMELESS = "(unnamed)"


class Wording:
    """A word that stands mostly in what is masked is never shown.

    With `only_common`, nor is one that is rare in the language, or may be a person's name.
    """

    def __init__(self, analysis: "CorpusAnalysis", only_common: bool = False) -> None:
        self.analysis, self.only_common = analysis, only_common
        self.corpus = analysis.predictions.corpus
        self._shown: dict[str, str] = {}

    def keywords(self, phrases: Iterable[str]) -> list[str]:
        return [phrase for phrase in phrases if all(map(self._allows, self._words(phrase)))]

    def _words(self, phrase: str) -> list[str]:
        """As the texts' words are counted."""
        words = [normal_form(word) for word in _WORD.findall(phrase)]
        return [
            part
            for word in words
            for part in ([word] if word in self._uses else whole_words([word])[0])
        ]

    def _named(self, name: str, words: list[str]) -> str:
        """A topic whose name may not be shown goes by those of its words that may."""
        if self.keywords([name]):
            return name
        return listed_names([self.keywords(words) or [_NAMELESS]])[0]

    def _allows(self, word: str) -> bool:
        uses, hidden = self._uses[word], self._masked_uses[word]
        if uses < 2 * hidden:
            return False
        if uses and not self.only_common:
            return True
        # A checkpoint's word that these texts lack may have come from an address.
        language = self.corpus.language
        return (
            bool(is_common([word], language)[0])
            and word not in _personal_names(language)
            and not (uses and word in self._capitalised)
        )

    @cached_property
    def _uses(self) -> Counter[str]:
        return _word_counts(self.corpus)

    @cached_property
    def _masked_uses(self) -> Counter[str]:
        parts = [
            text[start:end]
            for text in self.corpus.texts
            for start, end, _ in private_spans(text, numbers=False)
        ]
        return _word_counts(Corpus.from_texts(parts, self.corpus.language))

    @cached_property
    def _capitalised(self) -> set[str]:
        """The words that mostly start with a capital, as names do that no list has."""
        if self.corpus.language in _CAPITALISES_NOUNS:
            return set()
        texts = (text.lower() if text.isupper() else text for text in self.corpus.texts)
        votes: Counter[str] = Counter()
        for word, n in Counter(word for text in texts for word in _WORD.findall(text)).items():
            votes[normal_form(word)] += n if word[0].isupper() else -n
        return set(+votes)

    @cached_property
    def subtopics(self) -> list[tuple[str, list[str]]]:
        """The name and the words of each, in the order of `Coding.series`."""
        found = self.analysis.pipeline.subtopics
        named: list[tuple[str, list[str]]] = []
        for topics in found.by_class if found else []:
            words = list(map(self.keywords, topics.words))
            names = made_distinct(list(map(self._named, topics.names, topics.words)), words)
            named += zip(names, words, strict=True)
        return named

    @cached_property
    def _labels(self) -> dict[str, str]:
        """Those that change. Labels that become alike are numbered."""
        pipeline, changed = self.analysis.pipeline, {}
        learned = list(map(str, pipeline.learned.classes))
        labels = list(dict.fromkeys([*map(str, pipeline.codebook.names), *learned]))
        taken = Counter(labels)
        # A model that needs no labels may have named its topics by lists of the texts' words.
        n_lists = sum(", " in label and label == label.lower() for label in learned)
        is_found = 2 * n_lists >= len(learned)
        needs = model_spec(pipeline.name).labels
        is_found = is_found and needs in ("optional", "ignored")
        model: Any = pipeline.model
        words = dict(zip(learned, model.words, strict=True)) if needs == "ignored" else {}
        for label in labels:
            if label in words:
                shown = self._named(label, words[label])
            else:
                is_list = is_found and label in learned
                shown = ", ".join(self.keywords(label.split(", "))) if is_list else label
            if (shown := masked(shown) or _NAMELESS) != label:
                taken[shown] += 1
                changed[label] = shown if taken[shown] == 1 else f"{shown} ({taken[shown]})"
        return changed

    @cached_property
    def _any_label(self) -> re.Pattern[str]:
        longest_first = sorted(self._labels, key=len, reverse=True)
        return re.compile(rf"(?<![\w.])(?:{'|'.join(map(re.escape, longest_first))})(?!\w)")

    def __call__(self, value: Any) -> str:
        """Anything that goes on the page. A note may have labels inside it."""
        text = shown = str(value)
        if text not in self._shown:
            if self._labels:
                shown = self._any_label.sub(lambda found: self._labels[found[0]], text)
            self._shown[text] = masked(shown)
        return self._shown[text]


def _word_counts(corpus: Corpus) -> Counter[str]:
    """Of pairs of characters too, by which some models name their topics."""
    return word_uses(in_whole_words(corpus)) | word_uses(corpus)


@cache
def _personal_names(language: str) -> set[str]:
    """Usual first names and surnames, which lists of frequencies count as common words."""
    from faker.providers import person

    wanted = "" if language in _CAPITALISES_NOUNS else ("en", language)
    names: set[str] = set()
    for locale in pkgutil.iter_modules(person.__path__):
        if locale.name.startswith(wanted) and locale.name != "fr_QC":  # an alias, which warns
            provider = import_module(f"{person.__name__}.{locale.name}").Provider(None)
            names.update(map(normal_form, [*provider.first_names, *provider.last_names]))
    return names
