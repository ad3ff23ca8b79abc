"""Applying the heads to the vectors of sentences and of whole documents."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import linear

from softnn.core.arrays import Array
from softnn.core.linalg import unit_length
from softnn.models.weights import Weights

CHANNELS = ("discriminant", "network")


def document_vectors(vectors: Array, word_counts: Array, sentence_offsets: Array) -> Array:
    """Of length 1. A long sentence counts more, but not in proportion."""
    offsets = sentence_offsets - sentence_offsets[0]
    weights = np.sqrt(np.minimum(word_counts, 40), dtype=np.float32)
    pool = sparse.csr_array((weights, np.arange(len(vectors)), offsets))
    pool.resize(len(offsets) - 1, len(vectors))
    return unit_length(pool @ vectors.astype(np.float32))


def network_scores(weights: Weights, centred: Tensor, kept: Tensor | float = 1.0) -> Tensor:
    hidden = linear(centred, weights["hidden"], weights["hidden_bias"]).relu() * kept
    return linear(hidden, weights["out"], weights["bias"]) + linear(centred, weights["direct"])


@dataclass(frozen=True, eq=False)
class DenseEvidence:
    weights: Weights

    @torch.no_grad()
    def score(self, vectors: Array) -> Array:
        """(n, n_channels, n_classes), free of the prior."""
        weights = self.weights
        centred = torch.from_numpy(vectors).to(weights["mean"].device).float() - weights["mean"]
        discriminant = linear(centred, weights["discriminant"], weights["discriminant_bias"])
        return torch.stack([discriminant, network_scores(weights, centred)], 1).cpu().numpy()
