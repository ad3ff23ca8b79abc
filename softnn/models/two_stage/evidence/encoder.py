"""Evidence from sentence vectors: a linear discriminant, and a small network."""

from dataclasses import asdict, dataclass
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from softnn.core.arrays import Array, normalise_rows, take_rows
from softnn.embeddings.pooling import document_vectors
from softnn.models.state import State
from softnn.models.two_stage.evidence.source import Evidence, Scores, TrainingSet
from softnn.models.two_stage.layers import Dropout, Linear, arrays_of, he_normal, load_arrays
from softnn.models.two_stage.settings import EncoderSettings
from softnn.models.two_stage.terms import Terms
from softnn.models.two_stage.training import Loss, train

_MOST_ROWS = 200_000
_FULL_SENTENCE = 20  # words; a longer one weighs no more
_NOISE_BATCHES = 8  # are drawn once: new noise for each step would cost more than the step


class EncoderHeads(nn.Module):
    """Both heads give scores that are free of the prior."""

    mean: Tensor

    def __init__(
        self,
        mean: Array,
        n_classes: int,
        settings: EncoderSettings,
        rng: np.random.Generator | None = None,
    ) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(mean, dtype=torch.float32))
        self.hidden, self.dropout = (
            Linear(len(mean), settings.width),
            Dropout(settings.dropout, rng),
        )
        self.out = Linear(settings.width, n_classes)
        self.direct = Linear(len(mean), n_classes, bias=False)
        self.discriminant = Linear(len(mean), n_classes).requires_grad_(False)
        if rng:
            he_normal(self.hidden, rng, gain=len(mean) ** 0.5 / 2)  # the inputs have length 1

    def network(self, centred: Tensor) -> Tensor:
        return self.out(self.dropout(self.hidden(centred).relu())) + self.direct(centred)

    def forward(self, vectors: Tensor) -> Tensor:
        centred = vectors.to(self.mean) - self.mean
        return torch.stack([self.discriminant(centred), self.network(centred)], 1)


@dataclass(frozen=True, eq=False)
class EncoderEvidence(Evidence):
    heads: EncoderHeads
    settings: EncoderSettings

    @classmethod
    def fit(cls, data: TrainingSet, rng: np.random.Generator) -> Self:
        settings = data.settings.encoder
        examples = _of_documents(data, rng) if data.sentences is None else _of_sentences(data, rng)
        rows, shares, owners, weights, units = examples
        mean, size = rows[units].mean(axis=0, dtype=np.float32), settings.batch_size
        heads = EncoderHeads(mean, shares.shape[1], settings, rng).to(data.runtime.device)
        as_tensor = heads.mean.new_tensor
        prior = normalise_rows(np.bincount(owners, weights, len(shares)) @ shares + 0.1)
        log_prior = as_tensor(np.log(prior))
        spread = settings.noise / len(mean) ** 0.5
        noise = as_tensor(rng.normal(-mean, spread, (_NOISE_BATCHES * size, len(mean))))

        def loss(batch: Array) -> Loss:
            inputs = as_tensor(rows[batch]) + noise[rng.integers(len(noise) - size) :][:size]
            logs = (heads.network(inputs) + log_prior).log_softmax(1)
            return -(logs * as_tensor(shares[owners[batch]])).sum(), size

        n_steps = settings.n_steps(len(rows[units]))
        batches = rng.choice(len(rows), (n_steps, size), p=weights / weights.sum())
        train(heads, loss, [batches], n_steps, settings, "encoder's head")
        found = _discriminant(
            rows[units] - mean,
            shares[owners[units]] * weights[units, None] / weights[units].max(),
            settings,
        )
        heads.discriminant.load_state_dict({name: as_tensor(a) for name, a in found.items()})
        return cls(heads, settings)

    @torch.no_grad()
    def score(self, terms: Terms) -> Scores:
        assert terms.vectors is not None
        corpus = terms.corpus
        wholes = document_vectors(terms.vectors, corpus.word_counts, corpus.sentence_offsets)
        sentences, docs = (self.heads(torch.from_numpy(v)).cpu() for v in (terms.vectors, wholes))
        return Scores(("discriminant", "network"), sentences.numpy(), docs.numpy())

    def state(self) -> State:
        return State(asdict(self.settings), arrays_of(self.heads))

    @classmethod
    def from_state(cls, state: State, device: torch.device) -> Self:
        settings = EncoderSettings(**state.values)
        heads = EncoderHeads(state.arrays["mean"], len(state.arrays["out.bias"]), settings)
        load_arrays(heads, state.arrays, device)
        return cls(heads, settings)


class _Examples(NamedTuple):
    rows: Array  # vectors
    shares: Array
    owners: Array  # the row of `shares` of each
    weights: Array
    units: slice  # the rows that were labelled as such


def _of_sentences(data: TrainingSet, rng: np.random.Generator) -> _Examples:
    assert data.terms.vectors is not None
    rows, shares, weights = data.marked(rng)
    return _Examples(
        data.terms.vectors[rows], shares, np.arange(len(rows)), weights.astype(float), slice(None)
    )


def _of_documents(data: TrainingSet, rng: np.random.Generator) -> _Examples:
    """Each sentence takes its document's labels, and so does the document's own vector."""
    assert data.terms.vectors is not None
    corpus, settings, docs = data.terms.corpus, data.settings.encoder, rng.permutation(data.docs)
    sizes = np.diff(corpus.sentence_offsets)[docs]
    n_docs = np.searchsorted(np.cumsum(sizes + 1), _MOST_ROWS) + 1
    docs, sizes = docs[:n_docs], sizes[:n_docs]
    sentences, offsets = take_rows(corpus.sentence_offsets, docs)
    vectors, words = data.terms.vectors[sentences], corpus.word_counts[sentences]
    parts = np.sqrt(np.minimum(words, _FULL_SENTENCE))
    parts /= np.repeat(np.add.reduceat(parts, offsets[:-1]) / sizes**settings.length_power, sizes)
    rows = np.vstack([vectors, document_vectors(vectors, words, offsets).astype(vectors.dtype)])
    owners = np.concatenate([corpus.sentence_docs[sentences], docs])
    weights = np.append(parts, np.full(len(docs), settings.document_weight)) * data.weights[owners]
    return _Examples(rows, data.targets.shares, owners, weights, slice(len(vectors), None))


def _discriminant(centred: Array, mass: Array, settings: EncoderSettings) -> dict[str, Array]:
    """Linear discriminant analysis. The fewer the rows, the rounder the covariance is kept."""
    sizes, d = mass.sum(axis=0), centred.shape[1]
    means = mass.T @ centred / (sizes[:, None] + 0.5)
    scatter = (centred.T * mass.sum(axis=1)) @ centred - (means.T * sizes) @ means
    shrinkage = settings.least_shrinkage + settings.shrinkage * d / sizes.sum()
    scatter += (np.trace(scatter) / d * shrinkage + 1e-6) * np.eye(d)
    directions = np.linalg.solve(scatter / sizes.sum(), means.T).T
    return {"weight": directions, "bias": -(directions * means).sum(axis=1) / 2}
