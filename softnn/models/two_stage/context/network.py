"""The context network. docs/methods.md has a picture of it.

Apart from one small vector each, all classes share its weights. Hidden tensors are
(features, b, k, s): windows, candidates, sentences.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad, softplus

from softnn.models.two_stage.context.batches import Batch
from softnn.models.two_stage.context.windows import (
    N_OWN_FEATURES,
    TRAITS,
    from_log_feature,
    to_log_feature,
)
from softnn.models.two_stage.layers import Embedding, Linear, he_normal
from softnn.models.two_stage.settings import ContextSettings

# Each gate's value in an untrained network, which only pools evidence; and its scale.
_GATES = {
    "break": (-0.5, 1),
    "base": (-1, 1),
    "by_agreement": (1, 1),
    "by_wording": (3, 3),
    "by_nearness": (0, 1),
    "trust_in_run": (1, 1),
    "trust_in_topic": (1, 1),
    "trust_in_pooled": (1, 1),
    "by_meaning": (4, 4),  # with sentence vectors only
}
_N_OUTPUTS = 3  # a change to the log probability, and two messages to the other sentences
_N_POOLED = 3 * (_N_OUTPUTS + 1) + 4  # three pools of each message, and the summaries
_N_LIKENESSES = 4  # see `_neighbourhood`
# These bring inputs to a spread of about 1, or keep a log finite.
_SIMILARITY_SCALE, _USUAL_COSINE, _LEAST_AGREEMENT, _LEAST_PRESENCE, _LEAST_LOG = (
    4,
    0.2,
    0.05,
    0.01,
    -9,
)


class Pointwise(Linear):
    """A linear layer over the first axis."""

    def __init__(self, n_in: int, n_out: int) -> None:
        super().__init__(n_in, n_out, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        return (self.weight @ features.flatten(1)).view(-1, *features.shape[1:])


class Window(NamedTuple):
    """What stays the same in every round."""

    batch: Batch
    evidence: Tensor  # (b, k, s) each sentence's own log probabilities
    others: Tensor  # (b, s, s) 1 for every other sentence
    nearness: Tensor  # (s, s)
    features: Tensor  # (b, s, n) each sentence's likeness to the others, and its traits


class Reader(nn.Module):
    """Reads each sentence alone, beside what its whole document says."""

    def __init__(self, n_classes: int, n_features: int, width: int) -> None:
        super().__init__()
        self.sentence = Pointwise(n_features, width)
        self.document = Linear(n_features + 1, width, bias=False)  # and the prior
        self.traits = Linear(len(TRAITS), width, bias=False)
        self.classes = Embedding(n_classes, width)
        self.out = Pointwise(width, _N_OUTPUTS)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        document = self.document(batch.overall) + self.classes(batch.candidates)
        hidden = self.sentence(batch.cells) + document.permute(2, 0, 1)[..., None]
        hidden += self.traits(batch.traits).permute(2, 0, 1)[:, :, None].contiguous()
        return hidden, self.out(hidden.relu_())


class Linker(nn.Module):
    """Estimates which sentences share a topic: as unbroken runs, and pair by pair."""

    start: Tensor
    scale: Tensor

    def __init__(self, n_similarities: int, width: int) -> None:
        super().__init__()
        gates = torch.tensor(list(_GATES.values())[: len(_GATES) - 2 + n_similarities])
        self.register_buffer("start", gates[:, 0], persistent=False)
        self.register_buffer("scale", gates[:, 1], persistent=False)
        self.hidden = Linear(_N_LIKENESSES * (1 + n_similarities) + len(TRAITS), width, bias=False)
        self.gates = Linear(width, len(gates), bias=False)

    def forward(self, window: Window, probabilities: Tensor) -> tuple[list[Tensor], dict]:
        """Three (b, s, s) links to the other sentences (same run, same topic, all); the gates."""
        batch, others = window.batch, window.others
        overlap = probabilities.transpose(1, 2) @ probabilities
        agreement = (overlap * probabilities.shape[1] + _LEAST_AGREEMENT).log()
        features = torch.cat([_neighbourhood(agreement, others, batch.filled), window.features], 2)
        values = self.start.addcmul(self.scale, self.gates(self.hidden(features).relu()))
        gates = dict(zip(_GATES, values[..., None].unbind(2), strict=False))

        breaks = softplus(gates["break"]).cumsum(1)
        same_run = (breaks - breaks.transpose(1, 2)).abs().neg().exp()
        wording, *meaning = batch.similarity.unbind(2)
        same_topic = (
            gates["base"]
            .addcmul(gates["by_agreement"], agreement)
            .addcmul(gates["by_wording"], wording)
            .addcmul(gates["by_nearness"], window.nearness)
        )
        for cosines in meaning:
            same_topic = same_topic.addcmul(gates["by_meaning"], cosines - _USUAL_COSINE)
        return [same_run * others, same_topic.sigmoid() * others, others], gates


class Round(nn.Module):
    """Adds up the evidence of linked sentences, as if they were one text, and revises each."""

    def __init__(self, n_similarities: int, settings: ContextSettings) -> None:
        super().__init__()
        self.link = Linker(n_similarities, settings.gate_width)
        self.pooled = Pointwise(_N_POOLED, settings.width)
        self.mix = Pointwise(settings.width, settings.width)
        self.out = Pointwise(settings.width, _N_OUTPUTS)

    def forward(
        self, window: Window, logs: Tensor, hidden: Tensor, out: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        batch, evidence, probabilities = window.batch, window.evidence, logs.exp()
        links, gates = self.link(window, probabilities)
        in_run, in_topic, in_pooled = (
            gates[f"trust_in_{name}"].transpose(1, 2) for name in ("run", "topic", "pooled")
        )
        centred = (evidence - evidence.mean(1, keepdim=True)) / 2
        pools = _pool(torch.stack([centred, probabilities, *out[1:]], 1), links, batch.lengths)
        joint = evidence.addcmul(in_run, pools[0, 0]).addcmul(in_topic, pools[1, 0]).log_softmax(1)
        seen = torch.cat([*pools, _summaries(joint, probabilities, batch)])
        hidden = hidden + (self.pooled(seen) + self.mix(hidden)).relu_()
        out = self.out(hidden)
        return (2 * out[0]).addcmul(in_pooled, joint).log_softmax(1), hidden, out


class ContextNetwork(nn.Module):
    def __init__(
        self,
        n_classes: int,
        n_channels: int,
        n_similarities: int,
        settings: ContextSettings,
        rng: np.random.Generator | None = None,
    ) -> None:
        """What is read out starts at zero, so an untrained network pools evidence and no more."""
        super().__init__()
        self.read = Reader(n_classes, N_OWN_FEATURES + n_channels, settings.width)
        rounds = [Round(n_similarities, settings) for _ in range(settings.rounds)]
        self.rounds = nn.ModuleList(rounds)
        if rng:
            inner = [layer for one in rounds for layer in (one.pooled, one.mix)]
            for layer in (self.read.sentence, self.read.document, self.read.traits, *inner):
                he_normal(layer, rng, gain=0.5)
            for one in rounds:
                he_normal(one.link.hidden, rng, gain=1)

    def forward(self, batch: Batch) -> Tensor:
        """The log probabilities (b, k, s) of the candidates."""
        hidden, out = self.read(batch)
        logs = (from_log_feature(batch.cells[0]) + out[0]).log_softmax(1)
        steps = torch.arange(batch.filled.shape[1], device=hidden.device)
        distance = (steps[:, None] - steps).abs()
        others = (distance > 0) * batch.filled[:, None]
        likeness = [
            _neighbourhood(_SIMILARITY_SCALE * kind, others, batch.filled)
            for kind in batch.similarity.unbind(2)
        ]
        features = torch.cat([*likeness, batch.traits], 2)
        window = Window(batch, logs, others, 1 / distance.clamp(min=1), features)
        for revise in self.rounds:
            logs, hidden, out = revise(window, logs, hidden, out)
        return logs


def _neighbourhood(likeness: Tensor, others: Tensor, filled: Tensor) -> Tensor:
    """Each sentence's likeness to the one before and to all others, and the window's means."""
    to_previous = pad(likeness.diagonal(-1, 1, 2), (1, 0))
    to_all = (likeness * others).sum(2) / others.sum(2).clamp(min=1)
    local = torch.stack([to_previous, to_all], 2)
    means = (filled / filled.sum(1, keepdim=True))[:, None] @ local
    return torch.cat([local, means.expand_as(local)], 2)


def _pool(messages: Tensor, links: list[Tensor], lengths: Tensor) -> Tensor:
    """Add up messages (b, m, k, s) as unit-length tf-idf vectors add up: (pools, m, b, k, s)."""
    b, m, k, s = messages.shape
    pools, squares = torch.cat(links, 1), lengths[..., None] ** 2
    scales = (pools @ squares + squares.repeat(1, len(links), 1) + 1e-3).rsqrt()
    pooled = messages.view(b, m * k, s) @ (pools * scales * lengths[:, None]).transpose(1, 2)
    return pooled.view(b, m, k, len(links), s).permute(3, 1, 0, 2, 4)


def _summaries(joint: Tensor, probabilities: Tensor, batch: Batch) -> Tensor:
    """(4, b, k, s): the pooled answer on two scales; each candidate's share and best sentence."""
    share = (probabilities * batch.parts[:, None]).sum(2, keepdim=True)
    strongest = (probabilities * batch.filled[:, None]).amax(2, keepdim=True)
    answers = joint.exp(), to_log_feature(joint.clamp(min=_LEAST_LOG))
    return torch.stack(
        torch.broadcast_tensors(*answers, (share + _LEAST_PRESENCE).log() / 2 + 1, strongest)
    )
