"""How far a text's words are those of some training topic, and not just of its language.

A classifier must give every text to some topic. This tells when none fits.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from softnn.core.arrays import Array
from softnn.core.jit import kernel
from softnn.core.lookup import shared_index
from softnn.core.settings import Settings
from softnn.core.simd import peak
from softnn.text.content import ContentWords
from softnn.text.copies import copy_groups, copy_weights
from softnn.text.corpus import Corpus
from softnn.text.folds import assign_blocks
from softnn.text.frequencies import word_frequencies
from softnn.text.private import without_private
from softnn.text.tfidf import binary, with_values


@dataclass(frozen=True)
class DomainSettings(Settings):
    folds: int = 5
    unlisted_rate: float = 7e-8  # of a word that the language's list lacks
    content_part: float = 0.4  # of running text
    topic_part: float = 0.4  # of a word's probability in a topic; the rest is the corpus's
    least_share: float = 0.1  # from which a text counts toward a topic
    corpus_discount: float = 0.5  # absolute discounting, of a term's texts
    topic_discount: float = 0.3
    least_backoff: float = 0.1  # to the language, on top of the Good-Turing estimate
    length_power: float = 0.9  # 1 would score a text by the mean of its terms


@dataclass(frozen=True, eq=False)
class DomainModel:
    """The log ratio of each term's probability in a topic to its probability in the language."""

    terms: Array  # hashes
    doc_counts: Array  # near-copies count as one text
    in_corpus: Array  # (n_terms + 1,) the last is for a term that the corpus lacks
    in_topics: sparse.csr_array  # (n_terms, n_classes) what each topic adds to that
    n_docs: float
    settings: DomainSettings = DomainSettings()

    @classmethod
    def fit(cls, corpus: Corpus, shares: Array) -> tuple["DomainModel", Array]:
        """Also returns the score of each text, judged by the others; NaN if it has no shares."""
        groups, content = copy_groups(corpus), ContentWords.of(corpus)
        settings, is_used = cls.settings, corpus.has_text & shares.any(axis=1)
        docs = np.flatnonzero(is_used)
        every = _present(content)[docs]
        weights = copy_weights(corpus, is_used)[docs]
        classes = sparse.csr_array(
            (shares * (shares > settings.least_share))[docs] * weights[:, None]
        )
        present = _present(ContentWords.of(without_private(corpus)))[docs]
        used = np.unique(present.indices)
        present, general = present[:, used], _general_probabilities(content, settings)[used]

        def learn(rows: Array) -> "DomainModel":
            counts, mass = weights[rows] @ present[rows], (present[rows].T @ classes[rows]).tocsr()
            all_counts = weights[rows] @ every[rows]  # private words tell how often one is new
            total = all_counts.sum() + 1
            least, topic_part = settings.least_backoff, settings.topic_part
            new = np.count_nonzero((all_counts > 0) & (all_counts <= 1)) / total + least
            discounted = (counts - settings.corpus_discount).clip(min=0)
            probabilities = max(1 + least - new, least) * discounted / total + new * general
            lifts = (mass.data - settings.topic_discount).clip(min=0) / mass.sum(axis=0)[
                mass.indices
            ]
            lifts *= topic_part / (1 - topic_part) / np.repeat(probabilities, np.diff(mass.indptr))
            ratios = (1 - topic_part) * np.append(probabilities / general, new)
            return cls(
                content.term_hashes[used],
                counts.astype(np.float32),
                np.log(ratios, dtype=np.float32),
                with_values(mass, np.log1p(lifts, dtype=np.float32)),
                float(weights[rows].sum()),
                settings,
            )

        folds = assign_blocks(shares[docs].argmax(axis=1), groups[docs], settings.folds)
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
        n_unknown, lifts = n_terms - np.diff(known.indptr), self.in_topics
        totals = known @ self.in_corpus[:-1] + n_unknown * self.in_corpus[-1]
        table = lifts.indptr, lifts.indices, lifts.data, lifts.shape[1]
        totals += _best_topic(known.indptr, known.indices, *table)
        return totals / (n_terms + 1.0) ** self.settings.length_power


@kernel
def _best_topic(
    offsets: Array, terms: Array, indptr: Array, topics: Array, lifts: Array, n_topics: int
) -> Array:
    """For each text, the highest sum of its terms' lifts in any one topic."""
    found, sums = np.empty(len(offsets) - 1, np.float32), np.empty(n_topics, np.float32)
    for doc in range(len(found)):
        sums[:] = 0
        for term in terms[offsets[doc] : offsets[doc + 1]]:
            for at in range(indptr[term], indptr[term + 1]):
                sums[np.uint64(topics[np.uint64(at)])] += lifts[np.uint64(at)]
        found[doc] = peak(sums)
    return found


def _present(content: ContentWords) -> sparse.csr_array:
    return binary(content.counts(content.corpus.doc_token_offsets))


def _general_probabilities(content: ContentWords, settings: DomainSettings) -> Array:
    """Each term's probability among the content words of the language at large."""
    corpus, words = content.corpus, np.flatnonzero(content.word_terms >= 0)
    spellings = [corpus.vocabulary[word] for word in words.tolist()]
    probabilities = word_frequencies(spellings, corpus.language)
    totals = np.bincount(content.word_terms[words], probabilities, len(content.term_hashes))
    return totals / settings.content_part + settings.unlisted_rate
