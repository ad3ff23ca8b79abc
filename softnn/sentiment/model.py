"""A score from -1 to 1 for each sentence, from a pretrained encoder's vectors.

It is which way the sentence leans, times the probability that it judges at all. With no labels,
example sentences tell both. Highlights that have a sentiment teach a logistic regression for each,
which also sees the words, the topics and the neighbouring sentences.
"""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
import yaml
from scipy import sparse
from scipy.special import expit, softmax

from softnn.core.arrays import Array, normalise_rows, owners
from softnn.core.errors import InputError
from softnn.core.settings import Settings
from softnn.data.labels import Targets
from softnn.embeddings.pretrained import MULTILINGUAL, SentenceEncoder, named_encoder
from softnn.sentiment.highlights import judgements
from softnn.sentiment.stock_answers import is_no_complaint
from softnn.text.corpus import Corpus, count_matrix
from softnn.text.fingerprints import MIX
from softnn.text.private import BLANK, without_private
from softnn.text.tfidf import binary, document_counts, inverse_frequency, tfidf

# Fine-tuned on film reviews, so its vectors are mostly about sentiment.
ENGLISH = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
_EXAMPLES = Path(__file__).with_name("examples.yaml")


@dataclass(frozen=True)
class SentimentSettings(Settings):
    inverse_ridge: float = 3.0
    inverse_ridge_of_examples: float = 30.0
    word_weight: float = 0.6
    context_weight: float = 0.5
    least_of_each: int = 10  # happy and unhappy judgements, to learn from
    least_uses: int = 2  # of a word or a pair
    most_sentences: int = 50_000


@dataclass(frozen=True, eq=False)
class Taught:
    """Two logistic regressions: which way a sentence leans, and whether it judges at all."""

    n_sentences: int  # that it learned from
    terms: Array  # hashes of words and of pairs
    idf: Array
    weights: Array  # (n_features + 1, 2)


@dataclass(frozen=True, eq=False)
class Scale:
    """All of a sentiment model but its encoder."""

    middle: Array
    direction: Array  # the mean happy example scores 1, and the mean unhappy one -1
    moods: Array  # (dimensions + 1, 3) a softmax over the examples: happy, unhappy, neutral
    taught: Taught | None = None
    settings: SentimentSettings = SentimentSettings()

    @classmethod
    def of(cls, examples: list[Array]) -> Self:
        happy, unhappy, _ = (own.mean(axis=0) for own in examples)
        gap, moods = happy - unhappy, np.repeat(range(3), list(map(len, examples)))
        model = _classifier(cls.settings.inverse_ridge_of_examples, "balanced", "lbfgs")
        model.fit(np.vstack(examples), moods)
        weights = np.vstack([model.coef_.T, model.intercept_]).astype(np.float32)
        return cls((happy + unhappy) / 2, 2 * gap / max(gap @ gap, 1e-12), weights)

    def leaning(self, vectors: Array) -> Array:
        return np.einsum("nd,d->n", vectors - self.middle, self.direction)

    def by_examples(self, vectors: Array) -> Array:
        moods = softmax(np.einsum("nd,dm->nm", vectors, self.moods[:-1]) + self.moods[-1], axis=1)
        return self.leaning(vectors).clip(-1, 1) * (1 - moods[:, -1])

    def features(
        self, corpus: Corpus, vectors: Array, terms: Array, idf: Array
    ) -> sparse.csr_array:
        """All but the topics."""
        leaning, docs = self.leaning(vectors), corpus.sentence_docs
        sizes, follows = np.diff(corpus.sentence_offsets)[docs], np.diff(docs) == 0
        context = [
            (corpus.by_document(leaning)[docs] - leaning) / sizes.clip(min=2),
            np.append(0, leaning[:-1] * follows)[: len(docs)],
            np.append(leaning[1:] * follows, 0)[: len(docs)],
        ]
        words = tfidf(_present(corpus, terms), idf) * self.settings.word_weight
        dense = np.column_stack([vectors, *np.multiply(context, self.settings.context_weight)])
        return sparse.hstack([sparse.csr_array(dense.astype(np.float32)), words], "csr")


