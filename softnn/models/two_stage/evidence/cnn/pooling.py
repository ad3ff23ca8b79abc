"""The convolution's sums and their max-pooling, from each distinct word's responses.

A text has far fewer words than tokens, so the filters are applied once for each word. Only the
token that wins a filter has a gradient, which a kernel can make use of, and torch cannot.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, pad

from softnn.core.arrays import Array, offsets_of, owners
from softnn.core.device import sent
from softnn.core.jit import kernel


def max_pool(responses: Tensor, words: Array, offsets: Array, is_kept: Array) -> Tensor:
    """(n_sentences, n_filters): each filter's largest sum over a kept token's window, or 0.

    `responses` are (n_words, n_taps, n_filters), and `words` has the word of each token.
    """
    if responses.device.type == "cpu":
        return _MaxPool.apply(responses, (words, offsets, is_kept))
    return max_pool_in_torch(responses, words, offsets, is_kept)


def max_pool_in_torch(responses: Tensor, words: Array, offsets: Array, is_kept: Array) -> Tensor:
    n_words, n_taps, _ = responses.shape
    centres, taps = np.flatnonzero(is_kept)[:, None], np.arange(n_taps)
    places, sentences = centres + taps - n_taps // 2, owners(offsets)[centres]
    is_inside = (places >= offsets[sentences]) & (places < offsets[sentences + 1])
    rows = np.where(is_inside, words.take(places, mode="clip") * n_taps + taps, n_words * n_taps)
    table, device = pad(responses.flatten(0, 1), (0, 0, 0, 1)), responses.device
    sums = embedding_bag(sent(rows, device), table, mode="sum")
    starts = sent(offsets_of(is_kept)[offsets[:-1]], device)
    return embedding_bag(torch.arange(len(sums), device=device), sums, starts, mode="max").relu()


class _MaxPool(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, responses: Tensor, text: tuple) -> Tensor:
        pooled, winners = _forward(responses.detach().numpy(), *text)
        context.found = winners, text[0], text[1], *responses.shape[:2]
        return torch.from_numpy(pooled)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return torch.from_numpy(_backward(gradient.contiguous().numpy(), *context.found)), None


@kernel
def _forward(responses: Array, words: Array, offsets: Array, is_kept: Array) -> tuple[Array, Array]:
    _, n_taps, n_filters = responses.shape
    pooled = np.zeros((len(offsets) - 1, n_filters), np.float32)
    winners, total = np.full(pooled.shape, -1, np.int32), np.empty(n_filters, np.float32)
    for row in range(len(pooled)):
        for at in range(offsets[row], offsets[row + 1]):
            if not is_kept[at]:
                continue
            total[:] = 0
            first = at - n_taps // 2
            for place in range(max(first, offsets[row]), min(first + n_taps, offsets[row + 1])):
                word, tap = np.uint64(words[place]), np.uint64(place - first)
                for f in range(n_filters):
                    total[f] += responses[word, tap, f]
            for f in range(n_filters):
                winners[row, f] = np.int32(at) if total[f] > pooled[row, f] else winners[row, f]
                pooled[row, f] = max(total[f], pooled[row, f])
    return pooled, winners


@kernel
def _backward(
    gradient: Array, winners: Array, words: Array, offsets: Array, n_words: int, n_taps: int
) -> Array:
    found = np.zeros((n_words, n_taps, gradient.shape[1]), np.float32)
    for row in range(len(gradient)):
        for f in range(gradient.shape[1]):
            if winners[row, f] >= 0:
                first = winners[row, f] - n_taps // 2
                for place in range(max(first, offsets[row]), min(first + n_taps, offsets[row + 1])):
                    found[np.uint64(words[place]), np.uint64(place - first), f] += gradient[row, f]
    return found
