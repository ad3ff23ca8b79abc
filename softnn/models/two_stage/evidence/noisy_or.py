"""Evidence from sets of labels: a text has a label if any of its sentences has it.

A bag is a set of sentences with the labels that they hold. A text with its codes is one, and so is
a highlighted sentence, so one loss serves both. A sentence's rate for a label is softplus(logit),
and a bag lacks the label with the probability exp(-sum of its rates).
"""

from dataclasses import dataclass, replace
from itertools import cycle, islice
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn.functional import softplus

from softnn.core.arrays import Array
from softnn.core.jit import kernel
from softnn.core.linalg import leading_directions, unit_length
from softnn.core.products import product
from softnn.embeddings.pooling import document_vectors
from softnn.models.two_stage.evidence.source import RecordedEvidence, Scores, TrainingSet
from softnn.models.two_stage.settings import NoisyOrSettings
from softnn.models.two_stage.terms import Terms
from softnn.models.two_stage.training import Loss, train
from softnn.text.corpus import Corpus, count_matrix
from softnn.text.tfidf import binary, document_counts, inverse_frequency, row_lengths, scaled

_MOST_IN_A_BATCH, _MOST_CELLS = 50_000, 2_000_000  # sentences; sentences × labels
_MOST_TO_SAMPLE = 100_000  # sentences, for LSA and for how telling a term is
_SHORT_SENTENCE = 0.3  # of the mean length; a shorter one is not scaled up to length 1
_BIAS_SCALE = 0.4  # it starts near its value, and needs smaller steps


class Rows(NamedTuple):
    """Sentences as features. Pieces go through their words, which are far fewer."""

    terms: sparse.csr_array  # stems, pairs and words
    spelling: sparse.csr_array  # from those to stems, pairs and pieces
    dense: Array

    def take(self, rows: Array) -> "Rows":
        """With only the terms that these have."""
        terms = self.terms[rows]
        used = np.flatnonzero(document_counts(terms))
        return Rows(terms[:, used], self.spelling[used], self.dense[rows])


@dataclass(frozen=True, eq=False)
class Features:
    """These are learned with no labels."""

    idf: Array  # of stems, pairs and pieces; 0 for a term of one sentence
    floors: Array  # (3,) of the lengths of those
    axes: Array  # (n_stems, dimensions) of LSA, which stands in for an encoder
    centre: Array
    longest: int  # sentences in a training text; a longer one is read as one so long
    settings: NoisyOrSettings

    @classmethod
    def fit(cls, terms: Terms, settings: NoisyOrSettings, rng: np.random.Generator) -> Self:
        stems, pairs, words = terms.sentences
        by_piece = document_counts(words) @ binary(terms.word_pieces)
        counts = np.concatenate([document_counts(stems), document_counts(pairs), by_piece])
        idf = inverse_frequency(counts.clip(max=stems.shape[0]), stems.shape[0]) * (counts > 1)
        features = cls(
            idf,
            np.zeros(3, "f4"),
            np.zeros((stems.shape[1], 0), "f4"),
            idf[:0],
            int(terms.layout.size.max()),
            settings,
        )
        lengths = [np.sqrt(squares).mean() for squares in features._squares(terms)]
        features = replace(features, floors=_SHORT_SENTENCE * np.array(lengths, "f4") + 1e-6)
        if terms.vectors is None:
            rows = features._sparse(terms)[0][:, : stems.shape[1]]
            rows = (rows + terms.layout.previous @ rows / 2)[
                :: rows.shape[0] // _MOST_TO_SAMPLE + 1
            ]
            axes = leading_directions(rows, settings.lsa_dimensions, rng)[0]
            features = replace(features, axes=axes)
        dense = features._dense(terms, features._sparse(terms)[0])
        return replace(features, centre=dense.mean(axis=0))

    def _idfs(self, terms: Terms) -> list[Array]:
        return np.split(self.idf, np.cumsum([len(terms.lexicon.stems), len(terms.lexicon.pairs)]))

    def _squares(self, terms: Terms) -> list[Array]:
        stem_idf, pair_idf, piece_idf = self._idfs(terms)
        by_term = stem_idf**2, pair_idf**2, binary(terms.word_pieces) @ piece_idf**2
        return [rows @ squares for rows, squares in zip(terms.sentences, by_term, strict=True)]

    def _sparse(self, terms: Terms) -> tuple[sparse.csr_array, sparse.csr_array]:
        stem_idf, pair_idf, piece_idf = self._idfs(terms)
        weights = 1, self.settings.pair_weight, self.settings.piece_weight
        blocks = [
            scaled(rows, weight / np.sqrt(squares + floor**2), idf)
            for rows, weight, squares, floor, idf in zip(
                terms.sentences,
                weights,
                self._squares(terms),
                self.floors,
                (stem_idf, pair_idf, None),
                strict=True,
            )
        ]
        same = sparse.eye_array(len(stem_idf) + len(pair_idf), dtype=np.float32)
        pieces = scaled(binary(terms.word_pieces), None, piece_idf)
        return sparse.hstack(blocks, "csr"), sparse.block_diag([same, pieces], "csr")

    def _dense(self, terms: Terms, rows: sparse.csr_array) -> Array:
        settings, layout, meaning = self.settings, terms.layout, terms.vectors
        if meaning is None:
            meaning = settings.lsa_weight * unit_length(rows[:, : len(self.axes)] @ self.axes)
        lengths = np.column_stack(
            [np.log1p(terms.corpus.word_counts), np.log(layout.size.clip(max=self.longest))]
        )
        parts = (
            meaning,
            settings.position_weight * layout.position,
            settings.length_weight * lengths,
        )
        return np.hstack(parts, dtype=np.float32)

    def __call__(self, terms: Terms) -> Rows:
        rows, spelling = self._sparse(terms)
        return Rows(rows, spelling, self._dense(terms, rows) - self.centre)

    def of_names(self, data: TrainingSet) -> tuple[Array, Array]:
        """Fixed weights for the terms and the dense features: a label goes with its own name."""
        plain = list(map(str, data.targets.classes))
        names, settings = Corpus.from_texts(plain, data.terms.corpus.language), self.settings
        terms = data.terms.lexicon.read(names)
        stems, _, words = (binary(names.by_document(rows)) for rows in terms.sentences)
        stem_idf, pair_idf, piece_idf = self._idfs(terms)
        stems, pieces = (
            scaled(stems, None, stem_idf),
            scaled(binary(words @ terms.word_pieces), None, piece_idf),
        )
        blocks = [
            scaled(stems, 1 / row_lengths(stems)),
            sparse.csr_array((len(names), len(pair_idf)), dtype=np.float32),
            scaled(pieces, 1 / row_lengths(pieces) / max(settings.piece_weight, 1e-6)),
        ]
        dense = np.zeros((len(self.centre), len(names)), np.float32)
        if data.encoder and names.n_sentences:
            vectors = document_vectors(
                data.encoder(names), names.word_counts, names.sentence_offsets
            )
            vectors = (
                unit_length(vectors - vectors[names.has_text].mean(axis=0))
                * names.has_text[:, None]
            )
            dense[: vectors.shape[1]] = settings.name_vector * vectors.T
        return settings.name_words * sparse.hstack(blocks).T.toarray(order="C"), dense


