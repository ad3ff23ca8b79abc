"""Word vectors that gensim reads from a file, or trains on the user's texts."""

import itertools
import zlib
from pathlib import Path

import numpy as np

from softnn.core.errors import InputError
from softnn.core.progress import announce
from softnn.embeddings.vectors import WordVectors
from softnn.text.corpus import Corpus
from softnn.text.tokenise import normal_form

_MOST_WORDS = 200_000  # files list the commonest first
_FASTTEXT_MARK = (793712314).to_bytes(4, "little")
_TOKENS_TO_TRAIN = 6_000_000  # over all epochs
_LONGEST_RUN = 10_000  # tokens; gensim drops the rest of a longer one


def read_vectors(path: Path) -> WordVectors:
    """GloVe or word2vec text, word2vec binary or fastText binary, plain or gzipped."""
    from gensim.models import KeyedVectors
    from gensim.models.fasttext import load_facebook_vectors
    from gensim.utils import open as open_any

    announce("Reading word vectors")
    name = str(path.resolve())
    try:
        with open_any(name, "rb") as file:
            first = file.readline(100_000)
        if first.startswith(_FASTTEXT_MARK):
            found = load_facebook_vectors(name)
        else:
            found = KeyedVectors.load_word2vec_format(
                name,
                binary=".bin" in path.suffixes,
                no_header=len(first.split()) != 2,
                unicode_errors="replace",
                limit=_MOST_WORDS,
            )
    except (ValueError, EOFError, OSError, TypeError, NotImplementedError) as error:
        raise InputError(
            f"{path.name} is not a file of word vectors ({str(error)[:80]}). Give a GloVe, "
            "word2vec or fastText file; a binary word2vec file must end in .bin or .bin.gz."
        ) from None
    words = [normal_form(str(word)) for word in found.index_to_key[:_MOST_WORDS]]
    usable = np.isfinite(found.vectors[: len(words)]).all(axis=1)
    kept = [place for place, word in enumerate(words) if word.isalnum() and usable[place]]
    if len(kept) < 2 or found.vector_size < 2:
        raise InputError(f"{path.name} has no word vectors. Give a GloVe or word2vec file.")
    return WordVectors([words[place] for place in kept], found.vectors[kept])


def train_vectors(corpus: Corpus, method: str, dimensions: int, seed: int | None) -> WordVectors:
    """Skip-gram, on one thread: on more, gensim's result changes from run to run."""
    from gensim.models import FastText, Word2Vec

    announce(f"Training {method}")
    tokens = corpus.tokens[:_TOKENS_TO_TRAIN]
    words = np.array(corpus.vocabulary, object)[tokens].tolist()
    edges = np.union1d(corpus.doc_token_offsets, np.arange(0, len(tokens), _LONGEST_RUN))
    runs = [words[start:end] for start, end in itertools.pairwise(edges[edges <= len(tokens)])]
    repeated = np.count_nonzero(np.bincount(tokens) >= 2) >= 2
    kind, more = (Word2Vec, {}) if method == "word2vec" else (FastText, {"bucket": 100_000})
    model = kind(
        runs,
        sg=1,
        vector_size=dimensions,
        window=8,
        negative=3,
        sample=1e-4 if len(tokens) > 200_000 else 1e-3,
        alpha=0.05,
        min_count=2 if repeated else 1,
        epochs=int(np.clip(_TOKENS_TO_TRAIN // len(tokens), 1, 30)),
        workers=1,
        seed=seed or 0,
        hashfxn=lambda word: zlib.crc32(word.encode()),
        **more,
    )
    return WordVectors(list(model.wv.index_to_key), model.wv.vectors)
