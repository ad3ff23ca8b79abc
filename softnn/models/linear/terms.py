"""What linear evidence counts: stems, pairs of stems, and pieces of words."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from softnn.core.arrays import Array, batches
from softnn.core.jit import kernel
from softnn.core.lookup import shared_index
from softnn.core.threads import map_threads
from softnn.text.corpus import Corpus, count_matrix
from softnn.text.language import stems
from softnn.text.private import BLANK, without_private
from softnn.text.words import hash_pieces, hash_words, stem_hashes

_TOKENS_AT_A_TIME = 200_000


@dataclass(frozen=True, eq=False)
class Terms:
    """A corpus with the term numbers of each token. -1 is an unknown term."""

    corpus: Corpus
    word_stems: Array  # (n_words,) the stem of each word of the corpus's vocabulary
    word_pieces: sparse.csr_array  # (n_words, n_pieces)
    pairs: Array  # (n_tokens,) the pair that the token opens
    vectors: Array | None = None  # (n_sentences, dimensions), for a model with an encoder

    @cached_property
    def stems(self) -> Array:
        return self.word_stems[self.corpus.tokens]


@dataclass(frozen=True, eq=False)
class Lexicon:
    """The terms that a model knows, as sorted hashes: their order tells nothing of any text."""

    words: Array
    word_stems: Array  # for each of `words`, which saves stemming them again
    stems: Array
    pairs: Array  # first stem * number of stems + second stem
    pieces: Array

    @classmethod
    def learn(cls, corpus: Corpus, most_terms: int) -> "Lexicon":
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
        pieces = _commonest(*hash_pieces(words), 2, most_terms)
        return cls(
            corpus.word_hashes[used], word_stems[used], kept_stems, pairs[pairs >= 0], pieces
        )

    @cached_property
    def _indexes(self) -> list[pd.Index]:
        return [shared_index(keys) for keys in (self.words, self.stems, self.pairs, self.pieces)]

    def read(self, corpus: Corpus) -> Terms:
        apply = map_threads if len(corpus.tokens) > _TOKENS_AT_A_TIME else map
        word_stems, word_pieces = apply(lambda of: of(corpus), (self._stems_of, self._pieces_of))
        return self.reread(Terms(corpus, word_stems, word_pieces, corpus.tokens), corpus)

    def _stems_of(self, corpus: Corpus) -> Array:
        words, known_stems, _, _ = self._indexes
        places = _find(words, corpus.word_hashes)
        word_stems = np.append(self.word_stems, np.int32(-1))[places]
        new = np.flatnonzero(places < 0)
        new_stems = stems([corpus.vocabulary[word] for word in new.tolist()], corpus.language)
        word_stems[new] = _find(known_stems, hash_words(new_stems))
        return word_stems

    def _pieces_of(self, corpus: Corpus) -> sparse.csr_array:
        hashes, offsets = hash_pieces(corpus.vocabulary)
        return count_matrix(_find(self._indexes[3], hashes), offsets, len(self.pieces))

    def reread(self, terms: Terms, corpus: Corpus) -> Terms:
        """The terms of another corpus that has the same vocabulary as `terms`."""
        pairs = self._indexes[2]

        def find(run: tuple[int, int]) -> Array:
            offsets = corpus.token_offsets[run[0] : run[1] + 1]
            return _find(
                pairs, _pair_keys(corpus.tokens, offsets, terms.word_stems, len(self.stems))
            )

        parts = map_threads(find, batches(corpus.token_offsets, _TOKENS_AT_A_TIME))
        return replace(terms, corpus=corpus, pairs=np.concatenate([corpus.tokens[:0], *parts]))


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
    rows = np.bincount(counts.indices, minlength=len(distinct))
    kept = np.flatnonzero(rows >= least_rows)
    return np.sort(distinct[kept[np.argsort(-rows[kept], kind="stable")[:most]]])
