"""Static vectors for word pieces, drawn out of a sentence encoder once."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy import sparse

from softnn.core.arrays import Array, offsets_of
from softnn.core.linalg import unit_length
from softnn.embeddings.pretrained import SentenceEncoder, is_word
from softnn.text.corpus import Corpus, count_matrix

if TYPE_CHECKING:
    from tokenizers import Tokenizer

_LONGEST_WORD = 100  # characters
_NO_MEANING = ("[UNK]", "<unk>", "▁", "Ġ")  # the last two are a space


def distil(encoder: SentenceEncoder, dimensions: int) -> dict[str, Array]:
    """What a `StaticEncoder` is made of. The vectors of a static model stay as they are."""
    vectors = encoder.piece_vectors()
    if not encoder.is_static:
        vectors -= vectors.mean(axis=0)
        vectors = vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, ::-1][:, :dimensions]
        vectors /= np.linalg.norm(vectors) / np.sqrt(len(vectors)) + 1e-12
    return {
        "tokeniser": np.frombuffer(zlib.compress(encoder.backend.to_str().encode()), np.uint8),
        "vectors": vectors.astype(np.float16),
        "is_distilled": np.array([not encoder.is_static]),
    }


@dataclass(frozen=True, eq=False)
class StaticEncoder:
    """A word's vector is the sum of its pieces', and a sentence's the sum of its words'."""

    tokeniser: Array  # its JSON, compressed
    vectors: Array  # (n_pieces, dimensions) float16
    # Loads the encoder that the vectors came from. Only training has it.
    teacher: Callable[[], SentenceEncoder] | None = None
    _latest: list[tuple[list[str], Array, Array]] = field(default_factory=list)

    def __reduce__(self) -> tuple[type[Self], tuple[Array, Array]]:
        return type(self), (self.tokeniser, self.vectors)

    @property
    def dimensions(self) -> int:
        return self.vectors.shape[1]

    def arrays(self) -> dict[str, Array]:
        return {"tokeniser": self.tokeniser, "vectors": self.vectors}

    @cached_property
    def _backend(self) -> "Tokenizer":
        from tokenizers import Tokenizer

        backend = Tokenizer.from_str(zlib.decompress(self.tokeniser.data).decode())
        backend.no_padding()
        backend.no_truncation()
        return backend

    def _read(self, words: list[str]) -> tuple[Array, Array]:
        """The vector of each word, and whether it is a word to the encoder."""
        for latest, *found in self._latest:
            if latest is words:  # the parts of a corpus share their vocabulary
                return found[0], found[1]
        # With a space, as in running text: some tokenisers have other pieces for a text's start.
        plain = [f" {word[:_LONGEST_WORD]}".encode(errors="replace").decode() for word in words]
        cut = [e.ids for e in self._backend.encode_batch_fast(plain, add_special_tokens=False)]
        pieces = np.fromiter(chain.from_iterable(cut), np.int32)
        n_pieces = np.fromiter(map(len, cut), np.int64, len(cut))
        blanks = [at for at in map(self._backend.token_to_id, _NO_MEANING) if at is not None]
        pieces[np.isin(pieces, blanks)] = -1
        counts = count_matrix(pieces, offsets_of(n_pieces), len(self.vectors))
        used, columns = np.unique(counts.indices, return_inverse=True)
        counts = sparse.csr_array((counts.data, columns, counts.indptr), (len(words), len(used)))
        is_known = np.fromiter(map(is_word, words, n_pieces.tolist()), bool, len(words))
        is_known &= np.diff(counts.indptr) > 0
        vectors = counts @ self.vectors[used].astype(np.float32)
        self._latest[:] = [(words, vectors, is_known)]
        return vectors, is_known

    def word_vectors(self, corpus: Corpus) -> Array:
        """For each word of the vocabulary."""
        return self._read(corpus.vocabulary)[0]

    def knows(self, corpus: Corpus) -> Array:
        return self._read(corpus.vocabulary)[1]

    def __call__(self, corpus: Corpus) -> Array:
        return self._pooled(corpus, corpus.token_offsets)

    def encode(self, texts: list[str]) -> Array:
        corpus = Corpus.from_texts(texts, "en")  # the language only shapes sentences
        return self._pooled(corpus, corpus.doc_token_offsets)

    def _pooled(self, corpus: Corpus, offsets: Array) -> Array:
        words = self.word_vectors(corpus)
        uses = np.ones(len(corpus.tokens), np.float32), corpus.tokens, offsets
        return unit_length(sparse.csr_array(uses, (len(offsets) - 1, len(words))) @ words)
