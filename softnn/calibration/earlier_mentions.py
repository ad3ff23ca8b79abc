"""How checkpoints of formats 1 and 2 name topics. Its numbers are part of those formats."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from softnn.core.arrays import Array
from softnn.text.corpus import Corpus
from softnn.text.mentions import mentions

_LEAST_SHARE, _LEAST_MARGIN, _NAME_WORTH = 0.01, -0.9, 0.3  # for a cell that may be present
_MARGINS, _BEND, _LIKELY = (-1.5, 1.5), -0.4, -0.5


@dataclass(frozen=True)
class EarlierMentions:
    """A threshold on each label's share; or, with `weights`, on a regression that has margins."""

    least: list[float] | float
    weights: list[float] | None

    def __call__(
        self, corpus: Corpus, shares: Array, margins: Array | None, names: Corpus
    ) -> Array:
        if not self.weights or margins is None:
            return shares >= np.array(self.least)
        named = mentions(corpus, names, *np.indices(shares.shape).reshape(2, -1)).reshape(
            shares.shape
        )
        is_possible = (shares >= _LEAST_SHARE) | (margins + _NAME_WORTH * named > _LEAST_MARGIN)
        cells = docs, _ = np.nonzero(is_possible)
        share, margin, name = shares[cells], margins[cells].clip(*_MARGINS), named[cells]
        n_likely = np.log1p((margins > _LIKELY).sum(axis=1))[docs]
        features = [
            *(np.ones(len(docs)), share, np.log(share + _LEAST_SHARE)),
            *(margin, margin.clip(max=_BEND), n_likely),
            *(shares.max(axis=1)[docs], margins.max(axis=1)[docs].clip(*_MARGINS)),
            *(name, name * margin, name * n_likely),
        ]
        probabilities = np.zeros(shares.shape)
        probabilities[cells] = expit(np.einsum("fn,f->n", features, self.weights))
        return probabilities >= np.array(self.least)
