"""Context for the models that have no context network."""

import numpy as np

from softnn.core.arrays import Array
from softnn.text.corpus import Corpus

_FROM_NEIGHBOURS, _FROM_DOCUMENT = 0.6, 0.3


def with_context(scores: Array, corpus: Corpus, strength: float = 1.0) -> Array:
    """Add to each sentence's scores some of its neighbours', and its document's mean."""
    docs = corpus.sentence_docs
    sizes = np.diff(corpus.sentence_offsets)[docs, None]
    found = scores + strength * _FROM_DOCUMENT * corpus.by_document(scores)[docs] / sizes**0.75
    joined = strength * _FROM_NEIGHBOURS * (docs[1:] == docs[:-1])[:, None]
    found[1:] += joined * scores[:-1]
    found[:-1] += joined * scores[1:]
    return found
