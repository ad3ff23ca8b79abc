"""The second stage for highlights: a blend, the sequence network, and decoding."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy import sparse
from torch.nn.functional import binary_cross_entropy_with_logits

from softnn.core.arrays import Array, normalise_rows
from softnn.metrics.shares import share_error
from softnn.models.state import State, restored, state_of
from softnn.models.two_stage.cross_fit import CrossFit
from softnn.models.two_stage.evidence.source import Scores
from softnn.models.two_stage.layers import arrays_of, load_arrays
from softnn.models.two_stage.sentences.blend import VaryingBlend
from softnn.models.two_stage.sentences.decoding import decode
from softnn.models.two_stage.sentences.network import Inputs, SequenceNetwork, inputs_of
from softnn.models.two_stage.sentences.stage import Scored, SentenceStage
from softnn.models.two_stage.settings import SequenceSettings
from softnn.models.two_stage.terms import Terms
from softnn.models.two_stage.training import Loss, train

_STRENGTHS = (0.0, 0.5, 1.0)  # of the context, among which held-out texts choose
_PLAINLY_BETTER = 0.985  # of the error with full context
_POINTS_OF_THE_CURVE = 20
_LEAST_SHARE = 1e-12  # so that the topics of a text that has none still have an order


def _truth(part: Scored) -> tuple[Array, Array, Array]:
    """The sentences that highlights label, their shares, and their weights."""
    assert part.sentences is not None
    corpus, rows = part.terms.corpus, np.flatnonzero(np.diff(part.sentences.indptr))
    weights = (
        np.sqrt(corpus.word_counts / part.terms.layout.size) * part.weights[corpus.sentence_docs]
    )
    return rows, part.sentences[rows].toarray(), weights[rows].astype(np.float32)


@dataclass(eq=False)
class HighlightStage(SentenceStage):
    """The network is small and its inputs are many, so it stays on the CPU."""

    n_topics: int
    blend: VaryingBlend
    strength: float
    settings: SequenceSettings
    losses: list[float]

    def __post_init__(self) -> None:
        self.network: SequenceNetwork  # its size is known only with its inputs

    @classmethod
    def fit(cls, parts: Sequence[Scored], fit: CrossFit, rng: np.random.Generator) -> Self:
        settings, (rows, shares, weights) = (
            fit.settings.sequence,
            zip(*map(_truth, parts), strict=True),
        )
        pairs, truth = list(zip(parts, rows, strict=True)), np.vstack(shares)
        scores = np.vstack([part.scores.sentences[own] for part, own in pairs])
        lengths = np.log1p(
            np.concatenate([part.terms.corpus.word_counts[own] for part, own in pairs])
        )
        blend = VaryingBlend.fit(scores, truth, lengths, settings.blend_ridge, rng)
        stage = cls(fit.n_classes - 1, blend, float(fit.options.context), settings, [])
        columns = [
            [one[own] for one in stage._inputs(part.terms, part.scores)] for part, own in pairs
        ]
        inputs = Inputs(*map(torch.cat, zip(*columns, strict=True)))
        sizes = fit.n_classes, inputs.cells.shape[2], inputs.links.shape[1], settings.width
        stage.network = SequenceNetwork(*sizes)
        stage.network.start(inputs, rng)
        stage._train(inputs, truth, np.concatenate(weights), rng)
        return stage

    def _train(
        self, inputs: Inputs, truth: Array, weights: Array, rng: np.random.Generator
    ) -> None:
        settings, shares = self.settings, torch.from_numpy(truth)
        ticks, importance = (
            (shares.gather(1, inputs.candidates) > 0).float(),
            weights / weights.mean(),
        )

        def loss(rows: Array) -> Loss:
            logs, present = self.network(Inputs(*(one[rows] for one in inputs)), self.strength)
            named = binary_cross_entropy_with_logits(present, ticks[rows], reduction="none").sum(1)
            both = (named - settings.share_loss * (logs * shares[rows]).sum(1)) / (
                1 + settings.share_loss
            )
            penalty = self.network.penalty(settings) * len(rows) / len(shares)
            return both @ torch.from_numpy(importance[rows]) + penalty, len(rows)

        n_steps = settings.n_steps(len(shares))
        batches = rng.integers(len(shares), size=(n_steps, min(settings.batch_size, len(shares))))
        epochs = np.array_split(batches, min(n_steps, _POINTS_OF_THE_CURVE))
        self.losses = train(self.network, loss, epochs, n_steps, settings, "context stage")

    def _inputs(self, terms: Terms, scores: Scores) -> Inputs:
        logits = self.blend.logits(scores.sentences, np.log1p(terms.corpus.word_counts))
        return inputs_of(scores.sentences, logits, terms.layout, self.blend.prior, self.settings)

    def tune(self, judged: Sequence[tuple[Self, Scored]]) -> None:
        """The judges learned from half the texts, so less context must be plainly better."""
        errors = np.zeros(len(_STRENGTHS))
        for judge, part in judged:
            (rows, truth, _), corpus = _truth(part), part.terms.corpus
            docs = sparse.csr_array(
                (corpus.word_counts[rows], (corpus.sentence_docs[rows], np.arange(len(rows)))),
                (len(corpus), len(rows)),
            )
            true = normalise_rows(docs @ truth)
            for place, strength in enumerate(_STRENGTHS):
                shares = judge._decoded(part.terms, part.scores, strength)[0]
                errors[place] += part.weights @ share_error(
                    true, normalise_rows(docs @ shares[rows])
                )
        if errors.min() < _PLAINLY_BETTER * errors[-1]:
            self.strength = min(self.strength, _STRENGTHS[errors.argmin()])

    @torch.no_grad()
    def _decoded(self, terms: Terms, scores: Scores, strength: float) -> tuple[Array, Array]:
        """The shares, and the probability that each class is one of a sentence's labels."""
        inputs = self._inputs(terms, scores)
        logs, logits = self.network(inputs, strength)
        present = logs.exp().scatter(1, inputs.candidates, logits.sigmoid()).numpy()
        shares = decode(logs.numpy(), present, terms.corpus, self.settings)
        return shares + _LEAST_SHARE * (1 + logs.exp().numpy()), present

    def predict(self, terms: Terms, scores: Scores) -> tuple[Array, Array]:
        shares, present = self._decoded(terms, scores, self.strength)
        return shares[:, :-1].astype(np.float32), -np.log1p(-0.9999 * present[:, :-1])

    def state(self) -> State:
        state = state_of(self)
        state.put("network", arrays_of(self.network))
        return state

    @classmethod
    def from_state(cls, state: State, device: torch.device) -> Self:
        stage, arrays = restored(state, cls), state.get("network")
        sizes = stage.n_topics + 1, len(arrays["mean"]), len(arrays["link_mean"])
        stage.network = SequenceNetwork(*sizes, stage.settings.width)
        load_arrays(stage.network, arrays, torch.device("cpu"))
        return stage
