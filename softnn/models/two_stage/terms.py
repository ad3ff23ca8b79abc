"""What the sources of evidence read: stems, pairs of stems, pieces of words, and vectors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy import sparse

from softnn.core.arrays import Array, batches, take_rows
from softnn.core.jit import kernel
from softnn.core.lookup import shared_index
from softnn.core.threads import map_threads
from softnn.embeddings.build import Encoder
from softnn.embeddings.distilled import StaticEncoder
from softnn.text.copies import sentence_fingerprints
from softnn.text.corpus import Corpus, count_matrix
from softnn.text.language import stems
from softnn.text.layout import Layout
from softnn.text.private import BLANK, without_private
from softnn.text.tfidf import binary, commonest, document_counts
from softnn.text.words import hash_pieces, hash_words, stem_hashes

_TOKENS_AT_A_TIME = 200_000
_CELLS_AT_A_TIME = 200_000  # sentences × classes


class SentenceTerms(NamedTuple):
    """Which terms each sentence has."""

    stems: sparse.csr_array
    pairs: sparse.csr_array
    words: sparse.csr_array  # of the corpus's vocabulary


@dataclass(frozen=True, eq=False)
class Terms:
    """A corpus as the sources of evidence see it. -1 is an unknown term."""

    lexicon: "Lexicon"
    corpus: Corpus
    word_stems: Array  # (n_words,) the stem of each word of the corpus's vocabulary
    word_pieces: sparse.csr_array  # (n_words, n_pieces)
    pairs: Array  # (n_tokens,) the pair that the token opens
    vectors: Array | None = None  # (n_sentences, dimensions), for a model with an encoder
    word_vectors: Array | None = None  # (n_words, dimensions), for one with a static encoder
    # What a source has worked out for the vocabulary, which parts and mixtures share.
    word_tables: WeakKeyDictionary[Any, Array] = field(default_factory=WeakKeyDictionary)

    @cached_property
    def stems(self) -> Array:
        return self.word_stems[self.corpus.tokens]

    @cached_property
    def counts(self) -> sparse.csr_array:
        """(n_docs, n_stems + n_pairs)."""
        offsets, lexicon = self.corpus.doc_token_offsets, self.lexicon
        stems = count_matrix(self.stems, offsets, len(lexicon.stems))
        return sparse.hstack([stems, count_matrix(self.pairs, offsets, len(lexicon.pairs))], "csr")

    @cached_property
    def word_counts(self) -> sparse.csr_array:
        return self.corpus.counts()

    @cached_property
    def sentences(self) -> SentenceTerms:
        corpus, lexicon = self.corpus, self.lexicon
        kinds = (
            (self.stems, lexicon.stems),
            (self.pairs, lexicon.pairs),
            (corpus.tokens, corpus.vocabulary),
        )
        return SentenceTerms(
            *(binary(count_matrix(ids, corpus.token_offsets, len(known))) for ids, known in kinds)
        )

    @cached_property
    def layout(self) -> Layout:
        return Layout.of(self.corpus)

    def of(self, corpus: Corpus, vectors: Array | None = None) -> "Terms":
        """The terms of another corpus that has the same vocabulary."""
        pairs = self.lexicon.find_pairs(corpus, self.word_stems)
        return replace(self, corpus=corpus, pairs=pairs, vectors=vectors)

    def runs(self, n_classes: int) -> list[tuple[int, int]]:
        return runs_of(self.corpus.sentence_offsets, n_classes)

    def take(self, docs: Array) -> "Terms":
        sentences, _ = take_rows(self.corpus.sentence_offsets, docs)
        pairs = self.pairs[take_rows(self.corpus.token_offsets, sentences)[0]]
        vectors = None if self.vectors is None else self.vectors[sentences]
        return replace(self, corpus=self.corpus.take(docs), pairs=pairs, vectors=vectors)

    def part(self, first: int, stop: int) -> "Terms":
        sentences = self.corpus.sentence_offsets[[first, stop]]
        pairs = self.pairs[slice(*self.corpus.token_offsets[sentences])]
        vectors = None if self.vectors is None else self.vectors[slice(*sentences)]
        return replace(self, corpus=self.corpus.part(first, stop), pairs=pairs, vectors=vectors)


def runs_of(offsets: Array, n_classes: int) -> list[tuple[int, int]]:
    """Runs of documents, each small enough to score at once and with a sentence in it."""
    runs = batches(offsets, max(1, _CELLS_AT_A_TIME // n_classes))
    return [(first, stop) for first, stop in runs if offsets[stop] > offsets[first]]


class SentenceVectors:
    """The vectors of a corpus's sentences, to be found again in mixtures that have no texts."""

    def __init__(self, corpus: Corpus, encode: Callable[[Corpus], Array]) -> None:
        # Mixtures use both clauses and the sentences that they were cut from.
        cut = np.unique(corpus.sentence_docs[corpus.continues])
        forms = [corpus, corpus.take(cut).join_clauses()] if len(cut) else [corpus]
        every = np.concatenate(list(map(sentence_fingerprints, forms)))
        self.keys, firsts = np.unique(every, return_index=True)
        self.vectors = np.vstack(list(map(encode, forms)))[firsts]

    def __call__(self, corpus: Corpus) -> Array:
        return self.vectors[np.searchsorted(self.keys, sentence_fingerprints(corpus))]


