"""The options of a run. They check themselves as they are made, and load no method to do so."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from softnn.core.errors import InputError, check_choice, check_count, check_flag, check_seed
from softnn.data.columns import Names, listed_names
from softnn.data.corrections import MOST_TO_REVIEW
from softnn.data.covariates import check_columns
from softnn.data.dataset import Columns
from softnn.data.example import EXAMPLE_PATH
from softnn.data.highlights import UNMARKED
from softnn.data.public import public_path
from softnn.data.read import Paths, as_paths, with_folders_opened
from softnn.embeddings.options import EMBEDDING_OPTIONS
from softnn.metrics.coverage import check_precision
from softnn.models.registry import ModelPlan
from softnn.pipeline.codebook import Frame, read_frame
from softnn.report.options import check_report_options
from softnn.sentiment.options import check_sentiment
from softnn.studies.options import MarkemeStudy, SoftStudy
from softnn.text.language import check_language
from softnn.topics.options import check_topic_options
from softnn.workflows.tracking import tracker_of

# Options that stand alone in Python, and in a group in a config.
NESTED = {
    "references": ("references", "size"),
    "review": ("review", "size"),
    "precision": ("uncertain", "precision"),
    "cluster": ("cluster", "address"),
}


@dataclass(frozen=True)
class Options:
    @classmethod
    def of(cls, given: Any = None, **more: Any) -> Self:
        """From such an object, a mapping, or the first option alone; and then `more`.

        An option of `data` or `report` may be given by its own name, as in `text="Comment"`.
        """
        defaults: dict[str, Any] = {entry.name: entry.default for entry in fields(cls)}
        if isinstance(given, cls):
            given = {name: getattr(given, name) for name in defaults}
        elif not isinstance(given, Mapping):
            given = {} if given is None else {next(iter(defaults)): given}
        groups = {name: type(defaults[name]) for name in ("report", "data") if name in defaults}
        homes = {entry.name: name for name, kind in groups.items() for entry in fields(kind)}
        given = {**given, **more}
        found = {name: value for name, value in given.items() if name in defaults}
        for name in given.keys() - found:
            check_choice("An option", name, [*defaults, *homes])
            home = homes[name]
            found[home] = groups[home].of(found.get(home), **{name: given[name]})
        return cls(**found)

    def __post_init__(self) -> None:
        for entry in fields(self):
            if isinstance(entry.default, Options):
                object.__setattr__(self, entry.name, entry.default.of(getattr(self, entry.name)))
        self.check()

    def check(self) -> None:
        """Refuse what is wrong whatever the files hold."""


@dataclass(frozen=True)
class TableOptions(Options):
    """The table that a checkpoint is given. A column that is not named is the checkpoint's."""

    path: Paths | pd.DataFrame | None = None
    text: str | None = None
    label: Names | None = None
    label_separator: str | None = None
    split: str | None = None
    id: str | None = None
    unmarked: str | None = field(default=None, kw_only=True)
    weight: str | None = field(default=None, kw_only=True)
    parent: str | None = field(default=None, kw_only=True)

    def check(self) -> None:
        if self.unmarked is not None:
            check_choice("data.unmarked", self.unmarked, UNMARKED)
        if not isinstance(self.path, str | Path | list | tuple | pd.DataFrame | None):
            raise InputError("data must be a path, a list of paths, or a DataFrame.")

    def files(self) -> list[Path]:
        if self.path is None:
            raise InputError("data.path is missing. Give it like this: data.path=comments.csv")
        return [] if isinstance(self.path, pd.DataFrame) else with_folders_opened(self.path)


@dataclass(frozen=True)
class DataOptions(TableOptions):
    """The table to learn from: `path`, or else a public `corpus`, or else the built-in example."""

    text: str | None = Columns.text
    label: Names | None = Columns.label
    language: str = "auto"
    corpus: str | None = None
    no_topic: Any = None
    corrections: Paths | None = None
    per_class: int | None = None
    unmarked: str | None = field(default=UNMARKED[0], kw_only=True)

    def check(self) -> None:
        super().check()
        check_language(self.language)
        if self.per_class is not None:
            check_count("data.per_class", self.per_class)

    def files(self) -> list[Path]:
        if self.path is None:
            return [public_path(self.corpus) if self.corpus else EXAMPLE_PATH]
        return super().files()


@dataclass(frozen=True)
class ReportOptions(Options):
    texts: str = "all"
    by: Names | None = None
    period: str = "auto"
    date_format: str | None = None
    outcome: str | None = field(default=None, kw_only=True)

    def by_names(self, columns: Iterable[str] = ()) -> list[str]:
        return [] if self.by is None else list(dict.fromkeys(listed_names(self.by, columns)))

    def check(self) -> None:
        check_columns(len(self.by_names()))
        check_report_options(self.texts, self.period)


