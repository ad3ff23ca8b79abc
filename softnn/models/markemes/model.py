"""The model: naive Bayes on markemes, with classes from labels or from k-means."""

from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from scipy.special import softmax

from softnn.clustering.themes import cluster_rows
from softnn.core.arrays import Array, normalise_rows
from softnn.core.errors import InputError
from softnn.core.linalg import leading_directions
from softnn.core.progress import announce
from softnn.data.labels import Targets
from softnn.models.folds import cross_predict, usable_labels
from softnn.models.markemes.index import Markedness, correlations
from softnn.models.options import MarkemeOptions
from softnn.models.protocol import Extras, HeldOut, Runtime
from softnn.models.smoothing import with_context
from softnn.models.state import State
from softnn.text.content import ContentWords
from softnn.text.corpus import Corpus
from softnn.text.private import without_private
from softnn.text.tfidf import tfidf, with_values
from softnn.topics.subtopics import topic_names
from softnn.topics.wording import N_WORDS

_SMOOTHING = 0.1
_TEMPER = 0.4  # context counts each word several times
_MOST_TO_CLUSTER = 2000  # markemes
_MOST_PAIRS, _KEYWORDS_OF_A_TEXT = 200, 5


def _damped(counts: sparse.csr_array) -> sparse.csr_array:
    return with_values(counts, 1 + np.log(counts.data))


def naive_bayes(counts: sparse.csr_array, shares: Array) -> Array:
    """(n_terms, n_classes): the log chance of each term in each class."""
    return np.log(normalise_rows(shares.T @ _damped(counts) + _SMOOTHING)).T.astype(np.float32)


class MarkemeModel:
    classes: list[Any]
    words: list[str]
    term_hashes: Array
    log_probabilities: Array

    def __init__(self, options: MarkemeOptions, runtime: Runtime) -> None:
        self.options, self.runtime = options, runtime

    def fit(self, corpus: Corpus, targets: Targets | None) -> list[HeldOut]:
        announce("Finding markemes")
        marked = Markedness.of(corpus, self.options.lengths).among(without_private(corpus))
        targets = None if targets is None else usable_labels(corpus, targets)
        chosen = marked.choose(targets.shares if targets else None, self.options)
        if len(chosen) < 2:
            raise InputError(
                "Fewer than two words pass as markemes. A markeme is repeated inside a text, so "
                "very short texts have none. Lower model.min_frequency, or choose another model."
            )
        if targets is None:
            chosen, rng = chosen[:_MOST_TO_CLUSTER], np.random.default_rng(self.runtime.seed)
            shares = cluster_rows(
                tfidf(marked.counts[:, chosen]),
                lambda rows, count: rows @ leading_directions(rows, count, rng, passes=4)[0],
                np.ones(len(corpus)),
                self.options.n_topics,
                self.runtime.device,
                rng,
            )
            self._learn(marked, chosen, shares)
            self.classes = topic_names(self.keywords())
            return []

        def shares_of(known: Targets, texts: Corpus) -> Array:
            model = MarkemeModel(self.options, self.runtime)
            model._learn(marked, marked.choose(known.shares, self.options), known.shares)
            return model.sentence_shares(texts)

        self.classes = targets.classes
        self._learn(marked, chosen, targets.shares)
        return cross_predict(corpus, targets, shares_of)

    def _learn(self, marked: Markedness, chosen: Array, shares: Array) -> None:
        self.words, self.term_hashes = (
            marked.words[chosen].tolist(),
            marked.content.term_hashes[chosen],
        )
        self.log_probabilities = naive_bayes(marked.counts[:, chosen], shares)

    def keywords(self) -> list[list[str]]:
        """For each class, the markemes that set it apart most."""
        probabilities = np.exp(self.log_probabilities)
        gains = probabilities * np.log(probabilities / probabilities.mean(axis=1, keepdims=True))
        return [
            [self.words[at] for at in np.argsort(-gain, kind="stable")[:N_WORDS]]
            for gain in gains.T
        ]

    def sentence_shares(self, corpus: Corpus) -> Array:
        content = ContentWords.of(corpus)
        counts = content.as_terms(content.counts(corpus.token_offsets), self.term_hashes)
        shares = softmax(
            _TEMPER * with_context(_damped(counts) @ self.log_probabilities, corpus), axis=1
        )
        shares[(np.diff(counts.indptr[corpus.sentence_offsets]) == 0)[corpus.sentence_docs]] = 0
        return shares.astype(np.float32)

    def extras(self, corpus: Corpus, answers: pd.DataFrame) -> Extras:
        marked, words = Markedness.of(corpus, self.options.lengths), np.array(self.words, object)
        counts = marked.content.as_terms(marked.counts, self.term_hashes)
        homes = np.array(self.classes, object)[self.log_probabilities.argmax(axis=1)]
        table = pd.DataFrame(
            {"class": homes, "markeme": words, "frequency": counts.sum(axis=0).astype(int)}
        )
        files = {
            "markemes.csv": table.sort_values(["class", "frequency"], ascending=[True, False]),
            "pairs.csv": correlations(counts, words, _MOST_PAIRS),
        }
        return Extras(files, {"keywords": marked.keywords(_KEYWORDS_OF_A_TEXT)})

    def state(self) -> State:
        return State(
            {"classes": self.classes, "words": self.words},
            {"term_hashes": self.term_hashes, "log_chances": self.log_probabilities},
        )

    @classmethod
    def from_state(cls, state: State, device: torch.device) -> Self:
        model = cls(MarkemeOptions(), Runtime(device))
        model.classes, model.words = state.values["classes"], state.values["words"]
        model.term_hashes, model.log_probabilities = (
            state.arrays["term_hashes"],
            state.arrays["log_chances"],
        )
        return model
