"""Shares with no labels, on `passages` mixtures of test documents. Each method is told k."""

import numpy as np
import pandas as pd
from sklearn.decomposition import NMF, LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

import softnn
from benchmarks.common import commonest, corpus, show
from softnn.core.arrays import normalise_rows

MIXTURES = [
    *(("20newsgroups", k) for k in (3, 5, 7, 9)),
    *(("cfpb", k) for k in (3, 6, 9)),
    *(("reuters", k) for k in (4, 8)),
    ("banking77", 6),
]


def _with_pseudo_labels(model: softnn.SoftClassifier, texts: pd.Series) -> np.ndarray:
    """Train the classifier on the runs of sentences that the clusters are sure of."""
    runs, labels = [], []
    for text in texts:
        sentences = model.explain(text)
        shares = sentences.filter(like="share_")
        tops = shares.idxmax(axis=1)
        for _, run in sentences.groupby((tops != tops.shift()).cumsum()):
            if shares.loc[run.index].max(axis=1).mean() > 0.7:
                runs.append(" ".join(run["text"]))
                labels.append(tops[run.index[0]])
    return softnn.SoftClassifier("linear").fit(runs, labels).predict_proba(texts)


def main() -> None:
    rows, rng = {}, np.random.default_rng(1)
    for name, k in MIXTURES:
        test = corpus(name, "test")
        test = commonest(test, 10) if name == "reuters" else test
        topics = list(rng.choice(sorted(set(test["label"])), k, replace=False))
        true = softnn.generate_references(
            test["text"], test["label"], size=1500, kind="passages", topics=topics, sets=1
        )
        texts, words = true["text"], {"stop_words": "english", "min_df": 2}
        model = softnn.SoftClassifier("clusters", n_topics=k).fit(texts)
        found = {
            "NMF": NMF(k, init="nndsvda", max_iter=400).fit_transform(
                TfidfVectorizer(sublinear_tf=True, **words).fit_transform(texts)
            ),
            "LDA": LatentDirichletAllocation(k, max_iter=30, random_state=0).fit_transform(
                CountVectorizer(**words).fit_transform(texts)
            ),
            "clusters": model.predict_proba(texts),
            "clusters as pseudo-labels": _with_pseudo_labels(model, texts),
        }
        found = {method: normalise_rows(shares + 1e-12) for method, shares in found.items()}
        row = softnn.compare(true, found, match=True)["share_error"].to_dict()
        rows[f"{name}, {k} classes"] = row | {
            "clusters ÷ best peer": row["clusters"] / min(row["NMF"], row["LDA"])
        }
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    show("Share error with no labels, after matching", table)