class Bags(NamedTuple):
    members: sparse.csr_array  # (n_bags, n_sentences)
    ticks: Array  # (n_bags, n_classes)
    weights: Array  # (n_bags, n_classes) 0 where it is not known

    @classmethod
    def of(cls, data: Any) -> Self:
        """`data` has `terms`, `targets`, `weights` and `sentences`, as a `TrainingSet` does."""
        corpus, targets, k = data.terms.corpus, data.targets, len(data.targets.classes)
        coded, n = np.flatnonzero(targets.labelled & ~targets.is_marked), corpus.n_sentences
        labels = sparse.csr_array((n, k + 1)) if data.sentences is None else data.sentences
        marked, each = (
            np.flatnonzero(np.diff(labels.indptr)),
            sparse.eye_array(n, dtype="f4", format="csr"),
        )
        ticks = np.vstack([targets.shares[coded] > 0, labels[marked][:, :k].toarray() > 0])
        owners = np.append(coded, corpus.sentence_docs[marked])
        weights = np.repeat(data.weights[owners, None].astype(np.float32), k, axis=1)
        weights[: len(coded), labels.shape[1] - 1 :] = 0  # codes do not say what has no topic
        members = sparse.vstack([corpus.by_document(each)[coded], each[marked]], "csr")
        return cls(members, ticks.astype(np.float32), weights)

    def base_logits(self) -> Array:
        """With these in every sentence, each label is as common among the bags as it really is."""
        presence = ((self.ticks * self.weights).sum(axis=0) + 0.5) / (self.weights.sum(axis=0) + 1)
        rates = -np.log1p(-presence) * (len(self.ticks) + 1) / (self.members.nnz + 1)
        return np.log(rates, dtype=np.float32)

    def take(self, bags: Array | slice) -> tuple["Bags", Array]:
        """With only their own sentences, and which those are."""
        members = self.members[bags]
        used, columns = np.unique(members.indices, return_inverse=True)
        members = count_matrix(columns.astype(np.int32), members.indptr, len(used))
        return Bags(members, self.ticks[bags], self.weights[bags]), used

    def loss(self, logits: Tensor) -> Tensor:
        rates = SparseMap(self.members)(softplus(logits)).clamp(min=1e-7)
        ticks, weights = torch.from_numpy(self.ticks), torch.from_numpy(self.weights)
        return (weights * torch.where(ticks > 0, -torch.log(-torch.expm1(-rates)), rates)).sum()


class SparseMap:
    """matrix @ values. torch's sparse product would transpose the matrix at every step."""

    def __init__(self, matrix: sparse.csr_array) -> None:
        self.matrix, self.transposed = matrix, matrix.T.tocsr()

    def __call__(self, values: Tensor) -> Tensor:
        return _SparseProduct.apply(values, self)


class _SparseProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, values: Tensor, by: SparseMap) -> Tensor:
        context.transposed = by.transposed
        return torch.from_numpy(product(by.matrix, values.detach().numpy()))

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return torch.from_numpy(product(context.transposed, gradient.numpy())), None


