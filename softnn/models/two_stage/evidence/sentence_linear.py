"""Linear evidence from highlighted sentences: an SVM, naive Bayes, and terms as triggers."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np
from scipy import sparse

from softnn.core.arrays import Array, normalise_rows
from softnn.core.jit import kernel
from softnn.core.products import product
from softnn.models.two_stage.evidence.linear.source import focus_of
from softnn.models.two_stage.evidence.linear.svm import fit_svm
from softnn.models.two_stage.evidence.source import RecordedEvidence, Scores, TrainingSet
from softnn.models.two_stage.terms import Terms
from softnn.text.tfidf import binary, document_counts, inverse_frequency, scaled, unit_rows

_FIRST_RATE, _LEAST_RATE = 0.01, 1e-3
_BAYES = ("stem_bayes", "pair_bayes", None, "piece_bayes")  # of each kind in `_kinds`


def _kinds(terms: Terms, rows: Array | slice) -> list[sparse.csr_array]:
    """Stems, pairs, marks and pieces."""
    stems, pairs, words = (matrix[rows] for matrix in terms.sentences)
    return [stems, pairs, terms.layout.marks[rows], binary(words @ terms.word_pieces)]


def shared_parts(labels: list[Any]) -> Array:
    """FOOD and QUALITY of FOOD#QUALITY, where several labels have them."""
    own = [set(enumerate(re.split(r"\s*[#/:>|]\s*", str(label)))) for label in labels]
    shared = sorted(part for part, n in Counter(chain(*own)).items() if n > 1)
    return np.array([[part in parts for part in shared] for parts in own], np.float32)


def _svm_rows(terms: Terms, rows: Array | slice, scales: Array, near: float) -> sparse.csr_array:
    """A sentence's stems, pairs and marks; then the stems of the sentences beside it."""
    stems, pairs, _ = terms.sentences
    own = sparse.hstack([stems[rows], pairs[rows], terms.layout.marks[rows]], "csr")
    stems, previous = near * unit_rows(scaled(stems, None, scales)), terms.layout.previous
    beside = (side[rows] @ stems for side in (previous, previous.T.tocsr()))
    return sparse.hstack([unit_rows(scaled(own, None, scales)), *beside], "csr", np.float32)


@dataclass(frozen=True, eq=False)
class SentenceLinearEvidence(RecordedEvidence):
    idf: Array  # of every kind of term
    scales: Array  # the SVM's own weight for each
    neighbour_weight: float
    svm: Array
    bias: Array
    lifts: Array  # (n_terms, n_classes) how much likelier a term makes a class, as a log
    rates: Array  # (n_terms + 1, n_classes + n_parts) at which a term sets a label off
    parts: Array  # (n_classes, n_parts) of their names, which the SVM and the rates learn too

    @classmethod
    def fit(cls, data: TrainingSet, rng: np.random.Generator) -> Self:
        settings, (rows, shares, weights) = data.settings.sentences, data.marked(rng)
        kinds, idfs, scales, lifts = _kinds(data.terms, rows), [], [], []
        prior = normalise_rows(weights @ shares + 1e-3)
        for place, present in enumerate(kinds):
            counts = document_counts(present)
            idfs.append(inverse_frequency(counts, len(rows)) * (counts > min(place, 1)))
            mass = unit_rows(scaled(present, None, idfs[-1])).T @ (shares * weights[:, None])
            weight = settings.pair_weight if place else 1
            scales.append(weight * idfs[-1] * focus_of(mass, settings.focus_smoothing))
            lifts.append(
                np.log(normalise_rows(mass + (settings.bayes_smoothing + 1e-6) * prior) / prior)
            )
        parts = shared_parts(data.targets.classes)
        ticks = np.hstack([shares, shares @ parts]) > 0
        scale, near = np.concatenate(scales[:-1]), settings.neighbour_weight
        svm = fit_svm(
            _svm_rows(data.terms, rows, scale, near),
            np.where(ticks, 1, -1),
            settings.svm_cost * weights,
            settings.svm_epochs,
            rng,
        )
        every = sparse.hstack([*kinds, sparse.csr_array(np.ones((len(rows), 1), "f4"))], "csr")
        chances = (weights @ every + settings.trigger_smoothing).astype(np.float32) + 1e-6
        rates = [
            _triggers(
                every.indptr,
                every.indices,
                np.flatnonzero(has),
                weights,
                chances,
                settings.trigger_rounds,
            )
            for has in ticks.T
        ]
        return cls(
            np.concatenate(idfs),
            scale,
            near,
            *svm,
            np.vstack(lifts, dtype=np.float32),
            np.stack(rates, 1),
            parts,
        )

    def score(self, terms: Terms) -> Scores:
        kinds, every = _kinds(terms, slice(None)), slice(None)
        edges = np.cumsum([0, *(kind.shape[1] for kind in kinds)])
        rates, channels = self.rates[-1] + _LEAST_RATE, {}
        for name, present, start, stop in zip(_BAYES, kinds, edges, edges[1:], strict=False):
            rates = rates + product(present, self.rates[start:stop])
            if name:
                rows = unit_rows(scaled(present, None, self.idf[start:stop]))
                channels[name] = product(rows, self.lifts[start:stop])
        rows = _svm_rows(terms, every, self.scales, self.neighbour_weight)
        svm = product(rows, self.svm) + self.bias
        for name, scores in {"svm": svm, "triggers": np.log(rates)}.items():
            channels[name], n_parts = scores[:, : len(self.parts)], self.parts.sum(axis=1)
            if self.parts.size:  # a label stands in for a part that it lacks
                total = scores[:, len(self.parts) :] @ self.parts.T
                total += channels[name] * np.maximum(2 - n_parts, 0)
                channels[f"{name}_of_parts"] = total / np.maximum(n_parts, 2)
        return Scores.of(terms.corpus, **channels)


@kernel
def _triggers(
    indptr: Array, indices: Array, rows: Array, weights: Array, chances: Array, rounds: int
) -> Array:
    """EM for a noisy-or over terms. `rows` have the label, and each term had its `chances`."""
    rates = np.full(len(chances), _FIRST_RATE, np.float32)
    for _ in range(rounds):
        credit = np.zeros_like(rates)
        for row in rows:
            total = 1e-4
            for at in range(indptr[row], indptr[row + 1]):
                total += rates[indices[at]]
            blame = np.float32(weights[row] / (1 - np.exp(-total)))
            for at in range(indptr[row], indptr[row + 1]):
                credit[indices[at]] += blame
        rates *= credit / chances
    return rates
