"""`predict`: a row of shares for each row of a table, or for each sentence."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from softnn.cli.config import Config
from softnn.core.claims import Claim
from softnn.core.errors import InputError, check_choice
from softnn.core.extras import require_extra
from softnn.data.columns import require_column
from softnn.data.dataset import Columns, Dataset
from softnn.data.read import as_paths, join_chunks
from softnn.data.sampling import MOST_FOR_TOTALS, sample_rows
from softnn.data.sources import Source
from softnn.data.workbooks import check_sheet_rows
from softnn.pipeline.checkpoint import find_checkpoint, read_columns
from softnn.report.options import check_report_options
from softnn.workflows import output
from softnn.workflows.inputs import data_paths, open_data, read_periods, repeats_note, required

if TYPE_CHECKING:
    from softnn.analysis.totals import Tally


def run(config: Config) -> str:
    checkpoint = Path(required(config["checkpoint"], "checkpoint", "outputs/feedback")).expanduser()
    required(config["data"]["path"], "data.path", "new.csv")
    paths, overwrite = data_paths(config["data"]), config["overwrite"]
    _check(config)
    named = as_paths(config["data"]["path"])
    out, names = output.output_tables(config["out"], overwrite, named, paths, checkpoint)
    if config["cluster"]["address"] and names is None and out.path.suffix.lower() == ".xlsx":
        raise InputError(
            "A cluster cannot write one workbook. Name a .csv, a .parquet or a folder."
        )
    page = config["report"]["path"] or None
    page = page and output.output_page(page, overwrite, [checkpoint, *paths, out.path])
    with ExitStack() as claims:
        claims.enter_context(out)
        # A page inside the folder `out` can be claimed only once that folder is in place.
        is_inside = page and page.path.resolve().is_relative_to(out.path.resolve())
        if page and not is_inside:
            claims.enter_context(page)
        summary, report = _predict(config, checkpoint, out, names)
        if page and is_inside:
            claims.enter_context(page)
        if page:
            output.write_page(page.scratch, report())
            page.publish()
    written = [out, page] if page else [out]
    notes = [note for claim in written for note in claim.notes]
    return "\n\n".join([*summary, *notes, f"Wrote {' and '.join(str(c.path) for c in written)}"])


def _predict(
    config: Config, checkpoint: Path, out: Claim, names: list[Path] | None
) -> tuple[list[str], Callable[[], str]]:
    """Publishes `out`. Returns the summary, and a function that makes the report's page."""
    report, address = config["report"], config["cluster"]["address"]
    is_workbook = names is None and out.path.suffix.lower() == ".xlsx"
    sources, columns = open_data(config["data"], read_columns(checkpoint))
    header = Dataset.header(sources, columns)
    text = str(header.texts().name)
    by = (
        []
        if report["by"] is None
        else [require_column(header.table, report["by"], "report.by", header.name)]
    )
    if by:  # ambiguous dates must be reported before the work
        parts = (chunk[by][:: 1 if n < 25 else 100] for n, chunk in enumerate(_chunks(sources)))
        read_periods(report, replace(header, table=join_chunks(parts)))
    if is_workbook:
        check_sheet_rows(map(len, _chunks(sources)))

    # These load only now, so that bad input is reported at once.
    from softnn.analysis.corpus import analyse
    from softnn.analysis.new_themes import has_risen_words, new_themes
    from softnn.api.classifier import load
    from softnn.report.page import run_page
    from softnn.report.results import Results
    from softnn.text.corpus import Corpus
    from softnn.workflows.parts import score_here, score_in_parts
    from softnn.workflows.scoring import Scoring
    from softnn.workflows.summary import totals_summary

    model, checkpoint = load(checkpoint, device=config["device"]), find_checkpoint(checkpoint)
    scoring = Scoring(text, config["unit"], config["subtopics"], len(sources) > 1)
    notes = repeats_note(sum(len(source.dropped) for source in sources))
    if names is None and not address and (len(sources) == 1 or is_workbook):
        tally = scoring.write(model, sources, out.scratch)
        out.publish()
    else:
        score = partial(score_here, model)
        if address:
            from softnn.workflows.cluster import score_on_cluster

            score = partial(score_on_cluster, address, checkpoint, config["device"])
        sources = [replace(source, path=source.path.resolve()) for source in sources]
        tally, n_kept = score_in_parts(scoring, sources, checkpoint, out, names, score)
        notes += [f"{n_kept:,} files were already finished by an earlier job."] if n_kept else []
    sample = _sampled(
        sources, columns, [text, *by], tally, None if report["path"] else MOST_FOR_TOTALS
    )
    pipeline, results = model.pipeline_, Results(sample.name, notes)
    corpus = Corpus.from_texts(sample.texts(), pipeline.language)
    if report["path"] or has_risen_words(pipeline, corpus):
        predictions = model.read(corpus)
        answers = model.annotate(predictions).set_axis(sample.table.index)
        if report["path"]:
            periods = read_periods(report, sample)
            results.analysis = analyse(pipeline, predictions, answers, None, periods, tally)
            tally = results.analysis.tally
        else:
            tally = tally.without(answers, new_themes(pipeline, predictions, answers).docs)
    totals = totals_summary(tally.statuses, tally.totals(pipeline.classes, pipeline.quantifier))
    return [totals, *notes], partial(run_page, results, report["texts"])


def _check(config: Config) -> None:
    report = config["report"]
    check_choice("unit", config["unit"], ("document", "sentence"))
    check_report_options(report["texts"], report["period"])
    if report["by"] is not None and report["path"] is None:
        raise InputError("report.by needs a report to go in. Add report.path=report.html")
    if config["unit"] == "sentence" and config["subtopics"]:
        raise InputError("Sub-topics are given to whole texts. Leave out subtopics or unit.")
    if config["cluster"]["address"]:
        require_extra("cluster", "cluster.address")


def _chunks(sources: list[Source]) -> Iterator[pd.DataFrame]:
    return (chunk for source in sources for chunk in source.chunks())


def _sampled(
    sources: list[Source], columns: Columns, wanted: list[str], tally: "Tally", most: int | None
) -> Dataset:
    """A random sample of the rows, indexed by their places in the output."""
    rows, first, parts = sample_rows(tally.statuses.total(), most), 0, []
    for chunk in _chunks(sources):
        start, stop = rows.searchsorted([first, first + len(chunk)])
        parts.append(chunk[list(dict.fromkeys(wanted))].iloc[rows[start:stop] - first])
        first += len(chunk)
    return replace(Dataset.header(sources, columns), table=join_chunks(parts).set_axis(rows))
