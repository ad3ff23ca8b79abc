"""The second stage for highlights: a blend, the sequence network, and decoding."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from softnn.core.arrays import Array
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

    @torch.no_grad()
    def tune(self, judged: Sequence[tuple[Self, Scored]]) -> None:
        fits = np.zeros(len(_STRENGTHS))
        for judge, part in judged:
            (rows, shares, weights), inputs = _truth(part), judge._inputs(part.terms, part.scores)
            logs = (judge.network(inputs, strength)[0].numpy()[rows] for strength in _STRENGTHS)
            fits += [weights @ (one * shares).sum(axis=1) for one in logs]
        self.strength = min(self.strength, _STRENGTHS[fits.argmax()])

    @torch.no_grad()
    def predict(self, terms: Terms, scores: Scores) -> tuple[Array, Array]:
        inputs = self._inputs(terms, scores)
        logs, logits = self.network(inputs, self.strength)
        present = logs.exp().scatter(1, inputs.candidates, logits.sigmoid()).numpy()
        shares = decode(logs.numpy(), present, terms.corpus, self.settings)
        shares = shares + _LEAST_SHARE * (1 + logs.exp().numpy())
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
