"""`MarkemeVectorizer`."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from softnn.core.arrays import Array
from softnn.core.errors import InputError
from softnn.data.labels import as_targets
from softnn.models.markemes.index import Markedness, correlations
from softnn.models.options import MarkemeOptions
from softnn.text.content import ContentWords
from softnn.text.corpus import Corpus, Texts, check_same_length


class MarkemeVectorizer(TransformerMixin, BaseEstimator):
    """Counts a very small vocabulary: words that some text uses often for their length.

    Parameters
    ----------
    lengths : {"global", "local"}
        Whether word lengths are judged against the corpus, or against the same text.
    min_frequency : int
        The least uses of a word in the corpus.
    min_skewness : float or "auto"
        Of a word's rate over the K classes; `auto` is 0.95 √K. With no labels, it is of its count
        over the texts, and `auto` is 2.
    max_features : int, optional
        The classes take turns to give their commonest markemes.
    """

    def __init__(
        self,
        *,
        lengths: str = "global",
        min_frequency: int = 6,
        min_skewness: float | str = "auto",
        max_features: int | None = None,
        language: str = "auto",
    ) -> None:
        self.lengths = lengths
        self.min_frequency = min_frequency
        self.min_skewness = min_skewness
        self.max_features = max_features
        self.language = language

    def fit(self, texts: Texts, labels: Any = None) -> Self:
        options = MarkemeOptions(
            "auto", self.lengths, self.min_frequency, self.min_skewness, self.max_features
        )
        corpus = Corpus.from_texts(texts, self.language)
        shares = None if labels is None else as_targets(labels).shares
        check_same_length(corpus, corpus if shares is None else shares)
        marked = Markedness.of(corpus, self.lengths)
        chosen = marked.choose(shares, options)
        if len(chosen) == 0:
            raise InputError("No word passes as a markeme. Lower min_frequency or min_skewness.")
        self.language_, self.words_ = corpus.language, marked.words[chosen]
        self.term_hashes_ = marked.content.term_hashes[chosen]
        return self

    def transform(self, texts: Texts) -> sparse.csr_array:
        """(n_texts, n_markemes) counts."""
        check_is_fitted(self)
        content = ContentWords.of(Corpus.from_texts(texts, self.language_))
        counts = content.as_terms(
            content.counts(content.corpus.doc_token_offsets), self.term_hashes_
        )
        counts.indptr, counts.indices = (
            a.astype(np.int32) for a in (counts.indptr, counts.indices)
        )
        return counts.sorted_indices()

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        check_is_fitted(self)
        return self.words_

    def keywords(self, texts: Texts, count: int = 5) -> list[list[str]]:
        """Each text's own markemes, the most marked first. This needs no `fit`."""
        return Markedness.of(Corpus.from_texts(texts, self.language), self.lengths).keywords(count)

    def correlations(self, texts: Texts, count: int = 100) -> pd.DataFrame:
        """The pairs of markemes whose counts go together most: `first`, `second`, `correlation`."""
        return correlations(self.transform(texts), self.words_, count)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags
