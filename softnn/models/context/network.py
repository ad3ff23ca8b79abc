"""The context network. Apart from one small vector each, all classes share its weights.

Each round estimates which sentences of a window share a topic, in two ways: as unbroken runs, and
pair by pair. It adds up their evidence, as if they were one text, and revises every sentence.
Hidden tensors are (features, b, k, s): windows, candidates, sentences.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding, linear, pad, softplus

from softnn.core.arrays import Array
from softnn.models.context.batches import Batch
from softnn.models.context.windows import (
    N_TRAITS,
    from_log_feature,
    n_cell_features,
    to_log_feature,
)
from softnn.models.weights import Weights, dense

_ROUNDS = 2
_WIDTH = 16
_GATE_WIDTH = 12
_N_GATES = 8  # and one more for the similarity of meaning
_N_MESSAGES = 4
_N_POOLED = 3 * _N_MESSAGES + 4
# The share error is lowest near the median of what is possible, which is sharper than the mean.
_SHARPNESS = 1.5


def new_weights(n_classes: int, has_vectors: bool, rng: np.random.Generator) -> dict[str, Array]:
    """What is read out starts at zero, so an untrained network pools evidence and no more."""
    n_features, n_clues = n_cell_features(has_vectors), 4 * (2 + has_vectors) + N_TRAITS
    weights = {
        "cell": dense(n_features, _WIDTH, rng, 0.5),
        "overall": dense(n_features + 1, _WIDTH, rng, 0.5),
        "traits": dense(N_TRAITS, _WIDTH, rng, 0.5),
        "class": np.zeros((n_classes, _WIDTH)),
        "out": np.zeros((_N_MESSAGES - 1, _WIDTH)),
    }
    for round_ in range(_ROUNDS):
        weights |= {
            f"{round_}.clues": dense(n_clues, _GATE_WIDTH, rng),
            f"{round_}.gates": np.zeros((_N_GATES + has_vectors, _GATE_WIDTH)),
            f"{round_}.pooled": dense(_N_POOLED, _WIDTH, rng, 0.5),
            f"{round_}.mix": dense(_WIDTH, _WIDTH, rng, 0.5),
            f"{round_}.out": np.zeros((_N_MESSAGES - 1, _WIDTH)),
        }
    return weights


def final_shares(logs: Tensor) -> Tensor:
    return (_SHARPNESS * logs).softmax(1)


def revise(weights: Weights, batch: Batch) -> list[Tensor]:
    """The log chances (b, k, s) of the candidates, at first and after each round."""
    overall = linear(batch.overall, weights["overall"])
    overall = overall + embedding(batch.candidates, weights["class"])
    hidden = _apply(weights["cell"], batch.cells)
    hidden += overall.permute(2, 0, 1)[..., None]
    hidden += linear(batch.traits, weights["traits"]).permute(2, 0, 1)[:, :, None].contiguous()
    hidden = hidden.relu_()
    out = _apply(weights["out"], hidden)
    evidence = (from_log_feature(batch.cells[0]) + out[0]).log_softmax(1)
    centred = (evidence - evidence.mean(1, keepdim=True)) / 2

    steps = torch.arange(batch.filled.shape[1], device=hidden.device)
    distance = (steps[:, None] - steps).abs()
    others, nearness = (distance > 0) * batch.filled[:, None], 1 / distance.clamp(min=1)
    kinds = batch.similarity.unbind(2)
    likeness = [_neighbourhood(4 * kind, others, batch.filled) for kind in kinds]
    rounds = [evidence]
    for round_ in range(_ROUNDS):
        chances = rounds[-1].exp()
        agreement = (chances.transpose(1, 2) @ chances * chances.shape[1] + 0.05).log()
        clues = torch.cat(
            [_neighbourhood(agreement, others, batch.filled), *likeness, batch.traits], 2
        )
        gates = linear(linear(clues, weights[f"{round_}.clues"]).relu(), weights[f"{round_}.gates"])
        break_, base, by_agreement, by_wording, by_nearness, *rest = gates.unbind(2)
        trust, by_meaning = rest[:3], rest[3:]

        breaks = softplus(break_ - 0.5).cumsum(1)
        same_run = (breaks[:, :, None] - breaks[:, None]).abs().neg().exp()
        same_topic = (
            (base - 1)[..., None]
            .addcmul((1 + by_agreement)[..., None], agreement)
            .addcmul((3 + 3 * by_wording)[..., None], kinds[0])
            .addcmul(by_nearness[..., None], nearness)
        )
        for gate in by_meaning:
            same_topic = same_topic.addcmul((4 + 4 * gate)[..., None], kinds[1] - 0.2)
        same_topic = same_topic.sigmoid()
        messages = torch.stack([centred, chances, *out[1:]], 1)
        pooled = _pool(messages, [same_run * others, same_topic * others, others], batch.lengths)

        in_run, in_topic, in_joint = ((1 + gate)[:, None] for gate in trust)
        joint = (
            evidence.addcmul(in_run, pooled[0, 0]).addcmul(in_topic, pooled[1, 0]).log_softmax(1)
        )
        presence = ((chances * batch.parts[:, None]).sum(2, keepdim=True) + 0.01).log() / 2 + 1
        strongest = (chances * batch.filled[:, None]).amax(2, keepdim=True)
        summary = (joint.exp(), to_log_feature(joint.clamp(min=-9)), presence, strongest)
        seen = torch.cat([*pooled, *(part.expand_as(joint)[None] for part in summary)])
        change = _apply(weights[f"{round_}.pooled"], seen).flatten(1)
        change = change.addmm_(weights[f"{round_}.mix"], hidden.flatten(1)).relu_()
        hidden = hidden + change.view_as(hidden)
        out = _apply(weights[f"{round_}.out"], hidden)
        rounds.append((2 * out[0]).addcmul(in_joint, joint).log_softmax(1))
    return rounds


def _apply(matrix: Tensor, features: Tensor) -> Tensor:
    return (matrix @ features.flatten(1)).view(-1, *features.shape[1:])


def _neighbourhood(likeness: Tensor, others: Tensor, filled: Tensor) -> Tensor:
    """Each sentence's likeness to the one before and to all others, and the window's means."""
    to_previous = pad(likeness.diagonal(-1, 1, 2), (1, 0))
    to_all = (likeness * others).sum(2) / others.sum(2).clamp(min=1)
    local = torch.stack([to_previous, to_all], 2)
    means = (filled / filled.sum(1, keepdim=True))[:, None] @ local
    return torch.cat([local, means.expand_as(local)], 2)


def _pool(messages: Tensor, memberships: list[Tensor], lengths: Tensor) -> Tensor:
    """Add up messages (b, m, k, s) as unit-length tf-idf vectors add up: (pools, m, b, k, s)."""
    b, m, k, s = messages.shape
    pools, squares = torch.cat(memberships, 1), lengths[..., None] ** 2
    scales = (pools @ squares + squares.repeat(1, len(memberships), 1) + 1e-3).rsqrt()
    pooled = messages.view(b, m * k, s) @ (pools * scales * lengths[:, None]).transpose(1, 2)
    return pooled.view(b, m, k, len(memberships), s).permute(3, 1, 0, 2, 4)
