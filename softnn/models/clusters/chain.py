"""Shares along a document, where each sentence tends to keep the topic of the one before."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from softnn.core.arrays import Array
from softnn.core.jit import kernel
from softnn.models.clusters.settings import ClusterSettings


class Chain(NamedTuple):
    """A hidden Markov model. A sentence keeps the topic by `stickiness`, or draws from `prior`."""

    mass: Array  # (n_terms, k) each term's weight in each topic
    prior: Array  # (k,)
    stickiness: float
    centres: Array | None = None  # (dimensions, k) of length 1, with an embedding


class Posterior(NamedTuple):
    shares: Array  # (n_sentences, k)
    log_likelihood: float
    stickiness: float  # as estimated from these shares


def infer(
    chain: Chain,
    rows: sparse.csr_array,
    meanings: Array | None,
    sentence_offsets: Array,
    settings: ClusterSettings,
    own_shares: Array | None = None,
) -> Posterior:
    """`meanings` are centred sentence vectors. `chain.mass` was summed from `own_shares`.

    With them, each document is judged by the others alone, or it would only confirm itself.
    """
    totals = chain.mass.sum(axis=0) + 1e-6
    own = np.zeros((0, len(totals)), np.float32) if own_shares is None else own_shares
    masses = _masses(rows.indptr, rows.indices, rows.data, sentence_offsets, chain.mass, own)
    masses *= totals.mean() / totals
    masses += np.float32(settings.smoothing)
    by_entry = sparse.csr_array(
        (rows.data, np.arange(rows.nnz), rows.indptr), (rows.shape[0], rows.nnz)
    )
    logs = by_entry @ np.log(masses, out=masses)
    logs *= (settings.emission_power / (1 + rows.sum(axis=1) / settings.long_sentence))[:, None]
    if meanings is not None and chain.centres is not None:
        logs += settings.meaning_weight * meanings @ chain.centres
    peaks = logs.max(axis=1, keepdims=True)
    shares, log_likelihood, stickiness = _forward_backward(
        np.exp((logs - peaks).clip(min=-30)), sentence_offsets, chain.prior, chain.stickiness
    )
    return Posterior(shares, log_likelihood + peaks.sum(dtype=float), stickiness)


@kernel
def _masses(
    indptr: Array, terms: Array, values: Array, offsets: Array, mass: Array, own: Array
) -> Array:
    """For each entry, its term's mass in each topic, less what its own document gave."""
    k = mass.shape[1]
    masses, given = np.empty((len(terms), k), np.float32), np.zeros_like(mass)
    for doc in range(len(offsets) - 1):
        first, stop = offsets[doc], offsets[doc + 1]
        for sentence in range(first, stop if len(own) else first):
            for at in range(indptr[sentence], indptr[sentence + 1]):
                for c in range(k):
                    given[terms[at], c] += values[at] * own[sentence, c]
        for at in range(indptr[first], indptr[stop]):
            for c in range(k):
                masses[at, c] = max(mass[terms[at], c] - given[terms[at], c], 0)
        for at in range(indptr[first], indptr[stop]):
            for c in range(k):
                given[terms[at], c] = 0
    return masses


@kernel
def _forward_backward(
    emissions: Array, offsets: Array, prior: Array, stickiness: float
) -> tuple[Array, float, float]:
    n, k = emissions.shape
    shares, scales, later = np.empty((n, k), np.float32), np.zeros(n), np.empty(k)
    stays, steps = 1.0, 2.0
    for doc in range(len(offsets) - 1):
        first, stop = offsets[doc], offsets[doc + 1]
        for s in range(first, stop):
            for c in range(k):
                kept = shares[s - 1, c] if s > first else prior[c]
                shares[s, c] = emissions[s, c] * (stickiness * kept + (1 - stickiness) * prior[c])
                scales[s] += shares[s, c]
            for c in range(k):
                shares[s, c] /= scales[s]
        later[:] = 1
        for s in range(stop - 2, first - 1, -1):
            anew = 0.0
            for c in range(k):
                later[c] *= emissions[s + 1, c] / scales[s + 1]
                anew += prior[c] * later[c]
            for c in range(k):
                stays += stickiness * shares[s, c] * later[c]
                later[c] = stickiness * later[c] + (1 - stickiness) * anew
                shares[s, c] *= later[c]
            steps += 1
    return shares, np.log(scales).sum(), stays / steps
