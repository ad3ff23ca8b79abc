"""How well the topics that a text mentions were named."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from softnn.core.arrays import Array

METRICS = ("mention_micro_f1", "mention_macro_f1", "mention_precision", "mention_recall")
_LEAST_SHARE = 0.1


def named_by_share(shares: Array) -> Array:
    """For an answer that has only shares: its largest topic, and any other that is not small."""
    named = shares >= _LEAST_SHARE
    named[np.arange(len(shares)), shares.argmax(axis=1)] = shares.any(axis=1)
    return named


class Mentions(NamedTuple):
    """Masks (n_docs, n_labels)."""

    true: sparse.csr_array
    named: sparse.csr_array
    hits: sparse.csr_array

    @classmethod
    def of(cls, true: Array, named: Array) -> Self:
        return cls(*(sparse.csr_array(mask, dtype=float) for mask in (true, named, true & named)))

    @classmethod
    def joined(cls, blocks: list[Self]) -> Self:
        return cls(*(sparse.vstack(own, "csr") for own in zip(*blocks, strict=True)))

    @property
    def mistakes(self) -> Array:
        """For each document, the labels that were missed or wrongly named."""
        return (self.true + self.named - 2 * self.hits).sum(axis=1)

    def metrics(self, draws: Array) -> Array:
        """(n_draws, 4). The macro mean is over the labels that are true or named at least once."""
        true, named, hits = (draws @ mask for mask in self)
        sizes, n_hits = true + named, hits.sum(axis=1)
        f1 = (2 * hits / np.maximum(sizes, 1)).sum(axis=1)
        wholes = (sizes, sizes > 0, named, true)
        return np.column_stack([2 * n_hits, f1, n_hits, n_hits]) / np.maximum(
            np.column_stack([whole.sum(axis=1) for whole in wholes]), 1
        )

    def by_label(self, labels: list[str]) -> pd.DataFrame:
        """For the first columns, which have these names. The weakest comes first."""
        true, named, hits = (pd.Series(own.sum(axis=0)[: len(labels)], labels) for own in self)
        table = pd.DataFrame(
            {
                "texts": true.astype(int),
                "named": named.astype(int),
                "precision": hits / named,
                "recall": hits / true,
                "f1": 2 * hits / (true + named),
            }
        )
        return table.dropna(subset="f1").sort_values(["f1", "texts"], ascending=[True, False])
