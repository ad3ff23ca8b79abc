"""Stage one as a whole: every kind of evidence, blended and cut into windows."""

from dataclasses import dataclass

from softnn.core.arrays import Array, batches
from softnn.models.cnn.evidence import CnnEvidence
from softnn.models.context.blend import Blend
from softnn.models.context.windows import Windows, build_windows
from softnn.models.linear.score import LinearEvidence, Scores
from softnn.models.linear.terms import Terms

_CELLS_AT_A_TIME = 200_000  # sentences × classes


@dataclass(frozen=True, eq=False)
class Evidence:
    """The CNN, if there is one, is the blend's last channel."""

    linear: LinearEvidence
    cnn: CnnEvidence | None = None

    def runs(self, terms: Terms) -> list[tuple[int, int]]:
        """Runs of documents, each small enough to score at once and with a sentence in it."""
        offsets = terms.corpus.sentence_offsets
        runs = batches(offsets, max(1, _CELLS_AT_A_TIME // len(self.linear.bias)))
        return [(first, stop) for first, stop in runs if offsets[stop] > offsets[first]]

    def score(self, terms: Terms, word_table: Array, first: int, stop: int) -> Scores:
        scores = self.linear.score(terms, word_table, first, stop)
        return scores.with_channel(*self.cnn.score(terms, first, stop)) if self.cnn else scores

    def windows(
        self, terms: Terms, word_table: Array, blend: Blend, first: int, stop: int
    ) -> Windows:
        scores = self.score(terms, word_table, first, stop)
        return build_windows(terms, first, stop, scores, self.linear.idf, blend)
