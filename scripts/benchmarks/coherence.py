"""Indexing Wikipedia and scoring 400 topics. gensim gets a tenth, and is timed by the word."""

import os
import tempfile
from unittest import mock

import pandas as pd
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel
from gensim.utils import simple_preprocess

import softnn
from benchmarks.common import corpus, show, timed
from benchmarks.topics import wikipedia


def _gensim(topics: list[list[str]], articles: pd.Series) -> float:
    paragraphs = [simple_preprocess(part) for text in articles for part in text.split("\n\n")]
    paragraphs = [words for words in paragraphs if len(words) >= 10]
    dictionary = Dictionary([*paragraphs, *topics])
    # A window longer than any paragraph makes gensim count by paragraph, its fastest way.
    return CoherenceModel(
        topics=topics,
        texts=paragraphs,
        dictionary=dictionary,
        coherence="c_npmi",
        window_size=10_000,
        processes=2,
    ).get_coherence()


def main() -> None:
    emerging, articles = corpus("20newsgroups"), corpus("wikipedia")["text"]
    topics = softnn.discover_topics(emerging["text"], emerging["label"], n_topics=20)[
        "words"
    ].tolist()
    softnn.npmi(topics, articles[:10])  # compiled kernels
    words = articles.str.count(r"\s+") / 1e6
    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, SOFTNN_CACHE=cache):
        times = {
            "gensim c_npmi": (timed(lambda: _gensim(topics, articles[::10]))[0], words[::10].sum()),
            "softnn, indexing and scoring": (
                timed(lambda: softnn.npmi(topics, wikipedia()))[0],
                words.sum(),
            ),
            "softnn, from the cached index": (
                timed(lambda: softnn.npmi(topics, wikipedia()))[0],
                words.sum(),
            ),
        }
    table = pd.DataFrame(times, index=["seconds", "million words"]).T
    per_word = table["seconds"] / table["million words"]
    show("NPMI of 400 topics", table.assign(**{"times as fast": per_word.iloc[0] / per_word}), 2)
