"""What every model does. Document shares, confidence and sub-topics are built on top of it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, Self

import torch

from softnn.core.arrays import Array
from softnn.data.labels import Targets
from softnn.text.corpus import Corpus


@dataclass
class State:
    """All that a part needs to be built again: values that JSON can hold, and named arrays."""

    values: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, Array] = field(default_factory=dict)

    def put(self, prefix: str, arrays: dict[str, Array]) -> None:
        self.arrays |= {f"{prefix}/{name}": array for name, array in arrays.items()}

    def get(self, prefix: str) -> dict[str, Array]:
        return {
            name.removeprefix(f"{prefix}/"): array
            for name, array in self.arrays.items()
            if name.startswith(f"{prefix}/")
        }


class Trial(NamedTuple):
    """A model's answers for documents that it was not fitted to, beside the truth."""

    corpus: Corpus
    sentence_shares: Array
    true_shares: Array  # (n_docs, n_classes)
    is_real: bool  # and not a generated mixture


class Model(Protocol):
    classes: list[Any]

    def fit(self, corpus: Corpus, targets: Targets | None) -> list[Trial]:
        """Learn, and set `classes`. The trials, if there are any, calibrate the confidence."""

    def sentence_shares(self, corpus: Corpus) -> Array:
        """(n_sentences, n_classes). A row sums to 1, or is all zeros where nothing is known."""

    def state(self) -> State: ...

    @classmethod
    def from_state(cls, state: State, device: torch.device) -> Self: ...
