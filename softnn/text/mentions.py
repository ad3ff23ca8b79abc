"""Where a text names a label outright."""

import numpy as np

from softnn.core.arrays import Array, normalise_rows
from softnn.core.jit import kernel
from softnn.core.lookup import find_sorted
from softnn.text.content import ContentWords
from softnn.text.corpus import Corpus


def mentions(corpus: Corpus, names: Corpus, docs: Array, labels: Array) -> Array:
    """For pairs of a text and a name: the part of the name's content words that the text has."""
    own, content = ContentWords.of(names), ContentWords.of(corpus)
    parts = normalise_rows(own.counts(names.doc_token_offsets).toarray())
    in_names = np.append(find_sorted(own.term_hashes, content.term_hashes), -1)[content.word_terms]
    return _parts(in_names, corpus.tokens, corpus.doc_token_offsets, parts, docs, labels)


@kernel
def _parts(
    terms: Array, tokens: Array, offsets: Array, parts: Array, docs: Array, labels: Array
) -> Array:
    found, latest = np.zeros(len(docs), np.float32), np.full(parts.shape[1], -1)
    for pair, doc in enumerate(docs):
        for word in tokens[offsets[doc] : offsets[doc + 1]]:
            term = terms[word]
            if term >= 0 and latest[term] != pair:
                latest[term] = pair
                found[pair] += parts[labels[pair], term]
    return found
