"""What every model does. Document shares, confidence and sub-topics are built on top of it."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self

from softnn.core.arrays import Array
from softnn.data.labels import Targets
from softnn.models.state import State
from softnn.text.corpus import Corpus

if TYPE_CHECKING:
    import torch


class Trial(NamedTuple):
    """A model's answers for documents that it was not fitted to, beside the truth."""

    corpus: Corpus
    sentence_shares: Array
    true_shares: Array  # (n_docs, n_classes)
    is_real: bool = True  # and not a generated mixture
    margins: Array | None = None  # (n_docs, n_classes), from a model that has `label_margins`


class Model(Protocol):
    classes: list[Any]

    def fit(self, corpus: Corpus, targets: Targets | None) -> Iterable[Trial] | None:
        """Learn, and set `classes`. The trials, if there are any, calibrate the confidence."""

    def sentence_shares(self, corpus: Corpus) -> Array:
        """(n_sentences, n_classes). A row sums to 1, or is all zeros where nothing is known."""

    def state(self) -> State: ...

    @classmethod
    def from_state(cls, state: State, device: "torch.device") -> Self: ...
