"""From highlights to the labels of sentences."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from softnn.core.arrays import normalise_rows, offsets_of, ranges
from softnn.data.highlights import check_inside
from softnn.data.labels import Targets, label_key
from softnn.text.corpus import Corpus
from softnn.text.tfidf import binary, scaled


def sentence_labels(corpus: Corpus, targets: Targets) -> sparse.csr_array:
    """(n_sentences, n_classes + 1): rows sum to 1, or are empty where nothing is known.

    A sentence is split evenly among the labels of the highlights that touch it. The last column
    is no topic, and takes the labels that `targets` has dropped too.
    """
    k, marked = len(targets.classes), np.flatnonzero(targets.is_marked)
    marks = [] if targets.marks is None else targets.marks[marked].tolist()
    if targets.marks is not None:
        check_inside(targets.marks, corpus.texts)
    places = {label_key(name): place for place, name in enumerate(targets.classes)}
    spans = [
        (doc, span.start, span.end, places.get(label_key(span.label), k))
        for doc, one in zip(marked.tolist(), marks, strict=True)
        for span in one.aligned(corpus.texts[doc]).highlights
    ]
    docs, starts, ends, labels = np.array(spans, np.int64).reshape(-1, 4).T
    lengths = np.fromiter(map(len, corpus.texts), np.int64, len(corpus))
    # With the texts end to end, one search finds the sentences of every highlight.
    before = offsets_of(lengths)
    edges = corpus.spans + before[corpus.sentence_docs, None]
    firsts = np.searchsorted(edges[:, 1], before[docs] + starts, "right")
    stops = np.searchsorted(edges[:, 0], before[docs] + np.minimum(ends, lengths[docs]))
    sentences, _ = ranges(firsts, counts := (stops - firsts).clip(min=0))
    is_whole = np.zeros(len(corpus), bool)
    is_whole[marked] = [not one.is_partial for one in marks]
    unmarked = np.setdiff1d(np.flatnonzero(is_whole[corpus.sentence_docs]), sentences)
    columns = np.append(labels.repeat(counts), np.full(len(unmarked), k))
    cells = np.append(sentences, unmarked), columns
    found = binary(
        sparse.csr_array((np.ones(len(columns), "f4"), cells), (corpus.n_sentences, k + 1))
    )
    return scaled(found, 1 / np.diff(found.indptr).clip(min=1))


def by_words(targets: Targets, corpus: Corpus) -> Targets:
    """With the shares and `on_topic` of wholly highlighted texts counted by their sentences."""
    if targets.marks is None:
        return targets
    words = corpus.by_document(sentence_labels(corpus, targets), corpus.word_counts).toarray()
    is_whole = np.array([one is not None and not one.is_partial for one in targets.marks], bool)
    shares = np.where(
        is_whole[:, None], normalise_rows(words[:, :-1].astype(float)), targets.shares
    )
    words[:, -1] += corpus.cut_words()
    on_topic = normalise_rows(words.astype(float))[:, :-1].sum(axis=1)
    return replace(targets, shares=shares, on_topic=np.where(is_whole, on_topic, np.nan))
