"""A convolution over word vectors, pooled for each sentence.

All tokens of a batch stand in one row, with blanks between sentences, so nothing is padded.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, embedding_bag

from softnn.core.arrays import Array, owners, take_rows
from softnn.core.device import sent
from softnn.models.two_stage.layers import Conv2d, Dropout, Linear, he_normal
from softnn.models.two_stage.settings import CnnSettings

BLANK = 0  # the row of the word table that is all zeros; unknown words get it too
_LENGTH_STEP = 128  # torch builds and keeps a kernel for each length that it meets
_LEAST_SQUARED_LENGTH = 0.5  # so that a sentence of common words says little


class Packed(NamedTuple):
    rows: Tensor  # in the word table
    places: Tensor  # of the tokens among `rows`
    starts: Tensor  # where each sentence starts in `places`


class SentenceCnn(nn.Module):
    """The word vectors stay fixed: learning them too overfits."""

    vectors: Tensor
    idf: Tensor

    def __init__(
        self,
        vectors: Array,
        idf: Array,
        n_classes: int,
        settings: CnnSettings,
        rng: np.random.Generator | None = None,
    ) -> None:
        super().__init__()
        self.register_buffer("vectors", torch.tensor(vectors, dtype=torch.float32))
        self.register_buffer("idf", torch.tensor(idf, dtype=torch.float32))
        size, filters, self.gap = vectors.shape[1], settings.filters, max(settings.widths) // 2
        layers = [Conv2d(size, filters, (1, w), padding=(0, w // 2)) for w in settings.widths]
        self.convolutions = nn.ModuleList(layers)
        self.dropout = Dropout(settings.dropout, rng)
        self.classify = Linear(filters * len(layers) + size, n_classes)
        if rng:
            for layer in layers:
                he_normal(layer, rng, gain=0.7)
            he_normal(self.classify, rng, gain=0.1)

    def pack(self, token_rows: Array, token_offsets: Array, sentences: Array) -> Packed:
        tokens, offsets = take_rows(token_offsets, sentences)
        places = np.arange(len(tokens)) + self.gap * owners(offsets)
        length = len(tokens) + self.gap * len(sentences)
        rows = np.full(length - length % _LENGTH_STEP + _LENGTH_STEP, BLANK)
        rows[places] = token_rows[tokens]
        return Packed(*(sent(array, self.idf.device) for array in (rows, places, offsets[:-1])))

    def forward(self, packed: Packed) -> tuple[Tensor, Tensor]:
        """Each sentence's class scores, and its length as a tf-idf vector."""
        rows, places, starts = packed
        # As an image with its channels last, neither the input nor the output has to be transposed.
        image = embedding(rows, self.vectors)[None, None].permute(0, 3, 1, 2)
        strongest = [
            embedding_bag(places, layer(image)[0, :, 0].T.float().contiguous(), starts, mode="max")
            for layer in self.convolutions
        ]
        tokens = rows[places]
        squares, total = (
            embedding_bag(tokens, table, starts, mode="sum", per_sample_weights=self.idf[tokens])
            for table in (self.idf[:, None], self.vectors)
        )
        lengths = (squares + _LEAST_SQUARED_LENGTH).sqrt()
        features = torch.cat([*(part.relu() / 2 for part in strongest), total / lengths], dim=1)
        return self.classify(self.dropout(features)), lengths


def pool_documents(scores: Tensor, lengths: Tensor, starts: Tensor) -> Tensor:
    """The scores that each document would get as one long sentence."""
    totals = sum_runs(torch.cat([scores * lengths, lengths**2], dim=1), starts)
    return totals[:, :-1] / (totals[:, -1:] + 1e-6).sqrt()


def sum_runs(rows: Tensor, starts: Tensor) -> Tensor:
    """Unlike `index_add`, this adds in a fixed order on a card too."""
    return embedding_bag(torch.arange(len(rows), device=rows.device), rows, starts, mode="sum")