@dataclass(frozen=True)
class TopicOptions(Options):
    name: str = "clusters"
    n_topics: int | str = "auto"
    reference: str | Path | None = None
    reference_text: str = "text"
    window: int | None = None
    min_words: int = 1
    earlier: str | Path | None = None  # `topics.from`, which Python cannot spell

    @classmethod
    def of(cls, given: Any = None, **more: Any) -> Self:
        if isinstance(given, Mapping):
            given = {"earlier" if name == "from" else name: own for name, own in given.items()}
        return super().of(given, **more)

    def check(self) -> None:
        if self.name != "none":
            check_topic_options(self.name, self.n_topics)
        if not isinstance(self.earlier, str | Path | None):
            raise InputError(f"topics.from must name a run's folder, not {self.earlier!r}.")


@dataclass(frozen=True)
class RunOptions(Options):
    data: TableOptions = TableOptions()
    out: str | Path | None = None
    overwrite: bool = False

    def check(self) -> None:
        check_flag("overwrite", self.overwrite)

    def as_config(self) -> dict[str, Any]:
        """What `config.yaml` holds: the layout of the command's own options."""
        config = _plain(self)
        for name, (group, key) in NESTED.items():
            config |= {group: {key: config.pop(name)}} if name in config else {}
        return config


@dataclass(frozen=True)
class AnswerOptions(RunOptions):
    """Of the runs in which a model answers."""

    codebook: Frame | None = field(default=None, kw_only=True)
    sentiment: bool | str | None = field(default=None, kw_only=True)  # None: as in the checkpoint

    def check(self) -> None:
        super().check()
        check_sentiment(self.sentiment)
        self.frame()

    def frame(self) -> Mapping[Any, Any] | None:
        return None if self.codebook is None else read_frame(self.codebook)

    def codebook_files(self) -> list[Path]:
        return as_paths(self.codebook) if isinstance(self.codebook, str | Path) else []


@dataclass(frozen=True)
class ScoredOptions(AnswerOptions):
    """Of the runs that score a model and write a run folder."""

    report: ReportOptions = ReportOptions()
    references: int = 1000  # mixtures of each kind to score on
    seed: int = 0
    device: str = "auto"

    def check(self) -> None:
        super().check()
        check_seed(self.seed)
        check_count("references.size", self.references, least=0, most=100_000)


@dataclass(frozen=True)
class TrainOptions(ScoredOptions):
    """The options of the train command. Those of the model are as in `SoftClassifier`."""

    data: DataOptions = DataOptions()
    model: str = "cnn"
    model_options: Mapping[str, Any] = field(default_factory=dict)
    embedding: str | None = None
    embedding_options: Mapping[str, Any] = field(default_factory=dict)
    precision: float | None = None
    topics: TopicOptions = TopicOptions()
    mentions: bool = False
    review: int = 100  # rows
    sentiment: bool | str | None = field(default=False, kw_only=True)
    study: SoftStudy | MarkemeStudy | None = None  # is run in place of the training
    tracker: Any = None  # "mlflow", a mapping of its options, or a function of the finished `Run`

    def check(self) -> None:
        super().check()
        check_count("review.size", self.review, least=0, most=MOST_TO_REVIEW)
        check_flag("mentions", self.mentions)
        check_precision(self.precision)
        self.plan.options.typed_labels()
        object.__setattr__(self, "tracker", tracker_of(self.tracker))

    @cached_property
    def plan(self) -> ModelPlan:
        return ModelPlan.of(self.model, self.model_options, self.embedding, self.embedding_options)

    def input_files(self) -> list[Path]:
        """The files that the run reads. One that is missing is refused."""
        paths = self.data.files() + self.plan.embedding.check_sources()
        if self.topics.name != "none" and self.topics.reference:
            paths += with_folders_opened(self.topics.reference)
        paths += as_paths(self.data.corrections) if self.data.corrections else []
        return paths + self.codebook_files() + self.plan.options.input_files()

    def as_config(self) -> dict[str, Any]:
        config, plan = super().as_config(), self.plan
        model = {"name": self.model} | _plain(plan.options if plan.spec.options else plan.given)
        kind = next(name for name, cls in EMBEDDING_OPTIONS.items() if type(plan.embedding) is cls)
        config |= {"trainer": model.pop("trainer")} if "trainer" in model else {}
        config["topics"]["from"] = config["topics"].pop("earlier")
        del config["model_options"], config["embedding_options"]
        return config | {
            "task": self.study.task if self.study else "train",
            "tracker": config["tracker"] or {"name": "none"},
            "model": model,
            "embedding": {"kind": kind} | _plain(plan.embedding),
        }


def _plain(value: Any) -> Any:
    """As YAML can hold it."""
    if is_dataclass(value):
        value = {entry.name: getattr(value, entry.name) for entry in fields(value)}
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return list(map(_plain, value))
    if isinstance(value, np.generic | Path):
        return str(value) if isinstance(value, Path) else value.item()
    return value if type(value) in (str, int, float, bool, type(None)) else type(value).__name__
