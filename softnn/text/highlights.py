"""From highlights to the labels of sentences."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from softnn.core.arrays import Array, normalise_rows, offsets_of, ranges
from softnn.core.errors import InputError
from softnn.data.labels import Targets, label_key
from softnn.text.corpus import Corpus


def sentence_labels(corpus: Corpus, targets: Targets) -> sparse.csr_array:
    """(n_sentences, n_classes + 1): rows sum to 1, or are empty where nothing is known.

    A sentence is split evenly among the labels of the highlights that touch it. The last column
    is no topic, and takes the labels that `targets` has dropped too.
    """
    k, marked = len(targets.classes), np.flatnonzero(targets.is_marked)
    marks = [] if targets.marks is None else targets.marks[marked].tolist()
    places = {label_key(name): place for place, name in enumerate(targets.classes)}
    spans = [
        (doc, span.start, span.end, places.get(label_key(span.label), k))
        for doc, one in zip(marked.tolist(), marks, strict=True)
        for span in one.highlights
    ]
    docs, starts, ends, labels = np.array(spans, np.int64).reshape(-1, 4).T
    lengths = np.fromiter(map(len, corpus.texts), np.int64, len(corpus))
    _check_inside(docs, starts, ends, lengths)
    # With the texts end to end, one search finds the sentences of every highlight.
    before = offsets_of(lengths)
    edges = corpus.spans + before[corpus.sentence_docs, None]
    firsts = np.searchsorted(edges[:, 1], before[docs] + starts, "right")
    stops = np.searchsorted(edges[:, 0], before[docs] + np.minimum(ends, lengths[docs]))
    sentences, _ = ranges(firsts, counts := (stops - firsts).clip(min=0))
    is_whole = np.zeros(len(corpus), bool)
    is_whole[marked] = [not one.is_partial for one in marks]
    unmarked = np.setdiff1d(np.flatnonzero(is_whole[corpus.sentence_docs]), sentences)
    cells = (
        np.append(sentences, unmarked),
        np.append(labels.repeat(counts), np.full(len(unmarked), k)),
    )
    found = sparse.csr_array(
        (np.ones(len(cells[0]), np.float32), cells), (corpus.n_sentences, k + 1)
    )
    n_labels = np.diff(found.indptr)
    found.data[:] = 1 / n_labels.repeat(n_labels)
    return found


def _check_inside(docs: Array, starts: Array, ends: Array, lengths: Array) -> None:
    """An end may run a little over: some tools count an emoji or a line break twice."""
    if len(outside := np.flatnonzero((starts >= lengths[docs]) | (ends > 2 * lengths[docs]))):
        at = outside[0]
        raise InputError(
            f"Row {docs[at] + 1} has a highlight from {starts[at]} to {ends[at]}, but its text has "
            f"{lengths[docs[at]]} characters. Check that the highlights were made on this column, "
            "and that they count characters."
        )


def by_words(targets: Targets, corpus: Corpus) -> Targets:
    """With the shares and `on_topic` of wholly highlighted texts counted by their sentences."""
    if targets.marks is None:
        return targets
    words = corpus.by_document(sentence_labels(corpus, targets), corpus.word_counts).toarray()
    is_whole = np.array([one is not None and not one.is_partial for one in targets.marks], bool)
    shares = np.where(
        is_whole[:, None], normalise_rows(words[:, :-1].astype(float)), targets.shares
    )
    on_topic = normalise_rows(words.astype(float))[:, :-1].sum(axis=1)
    return replace(targets, shares=shares, on_topic=np.where(is_whole, on_topic, np.nan))
