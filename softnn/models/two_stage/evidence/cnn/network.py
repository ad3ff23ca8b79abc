"""A convolution over word vectors, pooled for each sentence."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from softnn.core.arrays import Array, take_rows
from softnn.models.two_stage.evidence.cnn.pooling import max_pool
from softnn.models.two_stage.layers import Conv1d, Dropout, Linear
from softnn.models.two_stage.settings import CnnSettings
from softnn.text.corpus import Corpus

_FIRST_SPREAD = 0.15  # of a filter's response to a word, whose vector has a length of about 1


class Sentences(NamedTuple):
    words: Array  # their distinct words, as places in the vocabulary
    tokens: Array  # places in `words`
    offsets: Array

    @classmethod
    def of(cls, corpus: Corpus, rows: Array) -> Self:
        places, offsets = take_rows(corpus.token_offsets, rows)
        tokens, words = pd.factorize(corpus.tokens[places])
        return cls(words, tokens, offsets)


class Convolution(nn.Module):
    """From the vectors of the words to each filter's strongest response in each sentence."""

    def __init__(
        self, size: int, settings: CnnSettings, rng: np.random.Generator | None = None
    ) -> None:
        super().__init__()
        layers = [Conv1d(size, settings.filters, width) for width in settings.widths]
        if rng:
            for layer in layers:
                start = _FIRST_SPREAD * rng.standard_normal(layer.weight.shape, np.float32)
                layer.weight.data.copy_(torch.from_numpy(start))
        self.layers: Any = nn.ModuleList(layers)
        self.n_taps, self.n_filters = max(settings.widths), settings.filters * len(layers)
        self.word_dropout, self.rng = settings.word_dropout, rng

    def forward(self, vectors: Tensor, sentences: Sentences) -> Tensor:
        middle, weights = self.n_taps // 2, []
        for layer in self.layers:  # a narrower filter has zeros at its ends
            before = middle - layer.kernel_size[0] // 2
            weights.append(pad(layer.weight, (before, self.n_taps - before - layer.kernel_size[0])))
        by_tap = torch.cat(weights).permute(2, 0, 1).flatten(0, 1)
        edges = middle * self.n_filters, (self.n_taps - middle - 1) * self.n_filters
        bias = pad(torch.cat([layer.bias for layer in self.layers]), edges)
        responses = torch.addmm(bias, vectors, by_tap.T).float()
        is_kept = np.ones(len(sentences.tokens), bool)
        if self.training and self.rng:
            is_kept = self.rng.random(len(is_kept), np.float32) >= self.word_dropout
        shape = len(vectors), self.n_taps, self.n_filters
        return max_pool(responses.view(shape), sentences.tokens, sentences.offsets, is_kept) / 2


class SentenceCnn(nn.Module):
    """The word vectors stay fixed: learning them from the labels overfits."""

    parts: Tensor  # (n_parts, n_classes) of the labels' names, each with an output of its own

    def __init__(
        self,
        size: int,
        parts: Array,
        reads_means: bool,
        settings: CnnSettings,
        rng: np.random.Generator | None = None,
    ) -> None:
        super().__init__()
        self.register_buffer("parts", torch.tensor(parts, dtype=torch.float32))
        self.convolve, self.reads_means = Convolution(size, settings, rng), reads_means
        self.dropout = Dropout(settings.dropout, rng)
        self.classify = Linear(self.convolve.n_filters + size * reads_means, sum(parts.shape))

    def forward(self, vectors: Tensor, sentences: Sentences, means: Tensor | None) -> Tensor:
        """(n_sentences, n_classes). Formats 1 and 2 also read the `means` of the vectors."""
        features = self.convolve(vectors, sentences)
        features = features if means is None else torch.cat([features, means], dim=1)
        outputs = self.classify(self.dropout(features))
        if not len(self.parts):
            return outputs
        own, shared = outputs.split([*self.parts.shape[::-1]], dim=1)
        return own + shared @ self.parts
