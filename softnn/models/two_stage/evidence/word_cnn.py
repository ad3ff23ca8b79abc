"""A convolution that learns its word vectors from highlighted sentences.

A token's response is the sum of a row for its stem, one for each neighbour's and one for its pair.
Few of those rows win the max-pooling, and only they change. A kernel makes use of that, one
sentence at a time, which is what lets this be fitted once for each fold.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from softnn.core.arrays import Array
from softnn.core.jit import kernel
from softnn.models.two_stage.evidence.source import RecordedEvidence, Scores, TrainingSet
from softnn.models.two_stage.terms import Terms
from softnn.text.tfidf import document_counts

_MOST_TERMS = 20_000  # of each kind
_TABLE_SPREAD, _OUTPUT_SPREAD = 0.01, 0.2  # at the start
_OUTPUT_RATE, _USUAL_SQUARE = 0.3, 30  # the output's step shrinks as the pooled vector grows


def _slots(terms: Terms, stem_rows: Array, pair_rows: Array) -> Array:
    """(n_tokens, 4) rows of the table, or -1. A sentence's edge counts as a stem."""
    stems, edge = np.append(stem_rows, -1)[terms.stems], stem_rows.max(initial=-1) + 1
    before, after = np.roll(stems, 1), np.roll(stems, -1)
    starts, ends = terms.corpus.token_offsets[:-1], terms.corpus.token_offsets[1:]
    before[starts[ends > starts]] = after[ends[ends > starts] - 1] = edge
    slots = np.column_stack([stems, before, after, np.append(pair_rows, -1)[terms.pairs]])
    return np.where(slots >= 0, slots + (edge + 1) * np.arange(4), -1).astype(np.int32)


def _commonest(counts: Array) -> Array:
    """A row for each term of two sentences or more, and -1 for the others."""
    kept = np.argsort(-counts, kind="stable")[: min(_MOST_TERMS, np.count_nonzero(counts > 1))]
    rows = np.full(len(counts), -1, np.int32)
    rows[np.sort(kept)] = np.arange(len(kept))
    return rows


@dataclass(frozen=True, eq=False)
class WordCnnEvidence(RecordedEvidence):
    stem_rows: Array
    pair_rows: Array
    table: Array  # (n_rows, n_filters)
    output: Array  # (n_classes, n_filters)

    @classmethod
    def fit(cls, data: TrainingSet, rng: np.random.Generator) -> Self:
        settings, terms, (rows, shares, weights) = (
            data.settings.word_cnn,
            data.terms,
            data.marked(rng),
        )
        stem_rows, pair_rows = (_commonest(document_counts(m[rows])) for m in terms.sentences[:2])
        n_rows = 3 * (stem_rows.max(initial=-1) + 2) + pair_rows.max(initial=-1) + 1
        table = _TABLE_SPREAD * rng.standard_normal((n_rows, settings.filters), np.float32)
        output = _OUTPUT_SPREAD * rng.standard_normal(
            (shares.shape[1], settings.filters), np.float32
        )
        order = np.concatenate([rng.permutation(len(rows)) for _ in range(settings.epochs)])
        rates = settings.learning_rate * np.linspace(1, 0, len(order), False) * weights[order]
        text = terms.corpus.token_offsets, _slots(terms, stem_rows, pair_rows)
        _learn(text, table, output, rows, shares, order, rates, settings.word_dropout, rng)
        return cls(stem_rows, pair_rows, table, output)

    def score(self, terms: Terms) -> Scores:
        text = terms.corpus.token_offsets, _slots(terms, self.stem_rows, self.pair_rows)
        return Scores.of(terms.corpus, network=_log_probabilities(text, self.table, self.output))


@kernel
def _forward(text: tuple, sentence: int, kept: Array, table: Array, output: Array) -> tuple:
    """The classes' probabilities, the pooled responses, and the token that won each filter."""
    offsets, slots = text
    n_filters = table.shape[1]
    token, pooled = np.empty(n_filters, np.float32), np.zeros(n_filters, np.float32)
    winners = np.full(n_filters, -1, np.int32)
    for at in range(offsets[sentence + 1] - offsets[sentence]):
        if at < len(kept) and not kept[at]:
            continue
        token[:] = 0
        for slot in slots[offsets[sentence] + at]:
            if slot >= 0:
                for h in range(n_filters):
                    token[h] += table[slot, h]
        for h in range(n_filters):
            winners[h] = np.int32(at) if token[h] > pooled[h] else winners[h]
            pooled[h] = max(token[h], pooled[h])
    pooled[0], winners[0] = 1, -1  # the bias
    logits = np.zeros(len(output), np.float32)
    for c in range(len(output)):
        total = np.float32(0)
        for h in range(n_filters):
            total += output[c, h] * pooled[h]
        logits[c] = total
    odds = np.exp(logits - logits.max())
    return odds / odds.sum(), pooled, winners


@kernel
def _log_probabilities(text: tuple, table: Array, output: Array) -> Array:
    found, every = np.empty((len(text[0]) - 1, len(output)), np.float32), np.ones(0, np.bool_)
    for sentence in range(len(found)):
        found[sentence] = np.log(_forward(text, sentence, every, table, output)[0] + 1e-5)
    return found


@kernel
def _learn(
    text: tuple,
    table: Array,
    output: Array,
    rows: Array,
    shares: Array,
    order: Array,
    rates: Array,
    dropout: float,
    rng: np.random.Generator,
) -> None:
    """SGD on the cross-entropy."""
    offsets, slots = text
    gradient = np.empty(table.shape[1], np.float32)
    for step, place in enumerate(order):
        sentence = rows[place]
        kept = rng.random(offsets[sentence + 1] - offsets[sentence]) >= dropout
        probabilities, pooled, winners = _forward(text, sentence, kept, table, output)
        damping = np.float32(_OUTPUT_RATE / (1 + (pooled * pooled).sum() / _USUAL_SQUARE))
        gradient[:] = 0
        for c in range(len(output)):
            error = np.float32(rates[step] * (probabilities[c] - shares[place, c]))
            for h in range(len(gradient)):
                gradient[h] += error * output[c, h]
                output[c, h] -= damping * error * pooled[h]
        for h in range(len(gradient)):
            if winners[h] >= 0:
                for slot in slots[offsets[sentence] + winners[h]]:
                    if slot >= 0:
                        table[slot, h] -= gradient[h]
