"""The usual ways to get shares and mentions from highlights, code sets or names alone."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import sentencex
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_union
from sklearn.preprocessing import FunctionTransformer, MultiLabelBinarizer
from sklearn.svm import LinearSVC

from benchmarks.real_data import NO_TOPIC, Documents, n_words

Encode = Callable[[list[str]], np.ndarray]


def features(language: str, encode: Encode | None) -> dict[str, Any]:
    """With `encode`, only its vectors. Japanese words are characters and their pairs."""
    if encode:
        return {"encoder": FunctionTransformer(encode)}
    cutting = {"analyzer": "char", "ngram_range": (1, 2)} if language == "ja" else {}
    words, again = (TfidfVectorizer(sublinear_tf=True, **cutting) for _ in range(2))
    letters = TfidfVectorizer(sublinear_tf=True, analyzer="char_wb", ngram_range=(2, 5))
    return {"words": words, "words and letters": make_union(again, letters)}


class Cut:
    """The sentences of texts, as a peer finds them."""

    def __init__(self, documents: Documents) -> None:
        found = [
            (row, sentence.strip())
            for row, text in enumerate(documents.texts)
            for line in text.splitlines()
            for sentence in sentencex.segment(documents.language, line)
            if sentence.strip()
        ]
        self.rows, self.texts = np.array([row for row, _ in found]), [text for _, text in found]
        self.words = np.array([n_words(text, documents.language) for text in self.texts])

    def mean(self, shares: np.ndarray, labels: Any) -> pd.DataFrame:
        return pd.DataFrame(shares * self.words[:, None], columns=labels).groupby(self.rows).sum()

    def votes(self, scores: np.ndarray, labels: Any) -> pd.DataFrame:
        return self.mean(np.eye(len(labels))[scores.argmax(axis=1)], labels)


def from_highlights(
    train: Documents, test: Documents, encode: Encode | None = None
) -> dict[str, pd.DataFrame]:
    """A sentence with several labels stands once for each."""
    rows = train.sentences.explode("labels").fillna({"labels": NO_TOPIC})
    cut, found = Cut(test), {}
    for kind, vectoriser in features(train.language, encode).items():
        known, new = (
            vectoriser.fit_transform(rows["text"].tolist()),
            vectoriser.transform(cut.texts),
        )
        svm = LinearSVC(C=0.5).fit(known, rows["labels"])
        found[f"SVM votes, {kind}"] = cut.votes(svm.decision_function(new), svm.classes_)
        if kind != "words and letters":
            model = LogisticRegression(C=10, max_iter=300).fit(known, rows["labels"])
            found[f"regression votes, {kind}"] = cut.votes(model.predict_proba(new), svm.classes_)
            found[f"regression mean, {kind}"] = cut.mean(model.predict_proba(new), svm.classes_)
    return found


def from_codes(
    train: Documents, test: Documents, encode: Encode | None = None
) -> dict[str, pd.DataFrame]:
    binariser, cut, found = MultiLabelBinarizer(), Cut(test), {}
    ticks, labels = binariser.fit_transform(train.codes), binariser.classes_
    for kind, vectoriser in features(train.language, encode).items():
        model = OneVsRestClassifier(LogisticRegression(C=10, solver="liblinear"))
        model.fit(vectoriser.fit_transform(train.texts), ticks)
        whole, parts = (
            model.predict_proba(vectoriser.transform(t)) for t in (test.texts, cut.texts)
        )
        named = (whole > 0.5) | (whole == whole.max(axis=1, keepdims=True))
        found |= {
            f"scaled probabilities, {kind}": pd.DataFrame(whole, columns=labels),
            f"even shares, {kind}": pd.DataFrame(named * 1.0, columns=labels),
            f"votes, {kind}": cut.votes(parts, labels),
            f"votes among the named, {kind}": cut.votes(parts * named[cut.rows], labels),
        }
    return found


def from_names(names: list[str], test: Documents, encode: Encode) -> pd.DataFrame:
    cut = Cut(test)
    return cut.votes(encode(cut.texts) @ encode(names).T, names)


def mentions(train: Documents, test: Documents) -> list[list[str]]:
    """The SVM names every label with a positive margin, and always its best."""
    binariser, vectoriser = (
        MultiLabelBinarizer(),
        features(train.language, None)["words and letters"],
    )
    model = OneVsRestClassifier(LinearSVC(C=0.5, class_weight="balanced"))
    model.fit(vectoriser.fit_transform(train.texts), binariser.fit_transform(train.codes))
    margins = model.decision_function(vectoriser.transform(test.texts))
    named = (margins > 0) | (margins == margins.max(axis=1, keepdims=True))
    return [binariser.classes_[row].tolist() for row in named]
