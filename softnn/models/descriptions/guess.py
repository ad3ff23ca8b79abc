"""Labels for texts of one topic: cosine matching, refined by the texts' own structure."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax

from softnn.core.arrays import Array, normalise_rows
from softnn.core.linalg import softmax_regression, unit_length
from softnn.embeddings.documents import neighbour_graph, smoothed
from softnn.embeddings.pooling import document_vectors, sentence_pool
from softnn.models.descriptions.settings import GuessSettings
from softnn.text.content import ContentWords
from softnn.text.corpus import Corpus
from softnn.text.tfidf import document_counts, inverse_frequency, tfidf


class Described(NamedTuple):
    """The descriptions as texts, their sentence vectors, and the class of each."""

    corpus: Corpus
    vectors: Array
    classes: Array


def match(
    corpus: Corpus, vectors: Array, openings: Array, described: Described, settings: GuessSettings
) -> Array:
    """(n_docs, n_classes) scores: by the whole text, its opening, its best sentences, its words."""
    own = described.corpus
    members = normalise_rows(np.eye(described.classes.max() + 1, dtype="f4")[described.classes].T)
    labels = unit_length(
        members @ document_vectors(described.vectors, own.word_counts, own.sentence_offsets)
    )
    wholes = document_vectors(vectors, corpus.word_counts, corpus.sentence_offsets)
    by_sentence = np.exp(settings.sentence_sharpness * (vectors.astype(np.float32) @ labels.T))
    pool = sentence_pool(corpus.word_counts, corpus.sentence_offsets)

    content, own_content = ContentWords.of(corpus), ContentWords.of(own)
    counts = content.counts(corpus.doc_token_offsets)
    named = own_content.as_terms(own_content.counts(own.doc_token_offsets), content.term_hashes)
    named = sparse.csr_array(members > 0, dtype=np.float32) @ named
    idf = inverse_frequency(document_counts(counts), len(corpus))
    by_words = tfidf(counts, idf) @ tfidf(named, idf / np.sqrt(document_counts(named) + 1e-3)).T
    return (
        settings.by_whole
        * _standard(wholes @ unit_length(labels - labels.mean(axis=0)).T, settings)
        + settings.by_opening * _standard(openings @ labels.T, settings)
        + settings.by_sentences * _standard(np.log(pool @ by_sentence), settings)
        + settings.by_words * _standard(np.sqrt(by_words.toarray()), settings)
    )


def _standard(scores: Array, settings: GuessSettings) -> Array:
    scores = scores - scores.mean(axis=1, keepdims=True)
    return scores / max(scores.std(), settings.least_spread)


class Guess(NamedTuple):
    scores: Array  # (n_docs, n_classes)
    points: Array
    settings: GuessSettings

    def probabilities(self, known: Array) -> Array:
        """`known` has each text's true shares, or zeros."""
        if not known.any():
            return softmax(self.scores, axis=1)
        scores = _corrected(self.settings.temper * self.scores, self.points, known, self.settings)
        return softmax(scores / self.settings.corrected_temperature, axis=1)

    def surer(self, known: Array) -> Array:
        """One label for the surer texts of each class, and none for the rest."""
        probabilities, settings = self.probabilities(known), self.settings
        tops, sureness = probabilities.argmax(axis=1), probabilities.max(axis=1)
        shares = np.zeros(probabilities.shape)
        for top in np.unique(tops):
            least = np.quantile(sureness[tops == top], 1 - settings.surer_part)
            shares[(tops == top) & (sureness >= min(least, settings.sure_enough)), top] = 1
        return shares


def guess_labels(points: Array, matched: Array, settings: GuessSettings) -> Guess:
    """Each round takes the surest texts as a class's examples, and asks their neighbours."""
    scores = settings.first_sharpness * _standard(matched, settings)
    if len(points) >= settings.least_per_class * matched.shape[1]:
        most = len(points) // matched.shape[1] // settings.class_per_neighbour
        graph = neighbour_graph(points, min(settings.neighbours, most))
        matched = _spread(graph, _standard(matched, settings), settings)
        scatter = points.T @ points
        whitening = np.linalg.inv(
            scatter + (np.trace(scatter) / len(scatter) + 1e-6) * np.eye(len(scatter))
        )
        scores = settings.first_sharpness * matched
        for _ in range(settings.rounds):
            probabilities = softmax(scores, axis=1)
            prior = probabilities.mean(axis=0) + 1e-4
            probabilities = normalise_rows(probabilities / prior**settings.balance)
            probabilities *= probabilities.max(axis=1, keepdims=True) ** settings.sureness_power
            means = normalise_rows(probabilities.T).astype(np.float32) @ points
            axes = means @ whitening
            axes /= np.sqrt((axes * means).sum(axis=1, keepdims=True) + 1e-12)
            found = points @ axes.T.astype(np.float32)
            found -= found.mean(axis=1, keepdims=True)
            found = _spread(graph, found / (found.std() + 1e-12), settings)
            # Without the prior, a small class would take a cluster from a large one.
            scores = (
                settings.match_weight * matched
                + settings.cluster_weight * found
                + settings.prior_weight * np.log(prior)
            )
        points = smoothed(points, graph)
    return Guess(scores, points, settings)


def _spread(graph: sparse.csr_array, own: Array, settings: GuessSettings) -> Array:
    scores = own
    for _ in range(settings.hops):
        scores = (1 - settings.from_neighbours) * own + settings.from_neighbours * (graph @ scores)
    return scores


def _corrected(scores: Array, points: Array, known: Array, settings: GuessSettings) -> Array:
    """Logistic regression on the labelled texts, starting from `scores`.

    It learns only where the guesses are wrong, so labels on doubtful texts do not bias it.
    """
    design = np.hstack([points, np.full((len(points), 1), settings.intercept)])
    rows = known.any(axis=1)
    inputs, start, truth = design[rows], scores[rows], known[rows]

    shape = design.shape[1], scores.shape[1]
    found = softmax_regression(
        lambda weights: start + inputs @ weights.reshape(shape),
        lambda residuals: inputs.T @ residuals,
        truth,
        np.zeros(np.prod(shape)),
        1 / (2 * settings.trust_in_labels),
        steps=settings.steps,
    )
    return scores + design @ found.reshape(shape)
