"""Fitted sub-topics: their table, and the sub-topic and typical sentences of any texts."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from softnn.core.arrays import Array, normalise_rows, offsets_of
from softnn.core.errors import listing
from softnn.text.content import ContentWords
from softnn.text.corpus import Corpus
from softnn.text.tfidf import binary, with_values
from softnn.topics.methods import fold_in

COLUMNS = ["class", "topic", "name", "size", "words"]
_WORDS_IN_A_NAME = 3
_FEW_DOCS = 16  # below this, `auto` gives a class one sub-topic
_READABLE_SENTENCE = (5, 50)  # words


def topic_names(word_lists: list[list[str]]) -> list[str]:
    """The first few words, and more where an earlier topic has that name."""
    names: list[str] = []
    for number, words in enumerate(word_lists, 1):
        lengths = range(_WORDS_IN_A_NAME, max(len(words), _WORDS_IN_A_NAME) + 1)
        choices = [", ".join(words[:length]) for length in lengths]
        names.append(next((c for c in choices if c not in names), f"{choices[0]} ({number})"))
    return names


@dataclass(frozen=True, eq=False)
class ClassTopics:
    n_docs: int
    words: list[list[str]]
    sizes: list[float]
    term_hashes: Array  # (n_terms,)
    word_topics: Array  # (n_terms, k)

    @classmethod
    def empty(cls, n_docs: int) -> Self:
        return cls(n_docs, [], [], np.zeros(0, np.uint64), np.zeros((0, 0), np.float32))

    @property
    def names(self) -> list[str]:
        return topic_names(self.words)


@dataclass(frozen=True, eq=False)
class SubTopics:
    classes: list[Any]
    by_class: list[ClassTopics]
    asked: int | str

    def table(self) -> pd.DataFrame:
        rows = [
            (name, number, *topic)
            for name, found in zip(self.classes, self.by_class, strict=True)
            for number, topic in enumerate(
                zip(found.names, found.sizes, found.words, strict=True), 1
            )
        ]
        return pd.DataFrame(rows, columns=COLUMNS).round({"size": 2})

    @property
    def note(self) -> str:
        """Names the classes that were too small for their sub-topics."""
        small = [
            f"{name} (texts: {found.n_docs})"
            for name, found in zip(self.classes, self.by_class, strict=True)
            if (
                found.n_docs < _FEW_DOCS
                if isinstance(self.asked, str)
                else len(found.words) < self.asked
            )
        ]
        return f"Small classes got fewer sub-topics: {listing(small, 6)}." if small else ""

    def assign(self, corpus: Corpus, sentence_shares: Array, wanted: Any) -> list[str | None]:
        """For each `wanted` document, the name of its sub-topic inside its largest class."""
        doc_classes = np.where(wanted, corpus.document_shares(sentence_shares).argmax(axis=1), -1)
        return self.within(corpus, sentence_shares, doc_classes)

    def within(
        self, corpus: Corpus, sentence_shares: Array, doc_classes: Array
    ) -> list[str | None]:
        """The same, inside the given class of each document. -1 is none."""
        content, names = ContentWords.of(corpus), np.full(len(corpus), None, object)
        sentence_counts = content.counts(corpus.token_offsets)
        for place, found in enumerate(self.by_class):
            sentences = np.flatnonzero(doc_classes[corpus.sentence_docs] == place)
            if found.words and len(sentences):
                weights = sentence_shares[sentences, place] + np.float32(1e-6)
                docs, counts, _ = class_counts(corpus, sentence_counts, sentences, weights)
                splits = fold_in(content.as_terms(counts, found.term_hashes), found.word_topics)
                known = splits.any(axis=1)
                names[docs[known]] = np.array(found.names, object)[splits[known].argmax(axis=1)]
        return names.tolist()

    def typical_sentences(
        self, corpus: Corpus, sentence_weights: sparse.sparray, count: int = 3
    ) -> list[list[str]]:
        """For each row of the table, the sentences that hold most of that topic and least else."""
        content, weights = ContentWords.of(corpus), sparse.csc_array(sentence_weights)
        counts, typical = content.counts(corpus.token_offsets), []
        awkward = np.clip(corpus.word_counts, *_READABLE_SENTENCE) != corpus.word_counts
        for place, found in enumerate(self.by_class):
            sentences, own = column_of(weights, place)
            present = binary(counts[sentences])
            telling = np.log1p(found.word_topics) * normalise_rows(found.word_topics)
            scores = content.as_terms(present, found.term_hashes) @ telling
            fit = own / np.sqrt(corpus.word_counts[sentences] + 5)
            scores *= np.where(awkward[sentences], fit / 4, fit)[:, None]
            # A sentence shows only the topic that it fits best.
            scores *= scores == scores.max(axis=1, keepdims=True, initial=0)
            for column in scores.T:
                best = np.argsort(-column, kind="stable")[:500]
                best = best[column[best] > 0]
                typical.append(corpus.sentence_texts(sentences[unlike(present, best, count)]))
        return [[" ".join(text.split()) for text in texts] for texts in typical]


def unlike(present: sparse.csr_array, ranked: Array, count: int) -> list[int]:
    """The first few rows that do not repeat an earlier one."""
    chosen: dict[int, set[int]] = {}
    for row in ranked.tolist():
        terms = set(present.indices[present.indptr[row] : present.indptr[row + 1]].tolist())
        if all(2 * len(terms & other) < len(terms | other) for other in chosen.values()):
            chosen[row] = terms
        if len(chosen) == count:
            break
    return list(chosen)


def column_of(weights: sparse.csc_array, place: int) -> tuple[Array, Array]:
    """The sentences of one class, and how far each is in it."""
    entries = slice(*weights.indptr[place : place + 2])
    return weights.indices[entries], weights.data[entries]


def class_counts(
    corpus: Corpus, sentence_counts: sparse.csr_array, sentences: Array, weights: Array
) -> tuple[Array, sparse.csr_array, Array]:
    """The documents that `sentences` (sorted) are in, their terms, and how much of each they are.

    Repeats of a word count less and less, so that one long list cannot make a topic.
    """
    docs, lengths = np.unique(corpus.sentence_docs[sentences], return_counts=True)
    offsets = offsets_of(lengths)
    tops = np.maximum.reduceat(weights, offsets[:-1]) if len(docs) else weights
    gather = sparse.csr_array(
        (weights / np.repeat(tops, lengths), sentences, offsets), (len(docs), corpus.n_sentences)
    )
    counts = gather @ sentence_counts
    damped = np.minimum(counts.data, 1 + np.log(np.maximum(counts.data, 1)))
    doc_words = np.bincount(corpus.sentence_docs, corpus.word_counts, len(corpus))[docs]
    return (
        docs,
        with_values(counts, (damped * np.repeat(tops, np.diff(counts.indptr))).astype(np.float32)),
        tops * (gather @ corpus.word_counts) / doc_words,
    )
