"""What every source of evidence does."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from scipy import sparse

from softnn.core.arrays import Array
from softnn.data.labels import Targets
from softnn.embeddings.build import Encoder
from softnn.models.protocol import Curve, Runtime
from softnn.models.state import State, restored, state_of
from softnn.models.two_stage.settings import TrainerSettings
from softnn.models.two_stage.terms import Terms
from softnn.text.corpus import Corpus

_MOST_MARKED, _MOST_CELLS = 200_000, 30_000_000  # sentences; sentences × classes


class TrainingSet(NamedTuple):
    """All the texts, with the labels of those that one fit may learn from."""

    terms: Terms
    targets: Targets
    weights: Array  # (n_docs,) less for near-copies
    encoder: Encoder | None
    settings: TrainerSettings
    runtime: Runtime
    # From highlights: (n_sentences, n_topics + 1), as in `sentence_labels`. Where the context stage
    # learns from those, "no topic" is the last class of `targets` too.
    sentences: sparse.csr_array | None = None
    kind: str = "labels"  # that leads the fit: or "codes", or "highlights"
    prepared: Any = None  # what this source's `prepare` gave

    @property
    def docs(self) -> Array:
        return np.flatnonzero(self.targets.labelled)

    def marked(self, rng: np.random.Generator) -> tuple[Array, Array, Array]:
        """The sentences that highlights label, or a sample of very many; their shares; weights."""
        assert self.sentences is not None
        rows = np.flatnonzero(np.diff(self.sentences.indptr))
        rows = np.sort(
            rng.permutation(rows)[: min(_MOST_MARKED, _MOST_CELLS // len(self.targets.classes))]
        )
        weights = self.weights[self.terms.corpus.sentence_docs[rows]].astype(np.float32)
        return rows, self.sentences[rows].toarray(), weights


class Wording(NamedTuple):
    """What the linear source tells the context stage, beside its scores."""

    lengths: Array  # (n_sentences,) of the tf-idf vectors: how much each says
    idf: Array


class Scores(NamedTuple):
    """A channel is one kind of score. Higher means likelier, and the scale does not matter."""

    channels: tuple[str, ...]
    sentences: Array  # (n_sentences, n_channels, n_classes)
    docs: Array  # (n_docs, n_channels, n_classes)
    wording: Wording | None = None

    @classmethod
    def of(cls, corpus: Corpus, **channels: Array) -> "Scores":
        """From (n_sentences, n_classes) for each channel. A document gets its sentences' mean."""
        words = corpus.by_document(corpus.word_counts)[:, None].clip(min=1)
        means = [corpus.by_document(one, corpus.word_counts) / words for one in channels.values()]
        docs = np.stack(means, 1, dtype=np.float32)
        return cls(tuple(channels), np.stack(list(channels.values()), 1, dtype=np.float32), docs)

    @classmethod
    def join(cls, parts: Sequence["Scores"]) -> "Scores":
        if len(parts) == 1:
            return parts[0]
        channels, sentences, docs, wording = zip(*parts, strict=True)
        return cls(sum(channels, ()), np.hstack(sentences), np.hstack(docs), wording[0])


class Evidence(ABC):
    """A source is fitted several times, each without some of the labels, and scores the others."""

    @classmethod
    def prepare(cls, data: TrainingSet, rng: np.random.Generator) -> Any:
        """Work that all the fits share. It gets every text, and no label."""
        return None

    @classmethod
    @abstractmethod
    def fit(cls, data: TrainingSet, rng: np.random.Generator) -> Self: ...

    @abstractmethod
    def score(self, terms: Terms) -> Scores:
        """`terms.corpus` may be a generated mixture, which has tokens but no `texts`."""

    @abstractmethod
    def state(self) -> State: ...

    @classmethod
    @abstractmethod
    def from_state(cls, state: State, device: torch.device) -> Self: ...

    def curves(self) -> list[Curve]:
        return []


def score_all(sources: dict[str, Evidence], terms: Terms) -> Scores:
    """Each channel is named for its source too, as in `linear/svm`."""
    return Scores.join(
        [
            scores._replace(channels=tuple(f"{name}/{own}" for own in scores.channels))
            for name, source in sources.items()
            for scores in [source.score(terms)]
        ]
    )


class RecordedEvidence(Evidence):
    """A dataclass of arrays and settings, which is all that there is to save."""

    def state(self) -> State:
        return state_of(self)

    @classmethod
    def from_state(cls, state: State, device: torch.device) -> Self:
        return restored(state, cls)
