"""The options of each model, with their defaults. `conf/` repeats them, and a test compares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import Any

from softnn.core.errors import InputError, check_choice, check_count, check_flag
from softnn.data.entries import read_descriptions, read_dictionaries
from softnn.data.read import as_paths
from softnn.models.two_stage.settings import CnnSettings, TrainerSettings


@dataclass(frozen=True)
class ModelOptions:
    """What a run must know of any model's options."""

    @property
    def names_topics(self) -> bool:
        """Whether these options make the model use labels only for scoring."""
        return False

    @property
    def sources(self) -> Sequence[str]:
        """Of evidence, beside the linear one and the encoder."""
        return ()

    def typed_labels(self) -> dict[Any, list[str]]:
        """Labels that the options name, each with the words that were given for it."""
        return {}

    def input_files(self) -> list[Path]:
        return []


@dataclass(frozen=True)
class LinearOptions(ModelOptions):
    context: bool = True
    folds: int = 5
    evidence: Sequence[str] = ()  # sources of the user's own
    trainer: Any = TrainerSettings()  # or a mapping of what differs  # noqa: RUF009

    def __post_init__(self) -> None:
        check_flag("model.context", self.context)
        check_count("model.folds", self.folds, least=2, most=20)
        names = self.evidence if isinstance(self.evidence, list | tuple) else [self.evidence]
        object.__setattr__(self, "evidence", list(map(str, names)))
        if set(self.evidence) & {"linear", "encoder", "noisy_or", "sentence_linear"}:
            raise InputError(
                "model.evidence lists sources of your own. softnn picks its own by your labels."
            )
        if not isinstance(self.trainer, TrainerSettings):
            object.__setattr__(self, "trainer", TrainerSettings.of(self.trainer, "trainer"))
        if "cnn" not in self.sources and self.trainer.cnn != CnnSettings():
            raise InputError("trainer.cnn goes with model=cnn. Leave it out, or choose that model.")

    @property
    def sources(self) -> Sequence[str]:
        return self.evidence


@dataclass(frozen=True)
class CnnOptions(LinearOptions):
    filters: int | None = None  # these two are short for trainer.cnn's
    epochs: int | str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        given = {
            n: v for n, v in vars(self).items() if n in ("filters", "epochs") and v is not None
        }
        CnnSettings.of(given, "model")
        cnn = replace(self.trainer.cnn, **given)
        object.__setattr__(self, "trainer", replace(self.trainer, cnn=cnn))

    @property
    def sources(self) -> Sequence[str]:
        return [*super().sources, "cnn"]


@dataclass(frozen=True)
class DescriptionOptions(LinearOptions):
    descriptions: Any = None  # by default, the names of the labels

    def typed_labels(self) -> dict[Any, list[str]]:
        return {} if self.descriptions is None else read_descriptions(self.descriptions)

    def input_files(self) -> list[Path]:
        return as_paths(self.descriptions) if isinstance(self.descriptions, str | Path) else []


@dataclass(frozen=True)
class ClusterOptions(ModelOptions):
    n_topics: int | str = "auto"

    def __post_init__(self) -> None:
        if self.n_topics != "auto":
            check_count("model.n_topics", self.n_topics, least=2, most=200)

    @property
    def names_topics(self) -> bool:
        return self.n_topics != "auto"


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

    @property
    def names_topics(self) -> bool:
        return super().names_topics or self.dictionaries is not None

    def typed_labels(self) -> dict[Any, list[str]]:
        given = {} if self.dictionaries is None else read_dictionaries(self.dictionaries)
        return {theme: list(words) for theme, words in given.items()}

    def input_files(self) -> list[Path]:
        return as_paths(self.dictionaries) if isinstance(self.dictionaries, str | Path) else []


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
