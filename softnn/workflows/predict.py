"""`predict`: a row of shares for each row of a table, or for each sentence."""

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, cast

import pandas as pd

from softnn.core.arrays import Array
from softnn.core.claims import Claim
from softnn.core.errors import InputError, check_choice, check_flag
from softnn.core.extras import require_extra
from softnn.data import sampling
from softnn.data.columns import require_column
from softnn.data.dataset import Columns, Dataset
from softnn.data.numbers import WeightColumn
from softnn.data.read import Paths, as_paths, join_chunks
from softnn.data.sampling import MOST_FOR_TOTALS, sample_rows
from softnn.data.sources import Source, all_chunks
from softnn.data.suggestions import TOOLS, check_tool
from softnn.data.workbooks import check_sheet_rows
from softnn.pipeline.checkpoint import find_checkpoint, read_columns
from softnn.report.page import Report, run_report
from softnn.report.workbook import write_summary
from softnn.workflows import output
from softnn.workflows.inputs import read_covariates
from softnn.workflows.options import AnswerOptions, ReportOptions
from softnn.workflows.reading import open_data, report_columns, skipped_note
from softnn.workflows.results import Saved


@dataclass(frozen=True)
class PageOptions(ReportOptions):
    path: str | Path | None = None  # by default, there is no report


@dataclass(frozen=True)
class PredictOptions(AnswerOptions):
    """The options of the predict command."""

    checkpoint: str | Path | None = None
    unit: str = "document"
    export: str | None = field(default=None, kw_only=True)  # a labelling tool
    subtopics: bool = False
    mentions: bool = False
    report: PageOptions = PageOptions()
    cluster: str | None = None  # the address of a Dask scheduler
    device: str = "auto"

    def check(self) -> None:
        super().check()
        check_choice("unit", self.unit, ("document", "sentence"))
        check_flag("subtopics", self.subtopics)
        check_flag("mentions", self.mentions)
        for name in ("by", "outcome") if self.report.path is None else ():
            if getattr(self.report, name) is not None:
                raise InputError(
                    f"report.{name} needs a report to go in. Add report.path=report.html"
                )
        if self.data.parent is not None:
            raise InputError("data.parent goes with train, whose checkpoint keeps the parents.")
        if self.unit == "sentence" and self.subtopics:
            raise InputError("Sub-topics are given to whole texts. Leave out subtopics or unit.")
        if self.export is not None:
            check_tool(self.export, self.out)
            if self.cluster:
                raise InputError("A cluster cannot write for a labelling tool. Leave it out.")
        if self.cluster:
            require_extra("cluster", "cluster.address")


@dataclass(frozen=True, repr=False)
class PredictionRun(Saved):
    statuses: Counter[str]
    totals: pd.DataFrame
    notes: list[str]
    report: str | None
    report_path: Path | None = None
    summary_path: Path | None = None


def run_prediction(data: Any = None, **given: Any) -> PredictionRun:
    """All that the predict command does. The arguments are given as to `run_training`."""
    options = PredictOptions.of(data, **given)
    if options.checkpoint is None:
        raise InputError("checkpoint is missing. Give it like this: checkpoint=outputs/feedback")
    checkpoint, overwrite = Path(options.checkpoint).expanduser(), options.overwrite
    if not (paths := options.data.files()):
        raise InputError("run_prediction streams files. For a DataFrame, call model.annotate.")
    named = as_paths(cast(Paths, options.data.path))
    if options.export:
        out, names = output.output_file(options.out, overwrite, [checkpoint, *paths], None), None
    else:
        out, names = output.output_tables(options.out, overwrite, named, paths, checkpoint)
    if options.cluster and names is None and out.path.suffix.lower() == ".xlsx":
        raise InputError(
            "A cluster cannot write one workbook. Name a .csv, a .parquet or a folder."
        )
    files: Sequence[Claim] = ()
    if options.report.path:
        files = output.output_report(options.report.path, overwrite, [checkpoint, *paths, out.path])
    with ExitStack() as claims:
        claims.enter_context(out)
        # A page inside the folder `out` can be claimed only once that folder is in place.
        is_inside = any(own.path.resolve().is_relative_to(out.path.resolve()) for own in files)
        for claim in () if is_inside else files:
            claims.enter_context(claim)
        done, report = _predict(options, checkpoint, out, names)
        if report is None:
            return done
        for claim in files if is_inside else ():
            claims.enter_context(claim)
        page, book = files
        output.write_page(page.scratch, report.page)
        write_summary(report.sheets, book.scratch)
        page.publish()
        book.publish()
    moved = done.moved + page.notes + book.notes
    return replace(
        done, moved=moved, report=report.page, report_path=page.path, summary_path=book.path
    )


