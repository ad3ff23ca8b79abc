"""Labels for unlabelled texts: cosine matching, refined by the texts' own structure."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax

from softnn.core.arrays import Array, normalise_rows
from softnn.core.linalg import softmax_regression, unit_length
from softnn.embeddings.documents import document_vectors, neighbour_graph, sentence_pool, smoothed
from softnn.text.content import ContentWords
from softnn.text.corpus import Corpus
from softnn.text.tfidf import document_counts, inverse_frequency, tfidf

_NEIGHBOURS, _FROM_NEIGHBOURS = 12, 0.65
_ROUNDS = 4
_TEMPER = 0.45  # the guesses are surer than they should be
_LEAST_PER_CLASS = 8  # texts; fewer show no structure to learn from
_TRUST_IN_LABELS = 6.0


class Described(NamedTuple):
    """The descriptions as texts, their sentence vectors, and the class of each."""

    corpus: Corpus
    vectors: Array
    classes: Array


def match(corpus: Corpus, vectors: Array, openings: Array, described: Described) -> Array:
    """(n_docs, n_classes) scores: by the whole text, its opening, its best sentences, its words."""
    own = described.corpus
    members = normalise_rows(np.eye(described.classes.max() + 1, dtype="f4")[described.classes].T)
    labels = unit_length(
        members @ document_vectors(described.vectors, own.word_counts, own.sentence_offsets)
    )
    wholes = document_vectors(vectors, corpus.word_counts, corpus.sentence_offsets)
    by_sentence = np.exp(12 * (vectors.astype(np.float32) @ labels.T))
    pool = sentence_pool(corpus.word_counts, corpus.sentence_offsets)

    content, own_content = ContentWords.of(corpus), ContentWords.of(own)
    counts = content.counts(corpus.doc_token_offsets)
    named = own_content.as_terms(own_content.counts(own.doc_token_offsets), content.term_hashes)
    named = sparse.csr_array(members > 0, dtype=np.float32) @ named
    idf = inverse_frequency(document_counts(counts), len(corpus))
    by_words = tfidf(counts, idf) @ tfidf(named, idf / np.sqrt(document_counts(named) + 1e-3)).T
    return (
        0.3 * _standard(wholes @ unit_length(labels - labels.mean(axis=0)).T)
        + 0.7 * _standard(openings @ labels.T)
        + 0.7 * _standard(np.log(pool @ by_sentence))
        + 0.5 * _standard(np.sqrt(by_words.toarray()))
    )


def _standard(scores: Array) -> Array:
    scores = scores - scores.mean(axis=1, keepdims=True)
    return scores / max(scores.std(), 0.02)


class Guess(NamedTuple):
    scores: Array  # (n_docs, n_classes)
    points: Array

    def probabilities(self, known: Array) -> Array:
        """`known` has each text's true shares, or zeros."""
        if not known.any():
            return softmax(self.scores, axis=1)
        return softmax(_corrected(_TEMPER * self.scores, self.points, known) / 0.7, axis=1)


def guess_labels(points: Array, matched: Array) -> Guess:
    """Each round takes the surest texts as a class's examples, and asks their neighbours."""
    scores = 1.5 * _standard(matched)
    if len(points) >= _LEAST_PER_CLASS * matched.shape[1]:
        graph = neighbour_graph(points, min(_NEIGHBOURS, len(points) // matched.shape[1] // 3))
        matched = _spread(graph, _standard(matched))
        scatter = points.T @ points
        whitening = np.linalg.inv(
            scatter + (np.trace(scatter) / len(scatter) + 1e-6) * np.eye(len(scatter))
        )
        scores = 1.5 * matched
        for _ in range(_ROUNDS):
            probabilities = softmax(scores, axis=1)
            prior = probabilities.mean(axis=0) + 1e-4
            probabilities = normalise_rows(probabilities / prior**0.2)
            probabilities *= probabilities.max(axis=1, keepdims=True) ** 3
            means = normalise_rows(probabilities.T).astype(np.float32) @ points
            axes = means @ whitening
            axes /= np.sqrt((axes * means).sum(axis=1, keepdims=True) + 1e-12)
            found = points @ axes.T.astype(np.float32)
            found -= found.mean(axis=1, keepdims=True)
            found = _spread(graph, found / (found.std() + 1e-12))
            # Without the prior, a small class would take a cluster from a large one.
            scores = 1.6 * matched + 2 * found + 0.8 * np.log(prior)
        points = smoothed(points, graph)
    return Guess(scores, points)


def _spread(graph: sparse.csr_array, own: Array) -> Array:
    scores = own
    for _ in range(3):
        scores = (1 - _FROM_NEIGHBOURS) * own + _FROM_NEIGHBOURS * (graph @ scores)
    return scores


def _corrected(scores: Array, points: Array, known: Array) -> Array:
    """Logistic regression on the labelled texts, starting from `scores`.

    It learns only where the guesses are wrong, so labels on doubtful texts do not bias it.
    """
    design = np.hstack([points, np.full((len(points), 1), 0.3)])
    rows = known.any(axis=1)
    inputs, start, truth = design[rows], scores[rows], known[rows]

    shape = design.shape[1], scores.shape[1]
    found = softmax_regression(
        lambda weights: start + inputs @ weights.reshape(shape),
        lambda residuals: inputs.T @ residuals,
        truth,
        np.zeros(np.prod(shape)),
        1 / (2 * _TRUST_IN_LABELS),
        steps=60,
    )
    return scores + design @ found.reshape(shape)
