"""How far a text's words are those of some training topic, and not just of its language.

A classifier must give every text to some topic. This tells when none fits.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from softnn.core.arrays import Array, batches
from softnn.core.lookup import shared_index
from softnn.models.state import State
from softnn.text.content import ContentWords
from softnn.text.copies import copy_groups
from softnn.text.corpus import Corpus
from softnn.text.folds import assign_blocks
from softnn.text.frequencies import word_frequencies
from softnn.text.private import without_private
from softnn.text.tfidf import with_values

_FOLDS = 5
_PARTS = ("data", "indices", "indptr")
_RARE_IN_LANGUAGE = 7e-8
_CONTENT_PART = 0.4  # of running text
_TOPIC_PART = 0.4  # of a topic's chance of a word; the rest is the corpus's


@dataclass(frozen=True, eq=False)
class DomainModel:
    """The log ratio of each term's chance in a topic to its chance in the language."""

    terms: Array  # hashes
    doc_counts: Array  # near-copies count as one text
    in_corpus: Array  # (n_terms + 1,) the last is for a term that the corpus lacks
    in_topics: sparse.csr_array  # (n_terms, n_classes) what each topic adds to that
    n_docs: float

    @classmethod
    def fit(cls, corpus: Corpus, shares: Array) -> tuple["DomainModel", Array]:
        """Also returns the score of each text, judged by the others; NaN if it has no shares."""
        groups, content = copy_groups(corpus), ContentWords.of(corpus)
        docs = np.flatnonzero(corpus.has_text & shares.any(axis=1))
        every = _present(content)[docs]
        weights = 1 / np.bincount(groups[docs])[groups[docs]]
        classes = sparse.csr_array(shares[docs] * (shares[docs] > 0.1) * weights[:, None])
        present = _present(ContentWords.of(without_private(corpus)))[docs]
        used = np.unique(present.indices)
        present, general = present[:, used], _general_probabilities(content)[used]

        def learn(rows: Array) -> "DomainModel":
            counts, mass = weights[rows] @ present[rows], (present[rows].T @ classes[rows]).tocsr()
            all_counts = weights[rows] @ every[rows]  # private words tell how often one is new
            total = all_counts.sum() + 1
            new = np.count_nonzero((all_counts > 0) & (all_counts <= 1)) / total + 0.1
            probabilities = max(1.1 - new, 0.1) * (counts - 0.5).clip(min=0) / total + new * general
            lifts = (mass.data - 0.3).clip(min=0) / mass.sum(axis=0)[mass.indices]
            lifts *= (
                _TOPIC_PART / (1 - _TOPIC_PART) / np.repeat(probabilities, np.diff(mass.indptr))
            )
            return cls(
                content.term_hashes[used],
                counts.astype(np.float32),
                np.log(
                    (1 - _TOPIC_PART) * np.append(probabilities / general, new), dtype=np.float32
                ),
                with_values(mass, np.log1p(lifts, dtype=np.float32)),
                float(weights[rows].sum()),
            )

        folds = assign_blocks(shares[docs].argmax(axis=1), groups[docs], _FOLDS)
        scores = np.full(len(corpus), np.nan)
        for fold in np.unique(folds):
            held = folds == fold
            scores[docs[held]] = learn(~held)._score(present[held], every[held].sum(axis=1))
        return learn(folds >= 0), scores

    @cached_property
    def index(self) -> pd.Index:
        return shared_index(self.terms)

    def __call__(self, corpus: Corpus) -> Array:
        content = ContentWords.of(corpus)
        present = _present(content)
        return self._score(content.as_terms(present, self.index), np.diff(present.indptr))

    def _score(self, known: sparse.csr_array, n_terms: Array) -> Array:
        totals = (
            known @ self.in_corpus[:-1] + (n_terms - np.diff(known.indptr)) * self.in_corpus[-1]
        )
        for first, stop in batches(
            np.arange(len(totals) + 1), 2_000_000 // self.in_topics.shape[1]
        ):
            totals[first:stop] += (known[first:stop] @ self.in_topics).toarray().max(axis=1)
        return totals / (n_terms + 1.0) ** 0.9

    def state(self) -> State:
        matrix = self.in_topics
        state = State(
            {"n_docs": self.n_docs, "shape": matrix.shape},
            {"terms": self.terms, "doc_counts": self.doc_counts, "in_corpus": self.in_corpus},
        )
        state.put("in_topics", {name: getattr(matrix, name) for name in _PARTS})
        return state

    @classmethod
    def from_state(cls, state: State) -> Self:
        arrays, parts = state.arrays, tuple(state.get("in_topics")[name] for name in _PARTS)
        in_topics = sparse.csr_array(parts, tuple(state.values["shape"]))
        in_topics.check_format()
        terms, n_docs = arrays["terms"], state.values["n_docs"]
        return cls(terms, arrays["doc_counts"], arrays["in_corpus"], in_topics, n_docs)


def _present(content: ContentWords) -> sparse.csr_array:
    counts = content.counts(content.corpus.doc_token_offsets)
    return with_values(counts, np.ones_like(counts.data))


def _general_probabilities(content: ContentWords) -> Array:
    """Each term's chance among the content words of the language at large."""
    corpus, words = content.corpus, np.flatnonzero(content.word_terms >= 0)
    probabilities = word_frequencies(
        [corpus.vocabulary[w] for w in words.tolist()], corpus.language
    )
    totals = np.bincount(content.word_terms[words], probabilities, len(content.term_hashes))
    return totals / _CONTENT_PART + _RARE_IN_LANGUAGE
