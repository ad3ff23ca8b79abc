"""The CNN as a source of evidence. It learns from sentences that take their document's labels."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from softnn.core.arrays import Array, batches, owners, ranges
from softnn.core.device import mixed_precision, one_torch_thread, prepared, sent
from softnn.data.labels import Targets
from softnn.embeddings.corpus import corpus_vectors
from softnn.embeddings.vectors import WordEncoder
from softnn.models.protocol import Curve
from softnn.models.state import State
from softnn.models.two_stage.evidence.cnn.network import (
    BLANK,
    Packed,
    SentenceCnn,
    pool_documents,
    sum_runs,
)
from softnn.models.two_stage.evidence.source import Evidence, Scores, TrainingSet
from softnn.models.two_stage.layers import arrays_of, load_arrays
from softnn.models.two_stage.settings import CnnSettings
from softnn.models.two_stage.terms import Terms
from softnn.models.two_stage.training import Loss, train
from softnn.text.tfidf import document_counts, inverse_frequency

_TOKENS_AT_A_TIME = {"cpu": 4096, "cuda": 1 << 18}
_MOST_WORDS = 50_000
_DOCS_IN_AN_EPOCH = 20_000  # a larger corpus gives each epoch a new sample
_DOCS_TO_VALIDATE = 1000
_SMALL_CORPUS = 4000  # texts; up to here every row counts, and batches are too small for threads
_CORPUS_SCALE, _OUTSIDE_SCALE = 1 / 2, 1 / 3  # of the two kinds of word vectors


class _Batch(NamedTuple):
    packed: Packed
    docs: Tensor  # of each sentence
    starts: Tensor  # each document's first sentence
    shares: Tensor
    weights: Tensor


@dataclass(frozen=True, eq=False)
class CnnEvidence(Evidence):
    stem_rows: Array  # (n_stems,) each stem's row in the word table
    network: SentenceCnn
    settings: CnnSettings
    losses: list[float]  # held-out, after each epoch

    is_late = True

    @classmethod
    def fit(cls, data: TrainingSet, rng: np.random.Generator) -> Self:
        settings, docs, device = data.settings.cnn, data.docs, data.runtime.device
        stem_rows, vectors, idf = _word_table(data, rng)
        n_classes, own_rng = len(data.targets.classes), rng.spawn(1)[0]  # a thread may draw batches
        network = SentenceCnn(vectors, idf, n_classes, settings, own_rng).to(device)
        rows, corpus = np.append(stem_rows, BLANK)[data.terms.stems], data.terms.corpus
        n_epochs, batch_size = settings.schedule(len(docs))
        n_batches = -(-min(len(docs), _DOCS_IN_AN_EPOCH) // batch_size)

        def batch_of(targets: Targets, docs: Array) -> _Batch:
            starts, sizes = corpus.sentence_offsets[docs], np.diff(corpus.sentence_offsets)[docs]
            taken = np.minimum(sizes, settings.sentences_per_text)
            sentences, offsets = ranges(starts + rng.integers(sizes - taken + 1), taken)
            packed = network.pack(rows, corpus.token_offsets, sentences)
            labels = (array[docs].astype(np.float32) for array in (targets.shares, data.weights))
            return _Batch(
                packed, *(sent(a, device) for a in (owners(offsets), offsets[:-1], *labels))
            )

        def epoch() -> Iterator[_Batch]:
            parts = np.array_split(rng.permutation(docs)[:_DOCS_IN_AN_EPOCH], n_batches)
            return prepared(partial(batch_of, data.targets), parts, device)

        validation = []
        if data.validation:
            checks = rng.permutation(np.flatnonzero(data.validation.labelled))[:_DOCS_TO_VALIDATE]
            parts = np.array_split(checks, -(-len(checks) // batch_size))
            validation = [batch_of(data.validation, part) for part in parts]
        log_prior = np.log(data.targets.prior(data.weights), dtype=np.float32)
        loss = partial(_loss, network, sent(log_prior, device))
        epochs = (epoch() for _ in range(n_epochs))
        with one_torch_thread() if len(docs) <= _SMALL_CORPUS else nullcontext():
            losses = train(network, loss, epochs, n_epochs * n_batches, settings, "CNN", validation)
        return cls(stem_rows, network, settings, losses)

    def refit(self, data: TrainingSet, rng: np.random.Generator) -> Self:
        if len(data.docs) > _SMALL_CORPUS:
            return self
        settings = replace(
            data.settings, cnn=replace(self.settings, epochs=1 + int(np.argmin(self.losses)))
        )
        return replace(self.fit(data._replace(settings=settings), rng), losses=self.losses)

    @torch.no_grad()
    def score(self, terms: Terms) -> Scores:
        rows, offsets = np.append(self.stem_rows, BLANK)[terms.stems], terms.corpus.token_offsets
        parts = [
            self.network(self.network.pack(rows, offsets, np.arange(*run)))
            for run in batches(offsets, _TOKENS_AT_A_TIME[self.network.idf.device.type])
        ]
        scores, lengths = (torch.cat(column).cpu() for column in zip(*parts, strict=True))
        docs = pool_documents(scores, lengths, torch.from_numpy(terms.corpus.sentence_offsets[:-1]))
        return Scores(("network",), scores.numpy()[:, None], docs.numpy()[:, None])

    def curves(self) -> list[Curve]:
        return [Curve("The CNN", "epoch", "held-out loss", self.losses)]

    def state(self) -> State:
        state = State({"settings": asdict(self.settings), "losses": self.losses})
        state.arrays["stem_rows"] = self.stem_rows
        state.put("network", arrays_of(self.network))
        return state

    @classmethod
    def from_state(cls, state: State, device: torch.device) -> Self:
        arrays, settings = state.get("network"), CnnSettings(**state.values["settings"])
        n_classes = len(arrays["classify.bias"])
        network = SentenceCnn(arrays["vectors"], arrays["idf"], n_classes, settings)
        load_arrays(network, arrays, device)
        return cls(state.arrays["stem_rows"], network, settings, state.values["losses"])


def _word_table(data: TrainingSet, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """Each stem's row, and each row's vector and idf. Unlabelled texts shape them too."""
    stems = data.terms.lexicon.stems
    counts = data.terms.counts[:, : len(stems)]
    counts = counts[~data.validation.labelled] if data.validation else counts
    doc_counts = document_counts(counts)
    n_shared = max(1, np.count_nonzero(doc_counts >= 2))
    kept = np.sort(np.argsort(-doc_counts, kind="stable")[: min(n_shared, _MOST_WORDS)])
    idf = inverse_frequency(doc_counts[kept], counts.shape[0])
    idf /= idf.max()
    dimensions = min(data.runtime.embedding.dimensions, counts.shape[0] // 4 + 1)
    kinds = [_CORPUS_SCALE * corpus_vectors(counts[:, kept], dimensions, rng)]
    if isinstance(data.encoder, WordEncoder):  # beside them, so a word that it lacks has a vector
        rows = data.encoder.rows(stems[kept])
        kinds.append(_OUTSIDE_SCALE * data.encoder.vectors[rows] * (rows >= 0)[:, None])
    vectors = np.hstack([kind * np.sqrt(kind.shape[1] * idf[:, None]) for kind in kinds])
    stem_rows = np.full(len(stems), BLANK, np.int32)
    stem_rows[kept] = 1 + np.arange(len(kept))
    return stem_rows, np.pad(vectors, ((1, 0), (0, 0))), np.pad(idf, (1, 0))


def _loss(network: SentenceCnn, log_prior: Tensor, batch: _Batch) -> Loss:
    packed, docs, starts, shares, weights = batch
    with mixed_precision(shares.device):
        scores, lengths = network(packed)
    scores = scores.float()
    # With the prior added here, the scores themselves are free of it.
    logs = (scores + log_prior).log_softmax(1)
    # A sentence may be about any one of its document's topics.
    fits = (logs + (shares[docs] + 1e-12).log()).logsumexp(1)
    parts = (lengths / sum_runs(lengths, starts)[docs])[:, 0]
    return -(parts * weights[docs]) @ fits, len(shares)
