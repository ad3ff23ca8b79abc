"""The index of textual markedness (InTeM), and the choice of markemes by it."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from softnn.core.arrays import Array, offsets_of, owners
from softnn.core.settings import Settings
from softnn.models.options import MarkemeOptions
from softnn.models.smoothing import Smoothing
from softnn.text.content import ContentWords
from softnn.text.corpus import Corpus
from softnn.text.tfidf import with_values


@dataclass(frozen=True)
class MarkemeSettings(Settings):
    """Every tuned number of the markeme model. A checkpoint keeps them."""

    skewness_per_root: float = 0.95  # the paper's 1.9 for four classes; K can give √K at most
    skewness_over_texts: float = 2.0  # a word of every fifth text has less
    least_in_a_class: int = 3
    smoothing: float = 0.1  # of naive Bayes
    sharpness: float = 0.4  # under 1, as context counts each word several times
    context: Smoothing = Smoothing()  # noqa: RUF009


USUAL = MarkemeSettings()


def _tokens_up_to(rows: Array, keys: Array, counts: Array) -> Array:
    """For each entry, the tokens of its row's entries whose key is no greater."""
    combined = rows * (keys.max(initial=0) - keys.min(initial=0) + 1) + keys - keys.min(initial=0)
    order = np.argsort(combined, kind="stable")
    running = np.append(0, counts[order].cumsum(dtype=float))
    starts = running[np.searchsorted(rows[order], rows)]
    return running[np.searchsorted(combined[order], combined, side="right")] - starts


def markedness(
    counts: sparse.csr_array, lengths: Array, by_length: Array | None
) -> sparse.csr_array:
    """InTeM = WF − WL for each word of each text. A word with InTeM > 0 is a markeme there.

    WF is the part of the text's tokens in rarer words, and WL the part in longer ones: of the
    text, or where `by_length` counts a corpus's tokens by their length, of that corpus.
    """
    rows, own = owners(counts.indptr), lengths[counts.indices]
    totals = counts.sum(axis=1)[rows]
    by_frequency = 1 - _tokens_up_to(rows, -counts.data.astype(np.int64), counts.data) / totals
    if by_length is None:
        longer = 1 - _tokens_up_to(rows, own, counts.data) / totals
    else:
        longer = 1 - by_length.cumsum()[own] / by_length.sum()
    return with_values(counts, np.round(by_frequency - longer, 9))


def _ranks(homes: Array, merit: Array) -> Array:
    """Each term's rank inside its class, from 0."""
    order, ranks = np.lexsort((-merit, homes)), np.empty(len(homes))
    ranks[order] = np.arange(len(homes)) - np.searchsorted(homes[order], homes[order])
    return ranks


def skewness(values: sparse.csr_array) -> Array:
    """The sample skewness of each column, or 0 where it is constant."""
    n = values.shape[0]
    first, second, third = (values.astype(float).power(p).sum(axis=0) / n for p in (1, 2, 3))
    variance = second - first**2
    moment = (third - 3 * first * variance - first**3) / np.maximum(variance, 1e-12) ** 1.5
    return np.where(variance > 1e-12, moment, 0) * (np.sqrt(n * (n - 1)) / (n - 2) if n > 2 else 1)


@dataclass(frozen=True, eq=False)
class Markedness:
    """The terms of a corpus, and how marked each is in each text."""

    content: ContentWords
    words: Array  # the commonest spelling of each term
    counts: sparse.csr_array
    index: sparse.csr_array

    @classmethod
    def of(cls, corpus: Corpus, lengths: str) -> Self:
        content = ContentWords.of(corpus)
        spelt = content.spellings(corpus.tokens)
        words = np.array([*corpus.vocabulary, ""], object)[spelt]
        counts = content.counts(corpus.doc_token_offsets)
        sizes = np.array(list(map(len, words)), int)
        by_length = np.bincount(sizes, counts.sum(axis=0)) if lengths == "global" else None
        return cls(content, words, counts, markedness(counts, sizes, by_length))

    def among(self, blanked: Corpus) -> Self:
        """Only the words that are left in this copy of the corpus can be markemes."""
        kept = blanked.tokens < len(self.content.word_terms)
        spelt = self.content.spellings(blanked.tokens[kept])
        index = with_values(self.index, self.index.data * (spelt >= 0)[self.index.indices])
        return replace(self, words=np.array(blanked.vocabulary, object)[spelt], index=index)

    def choose(
        self, shares: Array | None, options: MarkemeOptions, settings: MarkemeSettings = USUAL
    ) -> Array:
        """The terms that pass both filters, the best first. `shares` has zeros for no label.

        With no labels, skewness is that over the texts.
        """
        docs = np.ones(self.counts.shape[0]) if shares is None else shares.sum(axis=1)
        marked = docs @ (self.index > 0)
        frequency = docs @ self.counts
        if shares is None:
            skew, usual = skewness(self.counts), settings.skewness_over_texts
        else:
            by_class = (self.counts.T @ shares) / np.maximum(shares.T @ self.counts.sum(axis=1), 1)
            k, totals = shares.shape[1], np.maximum(by_class.sum(axis=1), 1e-12)
            if k > 2:
                skew = skewness(sparse.csr_array(by_class.T / totals))
            else:  # two values have no skewness, so take how one-sided they are, on the same scale
                skew = np.sqrt(k) * by_class.max(axis=1) / totals
            usual = settings.skewness_per_root * np.sqrt(k)
        least = usual if isinstance(options.min_skewness, str) else options.min_skewness
        passes = (marked > 0) & (frequency >= options.min_frequency) & (skew >= least)
        if shares is not None:  # no class may be left without words, or it could never be named
            homes, usable = by_class.argmax(axis=1), (marked > 0) & (frequency >= 2)
            merit = np.where(usable, skew + np.log(frequency + 1), -np.inf)
            passes |= usable & (_ranks(homes, merit) < settings.least_in_a_class)
            reach = ((self.counts > 0).T @ shares)[np.arange(len(homes)), homes]
            marked = -_ranks(homes, reach * passes)
        ranked = np.argsort(np.where(passes, -marked, np.inf), kind="stable")
        return ranked[: passes.sum()][: options.max_features]

    def keywords(self, count: int) -> list[list[str]]:
        rows, values = owners(self.index.indptr), self.index.data
        order = np.lexsort((-values, rows))
        kept = (values[order] > 0) & (np.arange(len(rows)) - self.index.indptr[rows] < count)
        words = self.words[self.index.indices[order[kept]]].tolist()
        return [words[a:b] for a, b in pairwise(offsets_of(kept)[self.index.indptr].tolist())]


def correlations(counts: sparse.csr_array, words: Array, count: int) -> pd.DataFrame:
    """The pairs of columns with the highest Pearson correlation."""
    counts, n = counts.astype(float), counts.shape[0]
    means, products = counts.sum(axis=0) / n, sparse.triu(counts.T @ counts / n, 1)
    spreads = np.sqrt(np.maximum(counts.power(2).sum(axis=0) / n - means**2, 1e-12))
    first, second = products.row, products.col
    values = (products.data - means[first] * means[second]) / (spreads[first] * spreads[second])
    best = np.argsort(-values, kind="stable")[:count]
    return pd.DataFrame(
        {"first": words[first[best]], "second": words[second[best]], "correlation": values[best]}
    )
