"""The labels of the training texts, for totals that meet those texts again.

The correction of totals assumes held-out error rates, which do not hold for them.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from softnn.core.arrays import Array, normalise_rows
from softnn.text.corpus import Corpus
from softnn.text.seen import TELLING_TOKENS, SeenTexts

_LEAST_PART = 0.01  # of the texts; fewer hardly move a total, and are not worth a second pass


class TrainingLabels(NamedTuple):
    fingerprints: Array  # see `SeenTexts.fingerprints`
    shares: sparse.csr_array  # summed over the texts that have each

    @classmethod
    def of(cls, fingerprints: Array, shares: Array, seen: SeenTexts) -> "TrainingLabels":
        docs = np.flatnonzero(shares.any(axis=1) & np.isin(fingerprints, seen.hashes))
        rows, distinct = pd.factorize(fingerprints[docs])
        merge = sparse.csr_array((np.ones(len(docs)), (rows, docs)), (len(distinct), len(shares)))
        return cls(distinct, (merge @ sparse.csr_array(shares)).astype(np.float32))

    def find(self, corpus: Corpus, seen: SeenTexts) -> Array:
        """(n_docs, n_classes). A row sums to the probability that it is a training text.

        A short text that recurs, such as "good service", may be the training row or a fresh one,
        and nothing in it tells which. Its probability is the rate among the other texts.
        """
        fingerprints = pd.Index(seen.fingerprints(corpus))
        rows = pd.Index(self.fingerprints).get_indexer(fingerprints)
        is_stock = fingerprints.duplicated(keep=False) & (corpus.doc_lengths < TELLING_TOKENS)
        others = rows[~is_stock & corpus.has_text] >= 0
        weights = (rows >= 0) * np.where(is_stock, others.sum() / max(len(others), 1), 1)
        if weights.sum() <= _LEAST_PART * len(corpus):
            return np.zeros((len(corpus), self.shares.shape[1]))
        return normalise_rows(self.shares[rows].toarray()) * weights[:, None]
