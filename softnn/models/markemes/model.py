"""The model: naive Bayes on markemes, with classes from labels or from k-means."""

from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from scipy.special import softmax

from softnn.clustering.themes import cluster_rows
from softnn.core.arrays import Array, normalise_rows
from softnn.core.errors import InputError
from softnn.core.linalg import leading_directions
from softnn.core.progress import announce
from softnn.data.labels import Targets
from softnn.models.folds import cross_predict, usable_labels
from softnn.models.markemes.index import Markedness, MarkemeSettings, correlations
from softnn.models.options import MarkemeOptions
from softnn.models.protocol import Extras, HeldOut, Runtime
from softnn.models.state import State, fields_from, state_of
from softnn.text.content import ContentWords
from softnn.text.corpus import Corpus
from softnn.text.private import without_private
from softnn.text.shown_words import listed_words
from softnn.text.tfidf import sublinear, tfidf
from softnn.topics.naming import listed_names
from softnn.topics.wording import distinctive_terms

_MOST_TO_CLUSTER = 2000  # markemes
_MOST_PAIRS, _KEYWORDS_OF_A_TEXT = 200, 5


class MarkemeModel:
    classes: list[Any]
    words: list[str]
    term_hashes: Array
    log_probabilities: Array  # (n_terms, n_classes)
    settings: MarkemeSettings = MarkemeSettings()

    def __init__(self, options: MarkemeOptions, runtime: Runtime) -> None:
        self.options, self.runtime = options, runtime

    def fit(self, corpus: Corpus, targets: Targets | None) -> list[HeldOut]:
        announce("Finding markemes")
        marked = Markedness.of(corpus, self.options.lengths).among(without_private(corpus))
        targets = None if targets is None else usable_labels(corpus, targets)
        chosen = marked.choose(targets.shares if targets else None, self.options, self.settings)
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
            typical = distinctive_terms(np.exp(self.log_probabilities).T)
            words = [listed_words((self.words[at] for at in own), corpus) for own in typical]
            self.classes = listed_names(words)
            return []

        def shares_of(known: Targets, texts: Corpus) -> Array:
            model = copy(self)
            model._learn(
                marked, marked.choose(known.shares, self.options, self.settings), known.shares
            )
            return model.sentence_shares(texts)

        self.classes = targets.classes
        self._learn(marked, chosen, targets.shares)
        return cross_predict(corpus, targets, shares_of)

    def _learn(self, marked: Markedness, chosen: Array, shares: Array) -> None:
        """Multinomial naive Bayes."""
        self.words = marked.words[chosen].tolist()
        self.term_hashes = marked.content.term_hashes[chosen]
        mass = shares.T @ sublinear(marked.counts[:, chosen]) + self.settings.smoothing
        self.log_probabilities = np.log(normalise_rows(mass)).T.astype(np.float32)

    def sentence_shares(self, corpus: Corpus) -> Array:
        content = ContentWords.of(corpus)
        counts = content.as_terms(content.counts(corpus.token_offsets), self.term_hashes)
        scores = self.settings.context(sublinear(counts) @ self.log_probabilities, corpus)
        shares = softmax(self.settings.sharpness * scores, axis=1)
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
        return state_of(self)

    @classmethod
    def from_state(cls, state: State, device: torch.device) -> Self:
        model = cls(MarkemeOptions(), Runtime(device))
        vars(model).update(fields_from(state, cls))
        return model
