"""The usual ways to get shares from labelled texts, built from other libraries alone."""

import numpy as np
import pandas as pd
import sentencex
import tomotopy
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import ComplementNB, MultinomialNB
from sklearn.svm import LinearSVC

SVM = "LinearSVC, all to the top label"


class Peers:
    def __init__(self, texts: list[str], labels: list[str]) -> None:
        self.tfidf = TfidfVectorizer(sublinear_tf=True)
        rows = self.tfidf.fit_transform(texts)
        self.svm = LinearSVC().fit(rows, labels)
        self.complement = ComplementNB(alpha=0.3).fit(rows, labels)
        self.classes = self.svm.classes_
        self.soft = {
            "Logistic regression, C = 100": LogisticRegression(C=100, max_iter=200),
            "The same, balanced classes": LogisticRegression(
                C=100, max_iter=200, class_weight="balanced"
            ),
            "MultinomialNB": MultinomialNB(alpha=0.01, fit_prior=False),
        }
        if pd.Series(labels).value_counts().min() >= 5:  # it needs each class in five folds
            self.soft["LinearSVC, calibrated"] = CalibratedClassifierCV(LinearSVC())
        for model in self.soft.values():
            model.fit(rows, labels)
        self.words = CountVectorizer(stop_words="english").build_analyzer()
        self.lda = tomotopy.PLDAModel(seed=0)  # with one topic for each label, this is labelled LDA
        for text, label in zip(texts, labels, strict=True):
            self.lda.add_doc(self.words(text), labels=[label], ignore_empty_words=True)
        self.lda.train(20, workers=1)

    def shares(self, texts: list[str]) -> dict[str, pd.DataFrame]:
        rows, one_hot = self.tfidf.transform(texts), np.eye(len(self.classes))
        found = {name: model.predict_proba(rows) for name, model in self.soft.items()}
        found[SVM] = one_hot[np.searchsorted(self.classes, self.svm.predict(rows))]
        sentences = [sentencex.segment("en", text) for text in texts]
        flat = [sentence for some in sentences for sentence in some]
        docs = np.repeat(np.arange(len(texts)), list(map(len, sentences)))
        words, sentence_rows = [len(s.split()) for s in flat], self.tfidf.transform(flat)
        for name, model in (
            ("LinearSVC, votes", self.svm),
            ("ComplementNB, votes", self.complement),
        ):
            votes = np.full(rows.shape[:1] + self.classes.shape, 1e-9)
            np.add.at(
                votes, (docs, np.searchsorted(self.classes, model.predict(sentence_rows))), words
            )
            found[name] = votes / votes.sum(axis=1, keepdims=True)
        tables = {
            name: pd.DataFrame(shares, columns=self.classes) for name, shares in found.items()
        }
        made = [self.lda.make_doc(self.words(text) or ["none"]) for text in texts]
        inferred = np.array(self.lda.infer(made, iterations=50, workers=1)[0])
        tables["tomotopy labelled LDA"] = pd.DataFrame(
            inferred, columns=list(self.lda.topic_label_dict)
        )
        return {name: table.add_prefix("share_") for name, table in tables.items()}
