"""How a model did on documents that it was not fitted to. All that is tuned above it uses this."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from softnn.calibration.features import WordRates, features_of
from softnn.core.arrays import Array
from softnn.core.lookup import first_with
from softnn.models.protocol import HeldOut
from softnn.text.copies import copy_groups, text_fingerprints
from softnn.text.corpus import Corpus
from softnn.text.mentions import mentions

_MIXTURES_WORTH = 0.4  # of the real documents, whose sentences they only reuse
_LEAST_SHARE = 0.005


class CalibrationSet(NamedTuple):
    features: Array
    shares: sparse.csr_array
    true: sparse.csr_array
    right: Array  # the largest topic is one of the document's
    is_real: Array
    docs: Array  # the place among the training texts of the first that is the same, or -1
    groups: Array  # near-copies share a number
    margins: Array | None  # (n_real, 2, n_classes), see `label_evidence`

    @classmethod
    def of(
        cls, folds: Iterable[HeldOut], corpus: Corpus, rates: WordRates, names: Corpus
    ) -> Self | None:
        """`corpus` has the training texts, among which copies are looked for."""
        parts, margins, words = [], [], None
        for fold in folds:
            if len(fold.corpus):
                if fold.corpus.word_hashes is not words:  # most trials share a vocabulary
                    words, rarity = fold.corpus.word_hashes, rates.rarity(fold.corpus)
                parts.append(_columns(fold, rarity))
                margins += (
                    []
                    if fold.margins is None
                    else [label_evidence(fold.margins, fold.corpus, names)]
                )
        if not parts:
            return None
        columns: list[Any] = [
            sparse.vstack(column, format="csr")
            if sparse.issparse(column[0])
            else np.concatenate(column)
            for column in zip(*parts, strict=True)
        ]
        keys, is_real = columns.pop(), np.asarray(columns.pop())
        docs = first_with(text_fingerprints(corpus), keys)
        docs[~is_real] = -1
        groups = -1 - np.arange(len(docs))
        groups[docs >= 0] = copy_groups(corpus)[docs[docs >= 0]]
        columns += [is_real, docs, pd.factorize(groups)[0]]
        return cls._make([*columns, np.vstack(margins) if margins else None])

    @property
    def weights(self) -> Array:
        """Near-copies count as one text: next month will have other form letters."""
        real, once = self.is_real, 1 / np.bincount(self.groups)[self.groups]
        worth = _MIXTURES_WORTH * float(once @ real) / max(int((~real).sum()), 1)
        return np.where(real, once, np.minimum(worth, 1))


def label_evidence(margins: Array, corpus: Corpus, names: Corpus) -> Array:
    """Each label's margin, and how far the text names it. A rare label has little else."""
    return np.stack([margins, mentions(corpus, names)], axis=1)


def _columns(fold: HeldOut, rarity: Array) -> tuple:
    shares, true = fold.corpus.document_shares(fold.sentence_shares), fold.true_shares
    return (
        features_of(fold.corpus, fold.sentence_shares, rarity),
        sparse.csr_array(shares * (shares >= _LEAST_SHARE), dtype=np.float32),
        sparse.csr_array(true, dtype=np.float32),
        true[np.arange(len(shares)), shares.argmax(axis=1)] > 0,
        np.full(len(shares), fold.is_real),
        text_fingerprints(fold.corpus),
    )
