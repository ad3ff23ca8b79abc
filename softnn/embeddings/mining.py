"""Mining pairs of related words from a stream of texts, with lexico-syntactic patterns.

No tagger is needed: a noun phrase is a short run of words with no stop word, and its last word
stands for it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from softnn.core.errors import InputError
from softnn.core.progress import track
from softnn.data.documents import read_mapping
from softnn.embeddings.options import PATTERNS
from softnn.text.corpus import as_strings
from softnn.text.language import stems, stop_words

_SLOTS = {"taxonomy": ("general", "specific"), "synonyms": ("word", "same")}
_PATTERN = re.compile(r"\{(\w+?)(s?)\}(.+)\{(\w+?)(s?)\}")
_CLAUSE_END = re.compile(r"(?<=[.;!?])\s|\n")
_TOKEN = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*|[^\s\"“”]")
_LONGEST_PHRASE = 3  # words
_REACH = 160  # characters on each side of a cue


class _Rule(NamedTuple):
    cue: re.Pattern[str]
    is_taxonomy: bool
    is_reversed: bool  # the specific word comes first
    lists: tuple[bool, bool]


class Miner:
    def __init__(self, patterns: str | Path | None = None) -> None:
        path = Path(patterns or PATTERNS).expanduser()
        given = read_mapping(path, 'taxonomy: ["{general} such as {specifics}"]')
        self.rules = [_rule(text, kind, path) for kind in _SLOTS for text in given.get(kind) or []]
        if not self.rules:
            raise InputError(f"{path.name} lists no pattern under taxonomy or synonyms.")
        self.language = str(given.get("language", "en"))
        self.articles = set(given.get("articles", []))
        self.vague = set(given.get("vague", []))
        self.joints = {",", *given.get("conjunctions", [])}
        self.stops = stop_words(self.language) | self.articles | self.joints

    def pairs(self, texts: Iterable[Any]) -> Iterator[tuple[str, str, bool]]:
        """(general, specific, True), or two synonyms and False."""
        rows = iter(texts)
        for some in track(iter(lambda: as_strings(list(islice(rows, 256))), []), "Mining"):
            clauses = pa.array(_CLAUSE_END.split("\n".join(some).encode(errors="ignore").decode()))
            for rule in self.rules:
                # Arrow's engine finds the few clauses that have the cue far faster than Python's.
                hits = clauses.filter(pc.match_substring_regex(clauses, rule.cue.pattern))
                for clause in hits.to_pylist():
                    yield from self._apply(rule, clause)

    def _apply(self, rule: _Rule, clause: str) -> Iterator[tuple[str, str, bool]]:
        for cue in rule.cue.finditer(clause):
            before = _TOKEN.findall(clause[max(0, cue.start() - _REACH) : cue.start()].lower())
            after = _TOKEN.findall(clause[cue.end() : cue.end() + _REACH].lower())
            for left in self._heads(before[::-1], rule.lists[0], backwards=True):
                for right in self._heads(after, rule.lists[1], backwards=False):
                    yield (
                        (right, left, True) if rule.is_reversed else (left, right, rule.is_taxonomy)
                    )

    def _heads(self, tokens: list[str], is_list: bool, backwards: bool) -> list[str]:
        """The last word of each noun phrase, reading away from the cue."""
        heads, at, closing = [], 0, False
        tokens = [*tokens, "."]
        while True:
            while tokens[at] in self.articles and not (backwards and at == 0):
                at += 1
            start = at
            while tokens[at][0].isalpha() and tokens[at] not in self.stops:
                at += 1
            if at == start or (at - start > _LONGEST_PHRASE and not backwards):
                break
            heads.append(tokens[start if backwards else at - 1])
            while backwards and tokens[at] in self.articles:
                at += 1
            if not is_list or closing or tokens[at] not in self.joints:
                break
            while tokens[at] in self.joints:
                closing |= tokens[at] != ","
                at += 1
        return [
            head for head in heads if len(head) > 2 and head.isalpha() and head not in self.vague
        ]


def _rule(text: Any, kind: str, path: Path) -> _Rule:
    parts, slots = _PATTERN.fullmatch(str(text)), _SLOTS[kind]
    try:
        if parts is None or {parts[1], parts[4]} != set(slots):
            raise ValueError(f"it must open and close with {{{slots[0]}}} and {{{slots[1]}}}")
        pc.match_substring_regex(pa.array([""]), parts[3])
        cue = re.compile(parts[3])
    except (ValueError, re.error) as error:
        raise InputError(f"The pattern {text!r} in {path.name} cannot be used: {error}.") from None
    return _Rule(cue, kind == "taxonomy", parts[1] == "specific", (bool(parts[2]), bool(parts[5])))


def mine_relations(texts: Iterable[Any], patterns: str | Path | None = None) -> pd.DataFrame:
    """Pairs of related words: `word`, `relation`, `related` and `count`, the commonest first.

    `related` is a synonym, a hyponym or a hypernym of `word`, so each pair stands both ways.
    Inflections count as one word. `texts` is read once, in a stream.
    """
    miner = Miner(patterns)
    found = Counter(miner.pairs(texts))
    uses: Counter[str] = Counter()
    for (first, second, _), count in found.items():
        uses.update({first: count, second: count})
    words = [word for word, _ in uses.most_common()]
    commonest: dict[str, str] = {}
    spelt = {
        word: commonest.setdefault(stem, word)
        for word, stem in zip(words, stems(words, miner.language), strict=True)
    }
    pairs: Counter[tuple[str, str, str]] = Counter()
    for (first, second, is_taxonomy), count in found.items():
        if spelt[first] != spelt[second]:
            pairs[spelt[first], "hyponym" if is_taxonomy else "synonym", spelt[second]] += count
            pairs[spelt[second], "hypernym" if is_taxonomy else "synonym", spelt[first]] += count
    rows = [(*pair, count) for pair, count in pairs.most_common()]
    return pd.DataFrame(rows, columns=["word", "relation", "related", "count"])
