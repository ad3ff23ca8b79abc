"""Training the CNN on sentences that take their document's labels."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from softnn.core.arrays import Array, owners, ranges
from softnn.core.device import mixed_precision, prepared, sent
from softnn.core.progress import announce
from softnn.data.labels import Targets
from softnn.embeddings.corpus import corpus_vectors
from softnn.embeddings.vectors import WordEncoder
from softnn.models.cnn.evidence import CnnEvidence
from softnn.models.cnn.network import BLANK, classify, new_weights, pack, pool_documents
from softnn.models.linear.terms import Terms
from softnn.models.weights import Adam, to_device
from softnn.text.corpus import count_matrix
from softnn.text.tfidf import document_counts, inverse_frequency

_MOST_WORDS = 50_000
_SENTENCES_OF_A_DOC = 10
_DOCS_IN_AN_EPOCH = 20_000  # a larger corpus gives each epoch a new sample
_DOCS_TO_CHECK = 1000
_PATIENCE = 3
_WORD_DROPOUT, _FEATURE_DROPOUT = 0.25, 0.3
_RATE, _DECAY = 0.004, 0.05


@dataclass(frozen=True)
class CnnTrainer:
    terms: Terms
    stems: Array  # the hash of each
    outside: WordEncoder | None
    targets: Targets
    doc_weights: Array
    dimensions: int
    filters: int
    device: torch.device
    rng: np.random.Generator

    def fit(self, held_out: Array, epochs: int) -> tuple[CnnEvidence, list[float]]:
        """Train on all but the mask `held_out`, and keep the epoch that does best on it.

        Returns the held-out loss after each epoch too.
        """
        usable = self.targets.labelled & self.terms.corpus.has_text
        docs = np.flatnonzero(usable & ~held_out)
        checks = self.rng.permutation(np.flatnonzero(usable & held_out))[:_DOCS_TO_CHECK]
        cnn = best = self._untrained(~held_out)
        rows = cnn.token_rows(self.terms.stems)
        per_epoch = min(len(docs), _DOCS_IN_AN_EPOCH)
        n_batches = -(-per_epoch // int(np.clip(per_epoch // 100, 12, 32)))
        optimiser = Adam(cnn.weights, _RATE, epochs * n_batches, _DECAY)
        losses: list[float] = []
        for _ in range(epochs):
            batches = np.array_split(self.rng.permutation(docs)[:per_epoch], n_batches)
            for batch in prepared(
                partial(self._batch, cnn, rows, training=True), batches, self.device
            ):
                announce("Training the CNN", optimiser.done, optimiser.n_steps)
                optimiser.step(_loss(cnn, batch))
            with torch.no_grad():
                parts = [checks[at : at + 32] for at in range(0, len(checks), 32)]
                total = float(
                    sum(len(part) * _loss(cnn, self._batch(cnn, rows, part)) for part in parts)
                )
            losses.append(total / max(len(checks), 1))
            if losses[-1] <= min(losses):
                best = replace(cnn, weights={k: v.detach().clone() for k, v in cnn.weights.items()})
            elif len(losses) - np.argmin(losses) > _PATIENCE:
                break
        return best, losses

    def _untrained(self, docs: Array) -> CnnEvidence:
        """Word vectors stay fixed: learning them too overfits. Unlabelled texts shape them."""
        offsets = self.terms.corpus.doc_token_offsets
        counts = count_matrix(self.terms.stems, offsets, len(self.stems))[docs]
        doc_counts = document_counts(counts)
        n_shared = max(1, np.count_nonzero(doc_counts >= 2))
        kept = np.sort(np.argsort(-doc_counts, kind="stable")[: min(n_shared, _MOST_WORDS)])
        wanted = min(self.dimensions, counts.shape[0] // 4 + 1)
        vectors = corpus_vectors(counts[:, kept], wanted, self.rng)
        rarity = inverse_frequency(doc_counts[kept], counts.shape[0])
        rarity /= rarity.max()
        vectors *= np.sqrt(vectors.shape[1] * rarity[:, None]) / 2
        if self.outside:  # side by side, so a word that it lacks still has its corpus vector
            rows = self.outside.rows(self.stems[kept])[:, None]
            outside = self.outside.vectors[rows[:, 0]] * (rows >= 0)
            vectors = np.hstack(
                [vectors, outside * np.sqrt(outside.shape[1] * rarity[:, None]) / 3]
            )
        stem_rows = np.full(len(self.stems), BLANK, np.int32)
        stem_rows[kept] = 1 + np.arange(len(kept))
        words = {"vectors": np.pad(vectors, ((1, 0), (0, 0))), "rarity": np.pad(rarity, (1, 0))}
        weights = new_weights(vectors.shape[1], self.filters, len(self.targets.classes), self.rng)
        return CnnEvidence(
            stem_rows, to_device(words, self.device), to_device(weights, self.device)
        )

    def _batch(
        self, cnn: CnnEvidence, rows: Array, docs: Array, training: bool = False
    ) -> "_Batch":
        corpus, rng = self.terms.corpus, self.rng
        starts = corpus.sentence_offsets[docs]
        available = corpus.sentence_offsets[docs + 1] - starts
        taken = np.minimum(available, _SENTENCES_OF_A_DOC)
        skipped = rng.integers(available - taken + 1) if training else 0
        sentences, offsets = ranges(starts + skipped, taken)
        packed = pack(rows, corpus.token_offsets, sentences)
        kept: Array = np.ones(1, np.float32)
        if training:
            packed.rows[rng.random(len(packed.rows)) < _WORD_DROPOUT] = BLANK
            noise = rng.random((len(sentences), cnn.weights["classes"].shape[1]), np.float32)
            kept = (noise > _FEATURE_DROPOUT) / np.float32(1 - _FEATURE_DROPOUT)
        labels = (self.targets.shares[docs], self.doc_weights[docs], self.log_prior)
        arrays = (kept, owners(offsets), *(values.astype(np.float32) for values in labels))
        return _Batch(packed.on(self.device), *(sent(array, self.device) for array in arrays))

    @cached_property
    def log_prior(self) -> Array:
        return np.log(self.doc_weights @ self.targets.shares / self.doc_weights.sum() + 1e-9)


class _Batch(NamedTuple):
    packed: list[Tensor]
    kept: Tensor  # the dropout mask
    owner: Tensor  # the document of each sentence
    shares: Tensor
    weights: Tensor
    log_prior: Tensor


def _loss(cnn: CnnEvidence, batch: _Batch) -> Tensor:
    packed, kept, owner, shares, weights, log_prior = batch
    with mixed_precision(shares.device):
        scores, lengths = classify(cnn.weights, cnn.words, packed, kept)
    scores, n_docs = scores.float(), len(shares)
    # With the prior added here, the scores themselves are free of it.
    logs = (scores + log_prior).log_softmax(1)
    doc_logs = (pool_documents(scores, lengths, owner, n_docs) + log_prior).log_softmax(1)
    # A sentence may be about any one of its document's topics.
    fits = (logs + (shares[owner] + 1e-12).log()).logsumexp(1)
    parts = lengths[:, 0] / scores.new_zeros(n_docs).index_add(0, owner, lengths[:, 0])[owner]
    doc_fits = (shares * doc_logs).sum(1)
    return -((parts * weights[owner]) @ fits + weights @ doc_fits / 2) / n_docs
