"""Twenty sub-topics for each true class, from raw text, scored against Wikipedia."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import tomotopy
from gensim.matutils import Sparse2Corpus
from gensim.models import LdaModel
from sklearn.decomposition import NMF, LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer

import softnn
from benchmarks.common import commonest, corpus, data_path, show, timed
from softnn.evaluation.topic_quality import score_topics
from softnn.topics.options import METHODS

K = 20
_WORDS = {"stop_words": "english", "token_pattern": r"(?u)\b[a-zA-Z]{3,}\b"}


def wikipedia() -> softnn.ReferenceIndex:
    return softnn.ReferenceIndex.from_table(data_path("wikipedia.parquet"), min_words=10)


def quality(topics: pd.DataFrame, index: softnn.ReferenceIndex) -> dict[str, float]:
    found = score_topics(topics, index)[1]
    return {
        "NPMI, unseen = 0": found["npmi"],
        "unseen = −1": found["npmi_strict"],
        "diversity": found["diversity"],
    }


def _tomotopy(texts: pd.Series) -> list[list[str]]:
    model, words = (
        tomotopy.LDAModel(k=K, min_df=2, seed=0),
        CountVectorizer(**_WORDS).build_analyzer(),
    )
    for text in texts:
        model.add_doc(words(text), ignore_empty_words=True)
    model.train(500, workers=2)
    return [[word for word, _ in model.get_topic_words(topic, 10)] for topic in range(K)]


def _from_counts(fit: Callable, texts: pd.Series) -> list[list[str]]:
    vectorizer = CountVectorizer(min_df=2, **_WORDS)
    weights = fit(vectorizer.fit_transform(texts))
    return vectorizer.get_feature_names_out()[np.argsort(-weights)[:, :10]].tolist()


PEERS = {
    "tomotopy LDA": _tomotopy,
    "scikit-learn LDA": partial(
        _from_counts,
        lambda counts: (
            LatentDirichletAllocation(K, max_iter=20, random_state=0).fit(counts).components_
        ),
    ),
    "gensim LDA": partial(
        _from_counts,
        lambda counts: LdaModel(
            Sparse2Corpus(counts, documents_columns=False),
            K,
            passes=10,
            eval_every=None,
            random_state=0,
        ).get_topics(),
    ),
    "scikit-learn KL-NMF": partial(
        _from_counts,
        lambda counts: (
            NMF(K, solver="mu", beta_loss="kullback-leibler", init="nndsvda", random_state=0)
            .fit(counts)
            .components_
        ),
    ),
}


def _by_class(peer: Callable, table: pd.DataFrame) -> pd.DataFrame:
    rows = [
        (name, words) for name, texts in table.groupby("label")["text"] for words in peer(texts)
    ]
    return pd.DataFrame(rows, columns=["class", "words"])


def main() -> None:
    index = wikipedia()
    for name in ("20newsgroups", "cfpb", "reuters"):
        table = commonest(corpus(name), 10) if name == "reuters" else corpus(name)
        methods = {peer: (partial(_by_class, fit, table), 1) for peer, fit in PEERS.items()}
        discover = partial(softnn.discover_topics, table["text"], table["label"], n_topics=K)
        methods |= {f"softnn {m}": (partial(discover, method=m), 3) for m in METHODS}
        rows = {}
        for method, (fit, repeats) in methods.items():
            seconds, topics = timed(fit, repeats)
            rows[method] = {"seconds": seconds, **quality(topics, index)}
        found = pd.DataFrame(rows).T
        ours = np.where(
            found.index.str.contains("NMF"), *found["seconds"][["softnn plsa", "softnn lda"]]
        )
        found.insert(1, "÷ softnn", (found["seconds"] / ours)[list(PEERS)].map("{:.0f}".format))
        show(f"Sub-topics of {name}", found.assign(seconds=found["seconds"].map("{:.1f}".format)))