class Batch(NamedTuple):
    bags: Bags
    terms: SparseMap  # these three are as in `Rows`
    spelling: SparseMap
    dense: Tensor
    fixed: Tensor  # the logits that the names and the base rates give


class NoisyOr(nn.Module):
    """What is learned, beside the names and the base rates. It is sparse, and stays on the CPU."""

    def __init__(self, n_terms: int, n_dense: int, n_classes: int) -> None:
        super().__init__()
        self.terms, self.dense, self.bias = (
            nn.Parameter(torch.zeros(n, n_classes)) for n in (n_terms, n_dense, 1)
        )

    def forward(self, batch: Batch) -> Tensor:
        by_terms = batch.terms(batch.spelling(self.terms))
        return by_terms + batch.dense @ self.dense + _BIAS_SCALE * self.bias + batch.fixed


@dataclass(frozen=True, eq=False)
class NoisyOrEvidence(RecordedEvidence):
    features: Features
    term_weights: Array
    dense_weights: Array
    bias: Array

    @classmethod
    def prepare(cls, data: TrainingSet, rng: np.random.Generator) -> tuple:
        features = Features.fit(data.terms, data.settings.noisy_or, rng)
        return features, features(data.terms), *features.of_names(data)

    @classmethod
    def fit(cls, data: TrainingSet, rng: np.random.Generator) -> Self:
        settings, bags = data.settings.noisy_or, Bags.of(data)
        features, rows, name_terms, name_dense = data.prepared
        (n_bags, k), base = bags.ticks.shape, bags.base_logits()
        freedom = _freedom(rows, bags, settings.telling)

        n_batches = min(n_bags, 1 + bags.members.nnz // min(_MOST_IN_A_BATCH, _MOST_CELLS // k))
        batches = []
        for chosen in np.array_split(rng.permutation(n_bags), max(n_batches, 1)):
            own, used = bags.take(chosen)
            part = rows.take(used)
            fixed = product(part.terms, product(part.spelling, name_terms))
            fixed += part.dense @ name_dense + base
            maps = SparseMap(part.terms), SparseMap(scaled(part.spelling, None, freedom))
            batches.append(Batch(own, *maps, torch.from_numpy(part.dense), torch.from_numpy(fixed)))
        network = NoisyOr(len(freedom), rows.dense.shape[1], k)
        ridge = (settings.ridge_with_vectors if data.encoder else settings.ridge) / len(batches)

        def with_ridge(gradient: Tensor) -> Tensor:
            """As a term of the loss, this would cost more than all the rest."""
            terms, against = network.terms.detach().numpy(), ridge * settings.against
            _add_ridge(gradient.numpy(), terms, np.float32(ridge), np.float32(against))
            return gradient

        def loss(batch: Batch) -> Loss:
            value = batch.bags.loss(network(batch)) + ridge / 2 * network.dense.square().sum()
            return value, max(len(batch.bags.ticks), 1)

        network.terms.register_hook(with_ridge)
        n_steps = max(settings.steps, settings.epochs * len(batches))
        train(network, loss, [islice(cycle(batches), n_steps)], n_steps, settings, "noisy-or")
        terms, dense, bias = (parameter.detach().numpy() for parameter in network.parameters())
        return cls(
            features,
            freedom[:, None] * terms + name_terms,
            dense + name_dense,
            base + _BIAS_SCALE * bias,
        )

    def score(self, terms: Terms) -> Scores:
        rows = self.features(terms)
        if self not in terms.word_tables:
            terms.word_tables[self] = product(rows.spelling, self.term_weights)
        logits = product(rows.terms, terms.word_tables[self]) + rows.dense @ self.dense_weights
        return Scores.of(terms.corpus, logit=logits + self.bias)


@kernel
def _add_ridge(gradient: Array, weights: Array, ridge: float, against: float) -> None:
    for term in range(len(weights)):
        for c in range(weights.shape[1]):
            weight = weights[term, c]
            gradient[term, c] += ridge * weight + against * min(weight, np.float32(0))


def _freedom(rows: Rows, bags: Bags, power: float) -> Array:
    """For each term, from its highest z-score with any label, given the lengths of the bags."""
    step = 1 + max(bags.members.nnz // _MOST_TO_SAMPLE, 0)
    present, ticks = binary(bags.members[::step] @ rows.terms @ rows.spelling), bags.ticks[::step]
    if not (len(ticks) and present.shape[1]):
        return np.ones(present.shape[1], np.float32)
    sizes, rates = np.log1p(np.diff(present.indptr))[:, None], ticks.mean(axis=0)
    sizes, left = sizes - sizes.mean(), ticks - rates
    left -= sizes * (sizes * left).sum(axis=0) / ((sizes**2).sum() + 1e-6)
    scores = (product(present.T.tocsr(), left) / np.sqrt(rates * (1 - rates) + 0.01)).max(axis=1)
    freedom = (0.5 + scores.clip(min=0) / np.sqrt(document_counts(present) + 1)) ** power
    return (freedom / freedom.mean()).astype(np.float32)
