"""NPMI: how much more often than by chance a topic's words occur together in a reference."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from softnn.core.arrays import Array
from softnn.core.errors import InputError
from softnn.core.jit import kernel
from softnn.core.lookup import find_sorted
from softnn.core.threads import map_threads
from softnn.text.corpus import Corpus, as_strings
from softnn.text.tokenise import normal_form
from softnn.text.words import hash_words
from softnn.topics.index import ReferenceIndex, Segment

MOST_WORDS = 64
WordLists = Iterable[Sequence[str]]

_latest: dict[tuple[Any, ...], ReferenceIndex] = {}  # of the texts that were last passed in memory


def npmi(
    word_lists: WordLists,
    reference_texts: Any,
    *,
    window: int | None = None,
    unseen: float = 0.0,
    min_words: int = 1,
) -> Array:
    """The mean NPMI, from -1 to 1, over the pairs of each list of words.

    Parameters
    ----------
    reference_texts : texts, the `Path` of a table with a `text` column, or a `ReferenceIndex`
    window : int, optional
        The words in a sliding window. By default, words must share a paragraph.
    unseen : float
        The score of a pair that never occurs together. 0 flatters rare words; -1 punishes them.
    min_words : int
        Shorter paragraphs are left out of the reference.
    """
    table = coherence(word_lists, reference_texts, window=window, min_words=min_words)
    return (table["npmi"] + unseen * table["unseen_pairs"]).to_numpy()


def coherence(
    word_lists: WordLists, reference_texts: Any, *, window: int | None = None, min_words: int = 1
) -> pd.DataFrame:
    """A row for each list of words.

    `npmi` counts a pair that never occurs together as 0, and `npmi_strict` as -1. `unseen_pairs`
    is the fraction of such pairs, and `coverage` that of the words which the reference has.
    """
    lists = _checked(word_lists)
    index = _as_index(reference_texts, window, min_words)
    sizes = np.array([len(words) for words in lists], np.int64)
    listed = np.arange(sizes.max(initial=0)) < sizes[:, None]
    hashes = np.zeros(listed.shape, np.uint64)
    hashes[listed] = hash_words([normal_form(word) for words in lists for word in words])
    counts = sum(map_threads(lambda segment: _count(segment, hashes), index.segments))

    probabilities = np.asarray(counts) / index.n_units
    alone = np.diagonal(probabilities, axis1=1, axis2=2)
    first, second = np.triu_indices(listed.shape[1], 1)
    together, is_pair = probabilities[:, second, first], listed[:, second]
    with np.errstate(divide="ignore", invalid="ignore"):
        scores = np.log(together / (alone[:, first] * alone[:, second])) / -np.log(together)
    scores = np.select([together == 0, together == 1], [0, 1], scores)
    n_pairs = np.maximum(is_pair.sum(axis=1), 1)
    lenient = scores.sum(axis=1) / n_pairs
    unseen = (is_pair & (together == 0)).sum(axis=1) / n_pairs
    table = pd.DataFrame({"npmi": lenient, "npmi_strict": lenient - unseen, "unseen_pairs": unseen})
    return table.assign(coverage=(alone > 0).sum(axis=1) / np.maximum(sizes, 1))


def diversity(word_lists: WordLists) -> float:
    """The fraction of distinct words among all that are listed."""
    words = [word for listed in word_lists for word in listed]
    return len(set(words)) / max(len(words), 1)


def _checked(word_lists: WordLists) -> list[list[str]]:
    lists = []
    for words in word_lists:
        if isinstance(words, str) or not all(isinstance(word, str) for word in words):
            raise InputError('Give a list of words for each topic, such as [["rocket", "orbit"]].')
        if len(words) > MOST_WORDS:
            raise InputError(f"A topic has {len(words)} words. Score its top {MOST_WORDS} at most.")
        lists.append(list(words))
    return lists


def _as_index(reference: Any, window: int | None, min_words: int) -> ReferenceIndex:
    if isinstance(reference, ReferenceIndex):
        if window not in (None, reference.window):
            raise InputError(f"That index has window={reference.window}. Build one with {window}.")
        return reference
    if isinstance(reference, Path):
        return ReferenceIndex.from_table(reference, window=window, min_words=min_words)
    if not (isinstance(reference, Corpus) or hasattr(reference, "__len__")):
        return ReferenceIndex.from_texts(reference, window, min_words)
    texts = as_strings(reference)
    key = (len(texts), hash(tuple(texts)), window, min_words)
    index = _latest.get(key) or ReferenceIndex.from_texts(texts, window, min_words)
    _latest.clear()
    _latest[key] = index
    return index


def _count(segment: Segment, hashes: Array) -> Array:
    places = find_sorted(segment.words, hashes)  # -1 gives a start past its stop, so no runs
    starts, stops = segment.offsets[places], segment.offsets[places + 1]
    return _count_together(segment.runs, starts, stops, segment.n_units[0])


@kernel
def _count_together(runs: Array, starts: Array, stops: Array, n_units: int) -> Array:
    """[list, i, j ≤ i] counts the units that hold both words. A unit has a bit for each word."""
    n_lists, n_words = starts.shape
    counts, marks = np.zeros((n_lists, n_words, n_words), np.int64), np.zeros(n_units, np.uint64)
    for topic in range(n_lists):
        for word in range(n_words):
            row, bit = counts[topic, word], np.uint64(1) << np.uint64(word)
            for run in range(starts[topic, word], stops[topic, word]):
                for unit in range(runs[run, 0], runs[run, -1] + 1):
                    row[word] += 1
                    if marks[unit]:
                        for other in range(word):
                            row[other] += np.int64(marks[unit] >> np.uint64(other) & np.uint64(1))
                    marks[unit] |= bit
        marks[:] = 0
    return counts
