"""A convolution over word vectors, pooled for each sentence.

All tokens of a batch stand in one row, with a blank between sentences, so nothing is padded.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import conv1d, embedding, embedding_bag, linear

from softnn.core.arrays import Array, owners, take_rows
from softnn.models.weights import Weights, dense

BLANK = 0  # the row of the word table that is all zeros; unknown words get it too
_WIDTH = 3


class Packed(NamedTuple):
    rows: Array  # in the word table; there is a blank before and after each sentence
    starts: Array  # of each sentence, not counting the first blank


def pack(token_rows: Array, token_offsets: Array, sentences: Array) -> Packed:
    tokens, offsets = take_rows(token_offsets, sentences)
    rows = np.full(len(tokens) + len(sentences) + 2, BLANK)
    rows[np.arange(len(tokens)) + owners(offsets) + 1] = token_rows[tokens]
    return Packed(rows, offsets[:-1] + np.arange(len(sentences)))


def new_weights(
    dimensions: int, filters: int, n_classes: int, rng: np.random.Generator
) -> dict[str, Array]:
    return {
        "filters": dense(dimensions * _WIDTH, filters, rng, 0.7).reshape(filters, -1, _WIDTH),
        "filter_bias": np.zeros(filters),
        "classes": dense(filters + dimensions, n_classes, rng, 0.1),
        "class_bias": np.zeros(n_classes),
    }


def classify(
    weights: Weights, words: Weights, packed: Packed, kept: Array | None = None
) -> tuple[Tensor, Tensor]:
    """Each sentence's class scores, and how much it says. `kept` is a dropout mask."""
    device = words["vectors"].device
    rows, starts = (torch.from_numpy(array).to(device) for array in packed)
    inner = rows[1:-1]
    vectors = embedding(rows, words["vectors"])
    responses = conv1d(vectors.T[None], weights["filters"], weights["filter_bias"])[0].T
    # The place on a blank sees both neighbours, so it must not be pooled.
    ends = torch.cat([starts[1:], starts.new_tensor([len(inner)])]) - 1
    places = torch.ones(len(inner), dtype=torch.bool, device=device).index_fill_(0, ends, False)
    starts_without_blanks = starts - torch.arange(len(starts), device=device)
    strongest = embedding_bag(
        places.nonzero()[:, 0], responses.contiguous(), starts_without_blanks, mode="max"
    ).relu()

    rarity = words["rarity"][inner]
    lengths = (
        embedding_bag(
            inner, words["rarity"][:, None], starts, mode="sum", per_sample_weights=rarity
        )
        + 0.5
    ).sqrt()
    total = embedding_bag(inner, words["vectors"], starts, mode="sum", per_sample_weights=rarity)
    features = torch.cat([strongest / 2, total / lengths], dim=1)
    if kept is not None:
        features = features * torch.from_numpy(kept).to(device)
    return linear(features, weights["classes"], weights["class_bias"]), lengths


def pool_documents(scores: Tensor, lengths: Tensor, docs: Tensor, n_docs: int) -> Tensor:
    """The scores that each document would get as one long sentence."""
    both = torch.cat([scores * lengths, lengths**2], dim=1)
    totals = both.new_zeros(n_docs, both.shape[1]).index_add(0, docs, both)
    return totals[:, :-1] / (totals[:, -1:] + 1e-6).sqrt()
