"""What a workflow returns, and what one job of a sweep leaves for the next."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Self, TypeVar

import pandas as pd

from softnn.core.claims import Claim
from softnn.data.labels import Targets
from softnn.models.protocol import Curve
from softnn.report import tables
from softnn.workflows.options import RunOptions
from softnn.workflows.output import write_record

if TYPE_CHECKING:  # these would slow the refusal of bad input
    from softnn.api.classifier import SoftClassifier
    from softnn.evaluation.holdout import Baselines
    from softnn.pipeline.answers import Predictions
    from softnn.report.results import Results

T = TypeVar("T")


@dataclass(frozen=True, repr=False)
class Saved:
    path: Path
    moved: list[str]  # says why, where `path` is not the one that was asked for

    def __repr__(self) -> str:
        return f"<{type(self).__name__} in {self.path}>"


@dataclass(frozen=True, repr=False, kw_only=True)
class Run(Saved):
    """A finished run folder, with all that a tracker logs."""

    config: dict[str, Any]  # as in `config.yaml`
    metrics: dict[str, Any]  # as in `metrics.json`
    report: str  # the page of `report.html`
    figures: dict[str, float]  # the main ones, as in a sweep's table
    curves: list[Curve] = field(default_factory=list)

    @classmethod
    def publish(
        cls, out: Claim, options: RunOptions, editable: Iterable[str] = (), **found: Any
    ) -> Self:
        """Add the files that every run folder has, and put it in its place."""
        config = options.as_config()
        write_record(out.scratch, config, found["metrics"], found["report"], editable)
        out.publish()
        return cls(out.path, out.notes, config=config, **found)


@dataclass(frozen=True, repr=False, kw_only=True)
class StudyRun(Run):
    heading: str
    tables: list[pd.DataFrame]


@dataclass(frozen=True, repr=False, kw_only=True)
class ScoredRun(Run):
    results: "Results"

    @property
    def scores(self) -> dict[str, pd.DataFrame]:
        """For `real` texts, and mixed `sentences` and `passages`: a row for each method."""
        return self.results.assessment.scores

    @property
    def notes(self) -> list[str]:
        return self.results.notes


@dataclass(frozen=True, repr=False, kw_only=True)
class TrainingRun(ScoredRun):
    model: "SoftClassifier"
    answers: pd.DataFrame  # as in `shares.csv`
    subtopics: pd.DataFrame | None  # as in `topics.csv`


class Classified(NamedTuple):
    """The first half of a training run."""

    model: "SoftClassifier"
    predictions: "Predictions"  # of the table's rows
    answers: pd.DataFrame
    targets: Targets | None  # of those rows, if the model learned from them
    results: "Results"


class Latest(Generic[T]):
    _held: tuple[object, T] | None = None

    def get(self, key: object, make: Callable[[], T]) -> T:
        if self._held is None or self._held[0] != key:
            self._held = None  # frees its memory first
            self._held = key, make()
        return self._held[1]


@dataclass(frozen=True)
class TrainingCache:
    """Shared by the jobs of a sweep over files, so that a job makes only what has changed."""

    classifier: Latest[Classified] = field(default_factory=Latest)
    baselines: "Latest[Baselines]" = field(default_factory=Latest)


def metrics_of(results: "Results") -> dict[str, Any]:
    analysis, found = results.analysis, results.assessment
    metrics: dict[str, Any] = {
        "scores": {kind: table.to_dict("index") for kind, table in found.scores.items()},
        "notes": results.notes,
    }
    if found.topics_f1:
        metrics["several_labels"] = found.topics_f1
        metrics["codes"] = {name: table.to_dict("index") for name, table in found.codes.items()}
    if analysis:
        from softnn.report import changes
        from softnn.report.filters import Filters
        from softnn.report.wording import Wording

        metrics |= {
            "rows": dict(analysis.tally.statuses),
            "totals": analysis.totals.to_dict("records"),
        }
        metrics["on_new_theme"] = {"texts": int(analysis.tally.n_new), "words": analysis.new.words}
        if (curve := tables.held_out_curve(analysis.pipeline)) is not None:
            metrics["uncertain"] = {
                "threshold": analysis.pipeline.thresholds.confidence,
                "curve": tables.coverage_table(curve).to_dict("records"),
            }
        filters = Filters(analysis, Wording(analysis))
        if columns := range(len(analysis.breakdowns)):
            thin = [own for column in columns for own in changes.thin_periods(filters, column)]
            metrics["changes"] = changes.as_json(changes.change_views(filters, None))
            metrics["too_few"] = changes.as_json(thin)
        metrics["new"] = changes.as_json(changes.emerging_views(filters, None))
        if analysis.drivers is not None:
            names = [analysis.pipeline.classes[place] for place in analysis.drivers.index]
            metrics["drivers"] = analysis.drivers.assign(topic=names).to_dict("records")
    return metrics


def figures_of(results: "Results") -> dict[str, float]:
    scores, quality = results.assessment.scores, results.topic_quality or {}
    figures = {f"error_{kind}": table["share_error"].iloc[0] for kind, table in scores.items()}
    if results.assessment.truth.is_codes:
        figures = {}  # the largest topic is nearly always among several codes, so no accuracy
    elif scores:
        figures["accuracy"] = scores["real"]["accuracy"].iloc[0]
    figures |= results.assessment.topics_f1
    return figures | {key: quality[key] for key in ("npmi", "npmi_strict", "diversity") if quality}
