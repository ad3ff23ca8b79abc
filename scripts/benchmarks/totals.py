"""Totals when the mix of classes has shifted since training."""

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

import softnn
from benchmarks.common import corpus, show
from softnn.analysis.totals import Rows, Tally

SIZE, DRAWS = 1000, 100


def adjusted(probabilities: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The EM adjustment of Saerens, Latinne and Decaestecker."""
    mix = prior
    for _ in range(200):
        weighted = probabilities * (mix / prior)
        mix = (weighted / weighted.sum(axis=1, keepdims=True)).mean(axis=0)
    return mix


def measure(model: softnn.SoftClassifier, train: pd.DataFrame, test: pd.DataFrame) -> dict:
    """Each draw takes its mix from a flat Dirichlet, and its texts from `test`."""
    tfidf, classes = TfidfVectorizer(sublinear_tf=True), model.classes_
    rows, unseen = tfidf.fit_transform(train["text"]), tfidf.transform(test["text"])
    votes = np.eye(len(classes))[
        LinearSVC().fit(rows, train["label"]).decision_function(unseen).argmax(axis=1)
    ]
    probabilities = {
        c: LogisticRegression(C=c, max_iter=200).fit(rows, train["label"]).predict_proba(unseen)
        for c in (10, 100)
    }
    prior = train["label"].value_counts(normalize=True)[classes].to_numpy()
    predictions = model.read(test["text"])
    answers, labels = model.annotate(predictions), np.searchsorted(classes, test["label"])
    every = Rows.of(model.pipeline_, predictions, answers)
    rng, found = np.random.default_rng(0), []
    for _ in range(DRAWS):
        weights = (rng.dirichlet(np.ones(len(classes))) / np.bincount(labels))[labels]
        drawn = rng.choice(len(test), SIZE, p=weights / weights.sum())
        true = np.bincount(labels[drawn], minlength=len(classes)) / SIZE
        totals = Tally.of(every.take(drawn)).totals(model.pipeline_).sort_index()
        estimates = {
            "counting an SVM's labels": votes[drawn].mean(axis=0),
            **{
                f"EM-adjusted logistic regression, C = {c}": adjusted(own[drawn], prior)
                for c, own in probabilities.items()
            },
            "plain mean of softnn's shares": answers.iloc[drawn]
            .filter(like="share_")
            .mean()
            .to_numpy(),
            "softnn totals": totals["share"].to_numpy(),
        }
        errors = {name: np.abs(mix - true).sum() / 2 for name, mix in estimates.items()}
        covered = ((totals["low"] <= true) & (true <= totals["high"])).mean()
        found.append(errors | {"95% intervals that cover the truth": covered})
    return pd.DataFrame(found).mean().to_dict()


def main() -> None:
    columns = {}
    for name in ("20newsgroups", "cfpb"):
        train = corpus(name, "train")
        model = softnn.SoftClassifier().fit(train["text"], train["label"])
        columns[name] = measure(model, train, corpus(name, "test"))
    show("Error of the totals under a shifted mix", pd.DataFrame(columns))
