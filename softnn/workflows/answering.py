"""One pass of a model over a corpus, in blocks, as a table of rows × labels may be huge."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from softnn.analysis.corpus import CorpusAnalysis, analyse
from softnn.analysis.totals import Rows, Tally
from softnn.api.classifier import SoftClassifier
from softnn.core.arrays import Array
from softnn.data.covariates import Covariates
from softnn.data.dataset import with_answers
from softnn.data.labels import compact_type, row_blocks, rows_to_show, share_columns
from softnn.data.numbers import WeightColumn
from softnn.data.write import write_chunks
from softnn.pipeline.answers import Predictions
from softnn.pipeline.pipeline import Pipeline
from softnn.text.corpus import Corpus, Texts


@dataclass(frozen=True)
class Adaptation:
    """What a run adds to its checkpoint."""

    frame: Mapping[Any, Any] | None = None
    sentiment: bool | str | None = None
    weight: WeightColumn | None = None

    def applied(self, model: SoftClassifier) -> SoftClassifier:
        model = model.with_codebook(self.frame) if self.frame else model
        return model if self.sentiment is None else model.with_sentiment(self.sentiment)

    def weights_of(self, rows: pd.DataFrame) -> Array | None:
        return self.weight(rows) if self.weight else None


class Answered(NamedTuple):
    """What a report needs of a block of texts, without the block's corpus."""

    arrays: dict[str, Array]  # of the predictions with no codebook
    answers: pd.DataFrame
    tally: Tally

    @classmethod
    def of(
        cls,
        pipeline: Pipeline,
        predictions: Predictions,
        answers: pd.DataFrame,
        weights: Array | None = None,
        kept: Array | None = None,
    ) -> "Answered":
        """The tally is of all the rows, and the rest of those that are `kept`."""
        tally = Tally.of(Rows.of(pipeline, predictions, answers, None, weights))
        own = predictions.learned or predictions
        if kept is not None:
            own, answers = own.take(kept), answers.iloc[kept]
        arrays = {
            name: part for name, part in own._asdict().items() if isinstance(part, np.ndarray)
        }
        return cls(arrays, answers, tally)

    @staticmethod
    def joined(
        pipeline: Pipeline, corpus: Corpus, blocks: list["Answered"]
    ) -> tuple[Predictions, pd.DataFrame]:
        arrays: dict[str, Any] = {
            name: np.concatenate([block.arrays[name] for block in blocks])
            for name in blocks[0].arrays
        }
        answers = pd.concat([block.answers for block in blocks])
        return pipeline.view(Predictions(corpus, **arrays)), answers


def answered(model: SoftClassifier, texts: Texts) -> tuple[Predictions, pd.DataFrame]:
    predictions = model.read(texts)
    return predictions, model.annotate(predictions)


class Sample(NamedTuple):
    """The rows that a report reads, and the tally of all rows."""

    rows: Array
    predictions: Predictions
    answers: pd.DataFrame
    tally: Tally

    def analysis(self, pipeline: Pipeline, covariates: Covariates) -> CorpusAnalysis:
        own = covariates.take(self.rows)
        return analyse(pipeline, self.predictions, self.answers, None, own, self.tally)


def write_answers(
    model: SoftClassifier,
    corpus: Corpus,
    table: pd.DataFrame,
    path: Path,
    wanted: Array,
    weights: Array | None = None,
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
            chosen, own = answers[wanted[block]], None if weights is None else weights[block]
            shares[places[chosen.index]] = chosen[columns]
            rest = chosen.drop(columns=columns).copy()
            parts.append((rest, Answered.of(model.pipeline_, predictions, answers, own, kept)))
            yield with_answers(table.iloc[block], answers)

    write_chunks(blocks(), path)
    rests, kept = zip(*parts, strict=True)
    tallies = [block.tally for block in kept]
    predictions, some = Answered.joined(model.pipeline_, corpus.take(sampled), list(kept))
    named = pd.DataFrame(shares, columns=share_columns(some.columns), copy=False)
    whole = pd.concat([pd.concat(rests, ignore_index=True), named], axis=1)
    return whole, Sample(sampled, predictions, some, sum(tallies[1:], tallies[0]))
