"""What every model does, and what it may do too. All else is built once, on top of this."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self, runtime_checkable

import pandas as pd

from softnn.core.arrays import Array
from softnn.data.labels import Targets
from softnn.embeddings.options import CorpusOptions, EmbeddingOptions
from softnn.models.state import State

if TYPE_CHECKING:
    import torch

    from softnn.text.corpus import Corpus


@dataclass(frozen=True)
class Runtime:
    """What every built-in model is told, beside its own options."""

    device: "torch.device"
    seed: int | None = 0
    embedding: EmbeddingOptions = CorpusOptions()  # noqa: RUF009


class HeldOut(NamedTuple):
    """A model's predictions for documents that no part of it was fitted to, beside the truth."""

    corpus: "Corpus"
    sentence_shares: Array
    true_shares: Array  # (n_docs, n_classes)
    is_real: bool = True  # and not a generated mixture
    margins: Array | None = None  # as in `Output`


Trial = HeldOut  # its public name


class Model(Protocol):
    classes: list[Any]

    def fit(self, corpus: "Corpus", targets: Targets | None) -> Iterable[HeldOut] | None:
        """Learn, and set `classes`. Any held-out predictions calibrate the confidence."""

    def sentence_shares(self, corpus: "Corpus") -> Array:
        """(n_sentences, n_classes). A row sums to 1 less what has no topic, or 0 if unknown."""

    def state(self) -> State: ...

    @classmethod
    def from_state(cls, state: State, device: "torch.device") -> Self: ...


class Output(NamedTuple):
    sentence_shares: Array
    margins: Array | None = None  # (n_docs, n_classes) of any scale: higher for a topic in the text
    mentions: Array | None = None  # (n_docs, n_classes) a mask, by a rule of the model's own


class Curve(NamedTuple):
    title: str
    x: str
    y: str
    values: list[float]


class Editable(NamedTuple):
    """A YAML file that a person may change and pass back."""

    heading: str
    entries: Mapping[Any, Any]


class Extras(NamedTuple):
    files: Mapping[str, pd.DataFrame | Editable]  # by name, for the run folder
    columns: Mapping[str, Any] = {}  # for `shares.csv`
    notes: Sequence[str] = ()


@runtime_checkable
class HasOutput(Protocol):
    def output(self, corpus: "Corpus") -> Output:
        """Called in place of `sentence_shares`."""


@runtime_checkable
class HasVectors(Protocol):
    def sentence_vectors(self, corpus: "Corpus") -> Array | None:
        """Near for sentences that mean the same. Sub-topics and the review go by them."""


@runtime_checkable
class HasCurves(Protocol):
    def curves(self) -> list[Curve]:
        """How its training went, for the report and the tracker."""


@runtime_checkable
class HasExtras(Protocol):
    def extras(self, corpus: "Corpus", answers: pd.DataFrame) -> Extras:
        """What a training run on these texts should write too."""
