"""What people would use instead, to stand beside a model in its table."""

import warnings

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from softnn.clustering.estimator import FuzzyKMeans
from softnn.core.arrays import Array
from softnn.core.linalg import leading_directions, unit_length
from softnn.core.threads import map_threads
from softnn.data.labels import Targets, share_table
from softnn.text.content import ContentWords
from softnn.text.corpus import Corpus, count_matrix
from softnn.text.tfidf import document_counts, inverse_frequency, tfidf

_MOST_WEIGHTS = 1_000_000  # words × classes; the solver keeps some thirty copies
_MOST_CLUSTERS = 200


class _Tfidf:
    """The tf-idf of the commonest of the given words, learned from one corpus for any other."""

    def __init__(self, corpus: Corpus, usable: Array, most: int) -> None:
        doc_counts = document_counts(corpus.counts()) * usable
        kept = np.argsort(-doc_counts, kind="stable")[: min(most, np.count_nonzero(doc_counts))]
        self.words = pd.Index(corpus.word_hashes[kept])
        self.idf = inverse_frequency(doc_counts[kept], len(corpus))

    def __call__(self, corpus: Corpus, offsets: Array) -> sparse.csr_array:
        columns = self.words.get_indexer(corpus.word_hashes).astype(np.int32)[corpus.tokens]
        return tfidf(count_matrix(columns, offsets, len(self.words)), self.idf)


class LinearBaselines:
    """Logistic regression's probabilities, and a linear SVM's votes for each sentence."""

    def __init__(self, corpus: Corpus, targets: Targets, seed: int | None) -> None:
        every = np.ones(len(corpus.vocabulary), bool)
        self._rows = _Tfidf(corpus, every, _MOST_WEIGHTS // len(targets.classes))
        self.classes = targets.classes
        # A document with several labels is a weighted row for each.
        docs, labels = np.nonzero(targets.shares)
        rows = self._rows(corpus, corpus.doc_token_offsets)[docs]
        self.logistic = LogisticRegression(C=100, class_weight="balanced")
        self.svm = LinearSVC(random_state=seed)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.filterwarnings("ignore", "The number of unique classes")
            map_threads(
                lambda model: model.fit(rows, labels, sample_weight=targets.shares[docs, labels]),
                (self.logistic, self.svm),
            )

    def predict(self, corpus: Corpus) -> dict[str, pd.DataFrame]:
        probabilities = self.logistic.predict_proba(self._rows(corpus, corpus.doc_token_offsets))
        whole = corpus.join_clauses()
        votes = self.svm.predict(self._rows(whole, whole.token_offsets))
        one_hot = np.eye(len(self.classes), dtype=np.float32)[votes]
        return {
            "logistic regression": share_table(probabilities, self.classes),
            "SVM sentence votes": share_table(whole.document_shares(one_hot), self.classes),
        }


class ClusteringBaselines:
    """k-means and fuzzy k-means on the main directions of tf-idf. They see no labels."""

    def __init__(self, corpus: Corpus, k: int, seed: int | None) -> None:
        self._rows = _Tfidf(corpus, ContentWords.of(corpus).word_terms >= 0, _MOST_WEIGHTS // k)
        rows = self._rows(corpus, corpus.doc_token_offsets)
        self.models = {}
        if 2 <= k <= min(_MOST_CLUSTERS, *rows.shape):
            self.directions, _ = leading_directions(rows, k, np.random.default_rng(seed))
            for name, hard in (("k-means", True), ("fuzzy k-means", False)):
                model = FuzzyKMeans(k, hard=hard, n_init=4, device="cpu", random_state=seed)
                self.models[name] = model.fit(self._points(corpus))

    def _points(self, corpus: Corpus) -> Array:
        return unit_length(self._rows(corpus, corpus.doc_token_offsets) @ self.directions)

    def predict(self, corpus: Corpus) -> dict[str, pd.DataFrame]:
        """The names match no label, so scoring pairs the clusters with the topics."""
        return {
            name: share_table(
                model.predict_proba(self._points(corpus)),
                [f"{name} cluster {number}" for number in range(model.n_clusters)],
            )
            for name, model in self.models.items()
        }
