"""Building the dictionaries: keywords, clusters of texts, and the words that mark each cluster."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from softnn.clustering.correspondence import correspondence
from softnn.clustering.themes import cluster_rows
from softnn.core.arrays import Array
from softnn.embeddings.options import find_wordnet
from softnn.embeddings.wordnet import nouns_and_adjectives
from softnn.models.options import DictionaryOptions
from softnn.text.copies import copy_groups
from softnn.text.corpus import Corpus
from softnn.text.phrases import LONGEST_PHRASE, Phrases, Vocabulary
from softnn.text.private import without_private
from softnn.text.tfidf import document_counts, inverse_frequency, tfidf, with_values
from softnn.topics.keywords import marks

_LEAST_TEST_VALUE = 2.0
_DAMPING = 10.0
_LEAST_SELECTIVITY = 1.5  # times the theme's part of all words


@dataclass(frozen=True, eq=False)
class Keywords:
    words: list[str]
    counts: sparse.csr_array  # (n_docs, n_keywords); near-copies share the weight of one text
    weights: Array  # (n_docs,)
    word_counts: sparse.csr_array  # of the single words, also where they stand in a phrase

    @classmethod
    def of(cls, corpus: Corpus, options: DictionaryOptions) -> Self:
        """The terms with the highest tf-idf over the corpus, among stems and collocations."""
        groups, corpus = copy_groups(corpus), without_private(corpus)
        phrases, least = Phrases.of(corpus), max(3, len(corpus) // 1000)
        starts = {n: phrases.collocations(n, least) for n in range(2, LONGEST_PHRASE)}
        starts[1] = phrases.candidates(1)
        if options.nouns_only:
            wanted = nouns_and_adjectives(corpus.vocabulary, corpus.language, find_wordnet())
            starts[1] = starts[1][wanted[corpus.tokens[starts[1]]]]
        terms, weights = Vocabulary.of(phrases, starts), 1 / np.bincount(groups)[groups]
        counts = phrases.counts(pd.Index(terms.keys), terms.term_lengths, corpus.doc_token_offsets)
        spread = weights @ (counts > 0)
        merit = weights @ tfidf(counts) * (spread >= (2 if (spread >= 2).sum() >= 20 else 0))
        kept = np.argsort(-merit, kind="stable")[: min(options.keywords, np.count_nonzero(merit))]
        counts, words = counts[:, kept], pd.Index(terms.keys[kept[terms.term_lengths[kept] == 1]])
        alone = phrases.counts(words, np.ones(1, int), corpus.doc_token_offsets)
        return cls(
            terms.spellings(kept), with_values(counts, 1 + np.log(counts.data)), weights, alone
        )

    @property
    def idf(self) -> Array:
        return inverse_frequency(document_counts(self.counts), self.counts.shape[0])

    def clusters(self, n_topics: int | str, device: Any, rng: np.random.Generator) -> Array:
        """One-hot (n_docs, k), by the factors of texts × words. Phrases would split themes."""
        table = sparse.diags_array(self.weights) @ tfidf(self.word_counts)

        def factors_of(rows: sparse.csr_array, count: int) -> Array:
            return correspondence(rows, count, rng, damping=_DAMPING)[0]

        return cluster_rows(table, factors_of, self.weights, n_topics, device, rng)

    def dictionaries(self, members: Array, options: DictionaryOptions) -> list[dict[str, float]]:
        """For each column of `members`, its words from the highest test value down."""
        values, selectivity = marks(self.counts.T @ (members * self.weights[:, None]))
        found = []
        for value, lift in zip(values.T, selectivity.T, strict=True):
            ranked = np.argsort(-value, kind="stable")[: options.words]
            marked = (value[ranked] >= _LEAST_TEST_VALUE) & (lift[ranked] >= _LEAST_SELECTIVITY)
            marked[:5] |= value[ranked[:5]] > 0  # a small class has no significant word
            weights = (
                np.sqrt(value.clip(min=0)) if options.weights == "test_value" else value * 0 + 1
            )
            found.append({self.words[at]: round(float(weights[at]), 2) for at in ranked[marked]})
        return found
