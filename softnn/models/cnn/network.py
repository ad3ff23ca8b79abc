"""A convolution over word vectors, pooled for each sentence.

All tokens of a batch stand in one row, with a blank between sentences, so nothing is padded.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import conv2d, embedding, embedding_bag, linear

from softnn.core.arrays import Array, owners, take_rows
from softnn.core.device import sent
from softnn.models.weights import Weights, dense

BLANK = 0  # the row of the word table that is all zeros; unknown words get it too
_WIDTH = 3
_LENGTH_STEP = 128  # torch builds and keeps a kernel for each length that it meets


class Packed(NamedTuple):
    rows: Array  # in the word table; there is a blank before and after each sentence
    places: Array  # of the tokens, not counting the first blank
    starts: Array  # where each sentence starts in `places`

    def on(self, device: torch.device) -> list[Tensor]:
        return [sent(array, device) for array in self]


def pack(token_rows: Array, token_offsets: Array, sentences: Array) -> Packed:
    tokens, offsets = take_rows(token_offsets, sentences)
    places = np.arange(len(tokens)) + owners(offsets)
    rows = np.full(
        (len(tokens) + len(sentences)) // _LENGTH_STEP * _LENGTH_STEP + _LENGTH_STEP + 2, BLANK
    )
    rows[places + 1] = token_rows[tokens]
    return Packed(rows, places, offsets[:-1])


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
    weights: Weights, words: Weights, packed: list[Tensor], kept: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """Each sentence's class scores, and how much it says. `kept` is a dropout mask."""
    rows, places, starts = packed
    vectors = embedding(rows, words["vectors"])
    # As an image with its channels last, neither the input nor the output has to be transposed.
    image = vectors[None, None].permute(0, 3, 1, 2)
    responses = conv2d(image, weights["filters"][:, :, None], weights["filter_bias"])[0, :, 0].T
    strongest = embedding_bag(places, responses.float().contiguous(), starts, mode="max").relu()

    tokens = rows[places + 1]
    weighted_sum = partial(
        embedding_bag,
        tokens,
        offsets=starts,
        mode="sum",
        per_sample_weights=words["rarity"][tokens],
    )
    lengths = (weighted_sum(words["rarity"][:, None]) + 0.5).sqrt()
    total = weighted_sum(words["vectors"])
    features = torch.cat([strongest / 2, total / lengths], dim=1)
    if kept is not None:
        features = features * kept
    return linear(features, weights["classes"], weights["class_bias"]), lengths


def pool_documents(scores: Tensor, lengths: Tensor, docs: Tensor, n_docs: int) -> Tensor:
    """The scores that each document would get as one long sentence."""
    both = torch.cat([scores * lengths, lengths**2], dim=1)
    totals = both.new_zeros(n_docs, both.shape[1]).index_add(0, docs, both)
    return totals[:, :-1] / (totals[:, -1:] + 1e-6).sqrt()
