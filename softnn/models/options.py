"""The options of each model, with their defaults. `conf/` repeats them, and a test compares."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

from softnn.core.errors import InputError, check_choice, check_count, check_seed

if TYPE_CHECKING:
    import torch


@dataclass(frozen=True)
class CorpusEmbeddingOptions:
    dimensions: int = 128

    def __post_init__(self) -> None:
        check_count("embedding.dimensions", self.dimensions, most=1024)


@dataclass(frozen=True)
class LinearOptions:
    context: bool = True
    folds: int = 5

    def __post_init__(self) -> None:
        if not isinstance(self.context, bool):
            raise InputError(f"model.context must be true or false, not {self.context!r}.")
        check_count("model.folds", self.folds, least=2, most=20)


@dataclass(frozen=True)
class CnnOptions(LinearOptions):
    filters: int = 128
    epochs: int | str = "auto"  # at most: training stops when the held-out loss stops falling

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("model.filters", self.filters, most=2048)
        if self.epochs != "auto":
            check_count("model.epochs", self.epochs)


@dataclass(frozen=True)
class ClusterOptions:
    n_topics: int | str = "auto"

    def __post_init__(self) -> None:
        if self.n_topics != "auto":
            check_count("model.n_topics", self.n_topics, least=2, most=200)


@dataclass(frozen=True)
class Settings:
    """What every model is told."""

    device: "torch.device"
    seed: int | None = 0
    embedding: CorpusEmbeddingOptions = CorpusEmbeddingOptions()


MODEL_OPTIONS: dict[str, type] = {
    "cnn": CnnOptions,
    "linear": LinearOptions,
    "clusters": ClusterOptions,
}
EMBEDDING_OPTIONS: dict[str, type] = {"corpus": CorpusEmbeddingOptions}


UNSUPERVISED = ("clusters",)


def check_model_options(
    model: str,
    options: Mapping[str, Any] | None,
    embedding: str | None,
    embedding_options: Mapping[str, Any] | None,
    seed: int | None,
) -> tuple[Any, CorpusEmbeddingOptions]:
    """The options of the model and of the embedding, with their defaults filled in."""
    if seed is not None:
        check_seed(seed)
    return (
        _build("model", model, MODEL_OPTIONS, options),
        _build("embedding", embedding or "corpus", EMBEDDING_OPTIONS, embedding_options),
    )


def _build(what: str, name: str, known: dict[str, type], given: Mapping[str, Any] | None) -> Any:
    check_choice(what, name, known)
    for option in given or {}:
        check_choice(f"An option of {what}={name}", option, [f.name for f in fields(known[name])])
    return known[name](**given or {})
