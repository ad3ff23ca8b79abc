"""Sub-topics by fuzzy k-means, on a map that keeps each text near those that are most like it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from softnn.clustering.batch import fuzzy_kmeans
from softnn.core.arrays import Array, normalise_rows
from softnn.core.linalg import ridge_regression, unit_length
from softnn.embeddings.corpus import keyword_vectors
from softnn.embeddings.documents import diffusion_map
from softnn.text.copies import one_of_each
from softnn.text.tfidf import document_counts, inverse_frequency, scaled, unit_rows
from softnn.topics.class_texts import ClassTexts
from softnn.topics.subtopics import Assigner

_DIMENSIONS = 150
_WORDING_WEIGHT = 0.5  # beside an encoder's vectors
_ROUNDNESS = 8.0  # times the mean variance, which is added to each before whitening
_MOST_SENTENCES = 5000  # to whiten by
_MOST_TEXTS, _TEXTS_FOR_A_TOPIC = 2500, 25  # more are sampled
_NEIGHBOURS = 30
_RESTARTS = 6
_RIDGE = 1.2
_ITERATIONS_FROM_A_START = 2  # more would let a sub-topic drift from under its name


@dataclass(frozen=True, eq=False)
class Space:
    """What all classes share, as one class alone says too little about its words."""

    idf: Array  # (n_terms,)
    term_vectors: Array  # (n_terms, dimensions)
    whitening: Array | None  # damps what varies in every class, such as tone

    @classmethod
    def of(cls, counts: sparse.csr_array, vectors: Array | None, rng: np.random.Generator) -> Self:
        """`counts` has the terms of texts that are no copies, and `vectors` is an encoder's."""
        idf, whitening = inverse_frequency(document_counts(counts), counts.shape[0]), None
        if vectors is not None:
            sample = vectors[rng.permutation(len(vectors))[:_MOST_SENTENCES]].astype(np.float32)
            sample -= sample.mean(axis=0)
            variances, axes = np.linalg.eigh(sample.T @ sample)
            whitening = axes / np.sqrt(variances + _ROUNDNESS * variances.mean() + 1e-6)
        return cls(idf, keyword_vectors(counts, idf, _DIMENSIONS, rng), whitening)

    def points(self, texts: ClassTexts) -> Array:
        def centred(rows: Array) -> Array:
            return unit_length(rows - rows.mean(axis=0))

        wording = centred(unit_length(scaled(texts.counts, None, self.idf) @ self.term_vectors))
        if texts.meanings is None:
            return wording
        meanings = centred(texts.meanings @ self.whitening)
        return unit_length(np.hstack([meanings, _WORDING_WEIGHT * wording]))


def fit_clusters(
    texts: ClassTexts,
    groups: Array,
    terms: Array,
    space: Space,
    k: int,
    start: Array | None,
    rng: np.random.Generator,
) -> Assigner:
    """`groups` numbers the near-copies, and `start` splits each text over the clusters."""
    counts = texts.counts[:, terms]
    usable = np.flatnonzero((np.diff(counts.indptr) > 0) | (texts.meanings is not None))
    usable = usable[np.argsort(rng.exponential(size=len(usable)) / texts.belonging[usable] ** 2)]
    rows = usable[np.sort(one_of_each(groups[usable]))]
    rows = rows[: max(_MOST_TEXTS, _TEXTS_FOR_A_TOPIC * k)]
    sample, k = texts.take(rows), min(k, len(rows))

    neighbours = int(np.clip(len(rows) // k, 2, _NEIGHBOURS))
    places = diffusion_map(space.points(sample), neighbours, 2 * k, rng)
    options: dict[str, Any] = {}
    if start is not None:
        own = start[rows, :k].T * sample.belonging
        options = {"init": normalise_rows(own) @ places, "max_iter": _ITERATIONS_FROM_A_START}
    memberships = fuzzy_kmeans(
        places[None],
        k,
        sample_weight=sample.belonging,
        n_init=_RESTARTS,
        tol=1e-3,
        device="cpu",
        random_state=rng,
        **options,
    ).memberships[0]

    # The map has no place for a new text, so a linear model learns the clusters.
    idf = space.idf[terms]
    sizes = memberships.mean(axis=0)
    meanings = np.zeros((len(rows), 0), np.float32) if sample.meanings is None else sample.meanings
    centre = meanings.mean(axis=0)
    features = [unit_rows(scaled(counts[rows], None, idf)), meanings - centre]
    by_term, by_meaning = ridge_regression(features, memberships - sizes, _RIDGE)
    return Assigner(idf, by_term.astype(np.float16), centre, by_meaning, sizes)
