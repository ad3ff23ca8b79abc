"""Context for the models that have no context network."""

from dataclasses import dataclass

import numpy as np

from softnn.core.arrays import Array
from softnn.core.settings import Settings
from softnn.text.corpus import Corpus


@dataclass(frozen=True)
class Smoothing(Settings):
    """Adds to each sentence's scores some of its neighbours', and of its document's."""

    neighbours: float = 0.6
    document: float = 0.3
    length_power: float = 0.75  # 1 would take the document's mean, and 0 its sum

    def __call__(self, scores: Array, corpus: Corpus) -> Array:
        docs = corpus.sentence_docs
        sizes = np.diff(corpus.sentence_offsets)[docs, None]
        found = scores + self.document * corpus.by_document(scores)[docs] / sizes**self.length_power
        joined = self.neighbours * (docs[1:] == docs[:-1])[:, None]
        found[1:] += joined * scores[:-1]
        found[:-1] += joined * scores[1:]
        return found
