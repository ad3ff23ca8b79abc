"""Context for the models that have no context network."""

import numpy as np
from scipy import sparse

from softnn.core.arrays import Array
from softnn.text.corpus import Corpus

_FROM_NEIGHBOURS, _FROM_DOCUMENT = 0.6, 0.3


def with_context(scores: Array, corpus: Corpus, strength: float = 1.0) -> Array:
    """Add to each sentence's scores some of its neighbours', and its document's mean."""
    docs, n = corpus.sentence_docs, corpus.n_sentences
    members = sparse.csr_array(
        (np.ones(n), np.arange(n), corpus.sentence_offsets), (len(corpus), n)
    )
    sizes = np.diff(corpus.sentence_offsets)[docs, None]
    found = scores + strength * _FROM_DOCUMENT * (members @ scores)[docs] / sizes**0.75
    joined = strength * _FROM_NEIGHBOURS * (docs[1:] == docs[:-1])[:, None]
    found[1:] += joined * scores[:-1]
    found[:-1] += joined * scores[1:]
    return found
