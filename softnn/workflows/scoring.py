"""Scoring files in a stream, so that memory does not grow with the rows."""

from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import pandas as pd

from softnn.analysis.totals import Tally
from softnn.api.classifier import SoftClassifier
from softnn.core.device import one_torch_thread
from softnn.core.progress import announce
from softnn.core.threads import stream_threads
from softnn.data.dataset import with_answers
from softnn.data.read import join_chunks
from softnn.data.sources import Source
from softnn.data.suggestions import suggested, write_suggestions
from softnn.data.write import write_chunks
from softnn.pipeline.answers import with_mentions
from softnn.pipeline.canned import NewLines
from softnn.text.corpus import Texts
from softnn.workflows.answering import Adaptation, Answered

# Each batch looks its own words up anew, so a small one wastes time.
_CHARACTERS_IN_A_BATCH, _ROWS_IN_A_BATCH, _SHARES_IN_A_BATCH = 1_500_000, 12_000, 2_000_000
_FILES_TO_SAMPLE = 5


def set_aside_new_lines(model: SoftClassifier, texts: Texts) -> NewLines:
    found = NewLines.find(model.pipeline_, texts)
    model.pipeline_ = found.applied(model.pipeline_)
    return found


def first_texts(sources: list[Source], column: str) -> Iterator[object]:
    """The top of some of the files."""
    for source in sources[:: len(sources) // _FILES_TO_SAMPLE + 1]:
        yield from next(source.chunks())[column].tolist()


@dataclass(frozen=True)
class Scoring:
    text: str  # the column
    unit: str
    subtopics: bool
    mentions: bool
    names_files: bool  # in a column, where a sentence's `row` alone would not say which
    adaptation: Adaptation = field(default_factory=Adaptation)
    export: str | None = None  # the labelling tool that the sentences go to
    new_lines: NewLines = field(default_factory=NewLines)

    def write(
        self,
        model: SoftClassifier,
        sources: list[Source],
        out: Path,
        kept: list[Answered] | None = None,
        most: int = 0,
    ) -> Tally:
        """The answers go to `kept` too, unless the rows turn out to be more than `most`."""
        kept = [] if kept is None else kept
        tallies: list[Tally] = []
        model = copy(model)  # a worker keeps it for other jobs
        model.pipeline_ = self.new_lines.applied(model.pipeline_)

        def tables() -> Iterator[pd.DataFrame]:
            for source in sources:
                batches = self._batches(source.chunks(), len(model.classes_))
                for table, own in stream_threads(partial(self._score, model, source), batches):
                    tallies[:] = [sum(tallies, own.tally)]
                    kept[:] = [*kept, own] if tallies[0].statuses.total() <= most else []
                    announce("Predicting", tallies[0].statuses.total())
                    yield table

        if self.export:
            write_suggestions(tables(), out, self.export)
        else:
            write_chunks(tables(), out)
        return tallies[0]

    def _batches(self, chunks: Iterable[pd.DataFrame], n_classes: int) -> Iterator[pd.DataFrame]:
        waiting, n_characters = [], 0
        most_rows = min(_ROWS_IN_A_BATCH, _SHARES_IN_A_BATCH // n_classes)
        for chunk in chunks:
            waiting.append(chunk)
            n_characters += sum(
                len(cell) for cell in chunk[self.text].tolist() if type(cell) is str
            )
            if n_characters >= _CHARACTERS_IN_A_BATCH or sum(map(len, waiting)) >= most_rows:
                yield join_chunks(waiting, keep_index=True)
                waiting, n_characters = [], 0
        if waiting:
            yield join_chunks(waiting, keep_index=True)

    @one_torch_thread()
    def _score(
        self, model: SoftClassifier, source: Source, rows: pd.DataFrame
    ) -> tuple[pd.DataFrame, Answered]:
        predictions, is_whole = model.read(rows[self.text]), self.unit == "document"
        answers = model.annotate(
            predictions, subtopics=self.subtopics, mentions=self.mentions and is_whole
        )
        own = Answered.of(model.pipeline_, predictions, answers, self.adaptation.weights_of(rows))
        if self.export:
            return suggested(rows, self.text, model.sentences(predictions)), own
        if is_whole:
            return with_answers(rows, answers), own
        sentences = model.sentences(predictions)
        inputs = rows.drop(columns=self.text).iloc[sentences["row"]]
        sentences["row"] = inputs.index
        tops = [topics[0] if topics else None for topics in sentences["topics"]]
        sentences.insert(4, "predicted", pd.Series(tops, dtype=object))
        if self.mentions:
            sentences = with_mentions(sentences, model.pipeline_.classes)
        if self.names_files:
            sentences.insert(0, "file", source.path.name)
        return with_answers(inputs.reset_index(drop=True), sentences), own
