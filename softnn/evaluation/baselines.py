"""What people would use instead, to stand beside a model in its table."""

import warnings

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import LinearSVC

from softnn.clustering.estimator import FuzzyKMeans
from softnn.core.arrays import Array, normalise_rows
from softnn.core.linalg import leading_directions, unit_length
from softnn.core.threads import side_by_side
from softnn.data.labels import Targets, share_table
from softnn.evaluation.truth import Truth
from softnn.text.content import ContentWords
from softnn.text.corpus import Corpus, count_matrix
from softnn.text.highlights import sentence_labels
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
    """Logistic regression's probabilities, and a linear SVM's votes for each sentence.

    Both learn from the sentences of highlighted texts, with no topic as one more class. For sets
    of codes, an SVM for each code joins them.
    """

    def __init__(self, corpus: Corpus, targets: Targets, seed: int | None) -> None:
        every = np.ones(len(corpus.vocabulary), bool)
        self._rows = _Tfidf(corpus, every, _MOST_WEIGHTS // len(targets.classes))
        self.classes, marked, truth = targets.classes, targets.is_marked, Truth.of(targets)
        self.by_sentence = marked.any() and truth.is_mixed
        documents = self._rows(corpus, corpus.doc_token_offsets)
        # A document or sentence with several labels is a weighted row for each.
        docs, labels = np.nonzero(targets.shares)
        docs, labels = docs[~marked[docs]], labels[~marked[docs]]
        rows, weights = documents[docs], targets.shares[docs, labels]
        if marked.any():
            own = sentence_labels(corpus, targets).tocoo()
            rows = sparse.vstack([rows, self._rows(corpus, corpus.token_offsets)[own.row]], "csr")
            labels, weights = np.append(labels, own.col), np.append(weights, own.data)
        self.logistic = (
            LogisticRegression(C=10)
            if self.by_sentence
            else LogisticRegression(C=100, class_weight="balanced")
        )
        # The dual problem has the same answer, and is solved sooner where the rows are many.
        self.svm, self.for_each = LinearSVC(dual=True, random_state=seed), None

        def fit_svms() -> None:
            """In turn, as they draw from one generator."""
            self.svm.fit(rows, labels, sample_weight=weights)
            if truth.is_codes:
                read = np.flatnonzero(targets.is_read)
                svm = LinearSVC(C=0.5, class_weight="balanced", random_state=seed)
                self.for_each = OneVsRestClassifier(svm)
                self.for_each.fit(documents[read], targets.shares[read] > 0)

        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.filterwarnings("ignore", "The number of unique classes|Label .* in all")
            side_by_side(rows.nnz, lambda: self.logistic.fit(rows, labels, weights), fit_svms)

    def predict(self, corpus: Corpus) -> dict[str, pd.DataFrame]:
        documents, whole = self._rows(corpus, corpus.doc_token_offsets), corpus.join_clauses()
        sentences = self._rows(whole, whole.token_offsets)
        one_hot = np.eye(len(self.classes) + 1, dtype=np.float32)
        rows = sentences if self.by_sentence else documents
        chances = np.zeros((rows.shape[0], len(one_hot)))
        chances[:, self.logistic.classes_] = self.logistic.predict_proba(rows)
        votes = whole.document_shares(one_hot[self.svm.predict(sentences)])
        found = {
            "logistic regression": self._table(
                whole.document_shares(chances) if self.by_sentence else chances
            ),
            "SVM sentence votes": self._table(votes),
        }
        if self.for_each:
            margins = self.for_each.decision_function(documents)
            named = (margins > 0) | (margins == margins.max(axis=1, keepdims=True))
            table = share_table(normalise_rows(named.astype(float)), self.classes)
            names = np.array(self.classes, object)
            found["SVM for each code"] = table.assign(topics=[list(names[own]) for own in named])
        return found

    def _table(self, shares: Array) -> pd.DataFrame:
        """The last column is no topic."""
        table = share_table(normalise_rows(shares[:, :-1]), self.classes)
        return table.assign(on_topic=1 - shares[:, -1])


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
