"""Does classifying first help sub-topics, and do shares help more than whole documents?"""

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer

import softnn
from benchmarks.common import corpus, data_path, show
from benchmarks.topics import quality, wikipedia

K = 10


def _owners(train: pd.DataFrame) -> dict[str, str]:
    """The words that one class uses more than all the others together, by the true labels."""
    vectorizer = CountVectorizer(min_df=10, binary=True)
    labels = pd.get_dummies(train["label"], dtype=float)
    rates = vectorizer.fit_transform(train["text"]).T @ (labels / labels.sum()).to_numpy()
    owned = rates.max(axis=1) > rates.sum(axis=1) / 2
    return dict(
        zip(
            vectorizer.get_feature_names_out()[owned],
            labels.columns[rates.argmax(axis=1)[owned]],
            strict=True,
        )
    )


def main() -> None:
    index, rows = wikipedia(), {}
    for name in ("20newsgroups", "cfpb"):
        train = corpus(name, "train")
        model, owners = softnn.SoftClassifier().fit(train["text"], train["label"]), _owners(train)
        mixed = pd.read_parquet(data_path(f"references/{name}_passages.parquet"))["text"]
        for kind, texts in (("test", corpus(name, "test")["text"]), ("passages", mixed)):
            ways = {
                "sentences by their shares": model.fit_subtopics(texts, method="lda", n_topics=K),
                "whole documents": softnn.discover_topics(
                    texts, model.predict(texts), method="lda", n_topics=K
                ),
                "no classes": softnn.discover_topics(
                    texts, None, method="lda", n_topics=K * len(model.classes_)
                ),
            }
            for way, topics in ways.items():
                strays = [
                    owners[word] != label
                    for label, words in zip(topics["class"], topics["words"], strict=True)
                    for word in words
                    if word in owners
                ]
                strayed = np.nan if way == "no classes" else np.mean(strays)
                rows[f"{name} {kind}: {way}"] = quality(topics, index) | {"stray words": strayed}
    show("Sub-topics by what they were found in", pd.DataFrame(rows).T)