def _predict(
    options: PredictOptions, checkpoint: Path, out: Claim, names: list[Path] | None
) -> tuple[PredictionRun, Report | None]:
    """Publishes `out`, and then makes the totals and the report."""
    report, address = options.report, options.cluster
    is_workbook = names is None and out.path.suffix.lower() == ".xlsx"
    sources, columns = open_data(
        options.data, read_columns(checkpoint), [*report.by_names(), report.outcome]
    )
    header = Dataset.header(sources, columns)
    text = str(header.texts().name)
    further, weight = report_columns(report, header), None
    if further:  # ambiguous dates must be reported before the work
        parts = (
            part[further][:: 1 if n < 25 else 100] for n, part in enumerate(all_chunks(sources))
        )
        read_covariates(report, replace(header, table=join_chunks(parts)), None)
    if options.data.weight:
        further.append(
            require_column(header.table, options.data.weight, "data.weight", header.name)
        )
        weight = WeightColumn.of(all_chunks(sources), further[-1], text)
    if is_workbook:
        check_sheet_rows(map(len, all_chunks(sources)))

    # These load only now, so that bad input is reported at once.
    from softnn.analysis.corpus import adjusted_tally, analyse, needs_adjusting
    from softnn.analysis.totals import Rows
    from softnn.api.classifier import load
    from softnn.report.results import Results
    from softnn.text.corpus import Corpus
    from softnn.workflows.answering import Adaptation, Answered, answered
    from softnn.workflows.parts import score_here, score_in_parts
    from softnn.workflows.scoring import Scoring, first_texts, set_aside_new_lines

    adaptation = Adaptation(options.frame(), options.sentiment, weight)
    model = adaptation.applied(load(checkpoint, device=options.device))
    checkpoint = find_checkpoint(checkpoint)
    scoring = Scoring(text, options.unit, options.subtopics, options.mentions, len(sources) > 1)
    new_lines = set_aside_new_lines(model, first_texts(sources, text))
    scoring = replace(scoring, adaptation=adaptation, export=options.export, new_lines=new_lines)
    notes = [TOOLS[options.export].advice(model.pipeline_.classes)] if options.export else []
    most, kept = sampling.MOST_TEXTS if report.path else MOST_FOR_TOTALS, list[Answered]()
    if names is None and not address and (len(sources) == 1 or is_workbook or options.export):
        tally = scoring.write(model, sources, out.scratch, kept, most)
        out.publish()
    else:
        score = partial(score_here, model)
        if address:
            from softnn.workflows.cluster import score_on_cluster

            score = partial(score_on_cluster, address, checkpoint, options.device, adaptation)
        sources = [replace(source, path=source.path.resolve()) for source in sources]
        tally, n_kept = score_in_parts(scoring, sources, checkpoint, out, names, score)
        notes += [f"{n_kept:,} files were already finished by an earlier job."] if n_kept else []
    further = list(header.table.columns) if report.outcome else further  # any may lie behind it
    sample = _sampled(sources, columns, [text, *further], sample_rows(tally.statuses.total(), most))
    notes[:0] = skipped_note(sample) + new_lines.notes
    pipeline, results = model.pipeline_, Results(sample.name, notes)
    corpus = Corpus.from_texts(sample.texts(), pipeline.language)
    if report.path or needs_adjusting(pipeline, corpus):
        predictions, answers = (
            Answered.joined(pipeline, corpus, kept) if kept else answered(model, corpus)
        )
        answers, weights = answers.set_axis(sample.table.index), adaptation.weights_of(sample.table)
        if report.path:
            covariates = read_covariates(report, sample, None)._replace(weights=weights)
            results.analysis = analyse(pipeline, predictions, answers, None, covariates, tally)
            tally = results.analysis.tally
        else:
            rows = Rows.of(pipeline, predictions, answers, None, weights)
            tally, _ = adjusted_tally(tally, rows, predictions)
    done = PredictionRun(out.path, out.notes, tally.statuses, tally.totals(pipeline), notes, None)
    return done, run_report(results, report.texts) if report.path else None


def _sampled(sources: list[Source], columns: Columns, wanted: list[str], rows: Array) -> Dataset:
    """Those rows, indexed by their places in the output."""
    first, parts = 0, []
    for chunk in all_chunks(sources):
        start, stop = rows.searchsorted([first, first + len(chunk)])
        parts.append(chunk[list(dict.fromkeys(wanted))].iloc[rows[start:stop] - first])
        first += len(chunk)
    return replace(Dataset.header(sources, columns), table=join_chunks(parts).set_axis(rows))
