"""An SVM and four kinds of naive Bayes, as tables with a row for each term."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from softnn.core.arrays import Array
from softnn.core.products import product
from softnn.models.two_stage.evidence.linear.kernel import CHANNELS, add_scores
from softnn.models.two_stage.evidence.linear.svm import fit_svm
from softnn.models.two_stage.evidence.source import RecordedEvidence, Scores, TrainingSet, Wording
from softnn.models.two_stage.terms import Terms
from softnn.text.tfidf import (
    document_counts,
    inverse_frequency,
    row_lengths,
    unit_rows,
    weigh,
    with_values,
)

_LEAST_FOCUS = 0.05  # so that a term of every class still counts a little


@dataclass(frozen=True, eq=False)
class LinearEvidence(RecordedEvidence):
    idf: Array  # (n_stems + n_pairs,)
    focus: Array  # (n_stems + n_pairs,) the SVM's own weight for each term
    unknown_idf: Array  # (1,)
    bias: Array  # (n_classes,)
    pair_table: Array  # (n_pairs, 2 * n_classes)
    stem_table: Array  # (n_stems, 3 * n_classes)
    piece_table: Array  # (n_pieces, n_classes)

    @classmethod
    def fit(cls, data: TrainingSet, rng: np.random.Generator) -> Self:
        terms, docs, settings = data.terms, data.docs, data.settings.linear
        counts, shares = terms.counts[docs], data.targets.shares[docs].astype(np.float32)
        weights, n_stems = data.weights[docs].astype(np.float32), len(terms.lexicon.stems)
        # Each label of a list is fully true of its document.
        margins = 2 * np.where(data.targets.is_list[docs, None], shares > 0, shares) - 1
        is_pair, doc_counts = np.arange(counts.shape[1]) >= n_stems, document_counts(counts)
        # A term that these documents lack must look just like an unknown one.
        idf = inverse_frequency(doc_counts, len(docs)) * (doc_counts > is_pair)
        idf[is_pair] *= settings.pair_weight

        rows = weigh(counts, idf)
        lengths = row_lengths(with_values(rows, rows.data * ~is_pair[rows.indices]))
        shares *= (weights / lengths)[:, None]
        mass = rows.T @ shares
        stem_mass, focus = mass[:n_stems], focus_of(mass, settings.focus_smoothing)
        rows = unit_rows(with_values(rows, rows.data * focus[rows.indices]))
        svm, bias = fit_svm(rows, margins, settings.svm_cost * weights, settings.svm_epochs, rng)
        svm *= focus[:, None]

        word_idf = np.append(idf[:n_stems], np.float32(0))[terms.word_stems]
        word_mass = sparse.csr_array(shares.T) @ weigh(terms.word_counts[docs], word_idf)
        piece_mass = (word_mass @ terms.word_pieces).T.toarray(order="C")
        rest = np.maximum(stem_mass.sum(axis=1, keepdims=True) - stem_mass, 0)
        bayes = _log_odds(mass[n_stems:], settings.bayes_smoothing), svm[n_stems:]
        stem_bayes = _log_odds(stem_mass, settings.bayes_smoothing)
        return cls(
            idf,
            focus,
            inverse_frequency(np.zeros(1), len(docs)),
            bias,
            np.hstack(bayes),
            np.hstack([svm[:n_stems], stem_bayes, -_log_odds(rest, settings.broad_smoothing)]),
            _log_odds(piece_mass, settings.broad_smoothing),
        )

    def score(self, terms: Terms) -> Scores:
        """Of unit-length tf-idf vectors."""
        if self not in terms.word_tables:  # what the pieces of each word say, be it known or not
            n_pieces = np.maximum(np.diff(terms.word_pieces.indptr), 1).astype(np.float32)
            table = product(terms.word_pieces, self.piece_table)
            terms.word_tables[self] = np.divide(table, np.sqrt(n_pieces)[:, None], out=table)
        corpus, shape = terms.corpus, (len(CHANNELS), len(self.bias))
        sentences, docs = (
            np.zeros((n, np.prod(shape)), np.float32) for n in (corpus.n_sentences, len(corpus))
        )
        lengths = np.empty(len(sentences), np.float32)
        add_scores(
            (
                corpus.tokens,
                terms.stems,
                terms.pairs,
                corpus.token_offsets,
                corpus.sentence_offsets,
            ),
            (self.idf, self.focus, self.unknown_idf[0], self.bias),
            (terms.word_tables[self], self.stem_table, self.pair_table),
            (sentences, docs, lengths),
        )
        sentences, docs = sentences.reshape(-1, *shape), docs.reshape(-1, *shape)
        return Scores(CHANNELS, sentences, docs, Wording(lengths, self.idf))


def _class_sums(mass: Array) -> Array:
    return np.ones(len(mass), np.float32) @ mass


def _log_odds(mass: Array, smoothing: float) -> Array:
    """Each term's log chance in each class, less its mean over the classes."""
    ones = np.ones(mass.shape[1], np.float32)
    seen = (mass @ ones > 0).astype(np.float32)
    totals = _class_sums(mass)
    logs = mass + np.float32(smoothing)
    logs /= totals + np.float32(smoothing * max(seen.sum(), 1))
    np.log(logs, out=logs)
    logs -= (logs @ ones / len(ones))[:, None]
    logs *= seen[:, None]
    return logs


def focus_of(mass: Array, smoothing: float) -> Array:
    """How much each term keeps to few classes: the root of its distance from an even spread."""
    ones, totals = np.ones(mass.shape[1], np.float32), _class_sums(mass)
    spread = mass * (totals.mean() / np.maximum(totals, 1e-6)) + np.float32(smoothing)
    spread /= (spread @ ones)[:, None]
    return np.sqrt(np.log(np.float32(len(ones))) + (spread * np.log(spread)) @ ones + _LEAST_FOCUS)
