"""Windows of like length, padded into tensors."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from softnn.core.arrays import Array
from softnn.core.device import sent
from softnn.models.two_stage.context.windows import Windows


class Batch(NamedTuple):
    """`b` windows of `s` sentences and `k` candidates. Sentences come last, to vectorise."""

    places: Array  # (b, s) the sentence at each place; padding repeats the last
    filled: Tensor  # (b, s) 1, or 0 for padding
    parts: Tensor  # (b, s) of the window's words
    lengths: Tensor  # (b, s) of the tf-idf vectors
    candidates: Tensor  # (b, k)
    overall: Tensor  # (b, k, n_features)
    cells: Tensor  # (n_features, b, k, s)
    traits: Tensor  # (b, s, n_traits)
    similarity: Tensor  # (b, s, n_kinds, s) of wording, and with an encoder, of meaning


def group_by_length(lengths: Array, order: Array, sentences: int) -> list[Array]:
    """Cut the windows in `order` into groups of about `sentences` padded sentences."""
    order = order[np.argsort(-lengths[order], kind="stable")]
    groups, at = [], 0
    while at < len(order):
        size = max(1, sentences // (lengths[order[at]] + 1))
        groups.append(order[at : at + size])
        at += size
    return groups


def pad(windows: Windows, offsets: Array, group: Array, device: torch.device) -> Batch:
    sizes = windows.lengths[group, None]
    steps = np.arange(sizes.max())
    places = offsets[group, None] + np.minimum(steps, sizes - 1)
    filled = (steps < sizes).astype(np.float32)
    words = windows.words[places] * filled
    arrays = (
        filled,
        words / words.sum(axis=1, keepdims=True),
        windows.vector_lengths[places] * filled,
        windows.candidates[group],
        windows.overall[group],
        np.ascontiguousarray(windows.cells.take(places, axis=0).transpose(3, 0, 2, 1)),
        windows.traits.take(places, axis=0),
        windows.similarity[places, :, : len(steps)],
    )
    return Batch(places, *(sent(array, device) for array in arrays))
