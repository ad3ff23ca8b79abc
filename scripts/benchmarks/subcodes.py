"""Sub-topics against people's sub-codes, and how many keep their names when rows are added."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_mutual_info_score

import softnn
from benchmarks.common import peer_encoder, show
from benchmarks.subcode_data import CORPORA, scored_parents, subcoded
from softnn.embeddings.pretrained import ENGLISH, MULTILINGUAL

K, SEEDS = 8, range(3)
Peer = Callable[[np.ndarray, np.ndarray, int], np.ndarray]  # rows to fit, rows to place, a seed


def _nmf(texts: pd.Series, language: str, fitted, placed, seed: int) -> np.ndarray:
    words = {"analyzer": "char", "ngram_range": (2, 2)} if language == "ja" else {}
    tfidf = TfidfVectorizer(sublinear_tf=True, min_df=2, **words or {"stop_words": "english"})
    model = NMF(K, random_state=seed).fit(tfidf.fit_transform(texts[fitted]))
    return model.transform(tfidf.transform(texts[placed])).argmax(axis=1)


def _kmeans(vectors: np.ndarray, fitted, placed, seed: int) -> np.ndarray:
    return KMeans(K, n_init=10, random_state=seed).fit(vectors[fitted]).predict(vectors[placed])


def _agreement(
    table: pd.DataFrame, fitted, scored, embedding: str, methods: list[str], peer: Peer
) -> list[float]:
    """Of the peer, then of each method, over the `scored` texts that got their true parent."""
    model = softnn.SoftClassifier(embedding=embedding)
    every = model.fit(table["text"][fitted], table["parent"][fitted]).read(table["text"])
    answers, own = model.annotate(every), every.take(np.flatnonzero(fitted))
    predicted = answers["predicted"].where(answers["status"] == "ok").to_numpy(object)
    parents = {
        parent: scored & (predicted == parent) & (table["parent"] == parent).to_numpy()
        for parent in scored_parents(table)
    }
    parents = {parent: rows for parent, rows in parents.items() if rows.sum() > 2 * K}

    def mean(found: Callable[[str, np.ndarray], np.ndarray]) -> float:
        pairs = [(table["child"][rows], found(parent, rows)) for parent, rows in parents.items()]
        return np.mean([adjusted_mutual_info_score(*pair) for pair in pairs])

    def of_seed(seed: int) -> list[float]:
        scores = [mean(lambda parent, rows: peer(fitted & (predicted == parent), rows, seed))]
        for method in methods:
            model.set_params(random_state=seed).fit_subtopics(own, method=method, n_topics=K)
            names = model.annotate(every, subtopics=True)["subtopic"].fillna("").to_numpy(str)
            scores.append(mean(lambda _, rows, names=names: names[rows]))
        return scores

    return np.mean([of_seed(seed) for seed in SEEDS], axis=0).tolist()


def agreement(name: str) -> dict[str, list[float]]:
    table = subcoded(name)
    texts, language = table["text"], softnn.Corpus.from_texts(table["text"]).language
    encoder = peer_encoder(ENGLISH if language == "en" else MULTILINGUAL)
    kmeans = partial(_kmeans, encoder.encode(texts.tolist(), normalize_embeddings=True))
    every, is_train = np.ones(len(table), bool), (table["split"] == "train").to_numpy()
    return {
        title: _agreement(
            table, *rows, "corpus", ["lda", "clusters"], partial(_nmf, texts, language)
        )
        + _agreement(table, *rows, "pretrained", ["clusters"], kmeans)
        for title, rows in {"All rows": (every, every), "Test rows": (is_train, ~is_train)}.items()
    }


def lasting(name: str) -> dict[str, float]:
    """A model of five sixths of the rows, and then one of all."""
    table = subcoded(name).sample(frac=1, random_state=0)
    first = table[: len(table) * 5 // 6]
    before = softnn.SoftClassifier().fit(first["text"], first["parent"])
    after = softnn.SoftClassifier().fit(table["text"], table["parent"])
    old_texts, every, found = before.read(first["text"]), after.read(table["text"]), {}

    def keys(topics: pd.DataFrame) -> set[tuple[str, str]]:
        return set(zip(topics["class"], topics["name"], strict=True))

    for method in ("lda", "clusters"):
        old = keys(before.fit_subtopics(old_texts, method=method))
        alone = keys(after.fit_subtopics(every, method=method))
        new = keys(after.fit_subtopics(every, method=method, earlier=before))
        then = before.annotate(old_texts, subtopics=True)["subtopic"].to_numpy(object)
        now = after.annotate(every, subtopics=True)["subtopic"].to_numpy(object)[: len(first)]
        found |= {
            f"{method}, alone": len(old & alone) / len(old),
            f"{method}, from": len(old & new) / len(old),
            f"{method}, same texts": (then == now)[pd.notna(then)].mean(),
        }
    return found


def main() -> None:
    found = {name: agreement(name) for name in CORPORA}
    for title in ("All rows", "Test rows"):
        columns = ["NMF", "lda", "clusters", "k-means, encoder", "clusters, encoder"]
        rows = pd.DataFrame({name: own[title] for name, own in found.items()}, columns).T
        rows.loc["Mean"] = rows.mean()  # a mean of ratios would follow the peer that is nearest 0
        rows.insert(3, "÷ NMF", rows["clusters"] / rows["NMF"])
        rows["÷ k-means"] = rows["clusters, encoder"] / rows["k-means, encoder"]
        show(f"Agreement with sub-codes: {title}", rows)
    rows = pd.DataFrame({name: lasting(name) for name in CORPORA}).T
    show("Names that last", pd.DataFrame({"Mean": rows.mean(), "Least": rows.min()}).T, 2)
