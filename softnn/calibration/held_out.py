"""How a model did on documents that it was not fitted to. All that is tuned above it uses this."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from softnn.calibration.features import WordRates, features_of
from softnn.calibration.mention_features import Candidates
from softnn.core.arrays import Array
from softnn.core.lookup import first_with
from softnn.models.protocol import HeldOut
from softnn.text.asides import without
from softnn.text.copies import copy_groups, text_fingerprints
from softnn.text.corpus import Corpus

_MIXTURES_WORTH = 0.4  # of the real documents, whose sentences they only reuse
_LEAST_SHARE = 0.005
_OFTEN_SEVERAL = 0.2  # of the real documents


class CalibrationSet(NamedTuple):
    features: Array
    shares: sparse.csr_array
    true: sparse.csr_array
    tops: Array  # the largest topics
    true_tops: Array
    right: Array  # the largest topic is one of the document's
    n_sentences: Array
    is_real: Array
    docs: Array  # the place among the training texts of the first that is the same, or -1
    groups: Array  # near-copies share a number
    candidates: Candidates
    has_margins: bool  # if so, mixtures have none, and no candidates

    @classmethod
    def of(
        cls,
        folds: Iterable[HeldOut],
        corpus: Corpus,
        rates: WordRates,
        names: Corpus,
        asides: Callable[[Corpus], Array],
    ) -> Self | None:
        """`corpus` has the training texts, among which copies are looked for."""
        parts, words, n_docs = [], None, 0
        candidates: dict[bool, list[Candidates]] = {False: [], True: []}
        for fold in folds:
            if len(fold.corpus):
                if fold.corpus.word_hashes is not words:  # most folds share a vocabulary
                    words, rarity = fold.corpus.word_hashes, rates.rarity(fold.corpus)
                keys, is_aside = text_fingerprints(fold.corpus), asides(fold.corpus)
                fold = fold._replace(
                    corpus=without(fold.corpus, is_aside),
                    sentence_shares=fold.sentence_shares[~is_aside],
                )
                parts.append((*_columns(fold, rarity), keys))
                own = Candidates.of(fold.corpus, fold.sentence_shares, fold.margins, names)
                candidates[fold.margins is not None].append(own._replace(docs=own.docs + n_docs))
                n_docs += len(fold.corpus)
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
        cells = map(np.concatenate, zip(*(candidates[True] or candidates[False]), strict=True))
        return cls._make([*columns, Candidates(*cells), bool(candidates[True])])

    @property
    def is_mixed(self) -> bool:
        """Whether the real documents often have several topics."""
        return bool(((self.true > 0).sum(axis=1)[self.is_real] > 1).mean() > _OFTEN_SEVERAL)

    @property
    def weights(self) -> Array:
        """Near-copies count as one text: next month will have other form letters."""
        real, once = self.is_real, 1 / np.bincount(self.groups)[self.groups]
        worth = _MIXTURES_WORTH * float(once @ real) / max(int((~real).sum()), 1)
        return np.where(real, once, np.minimum(worth, 1))


def _columns(fold: HeldOut, rarity: Array) -> tuple:
    shares, true = fold.corpus.document_shares(fold.sentence_shares), fold.true_shares
    features, tops = features_of(fold.corpus, fold.sentence_shares, rarity)
    return (
        features,
        sparse.csr_array(shares * (shares >= _LEAST_SHARE), dtype=np.float32),
        sparse.csr_array(true, dtype=np.float32),
        tops,
        true.argmax(axis=1),
        true[np.arange(len(shares)), tops] > 0,
        np.diff(fold.corpus.sentence_offsets),
        np.full(len(shares), fold.is_real),
    )
