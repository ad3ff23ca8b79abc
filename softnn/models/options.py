"""The options of each model, with their defaults. `conf/` repeats them, and a test compares."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

from softnn.core.errors import InputError, check_choice, check_count, check_flag
from softnn.embeddings.options import EMBEDDING_OPTIONS, CorpusOptions, EmbeddingOptions
from softnn.models.registry import model_class, model_names

if TYPE_CHECKING:
    import torch


@dataclass(frozen=True)
class LinearOptions:
    context: bool = True
    folds: int = 5

    def __post_init__(self) -> None:
        check_flag("model.context", self.context)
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
class DescriptionOptions(LinearOptions):
    descriptions: Any = None  # by default, the names of the labels


@dataclass(frozen=True)
class ClusterOptions:
    n_topics: int | str = "auto"

    def __post_init__(self) -> None:
        if self.n_topics != "auto":
            check_count("model.n_topics", self.n_topics, least=2, most=200)


@dataclass(frozen=True)
class DictionaryOptions(ClusterOptions):
    dictionaries: str | Path | Mapping[str, Any] | None = None
    keywords: int = 5000
    words: int = 150  # in a dictionary, at most
    nouns_only: bool = False  # and adjectives
    weights: str = "test_value"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("model.keywords", self.keywords, least=10, most=100_000)
        check_count("model.words", self.words)
        check_flag("model.nouns_only", self.nouns_only)
        check_choice("model.weights", self.weights, ("test_value", "equal"))


@dataclass(frozen=True)
class MarkemeOptions(ClusterOptions):
    lengths: str = "global"
    min_frequency: int = 6
    min_skewness: float | str = "auto"
    max_features: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("model.lengths", self.lengths, ("global", "local"))
        check_count("model.min_frequency", self.min_frequency)
        if self.min_skewness != "auto" and not isinstance(self.min_skewness, Real):
            raise InputError(
                f"model.min_skewness must be a number or auto, not {self.min_skewness!r}."
            )
        if self.max_features is not None:
            check_count("model.max_features", self.max_features, least=2)


@dataclass(frozen=True)
class Settings:
    """What every built-in model is told."""

    device: "torch.device"
    seed: int | None = 0
    embedding: EmbeddingOptions = CorpusOptions()  # noqa: RUF009


MODEL_OPTIONS: dict[str, type] = {
    "cnn": CnnOptions,
    "linear": LinearOptions,
    "descriptions": DescriptionOptions,
    "clusters": ClusterOptions,
    "dictionaries": DictionaryOptions,
    "markemes": MarkemeOptions,
}
_WITH_EMBEDDING = ("cnn", "linear", "descriptions")


def needs_labels(model: str) -> bool:
    return model in ("cnn", "linear")


def ignores_labels(model: str, options: Mapping[str, Any]) -> bool:
    """These name their own topics. Asking for a number of topics means: find them."""
    return model == "clusters" or (
        model in MODEL_OPTIONS
        and (options.get("n_topics", "auto") != "auto" or options.get("dictionaries") is not None)
    )


def usual_embedding(model: str) -> str:
    return "pretrained" if model == "descriptions" else "corpus"


def check_precision(precision: Any) -> None:
    if precision is not None and not (isinstance(precision, Real) and 0 < float(precision) < 1):
        raise InputError(
            f"uncertain.precision must be between 0 and 1, such as 0.9, not {precision!r}."
        )


def check_model_options(
    model: str,
    options: Mapping[str, Any] | None,
    embedding: str | None,
    embedding_options: Mapping[str, Any] | None,
) -> tuple[Any, EmbeddingOptions]:
    """The options of the model and of the embedding. For a user's own model, the model itself."""
    if model not in MODEL_OPTIONS:
        check_choice("model", model, model_names())
    embedding = embedding or usual_embedding(model)
    check_choice("embedding", embedding, EMBEDDING_OPTIONS)
    vectors = _build(f"embedding={embedding}", EMBEDDING_OPTIONS[embedding], embedding_options)
    if model == "descriptions" and embedding != "pretrained":
        raise InputError("model=descriptions matches by meaning, so it needs embedding=pretrained.")
    if model not in _WITH_EMBEDDING and vectors != CorpusOptions():
        raise InputError(
            f"model={model} uses no embedding. Leave it out, or choose model=cnn or model=linear."
        )
    return _build(
        f"model={model}", MODEL_OPTIONS.get(model) or model_class(model), options
    ), vectors


def _build(what: str, kind: Any, given: Mapping[str, Any] | None) -> Any:
    known = inspect.signature(kind).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in known.values()):
        for option in given or {}:
            check_choice(f"An option of {what}", option, list(known))
    return kind(**given or {})
