"""Carrying an earlier run's sub-topics over to new texts, under their names."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from softnn.core.arrays import Array, normalise_rows, offsets_of
from softnn.core.linalg import unit_length
from softnn.data.labels import label_key
from softnn.text.content import ContentWords
from softnn.text.tfidf import unit_rows
from softnn.topics.class_texts import ClassTexts
from softnn.topics.subtopics import ClassTopics, SubTopics

_ALIKE = 0.45  # from which two sub-topics are one; 1 in 1,000 unrelated pairs reaches it
_LEAST_TEXTS = 2  # of a sub-topic that is still there
_RISE, _NOVEL = 3.0, 0.5  # a new theme has this part of its words from those that rose so much
_LEFT_BEHIND = 0.1  # of a text in its earlier sub-topic, where an added one takes it
_SAME_ENCODER = 0.8  # the cosine of a class's mean vectors, then and now


def likeness(own: ClassTopics, other: ClassTopics) -> Array:
    """(k of own, k of other) from 0 to 1: the cosine of the words that set each apart."""
    _, here, there = np.intersect1d(own.term_hashes, other.term_hashes, return_indices=True)
    return _profiles(own)[:, here] @ _profiles(other)[:, there].T


def _profiles(found: ClassTopics) -> Array:
    return unit_length((found.word_topics * normalise_rows(found.word_topics)).T)


@dataclass(frozen=True, eq=False)
class Earlier:
    found: SubTopics

    @cached_property
    def _places(self) -> dict[Any, int]:
        return {label_key(name): place for place, name in enumerate(self.found.classes)}

    @cached_property
    def _wording(self) -> tuple[pd.Index, sparse.csr_array]:
        """The terms, and a row of their weights for each class."""
        parts = self.found.by_class
        columns, terms = pd.factorize(np.concatenate([own.term_hashes for own in parts]))
        weights = np.sqrt(np.concatenate([own.word_topics.sum(axis=1) for own in parts]))
        offsets = offsets_of(np.array([len(own.term_hashes) for own in parts]))
        rows = sparse.csr_array((weights, columns, offsets), (len(parts), len(terms)))
        return pd.Index(terms), unit_rows(rows)

    def of_class(self, name: Any, content: ContentWords, texts: ClassTexts) -> ClassTopics:
        """Those of its namesake. A label that is new, or renamed, takes the nearest in wording."""
        place = self._places.get(label_key(name))
        if place is None:
            terms, rows = self._wording
            place = int(
                (rows @ np.sqrt(content.as_terms(texts.counts, terms).sum(axis=0))).argmax()
            )
        found = self.found.by_class[place]
        if found.assigner and found.reads_vectors and not _fits(found.assigner.centre, texts):
            return replace(found, assigner=None)  # its words still place a text
        return found


def _fits(centre: Array, texts: ClassTexts) -> bool:
    if texts.meanings is None or texts.meanings.shape[1] != len(centre):
        return False
    return bool(unit_length(texts.meanings.mean(axis=0)) @ unit_length(centre) >= _SAME_ENCODER)


def start_from(
    earlier: ClassTopics,
    fresh: ClassTopics,
    content: ContentWords,
    texts: ClassTexts,
    weights: Array,
    most: int,
) -> Array | None:
    """Each text's split over the sub-topics that are still there, and over those that are new.

    `fresh` was fitted with no start. It gives the new themes, and fills the places that are left.
    """
    old, new = earlier.splits(content, texts), fresh.splits(content, texts)
    old = old * (old == old.max(axis=1, keepdims=True))
    is_novel = _novelty(fresh, earlier) >= _NOVEL
    is_taken = is_novel[new.argmax(axis=1)] & new.any(axis=1)
    old[is_taken] = 0
    counts = content.as_terms(texts.counts, fresh.term_hashes)
    now = replace(fresh, word_topics=counts.T @ (old * weights[:, None]))
    sizes = np.count_nonzero(old, axis=0)
    kept = np.flatnonzero((np.diag(likeness(earlier, now)) >= _ALIKE) & (sizes >= _LEAST_TEXTS))
    kept = kept[np.argsort(-sizes[kept], kind="stable")][: most - is_novel.sum()]
    if len(kept) == 0:
        return None
    nearest = np.where(is_novel, -1, likeness(fresh, earlier)[:, kept].max(axis=1))
    added = np.argsort(nearest, kind="stable")[: max(is_novel.sum(), len(nearest) - len(kept))]
    is_added = np.isin(new.argmax(axis=1), added) & new.any(axis=1)
    old[is_added] *= _LEFT_BEHIND
    start = np.hstack([old[:, kept], new[:, added] * is_added[:, None]])
    return normalise_rows(start)


def _novelty(fresh: ClassTopics, earlier: ClassTopics) -> Array:
    """The part of each topic's profile that is of words which the class hardly used before."""
    places = pd.Index(earlier.term_hashes).get_indexer(fresh.term_hashes)
    then, now = earlier.word_topics.sum(axis=1), fresh.word_topics.sum(axis=1)
    expected = (np.append(then, 0)[places] + 1) * now.sum() / then.sum()
    return _profiles(fresh) ** 2 @ (now >= _RISE * expected)


def lasting_names(earlier: ClassTopics, found: ClassTopics) -> dict[int, str]:
    """For those of `found` that are an earlier one."""
    alike = likeness(found, earlier)
    pairs = zip(*linear_sum_assignment(alike * (alike >= _ALIKE), maximize=True), strict=True)
    return {int(own): earlier.names[old] for own, old in pairs if alike[own, old] >= _ALIKE}