@dataclass(frozen=True, eq=False)
class Sentiment:
    encoder: SentenceEncoder
    scale: Scale

    @classmethod
    def untaught(cls, name: str | Path | bool, language: str, device: torch.device) -> Self:
        """`name` is an encoder, or True for the usual one of the language."""
        usual = ENGLISH if language == "en" else MULTILINGUAL
        try:
            encoder = named_encoder(usual if name is True else str(name), device)
        except InputError as error:
            raise InputError(str(error).replace("embedding.name=", "sentiment=")) from None
        return cls(
            encoder, Scale.of([encoder.encode(own).astype(np.float32) for own in _examples()])
        )

    def fit(self, corpus: Corpus, targets: Targets | None, classes: list[Any]) -> Self:
        """With too few highlights that have a sentiment, it stays as it is."""
        if targets is None:
            return self
        given, n_topics = judgements(corpus, targets, classes), len(classes)
        settings, is_happy = self.scale.settings, given.scores > 0
        if min(is_happy.sum(), (given.scores < 0).sum()) < settings.least_of_each:
            return self
        docs = np.unique(corpus.sentence_docs[given.sentences])
        sizes = np.diff(corpus.sentence_offsets)[docs]
        docs = docs[:: sizes.sum() // settings.most_sentences + 1]
        kept = np.flatnonzero(np.isin(corpus.sentence_docs, docs))
        rows = pd.Index(kept).get_indexer(given.sentences)
        part, terms = (
            corpus.take(docs),
            _storable_terms(without_private(corpus).take(docs), settings),
        )
        idf = inverse_frequency(document_counts(_present(part, terms)), len(kept))
        features = self.scale.features(part, self.encoder(part).astype(np.float32), terms, idf)

        felt = (rows >= 0) & (given.scores != 0)
        topics = sparse.eye_array(n_topics + 1, n_topics, format="csr")[given.topics[felt]]
        lean = _regression(sparse.hstack([features[rows[felt]], topics]), is_happy[felt], settings)
        judges = np.isin(np.arange(len(kept)), rows[felt])
        known = targets.is_wholly_marked[corpus.sentence_docs[kept]]
        known |= np.isin(np.arange(len(kept)), rows)
        opinion = _regression(features[known], judges[known], settings, is_balanced=False)
        opinion = np.insert(opinion, -1, np.zeros(n_topics))
        taught = Taught(
            int(judges.sum()), terms, idf, np.column_stack([lean, opinion]).astype(np.float32)
        )
        return type(self)(self.encoder, replace(self.scale, taught=taught))

    def __call__(self, corpus: Corpus, sentence_shares: Array) -> Array:
        vectors, taught = self.encoder(corpus).astype(np.float32), self.scale.taught
        if taught is None:
            scores = self.scale.by_examples(vectors)
            return np.where(is_no_complaint(corpus), scores.clip(min=0), scores)
        features = self.scale.features(corpus, vectors, taught.terms, taught.idf)
        own, by_topic, bias = np.split(taught.weights, [features.shape[1], -1])
        lean, opinion = (features @ own + normalise_rows(sentence_shares) @ by_topic + bias).T
        return (np.tanh(lean / 2) * expit(opinion)).astype(np.float32)


@cache
def _examples() -> list[list[str]]:
    """The happy ones, the unhappy and the neutral."""
    found = yaml.safe_load(_EXAMPLES.read_bytes())
    return [*map(list, zip(*found["pairs"], strict=True)), found["neutral"]]


def _terms(corpus: Corpus) -> Array:
    """(n_tokens, 2): the hash of each word, and of the pair that it opens. BLANK is none."""
    words = corpus.word_hashes[corpus.tokens]
    following, sentences = np.roll(words, -1), owners(corpus.token_offsets)
    is_pair = (np.diff(sentences, append=-1) == 0) & (words != BLANK) & (following != BLANK)
    return np.column_stack([words, np.where(is_pair, words * MIX + following, BLANK)])


def _storable_terms(corpus: Corpus, settings: SentimentSettings) -> Array:
    terms, uses = np.unique(_terms(corpus), return_counts=True)
    return terms[(uses >= settings.least_uses) & (terms != BLANK)]


def _present(corpus: Corpus, terms: Array) -> sparse.csr_array:
    places = pd.Index(terms).get_indexer(_terms(corpus).ravel()).astype(np.int32)
    return binary(count_matrix(places, 2 * corpus.token_offsets, len(terms)))


def _regression(
    features: sparse.sparray, right: Array, settings: SentimentSettings, is_balanced: bool = True
) -> Array:
    """The weights, then the bias."""
    if right.all() or not right.any():
        return np.append(np.zeros(features.shape[1]), 10 if right.all() else -10)
    table = sparse.csr_matrix(features)
    table.indices, table.indptr = (part.astype(np.int32) for part in (table.indices, table.indptr))
    model = _classifier(settings.inverse_ridge, "balanced" if is_balanced else None, "liblinear")
    model.fit(table, right)
    return np.append(model.coef_[0], model.intercept_)


def _classifier(inverse_ridge: float, class_weight: str | None, solver: str) -> Any:
    from sklearn.linear_model import LogisticRegression  # slow to import; predicting needs none

    return LogisticRegression(
        C=inverse_ridge, class_weight=class_weight, solver=solver, max_iter=1000, random_state=0
    )
