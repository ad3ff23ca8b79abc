"""Building the dictionaries: keywords, clusters of texts, and the words that mark each cluster."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from softnn.clustering.correspondence import correspondence
from softnn.clustering.themes import cluster_rows
from softnn.core.arrays import Array
from softnn.core.settings import Settings
from softnn.embeddings.options import find_wordnet
from softnn.embeddings.wordnet import nouns_and_adjectives
from softnn.models.options import DictionaryOptions
from softnn.models.smoothing import Smoothing
from softnn.text.copies import copy_weights
from softnn.text.corpus import Corpus
from softnn.text.phrases import LONGEST_PHRASE, Phrases, Vocabulary
from softnn.text.private import without_private
from softnn.text.tfidf import document_counts, inverse_frequency, sublinear, tfidf
from softnn.topics.keywords import marks


@dataclass(frozen=True)
class DictionarySettings(Settings):
    """Every tuned number of the dictionary model. A checkpoint keeps them."""

    least_phrase_docs: int = 3
    least_phrase_part: float = 0.001  # of the texts
    least_docs: int = 2  # that a keyword must stand in, where there are enough such words
    enough_keywords: int = 20
    damping: float = 10.0  # see `correspondence`
    least_test_value: float = 2.0
    least_selectivity: float = 1.5  # times the theme's part of all words
    least_words: int = 5  # a small class has no significant word
    sharpness: float = 2.2
    context: Smoothing = Smoothing(neighbours=0.3, document=0.15)  # noqa: RUF009


@dataclass(frozen=True, eq=False)
class Keywords:
    words: list[str]
    counts: sparse.csr_array  # (n_docs, n_keywords); near-copies share the weight of one text
    weights: Array  # (n_docs,)
    word_counts: sparse.csr_array  # of the single words, also where they stand in a phrase
    options: DictionaryOptions
    settings: DictionarySettings

    @classmethod
    def of(cls, corpus: Corpus, options: DictionaryOptions, settings: DictionarySettings) -> Self:
        """The terms with the highest tf-idf over the corpus, among stems and collocations."""
        weights, corpus = copy_weights(corpus), without_private(corpus)
        phrases = Phrases.of(corpus)
        least = max(settings.least_phrase_docs, int(settings.least_phrase_part * len(corpus)))
        starts = {n: phrases.collocations(n, least) for n in range(2, LONGEST_PHRASE)}
        starts[1] = phrases.candidates(1)
        if options.nouns_only:
            wanted = nouns_and_adjectives(corpus.vocabulary, corpus.language, find_wordnet())
            starts[1] = starts[1][wanted[corpus.tokens[starts[1]]]]
        terms = Vocabulary.of(phrases, starts)
        counts = phrases.counts(pd.Index(terms.keys), terms.term_lengths, corpus.doc_token_offsets)
        is_common = weights @ (counts > 0) >= settings.least_docs
        merit = weights @ tfidf(counts) * (is_common | (is_common.sum() < settings.enough_keywords))
        kept = np.argsort(-merit, kind="stable")[: min(options.keywords, np.count_nonzero(merit))]
        counts, words = counts[:, kept], pd.Index(terms.keys[kept[terms.term_lengths[kept] == 1]])
        alone = phrases.counts(words, np.ones(1, int), corpus.doc_token_offsets)
        return cls(terms.spellings(kept), sublinear(counts), weights, alone, options, settings)

    @property
    def idf(self) -> Array:
        return inverse_frequency(document_counts(self.counts), self.counts.shape[0])

    def clusters(self, device: Any, rng: np.random.Generator) -> Array:
        """One-hot (n_docs, k), by the factors of texts × words. Phrases would split themes."""
        table = sparse.diags_array(self.weights) @ tfidf(self.word_counts)

        def factors_of(rows: sparse.csr_array, count: int) -> Array:
            return correspondence(rows, count, rng, damping=self.settings.damping)[0]

        return cluster_rows(table, factors_of, self.weights, self.options.n_topics, device, rng)

    def dictionaries(self, members: Array) -> list[dict[str, float]]:
        """For each column of `members`, its words from the highest test value down."""
        values, selectivity = marks(self.counts.T @ (members * self.weights[:, None]))
        is_marked = values >= self.settings.least_test_value
        is_marked &= selectivity >= self.settings.least_selectivity
        is_equal, found = self.options.weights == "equal", []
        for value, marked in zip(values.T, is_marked.T, strict=True):
            ranked = np.argsort(-value, kind="stable")[: self.options.words]
            best = ranked[: self.settings.least_words]
            marked[best] |= value[best] > 0
            weights = np.ones(len(value)) if is_equal else np.sqrt(value.clip(min=0))
            kept = ranked[marked[ranked]]
            found.append({self.words[at]: round(float(weights[at]), 2) for at in kept})
        return found
