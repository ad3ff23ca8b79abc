"""Stage one as a whole: every kind of evidence, blended and cut into windows."""

from dataclasses import dataclass

import numpy as np

from softnn.core.arrays import Array, batches
from softnn.models.cnn.evidence import CnnEvidence
from softnn.models.context.blend import Blend
from softnn.models.context.windows import Windows, build_windows
from softnn.models.dense.evidence import DenseEvidence, document_vectors
from softnn.models.linear.score import SVM, LinearEvidence, Scores
from softnn.models.linear.terms import Terms

_CELLS_AT_A_TIME = 200_000  # sentences × classes


@dataclass(frozen=True, eq=False)
class Evidence:
    """The CNN, if there is one, is the blend's last channel."""

    linear: LinearEvidence
    dense: DenseEvidence | None = None
    cnn: CnnEvidence | None = None

    def runs(self, terms: Terms) -> list[tuple[int, int]]:
        """Runs of documents, each small enough to score at once and with a sentence in it."""
        offsets = terms.corpus.sentence_offsets
        runs = batches(offsets, max(1, _CELLS_AT_A_TIME // len(self.linear.bias)))
        return [(first, stop) for first, stop in runs if offsets[stop] > offsets[first]]

    def score(self, terms: Terms, word_table: Array, first: int, stop: int) -> Scores:
        scores = self.linear.score(terms, word_table, first, stop)
        if self.dense and terms.vectors is not None:
            offsets = terms.corpus.sentence_offsets[first : stop + 1]
            run = slice(offsets[0], offsets[-1])
            wholes = document_vectors(terms.vectors[run], terms.corpus.word_counts[run], offsets)
            scores = scores.with_channels(*map(self.dense.score, (terms.vectors[run], wholes)))
        if self.cnn:
            scores = scores.with_channels(*(s[:, None] for s in self.cnn.score(terms, first, stop)))
        return scores

    def margins(self, terms: Terms, word_table: Array) -> Array:
        """(n_docs, n_classes) the SVM's, for each whole document."""
        margins = np.full((len(terms.corpus), len(self.linear.bias)), -1, np.float32)
        for first, stop in self.runs(terms):
            margins[first:stop] = self.linear.score(terms, word_table, first, stop).docs[:, SVM]
        return margins

    def windows(
        self, terms: Terms, word_table: Array, blend: Blend, first: int, stop: int
    ) -> Windows:
        scores = self.score(terms, word_table, first, stop)
        return build_windows(terms, first, stop, scores, self.linear.idf, blend)
