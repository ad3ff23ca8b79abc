"""The sequence network: it corrects the blend by position, and by which topics follow which."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor, nn

from softnn.core.arrays import Array
from softnn.core.jit import kernel
from softnn.models.two_stage.layers import Embedding, Linear, he_normal
from softnn.models.two_stage.settings import SequenceSettings
from softnn.text.layout import Layout

_UNSEEN_SENTENCES = 0.3  # with the prior's classes, which steady the lift of a few neighbours
_DIRECT_SCALE = 0.3


class Inputs(NamedTuple):
    logits: Tensor  # (n, n_classes) the blend's
    candidates: Tensor  # (n, k) the likeliest classes
    cells: Tensor  # (n, k, n_features) of each candidate
    links: Tensor  # (n, n_links) the commonest classes around the sentence, and its position


@kernel
def _earlier(probabilities: Array, groups: Array, decay: float) -> Array:
    """The decayed sum of the earlier rows of each row's group."""
    sums = np.zeros_like(probabilities)
    for row in range(1, len(sums)):
        if groups[row] == groups[row - 1]:
            for c in range(sums.shape[1]):
                sums[row, c] = decay * sums[row - 1, c] + probabilities[row - 1, c]
    return sums


def _around(probabilities: Array, groups: Array, decay: float) -> list[Array]:
    later = _earlier(probabilities[::-1].copy(), groups[::-1].copy(), decay)[::-1]
    return [_earlier(probabilities, groups, decay), later]


def inputs_of(
    scores: Array, logits: Array, layout: Layout, prior: Array, settings: SequenceSettings
) -> Inputs:
    probabilities, corpus = softmax(logits, axis=1), layout.corpus
    top = np.argsort(-logits, axis=1, kind="stable")[:, : settings.candidates]
    common, rows = (
        np.argsort(-prior, kind="stable")[: settings.linked],
        np.arange(len(top))[:, None],
    )
    own, usual = probabilities[rows, top], prior[top]

    def lift(sums: Array, counts: Array) -> Array:
        return np.log((sums[rows, top] / usual + _UNSEEN_SENTENCES) / (counts + _UNSEEN_SENTENCES))

    cells = [*np.moveaxis(scores[rows, :, top], 2, 0), np.log(own + 1e-5), own, np.log(usual)]
    cells += [top == len(prior) - 1, probabilities[:, -1:], own[:, :1]]
    links = [probabilities[:, common] - prior[common]]
    for decay in (0.0, settings.nearness, 1.0):  # the next sentence, those nearby, and all
        for sums in _around(probabilities, corpus.sentence_docs, decay):
            counts = sums.sum(axis=1, keepdims=True)
            cells.append(lift(sums, counts))
            links.append((sums[:, common] - counts * prior[common]) / (counts + 0.01))
    in_line = np.add(*_around(probabilities, np.cumsum(layout.opens_line), 1.0))
    counts = in_line.sum(axis=1, keepdims=True)
    cells += [lift(in_line, counts), np.log1p(counts), (in_line[rows, top] + own) / (counts + 1)]
    place, size, position = layout.place, layout.size, layout.position
    traits = [layout.opens_line, np.log1p(corpus.word_counts), np.log(size)]
    closes_line = np.roll(layout.opens_line, -1)
    cells += [one[:, None] for one in (*traits, *position.T[-2:], layout.along, closes_line)]
    links += [np.column_stack([*traits, place == 1, place == size - 2]), position]
    arrays = np.stack(np.broadcast_arrays(*cells), -1, dtype="f4"), np.hstack(links, dtype="f4")
    return Inputs(*map(torch.from_numpy, (logits, top, *arrays)))


class SequenceNetwork(nn.Module):
    """Untrained, it leaves the blend as it is."""

    mean: Tensor
    scale: Tensor
    link_mean: Tensor

    def __init__(self, n_classes: int, n_features: int, n_links: int, width: int) -> None:
        super().__init__()
        for name, size in {"mean": n_features, "scale": n_features, "link_mean": n_links}.items():
            self.register_buffer(name, torch.zeros(size))
        self.hidden, self.classes = Linear(n_features, width), Embedding(n_classes, width)
        self.out, self.direct = Linear(width, 2), Linear(n_features, 2, bias=False)
        self.links = Linear(n_links, n_classes)

    def start(self, inputs: Inputs, rng: np.random.Generator) -> None:
        self.mean, self.link_mean = inputs.cells.mean((0, 1)), inputs.links.mean(0)
        self.scale = 1 / (inputs.cells.std((0, 1), correction=0) + 0.02)
        he_normal(self.hidden, rng, gain=0.35)

    def forward(self, inputs: Inputs, strength: float = 1.0) -> tuple[Tensor, Tensor]:
        """Each class's log expected share; and the logit that a candidate is a label at all."""
        cells = (inputs.cells - self.mean) * self.scale
        hidden = (self.hidden(cells) + self.classes(inputs.candidates)).relu()
        change, more = (self.out(hidden) + _DIRECT_SCALE * self.direct(cells)).unbind(2)
        change = self.links(inputs.links - self.link_mean).scatter_add(1, inputs.candidates, change)
        logs = (inputs.logits + strength * change).log_softmax(1)
        own = logs.gather(1, inputs.candidates).clamp(max=-1e-4)
        return logs, own - torch.log(-torch.expm1(own)) + more

    def penalty(self, settings: SequenceSettings) -> Tensor:
        ridges = (
            (settings.ridge, (self.hidden.weight, self.out.weight, self.direct.weight)),
            (settings.link_ridge, self.links.parameters()),
            (settings.class_ridge, self.classes.parameters()),
        )
        return torch.stack(
            [ridge / 2 * p.square().sum() for ridge, own in ridges for p in own]
        ).sum()
