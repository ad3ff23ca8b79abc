"""What no model may keep: numbers, addresses, and words of one text that are not common."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from softnn.core.arrays import Array, owners
from softnn.text.characters import AT_SIGNS, LINK_SIGNS, encode
from softnn.text.copies import copy_groups
from softnn.text.corpus import Corpus, once_for_a_corpus
from softnn.text.frequencies import is_common
from softnn.text.language import NO_LANGUAGE
from softnn.text.tfidf import document_counts
from softnn.text.words import find_words

BLANK = np.uint64(1)  # in place of a word's hash
# Copies count as one text. But many people give the same short answer, or fill in the same form.
_SHORT_ANSWER = 3  # words
MANY_COPIES = 10
_SIGNS = AT_SIGNS + LINK_SIGNS
# Chinese and Thai have no spaces to end an address.
_RUN = re.compile(r"[^\s\u0e00-\u0eff\u3000-\u9fff]*")
_SIGN = re.compile("|".join(map(re.escape, _SIGNS)))
_DIGIT = re.compile(r"\d")


@once_for_a_corpus
def without_private(corpus: Corpus) -> Corpus:
    """With a blank for each such token. Models choose their terms from this."""
    if corpus.language == NO_LANGUAGE and not corpus.texts:
        return corpus
    plain = blanked(corpus, np.ones(len(corpus.vocabulary), bool))
    return blanked(corpus, _storable(plain, corpus))


def blanked(corpus: Corpus, is_kept: Array) -> Corpus:
    """With a blank for each address, and for each word not kept. The sentences stay the same."""
    blank = len(corpus.vocabulary)
    tokens = np.where(is_kept, np.arange(blank), blank).astype(np.int32)[corpus.tokens]
    stays = np.ones(len(tokens) + 1, bool)
    for first, stop in _addresses(corpus):
        tokens[first:stop], stays[first + 1 : stop] = blank, False
    stays[corpus.token_offsets] = True
    return replace(
        corpus,
        vocabulary=[*corpus.vocabulary, "_"],
        word_hashes=np.append(corpus.word_hashes, BLANK),
        tokens=tokens[stays[:-1]],
        token_offsets=corpus.token_offsets
        - np.searchsorted(np.flatnonzero(~stays), corpus.token_offsets),
    )


def without_addresses(text: str) -> str:
    if not _has_sign(text):
        return text
    edges = [0, *chain(*_address_spans(text)), len(text)]
    return " ".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


@once_for_a_corpus
def _addresses(corpus: Corpus) -> list[list[int]]:
    """Their runs of tokens. The words alone would not do: all of jane.smith@mail.com are common."""
    offsets, runs = corpus.doc_token_offsets, []
    for doc, text in enumerate(corpus.texts):
        if _has_sign(text) and _has_sign(text := corpus.own_text(doc)):
            starts, _ = find_words(*encode(text + " ")[:2])
            places = offsets[doc] + np.searchsorted(starts, [*_address_spans(text)])
            runs += np.minimum(places, offsets[doc + 1]).tolist()
    return runs


def _address_spans(text: str) -> Iterator[tuple[int, int]]:
    """From each sign outward, as a pattern for the whole would be tried at every word."""
    backward, end = text[::-1], 0
    while sign := _SIGN.search(text, end):
        before, after = _RUN.match(backward, len(text) - sign.start()), _RUN.match(text, sign.end())
        assert before and after
        yield sign.start() - len(before[0]), (end := after.end())


def _has_sign(text: str) -> bool:
    """One character is found many times as fast as several."""
    return any(sign in text for sign in _SIGNS if sign[0] in text)


def _storable(plain: Corpus, corpus: Corpus) -> Array:
    """For each word of `corpus`, by where it stands in `plain`, which has no addresses."""
    counts = plain.counts()
    n_texts, n_words = document_counts(counts), counts.shape[1]
    is_short = corpus.doc_lengths <= _SHORT_ANSWER
    groups = np.where(is_short, -1 - np.arange(len(corpus)), copy_groups(corpus))
    kept = in_several(counts.indices, groups[owners(counts.indptr)], n_words)
    kept |= n_texts >= MANY_COPIES
    kept &= np.array([not _DIGIT.search(word) for word in plain.vocabulary], bool)
    rest = np.flatnonzero(~kept & (n_texts > 0)).tolist()  # "mp3" and "2nd" are common words
    kept[rest] = is_common([plain.vocabulary[word] for word in rest], corpus.language)
    return kept[:-1]


def in_several(ids: Array, groups: Array, n_ids: int) -> Array:
    """True for each id that stands in more than one group."""
    one_group, found = np.zeros(n_ids, groups.dtype), np.zeros(n_ids, bool)
    one_group[ids] = groups
    found[ids[one_group[ids] != groups]] = True
    return found
