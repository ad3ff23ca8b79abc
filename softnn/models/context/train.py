"""Training the context network to lower the share error."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from softnn.core.arrays import Array, offsets_of
from softnn.core.device import prepared, sent
from softnn.core.progress import track
from softnn.models.context.batches import Batch, group_by_length, pad
from softnn.models.context.exercises import Exercise
from softnn.models.context.network import final_shares, revise
from softnn.models.context.windows import Windows, cut_windows
from softnn.models.weights import Adam, Weights

_SENTENCES_IN_A_BATCH = 600
_RATE, _DECAY = 0.015, 0.15
_REAL_PART = 0.3  # of the windows that are trained on; the rest are mixtures
_SENTENCE_LOSS = 0.02


class _Answers(NamedTuple):
    shares: Array  # (n_windows, k) the true share of each candidate, or the least for a list
    allowed: Array  # (n_windows, k) what a list of labels leaves open
    sentences: Array  # (n_sentences, k) one-hot, or zeros where unknown
    weights: Array  # (n_windows,)
    is_real: Array  # (n_windows,)


def _answers(exercise: Exercise, windows: Windows) -> _Answers:
    docs, lengths = cut_windows(exercise.corpus.sentence_offsets)
    shares = exercise.targets.shares[docs[:, None], windows.candidates].astype(np.float32)
    is_list = exercise.targets.is_list[docs, None]
    sentences = np.repeat(windows.candidates, lengths, axis=0) == exercise.sentence_classes[:, None]
    return _Answers(
        np.where(is_list, shares / 2, shares),
        (is_list & (shares > 0)).astype(np.float32),
        sentences,
        exercise.doc_weights[docs] / np.bincount(docs)[docs],
        np.full(len(docs), exercise.is_real),
    )


def train_context(
    weights: Weights,
    lessons: list[tuple[Exercise, Windows]],
    n_steps: int,
    rng: np.random.Generator,
) -> list[float]:
    """Fit `weights` in place. Returns the share error in each twentieth of the training."""
    device = weights["cell"].device
    windows = Windows.join([part for _, part in lessons])
    columns = zip(*(_answers(*lesson) for lesson in lessons), strict=True)
    answers = _Answers(*map(np.concatenate, columns))
    repeats, real = answers.weights, answers.is_real
    if not real.all():
        repeats[real] *= _REAL_PART / (1 - _REAL_PART) * repeats[~real].sum() / repeats[real].sum()

    offsets, optimiser = offsets_of(windows.lengths), Adam(weights, _RATE, n_steps, _DECAY)
    groups = islice(_groups(windows.lengths, repeats, rng), n_steps)

    def prepare(group: Array) -> tuple[Batch, list[Tensor]]:
        batch = pad(windows, offsets, group, device)
        truth = answers.shares[group], answers.allowed[group], answers.sentences[batch.places]
        return batch, [sent(values, device) for values in truth]

    overlaps, sizes = [], []
    for batch, truth in track(
        prepared(prepare, groups, device), "Training the context stage", n_steps
    ):
        loss, overlap = _loss(revise(weights, batch), batch, *truth)
        optimiser.step(loss)
        overlaps.append(overlap)
        sizes.append(len(batch.places))
    for tensor in weights.values():
        tensor.requires_grad_(False)
    parts = np.arange(n_steps) * min(20, n_steps) // n_steps
    return (
        1 - np.bincount(parts, torch.stack(overlaps).tolist()) / np.bincount(parts, sizes)
    ).tolist()


def _groups(lengths: Array, repeats: Array, rng: np.random.Generator) -> Iterator[Array]:
    while True:
        counts = (repeats + rng.random(len(repeats))).astype(np.int64)
        order = rng.permutation(np.repeat(np.arange(len(lengths)), counts))
        groups = group_by_length(lengths, order, _SENTENCES_IN_A_BATCH)
        yield from (groups[at] for at in rng.permutation(len(groups)))


def _loss(
    rounds: list[Tensor], batch: Batch, shares: Tensor, allowed: Tensor, sentences: Tensor
) -> tuple[Tensor, Tensor]:
    """The share error, and a little cross-entropy to guide each round; then the shares won.

    For a list of labels, half of the share must be spread evenly; the rest is free among them.
    """
    predicted = (final_shares(rounds[-1]) * batch.parts[:, None]).sum(2)
    overlap = torch.minimum(predicted, shares)
    free = ((predicted - overlap) * allowed).sum(1).clamp(max=0.5)
    guided = rounds[-1] + 0.3 * sum(rounds[:-1])
    fit = (guided * sentences.transpose(1, 2) * batch.parts[:, None]).sum()
    won = overlap.sum() + free.sum()
    return -(won + _SENTENCE_LOSS * fit) / 64, won.detach()
