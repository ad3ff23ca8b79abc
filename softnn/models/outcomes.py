"""How a model did on documents that it was not fitted to. All that is tuned above it uses this."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from softnn.core.arrays import Array
from softnn.models.clues import WordRates, clues_of
from softnn.models.protocol import Trial
from softnn.text.copies import copy_groups, text_prints
from softnn.text.corpus import Corpus
from softnn.text.mentions import mentions

_MIXTURES_WORTH = 0.4  # of the real documents, whose sentences they only reuse
_LEAST_SHARE = 0.005


class Outcomes(NamedTuple):
    clues: Array
    shares: sparse.csr_array
    true: sparse.csr_array
    right: Array  # the largest topic is one of the document's
    is_real: Array
    prints: Array
    groups: Array  # near-copies share a number
    margins: Array | None  # (n_real, 2, n_classes), see `label_evidence`

    @classmethod
    def of(
        cls, trials: Iterable[Trial], corpus: Corpus, rates: WordRates, names: Corpus
    ) -> Self | None:
        """`corpus` has the training texts, among which copies are looked for."""
        parts, margins, words = [], [], None
        for trial in trials:
            if len(trial.corpus):
                if trial.corpus.word_hashes is not words:  # most trials share a vocabulary
                    words, rarity = trial.corpus.word_hashes, rates.rarity(trial.corpus)
                parts.append(_columns(trial, rarity))
                margins += (
                    []
                    if trial.margins is None
                    else [label_evidence(trial.margins, trial.corpus, names)]
                )
        if not parts:
            return None
        columns = [
            sparse.vstack(column, format="csr")
            if sparse.issparse(column[0])
            else np.concatenate(column)
            for column in zip(*parts, strict=True)
        ]
        known, firsts = np.unique(text_prints(corpus), return_index=True)
        places = pd.Index(known).get_indexer(columns[-1])
        is_whole = np.concatenate([part[-2] for part in parts]) & (places >= 0)
        groups = pd.factorize(
            np.where(is_whole, copy_groups(corpus)[firsts[places]], -1 - np.arange(len(places)))
        )[0]
        return cls._make([*columns, groups, np.vstack(margins) if margins else None])

    @property
    def weights(self) -> Array:
        """Near-copies count as one text: next month will have other form letters."""
        real, once = self.is_real, 1 / np.bincount(self.groups)[self.groups]
        return np.where(real, once, min(1, _MIXTURES_WORTH * (once @ real) / max((~real).sum(), 1)))

    def places_of(self, corpus: Corpus) -> Array:
        """The outcome of each document, or -1 where it was not held out whole."""
        real = np.flatnonzero(self.is_real)
        prints, firsts = np.unique(self.prints[real], return_index=True)
        return np.append(real[firsts], -1)[pd.Index(prints).get_indexer(text_prints(corpus))]


def label_evidence(margins: Array, corpus: Corpus, names: Corpus) -> Array:
    """Each label's margin, and how far the text names it. A rare label has little else."""
    return np.stack([margins, mentions(corpus, names)], axis=1)


def _columns(trial: Trial, rarity: Array) -> tuple:
    shares, true = trial.corpus.document_shares(trial.sentence_shares), trial.true_shares
    return (
        clues_of(trial.corpus, trial.sentence_shares, rarity),
        sparse.csr_array(shares * (shares >= _LEAST_SHARE), dtype=np.float32),
        sparse.csr_array(true, dtype=np.float32),
        true[np.arange(len(shares)), shares.argmax(axis=1)] > 0,
        np.full(len(shares), trial.is_real),
        text_prints(trial.corpus),
    )
