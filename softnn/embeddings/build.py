"""From an embedding's options to its vectors. Each is built once, and cached."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from softnn.core.atomic import atomic_file
from softnn.core.cache import cache_folder, digest, stamp
from softnn.data.read import stream_column
from softnn.data.text_files import open_text, suffix_of
from softnn.embeddings import options as kinds
from softnn.embeddings.distilled import StaticEncoder, distil
from softnn.embeddings.gensim_vectors import read_vectors, train_vectors
from softnn.embeddings.graph import factorise
from softnn.embeddings.pretrained import ENGLISH, MULTILINGUAL, SentenceEncoder, named_encoder
from softnn.embeddings.vectors import WordEncoder, WordVectors, cached, cached_arrays
from softnn.embeddings.wordnet import wordnet_relations
from softnn.text.corpus import Corpus
from softnn.text.private import without_private

if TYPE_CHECKING:
    import torch

TextEncoder = SentenceEncoder | StaticEncoder  # these can read any text, such as a label's name
Encoder = TextEncoder | WordEncoder


def _texts(path: Path, column: str) -> Iterator[object]:
    if path.is_dir() or suffix_of(path) != ".txt":
        yield from stream_column(path, column, "embedding.text")
        return
    with open_text(path) as file:
        yield from file


def mined_pairs(options: kinds.RelationOptions) -> pd.DataFrame:
    from softnn.embeddings.mining import mine_relations

    corpus, *patterns = options.check_sources()
    key = digest(stamp(corpus), options.text, (patterns or [kinds.PATTERNS])[0].read_bytes())
    path = cache_folder() / "embeddings" / f"{key}.parquet"
    with suppress(OSError, ValueError):  # not cached yet, or damaged
        return pd.read_parquet(path)
    pairs = mine_relations(_texts(corpus, options.text), *patterns)
    with suppress(OSError), atomic_file(path) as scratch:
        pairs.to_parquet(scratch)
    return pairs


def word_vectors(options: kinds.EmbeddingOptions) -> WordVectors:
    """For the embeddings that need none of the user's texts."""
    sources = options.check_sources()
    stamps = list(map(stamp, sources))
    if not isinstance(options, kinds.GraphOptions):
        return cached(partial(read_vectors, *sources), stamps)
    pairs: Callable[[], pd.DataFrame] = partial(wordnet_relations, sources[0])
    if isinstance(options, kinds.RelationOptions):
        pairs = partial(mined_pairs, options)
    return cached(
        lambda: factorise(pairs(), options.relations, options.dimensions),
        *(stamps, options, kinds.PATTERNS.read_bytes()),
    )


def encoder_for(
    options: kinds.EmbeddingOptions, corpus: Corpus, device: "torch.device", seed: int | None
) -> Encoder | None:
    """None for vectors from LSA, which tell a linear model nothing that it does not know."""
    if isinstance(options, kinds.PretrainedOptions):
        usual = ENGLISH if corpus.language == "en" else MULTILINGUAL
        name = str(options.name or usual)
        whole = partial(named_encoder, name, device, options.prompt)
        if not isinstance(options, kinds.DistilledOptions):
            return whole()
        folder, size = Path(name).expanduser(), options.dimensions
        source = stamp(folder) if folder.is_dir() else name
        found = cached_arrays(lambda: distil(whole(), size), source, options.prompt, size)
        teacher = whole if found["is_distilled"][0] else None
        return StaticEncoder(found["tokeniser"], found["vectors"], teacher)
    corpus = without_private(corpus)
    if not isinstance(options, kinds.CorpusOptions):
        return WordEncoder.of(word_vectors(options), corpus)
    if options.method == "lsa":
        return None
    texts = hashlib.sha256(corpus.word_hashes[corpus.tokens].data)
    texts.update(corpus.doc_token_offsets.data)
    train = partial(train_vectors, corpus, options.method, options.dimensions, seed)
    return WordEncoder.of(cached(train, texts.hexdigest(), options, seed), corpus)
