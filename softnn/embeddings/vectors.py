"""Word vectors from any source, their cache, and sentence vectors made from them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from scipy import sparse

from softnn.core.arrays import Array
from softnn.core.atomic import atomic_file
from softnn.core.cache import cache_folder, digest
from softnn.core.linalg import unit_length
from softnn.core.lookup import find_sorted
from softnn.text.corpus import Corpus, count_matrix
from softnn.text.language import stop_words
from softnn.text.tfidf import document_counts, inverse_frequency
from softnn.text.words import stem_hashes

_CACHE_VERSION = 1  # raise this when a method changes
_MOST_OUTSIDE_STEMS = 50_000  # that a model keeps, beyond those of its training texts


class WordVectors(NamedTuple):
    words: list[str]  # in lower case, the commonest first
    vectors: Array


def cached_arrays(build: Callable[[], dict[str, Array]], *key: object) -> dict[str, Array]:
    path = cache_folder() / "embeddings" / f"{digest(_CACHE_VERSION, *key)}.npz"
    with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile), np.load(path) as saved:
        return dict(saved)
    arrays: dict[str, Any] = build()
    with suppress(OSError), atomic_file(path) as scratch, scratch.open("wb") as file:
        np.savez(file, **arrays)
    return arrays


def cached(build: Callable[[], WordVectors], *key: object) -> WordVectors:
    def as_arrays() -> dict[str, Array]:
        words, vectors = build()
        spelt = np.frombuffer("\n".join(words).encode(), np.uint8)
        return {"words": spelt, "vectors": vectors.astype(np.float16)}

    saved = cached_arrays(as_arrays, *key)
    return WordVectors(saved["words"].tobytes().decode().split("\n"), saved["vectors"])


@dataclass(frozen=True, eq=False)
class WordEncoder:
    """A sentence's vector is the sum of those of its stems, the rare ones weighing more."""

    stems: Array  # sorted hashes
    vectors: Array  # (n_stems, dimensions) float16, of length 1
    weights: Array  # (n_stems,)

    @classmethod
    def of(cls, source: WordVectors, corpus: Corpus) -> Self:
        """It keeps common words that `corpus` lacks too, so that they count in later texts."""
        ids, hashes = pd.factorize(stem_hashes(source.words, corpus.language))
        ranks = np.arange(len(ids))
        merge = sparse.csr_array((1 / (ranks + 10.0), (ids, ranks)), dtype=np.float32)
        vectors = unit_length(merge @ unit_length(source.vectors.astype(np.float32)))
        own = pd.Index(hashes).get_indexer(stem_hashes(corpus.vocabulary, corpus.language))
        uses = count_matrix(own[corpus.tokens], corpus.doc_token_offsets, len(hashes))
        counts = document_counts(uses)
        weights = inverse_frequency(counts, len(corpus))
        stops = stem_hashes(sorted(stop_words(corpus.language)), corpus.language)
        weights[np.isin(hashes, stops)] /= 4
        kept = np.flatnonzero((counts > 0) | (np.arange(len(hashes)) < _MOST_OUTSIDE_STEMS))
        kept = kept[np.argsort(hashes[kept])]
        vectors = unit_length(vectors[kept] - vectors[kept].mean(axis=0))
        return cls(hashes[kept], vectors.astype(np.float16), weights[kept])

    @cached_property
    def _weighted(self) -> Array:
        return self.vectors.astype(np.float32) * self.weights[:, None]

    def rows(self, hashes: Array) -> Array:
        """The row of each stem, or -1."""
        return find_sorted(self.stems, hashes).astype(np.int32)

    def _word_rows(self, corpus: Corpus) -> Array:
        return self.rows(stem_hashes(corpus.vocabulary, corpus.language))

    def knows(self, corpus: Corpus) -> Array:
        """For each word of the vocabulary."""
        return self._word_rows(corpus) >= 0

    def __call__(self, corpus: Corpus) -> Array:
        rows = self._word_rows(corpus)[corpus.tokens]
        sums = count_matrix(rows, corpus.token_offsets, len(self.stems)) @ self._weighted
        # A sentence of stop words stays short, as it says little.
        sums /= np.sqrt(np.einsum("nd,nd->n", sums, sums) + 9)[:, None]
        return sums.astype(np.float16)