@dataclass(frozen=True, eq=False)
class Lexicon:
    """The terms that a model knows, as sorted hashes: their order tells nothing of any text."""

    words: Array
    word_stems: Array  # for each of `words`, which saves stemming them again
    stems: Array
    pairs: Array  # first stem * number of stems + second stem
    pieces: Array
    piece_sizes: Array  # in characters

    @classmethod
    def learn(cls, corpus: Corpus, most_terms: int, piece_sizes: Sequence[int]) -> "Lexicon":
        """Keep up to `most_terms` of each kind, those in the most documents first."""
        corpus = without_private(corpus)
        offsets = corpus.doc_token_offsets
        used = np.flatnonzero(np.bincount(corpus.tokens, minlength=len(corpus.vocabulary)))
        used = used[corpus.word_hashes[used] != BLANK]
        used = used[np.argsort(corpus.word_hashes[used])]
        words = [corpus.vocabulary[word] for word in used.tolist()]
        stemmed = np.zeros(len(corpus.vocabulary), np.uint64)
        stemmed[used] = stem_hashes(words, corpus.language)
        kept_stems = _commonest(stemmed[corpus.tokens], offsets, 1, most_terms)
        word_stems = _find(pd.Index(kept_stems), stemmed)
        word_stems[stemmed == 0] = -1  # the blank joins no pair

        keys = _pair_keys(corpus.tokens, corpus.token_offsets, word_stems, len(kept_stems))
        pairs = _commonest(keys, offsets, 2, most_terms)
        most = most_terms // len(piece_sizes)
        pieces = [_commonest(*hash_pieces(words, size), 2, most) for size in piece_sizes]
        return cls(
            corpus.word_hashes[used],
            word_stems[used],
            kept_stems,
            pairs[pairs >= 0],
            np.unique(np.concatenate(pieces)),
            np.array(piece_sizes),
        )

    @cached_property
    def _indexes(self) -> list[pd.Index]:
        return [shared_index(keys) for keys in (self.words, self.stems, self.pairs, self.pieces)]

    def read(
        self, corpus: Corpus, vectors: Array | None = None, encoder: Encoder | None = None
    ) -> Terms:
        apply = map_threads if len(corpus.tokens) > _TOKENS_AT_A_TIME else map
        word_stems, word_pieces = apply(lambda of: of(corpus), (self._stems_of, self._pieces_of))
        pairs = self.find_pairs(corpus, word_stems)
        words = encoder.word_vectors(corpus) if isinstance(encoder, StaticEncoder) else None
        return Terms(self, corpus, word_stems, word_pieces, pairs, vectors, words)

    def _stems_of(self, corpus: Corpus) -> Array:
        words, known_stems, _, _ = self._indexes
        places = _find(words, corpus.word_hashes)
        word_stems = np.append(self.word_stems, np.int32(-1))[places]
        new = np.flatnonzero(places < 0)
        new_stems = stems([corpus.vocabulary[word] for word in new.tolist()], corpus.language)
        word_stems[new] = _find(known_stems, hash_words(new_stems))
        return word_stems

    def _pieces_of(self, corpus: Corpus) -> sparse.csr_array:
        first, *others = (
            count_matrix(_find(self._indexes[3], hashes), offsets, len(self.pieces))
            for hashes, offsets in (
                hash_pieces(corpus.vocabulary, n) for n in self.piece_sizes.tolist()
            )
        )
        return sum(others, first)

    def find_pairs(self, corpus: Corpus, word_stems: Array) -> Array:
        pairs = self._indexes[2]

        def find(run: tuple[int, int]) -> Array:
            offsets = corpus.token_offsets[run[0] : run[1] + 1]
            return _find(pairs, _pair_keys(corpus.tokens, offsets, word_stems, len(self.stems)))

        parts = map_threads(find, batches(corpus.token_offsets, _TOKENS_AT_A_TIME))
        return np.concatenate([corpus.tokens[:0], *parts])


def _find(index: pd.Index, keys: Array) -> Array:
    return index.get_indexer(keys).astype(np.int32)


@kernel
def _pair_keys(tokens: Array, offsets: Array, word_stems: Array, n_stems: int) -> Array:
    """For each token of these sentences, the key of the pair that it opens, or -1."""
    keys = np.full(offsets[-1] - offsets[0], -1)
    for sentence in range(len(offsets) - 1):
        for at in range(offsets[sentence], offsets[sentence + 1] - 1):
            first, second = word_stems[tokens[at]], word_stems[tokens[at + 1]]
            if first >= 0 and second >= 0:
                keys[at - offsets[0]] = first * n_stems + second
    return keys


def _commonest(keys: Array, offsets: Array, least_rows: int, most: int) -> Array:
    """The sorted keys that stand in `least_rows` rows or more."""
    ids, distinct = pd.factorize(keys)
    counts = count_matrix(ids.astype(np.int32), offsets, len(distinct))
    return np.sort(distinct[commonest(document_counts(counts), least_rows, most)])
