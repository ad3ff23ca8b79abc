"""The words that mark a group of texts."""

from typing import Any

import numpy as np
from scipy import sparse

from softnn.core.arrays import Array
from softnn.text.copies import copy_weights
from softnn.text.corpus import Corpus
from softnn.text.shown_words import in_whole_words, without_formulas
from softnn.topics.class_texts import ClassTexts, column_of
from softnn.topics.subtopics import ClassTopics, SubTopics
from softnn.topics.wording import N_WORDS

_TERMS_TO_MATCH = 100


def marks(counts: Array) -> tuple[Array, Array]:
    """For (n_words, n_groups) counts: each cell's test value (a hypergeometric z), and selectivity.

    Selectivity is the group's part of the word's uses, here as odds over those of all words.
    """
    words, groups, total = counts.sum(axis=1, keepdims=True), counts.sum(axis=0), counts.sum()
    part = groups / max(total, 1e-9)
    variance = words * part * (1 - part) * (total - words) / max(total - 1, 1)
    odds = counts * (1 - part) / ((words - counts).clip(min=0) * part + 1e-9)
    return (counts - words * part) / np.sqrt(variance.clip(min=0) + 0.5), odds


def class_keywords(corpus: Corpus, by_class: sparse.csc_array, classes: list[Any]) -> SubTopics:
    """One topic for each class, which can find its typical sentences. A form letter counts once."""
    content, weights = without_formulas(in_whole_words(corpus)), copy_weights(corpus)
    corpus = content.corpus
    counts = content.counts(corpus.token_offsets)
    used = np.argsort(-np.bincount(counts.indices, minlength=counts.shape[1]), kind="stable")
    used = used[: 2_000_000 // len(classes)]
    mass = np.zeros((len(used), len(classes)))
    for place in range(len(classes)):
        texts = ClassTexts.of(corpus, counts, *column_of(by_class, place))
        mass[:, place] = (weights[texts.docs] @ texts.counts)[used]
    spelt = content.spellings(corpus.tokens)
    found = []
    for values in marks(mass)[0].T:
        best = np.argsort(-values, kind="stable")[:_TERMS_TO_MATCH]
        best = best[values[best] > 0]
        words = [corpus.vocabulary[word] for word in spelt[used[best[:N_WORDS]]]]
        hashes = content.term_hashes[used[best]]
        found.append(ClassTopics(0, [""], [words], [0], hashes, values[best, None]))
    return SubTopics(classes, found, "auto")
