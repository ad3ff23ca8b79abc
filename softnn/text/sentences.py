"""Cutting texts into sentences, lines and clauses.

The scan is softnn's own, because a library splitter neither cuts at line breaks and clauses nor
inside quotation marks, where one stray mark would swallow the rest of a text. Which words are
abbreviations in a language is left to sentencex.
"""

import numpy as np

from softnn.core.arrays import Array
from softnn.core.jit import kernel
from softnn.text.characters import (
    BULLET,
    CAPITAL,
    CLOSER,
    COMMA,
    DIGIT,
    KATAKANA,
    LETTER,
    MARK,
    NEWLINE,
    SPACE,
    STOP,
    UNSPACED,
    WIDE_STOP,
)

SHORT_TEXT_WORDS = 40  # one sentence of up to this many words is cut at its clauses
LONGEST_SENTENCE_WORDS = 120  # past this, a run with no full stop is cut anyway
_NO_CUT, _CLAUSE, _SENTENCE = range(3)
_DOT, _LINE_FEED, _RETURN = ord("."), ord("\n"), ord("\r")


@kernel
def _is_hard_wrap(line_length: int, following: int, has_stops: bool) -> bool:
    """A wrapped line is nearly full, and belongs to prose that has full stops elsewhere."""
    if not has_stops:
        return False
    return line_length >= 25 if following == LETTER else 50 <= line_length <= 100


@kernel
def _gap(
    codes: Array,
    kinds: Array,
    start: int,
    end: int,
    abbreviation: bool,
    line_start: int,
    has_stops: bool,
) -> tuple[int, int, int]:
    """Judge what stands between two words: the kind of cut, its place, and the line's start."""
    before, following = kinds[codes[start - 1]], kinds[codes[end]]
    cut, place, stopped, breaks, line_length = _NO_CUT, end, False, 0, 0
    for at in range(start, end):
        code, kind = codes[at], kinds[codes[at]]
        if kind == NEWLINE and not (code == _LINE_FEED and codes[at - 1] == _RETURN):
            breaks += 1
            if breaks == 1:
                line_length = at - line_start
                place = place if cut == _SENTENCE else at
            line_start = at + 1
        elif breaks and kind == BULLET:
            breaks += 1
        if cut == _SENTENCE or breaks:
            cut = _SENTENCE if stopped else cut
        elif kind == WIDE_STOP:
            cut, place = _SENTENCE, at + 1
            while place < end and kinds[codes[place]] in (CLOSER, WIDE_STOP):
                place += 1
        elif kind == STOP:
            stopped = not (abbreviation and code == _DOT and at == start)
        elif kind == SPACE and stopped:
            cut, place = _SENTENCE, at
        elif kind == COMMA:
            stopped = False
            if at + 1 < end or before != DIGIT or following != DIGIT:
                cut, place = _CLAUSE, at + 1
    if breaks > 1 or (breaks and not _is_hard_wrap(line_length, following, has_stops)):
        cut = _SENTENCE
    elif stopped and cut != _SENTENCE:  # no space after the stop: "late.The", but not "a.com"
        lower_case_next = following == CAPITAL and kinds[codes[end + 1]] == LETTER
        if (before == LETTER and lower_case_next) or following >= KATAKANA:
            cut, place = _SENTENCE, end
    elif (
        cut == _NO_CUT and before >= MARK and following == UNSPACED and kinds[codes[start]] == SPACE
    ):
        cut, place = _CLAUSE, start  # Thai marks its clauses with a space
    return cut, place, line_start


@kernel
def _trim_and_count(codes: Array, kinds: Array, start: int, end: int) -> tuple[int, int, float]:
    """Drop the space around a span, and count its words. Two unspaced characters make a word."""
    while start < end and kinds[codes[start]] <= NEWLINE:
        start += 1
    while start < end and kinds[codes[end - 1]] <= NEWLINE:
        end -= 1
    halves, after_space = 0, True
    for at in range(start, end):
        kind = kinds[codes[at]]
        halves += 1 if kind >= KATAKANA else 2 * (after_space & (kind > NEWLINE))
        after_space = kind <= NEWLINE
    return start, end, halves / 2


@kernel
def find_sentences(
    codes: Array, kinds: Array, text_offsets: Array, starts: Array, ends: Array, abbreviated: Array
) -> tuple[Array, Array, Array, Array, Array]:
    """Cut texts that stand end to end, each followed by one space.

    `starts`, `ends` and `abbreviated` describe the words. Returns the sentences of each text,
    and for each sentence its tokens, its span in its text, its words, and whether it is a clause
    that carries on the one before.
    """
    n_texts = len(text_offsets) - 1
    most = len(starts) + n_texts
    per_text, n_tokens = np.zeros(n_texts, np.int64), np.empty(most, np.int64)
    spans, n_words = np.empty((most, 2), np.int32), np.empty(most, np.float32)
    continues = np.empty(most, np.bool_)
    cuts, places = np.zeros(len(starts) + 1, np.uint8), np.empty(len(starts) + 1, np.int32)
    n, stop = 0, 0
    for text in range(n_texts):
        begin, finish, first = text_offsets[text], text_offsets[text + 1] - 1, stop
        has_stops = False
        while stop < len(starts) and starts[stop] < finish:
            has_stops |= STOP <= kinds[codes[ends[stop]]] <= WIDE_STOP
            stop += 1

        line_start, opened, only_numbers, one_sentence = begin, first, True, True
        for word in range(first + 1, stop):
            start, end = ends[word - 1], starts[word]
            only_numbers &= kinds[codes[starts[word - 1]]] == DIGIT
            cut, place = _NO_CUT, end
            if end > start + 1 or (end > start and (codes[start] != 32 or codes[end] > 0xDFF)):
                cut, place, line_start = _gap(
                    codes, kinds, start, end, abbreviated[word - 1], line_start, has_stops
                )
            if only_numbers and word == opened + 1:
                cut = _NO_CUT  # the "1." of a list
            if word - opened >= LONGEST_SENTENCE_WORDS:
                cut = _SENTENCE
            cuts[word], places[word] = cut, place
            if cut == _SENTENCE:
                opened, only_numbers, one_sentence = word, True, False

        least = _CLAUSE if one_sentence and stop - first <= SHORT_TEXT_WORDS else _SENTENCE
        opened, left = first, begin
        for word in range(min(first + 1, stop), stop + 1):
            if word < stop and cuts[word] < least:
                continue
            right = places[word] if word < stop else finish
            start, end, words = _trim_and_count(codes, kinds, left, right)
            if end > start:
                spans[n, 0], spans[n, 1] = start - begin, end - begin
                n_tokens[n], n_words[n] = word - opened, words
                continues[n] = opened > first and least == _CLAUSE
                per_text[text] += 1
                n += 1
            opened, left = word, right
    return per_text, n_tokens[:n].copy(), spans[:n].copy(), n_words[:n].copy(), continues[:n].copy()
