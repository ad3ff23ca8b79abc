"""Where a text names a label outright."""

import numpy as np
from scipy import sparse

from softnn.core.arrays import Array, normalise_rows
from softnn.text.content import ContentWords
from softnn.text.corpus import Corpus


def mentions(corpus: Corpus, names: Corpus) -> Array:
    """(n_docs, n_names): the part of each name's content words that each text has."""
    own, content = ContentWords.of(names), ContentWords.of(corpus)
    present = content.as_terms(content.counts(corpus.doc_token_offsets), own.term_hashes) > 0
    parts = normalise_rows(own.counts(names.doc_token_offsets).toarray())
    return (present.astype(np.float32) @ sparse.csr_array(parts.T)).toarray()
