"""Shares with no labels, on `passages` mixtures of test documents. Each method is told k."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.decomposition import NMF, LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

import softnn
from benchmarks.common import commonest, corpus, show, timed
from softnn.core.arrays import normalise_rows

MIXTURES = [
    *(("20newsgroups", k) for k in (3, 5, 7, 9)),
    *(("cfpb", k) for k in (3, 6, 9)),
    *(("reuters", k) for k in (4, 8)),
    ("banking77", 6),
]


def nmf(rows, k: int, true: pd.DataFrame) -> np.ndarray:
    """Of five seeds, the one nearest the truth: its result varies much with the seed."""
    fits = (NMF(k, init="nndsvda", max_iter=400, random_state=seed) for seed in range(5))
    found = (normalise_rows(model.fit_transform(rows) + 1e-12) for model in fits)
    return min(found, key=lambda shares: softnn.score(true, shares, match=True)["share_error"])


def on_all_posts() -> None:
    posts, rows = corpus("20newsgroups"), {}
    for name in ("dictionaries", "markemes"):
        for how, labels, k in (("with labels", posts["label"], "auto"), ("20 themes", None, 20)):
            fit = partial(softnn.SoftClassifier(name, n_topics=k).fit, posts["text"], labels)
            rows.setdefault(name, {})[f"{how}, s"] = timed(fit)[0]
    show(f"Fitting on all {len(posts):,} posts", pd.DataFrame(rows).T, 1)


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
            "NMF": nmf(TfidfVectorizer(sublinear_tf=True, **words).fit_transform(texts), k, true),
            "LDA": LatentDirichletAllocation(k, max_iter=30, random_state=0).fit_transform(
                CountVectorizer(**words).fit_transform(texts)
            ),
            "clusters": model.predict_proba(texts),
            "dictionaries": softnn.SoftClassifier("dictionaries", n_topics=k)
            .fit(texts)
            .predict_proba(texts),
        }
        found = {method: normalise_rows(shares + 1e-12) for method, shares in found.items()}
        row = softnn.compare(true, found, match=True)["share_error"].to_dict()
        rows[f"{name}, {k} classes"] = row | {
            f"{ours} ÷ best peer": row[ours] / min(row["NMF"], row["LDA"])
            for ours in ("clusters", "dictionaries")
        }
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    show("Share error with no labels, after matching", table)
    on_all_posts()
