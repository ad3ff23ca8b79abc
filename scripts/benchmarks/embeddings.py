"""Every embedding on four corpora in one sweep; word similarity; mined pairs against WordNet."""

import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from gensim.test.utils import datapath
from scipy.stats import spearmanr

import softnn
from benchmarks.common import corpus, data_path, show
from benchmarks.scale import process
from softnn.core.cache import cache_folder
from softnn.core.linalg import unit_length
from softnn.embeddings.build import mined_pairs, word_vectors
from softnn.embeddings.gensim_vectors import train_vectors
from softnn.embeddings.options import (
    RELATIONS,
    FileOptions,
    RelationOptions,
    WordNetOptions,
    find_wordnet,
)
from softnn.embeddings.vectors import WordVectors
from softnn.embeddings.wordnet import open_wordnet
from softnn.text.words import stem_hashes
from softnn.train import main as train

_MINE = """
from softnn.embeddings import build, options
import os
os.environ["SOFTNN_CACHE"] = {!r}
build.word_vectors(options.RelationOptions(corpus={!r}))
"""


def vector_file() -> Path:
    """`$SOFTNN_VECTORS`, or word2vec trained once on the Wikipedia file."""
    path = Path(os.environ.get("SOFTNN_VECTORS") or cache_folder() / "wikipedia.word2vec.bin")
    if not path.exists():
        from gensim.models import Word2Vec

        texts = softnn.Corpus.from_texts(
            pd.read_parquet(data_path("wikipedia.parquet"))["text"], "en"
        )
        words = np.array(texts.vocabulary, object)
        articles = [
            words[tokens].tolist()
            for tokens in np.split(texts.tokens, texts.doc_token_offsets[1:-1])
        ]
        model = Word2Vec(
            articles,
            vector_size=128,
            window=10,
            min_count=10,
            sample=3e-5,
            alpha=0.05,
            epochs=2,
            workers=2,
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        model.wv.save_word2vec_format(path, binary=True)
    return path


def similarity(found: WordVectors) -> dict[str, float]:
    """Spearman's correlation with people's ratings, on the pairs that have vectors."""
    hashes, firsts = np.unique(stem_hashes(found.words, "en"), return_index=True)
    vectors, row = unit_length(found.vectors[firsts].astype(float)), {}
    for name, file in (("SimLex-999", "simlex999.txt"), ("WordSim-353", "wordsim353.tsv")):
        pairs = pd.read_csv(datapath(file), sep="\t", comment="#", header=None)
        first, second = (
            pd.Index(hashes).get_indexer(stem_hashes(pairs[side].str.lower().tolist(), "en"))
            for side in (0, 1)
        )
        known = (first >= 0) & (second >= 0)
        cosines = (vectors[first] * vectors[second]).sum(axis=1)
        row |= {
            name: spearmanr(cosines[known], pairs[2][known]).statistic,
            f"{name}, covered": known.mean(),
        }
    return row


def precision(pairs: pd.DataFrame) -> pd.DataFrame:
    """Of the pairs whose words are both nouns in WordNet. A hypernym may be at any remove."""
    rows = {}
    with open_wordnet(find_wordnet()) as wordnet:
        for relation in ("hypernym", "synonym"):
            for name, least in (("all", 1), ("found twice or more", 2)):
                some, right = pairs[(pairs["relation"] == relation) & (pairs["count"] >= least)], []
                for word, _, related, _ in some.sample(
                    min(len(some), 3000), random_state=0
                ).to_numpy():
                    own, other = set(wordnet.synsets(word, "n")), set(wordnet.synsets(related, "n"))
                    if own and other:
                        above = {
                            s for sense in own for path in sense.hypernym_paths() for s in path
                        }
                        right.append(bool(other & (own if relation == "synonym" else above)))
                rows[f"{relation}s, {name}"] = {
                    "pairs": f"{len(some):,}",
                    "precision": np.mean(right),
                }
    return pd.DataFrame(rows).T


def words() -> None:
    wikipedia = str(data_path("wikipedia.parquet"))
    with tempfile.TemporaryDirectory() as cache:
        cost = process("-c", _MINE.format(cache, wikipedia))
    show("Mining and factorising 40 million words", pd.DataFrame({"": cost}).T, 2)
    show("Mined pairs against WordNet", precision(mined_pairs(RelationOptions(corpus=wikipedia))))
    posts = softnn.Corpus.from_texts(corpus("20newsgroups", "train")["text"], "en")
    sources = {
        "relations": word_vectors(RelationOptions(corpus=wikipedia)),
        **{
            f"relations, {kind}s alone": word_vectors(
                RelationOptions(corpus=wikipedia, relations=[kind])
            )
            for kind in RELATIONS
        },
        "wordnet": word_vectors(WordNetOptions()),
        "file": word_vectors(FileOptions(path=vector_file())),
        "word2vec, on 20 Newsgroups": train_vectors(posts, "word2vec", 128, 0),
    }
    show("Word similarity", pd.DataFrame({name: similarity(v) for name, v in sources.items()}).T, 2)


def sweep() -> None:
    with tempfile.TemporaryDirectory() as name:
        line = (
            "-m experiment=newsgroups,reuters,cfpb,banking77 data.per_class=10,null topics=none "
            "embedding=corpus,word2vec,fasttext,relations,wordnet,file,distilled,pretrained"
            " review.size=0"
        )
        files = (
            f"embedding.corpus={data_path('wikipedia.parquet')}",
            f"embedding.path={vector_file()}",
        )
        if train([*line.split(), *files, f"out={name}/out"]):
            return
        table = pd.read_csv(f"{name}/out/sweep.csv")
    table["rows"] = table["experiment"] + np.where(
        table["data.per_class"].isna(), ", all", ", 10 a class"
    )
    table["both"] = table["accuracy"].map("{:.3f}".format) + table["error_passages"].map(
        " / {:.3f}".format
    )
    both = table.pivot_table("both", "embedding", "rows", "first", sort=False)
    show("Accuracy / share error on passages", both)


def main() -> None:
    words()
    sweep()
