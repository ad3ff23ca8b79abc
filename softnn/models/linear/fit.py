"""Fitting the linear evidence on any subset of a corpus's documents."""

import numpy as np
from scipy import sparse

from softnn.core.arrays import Array
from softnn.data.labels import Targets
from softnn.models.linear.score import LinearEvidence
from softnn.models.linear.svm import fit_svm
from softnn.models.linear.terms import Lexicon, Terms
from softnn.text.corpus import count_matrix
from softnn.text.tfidf import (
    document_counts,
    inverse_frequency,
    row_lengths,
    unit_rows,
    weigh,
    with_values,
)

_PAIR_WEIGHT = 0.6
_BAYES_SMOOTHING = 0.01
_COMPLEMENT_SMOOTHING = 0.3
_PIECE_SMOOTHING = 0.1
_SVM_COST = 0.5
_FOCUS_SMOOTHING = 0.05


class LinearTrainer:
    """Counts the terms of each document once, for all folds."""

    def __init__(self, lexicon: Lexicon, terms: Terms, weights: Array) -> None:
        offsets = terms.corpus.doc_token_offsets
        stems = count_matrix(terms.stems, offsets, len(lexicon.stems))
        pairs = count_matrix(terms.pairs, offsets, len(lexicon.pairs))
        self.counts = sparse.hstack([stems, pairs], format="csr")
        self.words = terms.corpus.counts()
        self.terms, self.n_stems = terms, len(lexicon.stems)
        self.weights = weights.astype(np.float32)

    def fit(self, docs: Array, targets: Targets, rng: np.random.Generator) -> LinearEvidence:
        """`targets` are those of `docs`."""
        counts, shares = self.counts[docs], targets.shares.astype(np.float32)
        # Each label of a list is fully true of its document.
        margins = 2 * np.where(targets.is_list[:, None], shares > 0, shares) - 1
        shares *= self.weights[docs, None]
        is_pair = np.arange(counts.shape[1]) >= self.n_stems
        doc_counts = document_counts(counts)
        # A term that these documents lack must look just like an unknown one.
        idf = inverse_frequency(doc_counts, len(docs)) * (doc_counts > is_pair)
        idf[is_pair] *= _PAIR_WEIGHT

        rows = weigh(counts, idf)
        shares /= row_lengths(with_values(rows, rows.data * ~is_pair[rows.indices]))[:, None]
        mass = rows.T @ shares
        stem_mass, pair_mass = mass[: self.n_stems], mass[self.n_stems :]
        focus = _focus(mass)
        rows = unit_rows(with_values(rows, rows.data * focus[rows.indices]))
        svm, bias = fit_svm(rows, margins, _SVM_COST * self.weights[docs], rng)
        svm *= focus[:, None]

        word_idf = np.append(idf[: self.n_stems], np.float32(0))[self.terms.word_stems]
        word_mass = sparse.csr_array(shares.T) @ weigh(self.words[docs], word_idf)
        piece_mass = (word_mass @ self.terms.word_pieces).T.toarray(order="C")
        rest = stem_mass.sum(axis=1, keepdims=True) - stem_mass
        return LinearEvidence(
            idf=idf,
            focus=focus,
            unknown_idf=inverse_frequency(np.zeros(1), len(docs)),
            bias=bias,
            pair_table=np.hstack([_log_odds(pair_mass, _BAYES_SMOOTHING), svm[self.n_stems :]]),
            stem_table=np.hstack(
                [
                    svm[: self.n_stems],
                    _log_odds(stem_mass, _BAYES_SMOOTHING),
                    -_log_odds(np.maximum(rest, 0), _COMPLEMENT_SMOOTHING),
                ]
            ),
            piece_table=_log_odds(piece_mass, _PIECE_SMOOTHING),
        )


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


def _focus(mass: Array) -> Array:
    """How much each term keeps to few classes: the root of its distance from an even spread."""
    ones, totals = np.ones(mass.shape[1], np.float32), _class_sums(mass)
    spread = mass * (totals.mean() / np.maximum(totals, 1e-6)) + np.float32(_FOCUS_SMOOTHING)
    spread /= (spread @ ones)[:, None]
    return np.sqrt(np.log(np.float32(len(ones))) + (spread * np.log(spread)) @ ones + 0.05)
