"""One pass of a model over a corpus, in blocks, as a table of rows × labels may be huge."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from softnn.analysis.corpus import CorpusAnalysis, analyse
from softnn.analysis.totals import Tally
from softnn.api.classifier import SoftClassifier
from softnn.core.arrays import Array
from softnn.data.dataset import with_answers
from softnn.data.labels import compact_type, row_blocks, rows_to_show, share_columns
from softnn.data.numbers import WeightColumn
from softnn.data.periods import Periods
from softnn.data.write import write_chunks
from softnn.pipeline.answers import Predictions
from softnn.pipeline.pipeline import Pipeline
from softnn.text.corpus import Corpus, Texts


@dataclass(frozen=True)
class Adaptation:
    """What a run adds to its checkpoint."""

    weight: WeightColumn | None = None

    def weights_of(self, rows: pd.DataFrame) -> Array | None:
        return self.weight(rows) if self.weight else None


class Answered(NamedTuple):
    """What a report needs of a block of texts, without the block's corpus."""

    sentence_shares: Array
    no_topic: Array
    mentions: Array
    is_aside: Array
    answers: pd.DataFrame

    @classmethod
    def of(
        cls,
        pipeline: Pipeline,
        predictions: Predictions,
        answers: pd.DataFrame,
        weights: Array | None = None,
    ) -> "Answered":
        return cls(*predictions[1:5], answers)

    @property
    def tally(self) -> Tally:
        return Tally.of(self.answers, mentions=self.mentions)

    @staticmethod
    def joined(corpus: Corpus, blocks: list["Answered"]) -> tuple[Predictions, pd.DataFrame]:
        *arrays, answers = zip(*blocks, strict=True)
        shares, no_topic, mentions, is_aside = map(np.concatenate, arrays)
        return Predictions(corpus, shares, no_topic, mentions, is_aside), pd.concat(answers)


def answered(model: SoftClassifier, texts: Texts) -> tuple[Predictions, pd.DataFrame]:
    predictions = model.read(texts)
    return predictions, model.annotate(predictions)


class Sample(NamedTuple):
    """The rows that a report reads, and the tally of all rows."""

    rows: Array
    predictions: Predictions
    answers: pd.DataFrame
    tally: Tally

    def analysis(self, pipeline: Pipeline, periods: Periods | None) -> CorpusAnalysis:
        periods = periods._replace(of_rows=periods.of_rows[self.rows]) if periods else None
        return analyse(pipeline, self.predictions, self.answers, None, periods, self.tally)


def write_answers(
    model: SoftClassifier, corpus: Corpus, table: pd.DataFrame, path: Path, wanted: Array
) -> tuple[pd.DataFrame, Sample]:
    """Write `table` with the answers. Returns those of the `wanted` rows, and a sample of all."""
    shape = len(corpus), len(model.classes_)
    sampled = rows_to_show(*shape)
    shares: Array = np.empty((wanted.sum(), shape[1]), compact_type(shape[0] * shape[1]))
    places, parts = np.cumsum(wanted) - 1, []

    def blocks() -> Iterator[pd.DataFrame]:
        for block in row_blocks(*shape):
            rows = np.arange(len(corpus))[block]
            predictions, answers = answered(model, corpus.take(rows))
            answers = answers.set_axis(rows)
            columns, kept = share_columns(answers.columns), np.flatnonzero(np.isin(rows, sampled))
            chosen, own = answers[wanted[block]], predictions.take(kept)
            shares[places[chosen.index]] = chosen[columns]
            rest, tally = (
                chosen.drop(columns=columns).copy(),
                Tally.of(answers, mentions=predictions.mentions),
            )
            parts.append((rest, Answered.of(model.pipeline_, own, answers.iloc[kept]), tally))
            yield with_answers(table.iloc[block], answers)

    write_chunks(blocks(), path)
    rests, kept, tallies = zip(*parts, strict=True)
    predictions, some = Answered.joined(corpus.take(sampled), list(kept))
    named = pd.DataFrame(shares, columns=share_columns(some.columns), copy=False)
    whole = pd.concat([pd.concat(rests, ignore_index=True), named], axis=1)
    return whole, Sample(sampled, predictions, some, sum(tallies[1:], tallies[0]))
