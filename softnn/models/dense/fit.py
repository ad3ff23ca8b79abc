"""Fitting two heads on sentence vectors: a linear discriminant, and a small network."""

import numpy as np
import torch

from softnn.core.arrays import Array, take_rows
from softnn.models.dense.evidence import DenseEvidence, document_vectors, network_scores
from softnn.models.weights import Adam, dense, to_device
from softnn.text.corpus import Corpus

_MOST_ROWS = 200_000
_HIDDEN = 256
_BATCH = 128
_RATE, _DECAY, _DROPOUT = 0.01, 0.3, 0.4
_NOISE = 1.0  # of a vector's length
_SHRINKAGE = 3.0


class DenseTrainer:
    """Each sentence takes its document's labels, and so does the document's own vector."""

    def __init__(
        self, corpus: Corpus, vectors: Array, weights: Array, device: torch.device
    ) -> None:
        self.corpus, self.vectors, self.device = corpus, vectors, device
        self.weights = weights

    def fit(self, docs: Array, shares: Array, rng: np.random.Generator) -> DenseEvidence:
        """`shares` are those of all documents."""
        corpus, shares = self.corpus, shares.astype(np.float32)
        docs = rng.permutation(docs)
        sizes = np.diff(corpus.sentence_offsets)[docs]
        docs = docs[: np.searchsorted(np.cumsum(sizes + 1), _MOST_ROWS) + 1]
        sentences, offsets = take_rows(corpus.sentence_offsets, docs)
        vectors, words = self.vectors[sentences], corpus.word_counts[sentences]
        wholes = document_vectors(vectors, words, offsets)
        owner = corpus.sentence_docs[sentences]
        # A long document counts more than a short one, but not in proportion.
        parts = np.sqrt(np.minimum(words, 20))
        parts /= np.repeat(
            np.add.reduceat(parts, offsets[:-1]) / np.diff(offsets) ** 0.4, np.diff(offsets)
        )
        rows = np.vstack([vectors, wholes.astype(vectors.dtype)])
        owner = np.concatenate([owner, docs])
        weights = np.concatenate([parts, np.full(len(docs), 0.5)]) * self.weights[owner]
        mean = wholes.mean(axis=0)
        found = self._network(rows, mean, shares, owner, weights, len(docs), rng)
        found |= _discriminant(wholes - mean, shares[docs] * self.weights[docs, None])
        return DenseEvidence(to_device(found | {"mean": mean}, self.device))

    def _network(
        self,
        rows: Array,
        mean: Array,
        shares: Array,
        owner: Array,
        weights: Array,
        n_docs: int,
        rng: np.random.Generator,
    ) -> dict[str, Array]:
        d, n_classes = rows.shape[1], shares.shape[1]
        start = {
            "hidden": dense(d, _HIDDEN, rng, d**0.5 * 0.5),
            "hidden_bias": np.zeros(_HIDDEN),
            "out": np.zeros((n_classes, _HIDDEN)),
            "direct": np.zeros((n_classes, d)),
            "bias": np.zeros(n_classes),
        }
        network = to_device(start, self.device)
        n_steps = int(np.clip(18 * np.sqrt(n_docs), 60, 2500))
        optimiser = Adam(network, _RATE, n_steps, _DECAY)
        as_tensor = network["bias"].detach().new_tensor
        prior = np.bincount(owner, weights, len(shares)) @ shares
        log_prior = as_tensor(np.log(prior / prior.sum() + 1e-9))
        # Drawing new noise for each step would cost more than the step.
        noise = as_tensor(rng.normal(-mean, _NOISE / d**0.5, (8 * _BATCH, d)))
        kept = as_tensor((rng.random((8 * _BATCH, _HIDDEN)) > _DROPOUT) / (1 - _DROPOUT))
        for batch in rng.choice(len(rows), (n_steps, _BATCH), p=weights / weights.sum()):
            some = slice(first := rng.integers(7 * _BATCH), first + _BATCH)
            inputs, truth = as_tensor(rows[batch]), as_tensor(shares[owner[batch]])
            scores = network_scores(network, inputs + noise[some], kept[some])
            logs = (scores + log_prior).log_softmax(1)
            optimiser.step(-(logs * truth).sum() / _BATCH)
        return {name: tensor.detach().cpu().numpy() for name, tensor in network.items()}


def _discriminant(centred: Array, mass: Array) -> dict[str, Array]:
    """Linear discriminant analysis. The fewer the rows, the rounder the covariance is kept."""
    sizes, d = mass.sum(axis=0), centred.shape[1]
    means = mass.T @ centred / (sizes[:, None] + 0.5)
    scatter = (centred.T * mass.sum(axis=1)) @ centred - (means.T * sizes) @ means
    roundness = (np.trace(scatter) / d + 1e-6) * _SHRINKAGE * (0.03 + d / sizes.sum())
    directions = np.linalg.solve((scatter + roundness * np.eye(d)) / sizes.sum(), means.T).T
    return {"discriminant": directions, "discriminant_bias": -(directions * means).sum(axis=1) / 2}
