"""The CNN as a source of evidence."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from itertools import islice
from typing import NamedTuple, Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from softnn.core.arrays import Array, batches
from softnn.core.device import mixed_precision, one_torch_thread, sent
from softnn.embeddings.distilled import StaticEncoder
from softnn.models.protocol import Curve
from softnn.models.state import State, restored, state_of
from softnn.models.two_stage.evidence.cnn.network import Convolution, SentenceCnn, Sentences
from softnn.models.two_stage.evidence.cnn.teaching import teach
from softnn.models.two_stage.evidence.cnn.words import WordTable
from softnn.models.two_stage.evidence.noisy_or import Bags
from softnn.models.two_stage.evidence.sentence_linear import shared_parts
from softnn.models.two_stage.evidence.source import Evidence, Scores, TrainingSet
from softnn.models.two_stage.layers import arrays_of, load_arrays
from softnn.models.two_stage.settings import CnnSettings
from softnn.models.two_stage.terms import Terms
from softnn.models.two_stage.training import Loss, shuffled_batches, train

_TOKENS_AT_A_TIME = {"cpu": 1 << 16, "cuda": 1 << 18}
_LEAST_SQUARED_LENGTH = 0.5  # so that a sentence of common words says little

Batch = tuple[Array, Callable[[Tensor], Tensor]]  # sentences, and the loss of their scores


class _Prepared(NamedTuple):
    words: WordTable
    taught: Convolution | None


@dataclass(frozen=True, eq=False)
class CnnEvidence(Evidence):
    words: WordTable
    network: SentenceCnn
    settings: CnnSettings
    losses: list[float]

    @classmethod
    def prepare(cls, data: TrainingSet, rng: np.random.Generator) -> _Prepared:
        if isinstance(data.encoder, StaticEncoder) and data.encoder.teacher:
            with one_torch_thread():
                return _Prepared(*teach(data, rng))
        return _Prepared(WordTable.learn(data, rng), None)

    @classmethod
    def fit(cls, data: TrainingSet, rng: np.random.Generator) -> Self:
        (words, taught), settings, terms = data.prepared, data.settings.cnn, data.terms
        size, parts = words(terms).shape[1], shared_parts(data.targets.classes).T
        network = SentenceCnn(size, parts, False, settings, rng)
        if taught:
            network.convolve.load_state_dict(taught.state_dict())
        source, idf = cls(words, network.to(data.runtime.device), settings, []), words.idf
        idf = idf[words.rows(terms)]

        def loss(batch: Batch) -> Loss:
            rows, loss_of = batch
            with mixed_precision(data.runtime.device):
                scores = source._scores(terms, idf, rows)
            return loss_of(scores.float()), len(rows)

        lessons = _of_documents if data.kind == "labels" else _of_bags
        n_sentences, batches_of = lessons(data, rng)
        n_epochs, n_steps, batch_size = settings.schedule(n_sentences)
        stream = batches_of(batch_size)
        epochs = (islice(stream, n_steps) for _ in range(n_epochs))
        source.losses.extend(train(network, loss, epochs, n_epochs * n_steps, settings, "CNN"))
        return source

    def _scores(self, terms: Terms, idf: Array, rows: Array) -> Tensor:
        sentences, device = Sentences.of(terms.corpus, rows), self.network.parts.device
        vectors, means = self.words(terms)[sentences.words], None
        if self.network.reads_means:
            weights = idf[sentences.words][sentences.tokens]
            uses = sparse.csr_array((weights, *sentences[1:]), (len(rows), len(vectors)))
            means = sent(uses @ vectors / _lengths(weights, sentences.offsets)[:, None], device)
        return self.network(sent(vectors, device), sentences, means)

    @torch.no_grad()
    def score(self, terms: Terms) -> Scores:
        corpus, idf = terms.corpus, self.words.idf[self.words.rows(terms)]
        runs = batches(corpus.token_offsets, _TOKENS_AT_A_TIME[self.network.parts.device.type])
        scores = (
            torch.cat([self._scores(terms, idf, np.arange(*run)) for run in runs]).cpu().numpy()
        )
        # A document gets the scores that it would have as one long sentence.
        lengths = _lengths(idf[corpus.tokens], corpus.token_offsets)
        docs = corpus.by_document(scores, lengths)
        docs /= np.sqrt(corpus.by_document(lengths**2) + 1e-6)[:, None]
        return Scores(("network",), scores[:, None], docs[:, None])

    def curves(self) -> list[Curve]:
        return [Curve("The CNN", "epoch", "loss", self.losses)]

    def state(self) -> State:
        state = State({"settings": asdict(self.settings), "losses": self.losses})
        state.nest("words", state_of(self.words))
        state.put("network", arrays_of(self.network))
        return state

    @classmethod
    def from_state(cls, state: State, device: torch.device) -> Self:
        arrays, settings = state.get("network"), CnnSettings(**state.values["settings"])
        size = arrays["convolve.layers.0.weight"].shape[1]
        reads_means = arrays["classify.weight"].shape[1] > settings.filters * len(settings.widths)
        network = SentenceCnn(size, arrays["parts"], reads_means, settings)
        load_arrays(network, arrays, device)
        words = restored(state.part("words"), WordTable)
        return cls(words, network, settings, state.values["losses"])


def _lengths(idf: Array, offsets: Array) -> Array:
    """Of each sentence as a tf-idf vector, from the idf of each token."""
    squares = np.diff(np.append(0, np.cumsum(idf.astype(float) ** 2))[offsets])
    return np.sqrt(squares + _LEAST_SQUARED_LENGTH, dtype=np.float32)


Lessons = tuple[float, Callable[[int], Iterator[Batch]]]  # an epoch's size; batches of a size


def _of_documents(data: TrainingSet, rng: np.random.Generator) -> Lessons:
    """A sentence may be about any one of its document's topics."""
    corpus, docs, device = data.terms.corpus, data.terms.corpus.sentence_docs, data.runtime.device
    parts = np.sqrt(corpus.word_counts)
    sizes = np.diff(corpus.sentence_offsets) ** data.settings.cnn.length_power
    uses = data.targets.labelled * data.weights * sizes / corpus.by_document(parts).clip(min=1e-6)
    uses = uses[docs] * parts
    # With the prior added here, the scores themselves are free of it.
    log_prior = sent(np.log(data.targets.prior(data.weights * sizes), dtype=np.float32), device)

    def batch(rows: Array) -> Batch:
        shares = sent(data.targets.shares[docs[rows]].astype(np.float32), device)
        return (
            rows,
            lambda scores: -(((scores + log_prior).softmax(1) * shares).sum(1) + 1e-12).log().sum(),
        )

    return uses.sum(), lambda size: map(batch, shuffled_batches(uses, size, rng))


def _of_bags(data: TrainingSet, rng: np.random.Generator) -> Lessons:
    """From highlights and sets of codes, with the noisy-or's loss."""
    bags = Bags.of(data)
    base, n_bags = torch.from_numpy(bags.base_logits()), len(bags.ticks)

    def batch(chosen: Array) -> Batch:
        own, rows = bags.take(chosen)
        return rows, lambda scores: own.loss(scores.cpu() + base)

    def batches_of(size: int) -> Iterator[Batch]:
        size = max(size * n_bags // max(bags.members.nnz, 1), 1)
        return map(batch, shuffled_batches(np.ones(n_bags), size, rng))

    return bags.members.nnz, batches_of
