"""Finding topics: fuzzy k-means on sentences, in a space learned from whole documents.

Several views of that space each give a start. The chain refines them, and the one that best
predicts each document from the others is kept.
"""

from typing import Any

import numpy as np
from scipy import sparse

from softnn.clustering.batch import fuzzy_kmeans
from softnn.clustering.validity import rank_cluster_counts
from softnn.core.arrays import Array, normalise_rows, owners
from softnn.core.linalg import leading_directions, unit_length
from softnn.core.threads import map_threads
from softnn.models.clusters.chain import Chain, Posterior, infer
from softnn.models.clusters.settings import ClusterSettings
from softnn.text.tfidf import row_lengths, unit_rows

MOST_AUTOMATIC = 20
_POINTS_TO_COUNT = 5000


class Search:
    def __init__(
        self,
        rows: sparse.csr_array,
        meanings: Array | None,
        sentence_offsets: Array,
        weights: Array,
        settings: ClusterSettings,
        device: Any,
        rng: np.random.Generator,
    ) -> None:
        """`rows` holds each sentence's weighted terms. A repeated one has a lower weight."""
        self.rows, self.offsets, self.weights = rows, sentence_offsets, weights
        self.meanings, self.settings = meanings, settings
        self.options = {"n_init": settings.restarts, "tol": 1e-3, "device": device}
        self.rng, docs = rng, owners(sentence_offsets)
        joined = (docs[1:] == docs[:-1]).astype(np.float32)
        self.neighbours = sparse.diags_array(
            [joined, joined], offsets=[1, -1], shape=(len(docs),) * 2
        )

    def _space(self, dimensions: int) -> tuple[Array, Array]:
        """Each sentence's place, on axes sorted by how long they persist through a document."""
        n = self.rows.shape[0]
        rows = sparse.diags_array(self.weights**self.settings.copy_power) @ self.rows
        by_doc = sparse.csr_array((np.ones(n, np.float32), np.arange(n), self.offsets))
        directions, _ = leading_directions(unit_rows(by_doc @ rows), dimensions, self.rng, passes=3)
        places, lengths = rows @ directions, row_lengths(rows)
        places -= np.outer(lengths, places.sum(axis=0) / lengths.sum())
        if self.meanings is not None:
            more = self.meanings * lengths[:, None]
            scale = self.settings.meaning_spread * np.linalg.norm(places)
            places = np.hstack([places, more * (scale / (np.linalg.norm(more) + 1e-9))])
        persistence = places.T @ (self.neighbours @ places + self.settings.own_persistence * places)
        strengths, axes = np.linalg.eigh(persistence)
        return places @ axes[:, ::-1], np.maximum(strengths[::-1] / max(strengths[-1], 1e-9), 0)

    def _view(self, places: Array, smoothing: float) -> tuple[Array, Array]:
        """Unit vectors, each blended with its neighbours, and how much each counts."""
        blended = places + np.float32(smoothing) * (self.neighbours @ places)
        lengths = np.linalg.norm(blended, axis=1)
        weights = np.minimum(lengths, np.median(lengths)) * np.sqrt(self.weights) + 1e-6
        return unit_length(blended).astype(np.float32), weights

    def count_topics(self, most: int) -> int:
        places, strengths = self._space(self.settings.dimensions)
        places = places * strengths**self.settings.counting_dominance
        points, weights = self._view(places[:, :MOST_AUTOMATIC], 1)
        order = np.argsort(self.rng.exponential(size=len(points)) / weights)
        sample = points[order[: min(_POINTS_TO_COUNT, max(most, len(points) // 2))]]
        counts = range(min(self.settings.least_automatic, most), most + 1)
        ranked = rank_cluster_counts(sample, counts, random_state=self.rng, **self.options)
        return int(ranked["n_clusters"][0])

    def find(self, k: int) -> Chain:
        places, strengths = self._space(max(self.settings.dimensions, 2 * k + 4))
        views = self.settings.views(k)

        def attempt(job: tuple[tuple[int, float, float], np.random.Generator]) -> Posterior:
            (dimensions, dominance, smoothing), rng = job
            points, weights = self._view((places * strengths**dominance)[:, :dimensions], smoothing)
            start = fuzzy_kmeans(
                points[None], k, sample_weight=weights, random_state=rng, **self.options
            )
            posterior = Posterior(start.memberships[0], 0, self.settings.first_stickiness)
            return self._refine(posterior, self.settings.first_rounds)

        attempts = map_threads(attempt, zip(views, self.rng.spawn(len(views)), strict=True))
        best = max(attempts, key=lambda posterior: posterior.log_likelihood)
        return self._chain(self._refine(best, self.settings.final_rounds))

    def _chain(self, posterior: Posterior) -> Chain:
        mass = self.rows.T @ (posterior.shares * self.weights[:, None])
        sizes = posterior.shares.sum(axis=0, dtype=float) + 1
        prior, centres = normalise_rows(sizes**self.settings.prior_power), None
        if self.meanings is not None:
            centres = unit_length((posterior.shares.T * self.weights) @ self.meanings).T
        return Chain(mass, prior, posterior.stickiness, centres)

    def _refine(self, posterior: Posterior, rounds: int) -> Posterior:
        for _ in range(rounds):
            chain = self._chain(posterior)
            posterior = infer(
                chain, self.rows, self.meanings, self.offsets, self.settings, posterior.shares
            )
        return posterior
