"""Fitted sub-topics: their table, and the sub-topic and typical sentences of any texts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from softnn.core.arrays import Array, normalise_rows, offsets_of, take_rows
from softnn.core.errors import listing
from softnn.text.content import ContentWords
from softnn.text.corpus import Corpus
from softnn.text.shown_words import in_whole_words
from softnn.text.tfidf import binary, scaled, unit_rows
from softnn.topics.class_texts import ClassTexts, column_of
from softnn.topics.methods import fold_in
from softnn.topics.naming import made_distinct

COLUMNS = ["class", "topic", "name", "size", "words"]
_FEW_DOCS = 16  # below this, `auto` gives a class one sub-topic
_READABLE_SENTENCE = (5, 50)  # words

Encode = Callable[[Corpus], Array | None]  # a vector for each sentence, if there is an encoder


class Assigner(NamedTuple):
    """A linear model of the memberships of clusters."""

    idf: Array  # (n_terms,)
    by_term: Array  # (n_terms, k)
    centre: Array  # (dimensions,) of the encoder's vectors; empty with no encoder
    by_meaning: Array  # (dimensions, k)
    bias: Array  # (k,)

    def __call__(self, counts: sparse.csr_array, meanings: Array | None) -> Array:
        scores = unit_rows(scaled(counts, None, self.idf)) @ self.by_term.astype(np.float32)
        if meanings is not None and len(self.centre):
            scores += (meanings - self.centre) @ self.by_meaning
        else:
            scores[np.diff(counts.indptr) == 0] = -np.inf
        # Squared, as every cluster gets a little by the noise of the fit.
        return normalise_rows(np.maximum(scores + self.bias, 0) ** 2)

    def of_topics(self, chosen: Array) -> Self:
        by_term, by_meaning = self.by_term[:, chosen], self.by_meaning[:, chosen]
        return self._replace(by_term=by_term, by_meaning=by_meaning, bias=self.bias[chosen])


@dataclass(frozen=True, eq=False)
class ClassTopics:
    n_docs: int
    names: list[str]
    words: list[list[str]]
    sizes: list[float]
    term_hashes: Array  # (n_terms,)
    word_topics: Array  # (n_terms, k)
    assigner: Assigner | None = None  # of clusters
    kept: Sequence[str] = ()  # the names that came from an earlier run

    @classmethod
    def empty(cls, n_docs: int) -> Self:
        return cls(n_docs, [], [], [], np.zeros(0, np.uint64), np.zeros((0, 0), np.float32))

    @property
    def reads_vectors(self) -> bool:
        return self.assigner is not None and len(self.assigner.centre) > 0

    def splits(self, content: ContentWords, texts: ClassTexts) -> Array:
        """(n_texts, k). A text of which nothing is known is all zeros."""
        counts = content.as_terms(texts.counts, self.term_hashes)
        if self.assigner is None:
            return fold_in(counts, self.word_topics)
        return self.assigner(counts, texts.meanings)


@dataclass(frozen=True, eq=False)
class MergedTopics(ClassTopics):
    """The sub-topics of several classes, which a codebook has made one."""

    parts: tuple[ClassTopics, ...] = ()

    @classmethod
    def of(cls, parts: list[ClassTopics]) -> ClassTopics:
        if len(parts) == 1:
            return parts[0]
        terms = np.unique(np.concatenate([part.term_hashes for part in parts]))
        blocks = [np.zeros((len(terms), len(part.words)), np.float32) for part in parts]
        for block, part in zip(blocks, parts, strict=True):
            block[np.searchsorted(terms, part.term_hashes)] = part.word_topics
        words = [own for part in parts for own in part.words]
        return cls(
            sum(part.n_docs for part in parts),
            made_distinct([name for part in parts for name in part.names], words),
            words,
            [size for part in parts for size in part.sizes],
            terms,
            np.hstack(blocks),
            parts=tuple(parts),
        )

    @property
    def reads_vectors(self) -> bool:
        return any(part.reads_vectors for part in self.parts)

    def splits(self, content: ContentWords, texts: ClassTexts) -> Array:
        """The words say how much each part gets, and a part's clusters share that out."""
        splits = super().splits(content, texts)
        edges = offsets_of(np.array([len(part.words) for part in self.parts]))
        for part, own in zip(self.parts, np.hsplit(splits, edges[1:-1]), strict=True):
            if part.assigner:
                own[:] = own.sum(axis=1, keepdims=True) * part.splits(content, texts)
        return splits


@dataclass(frozen=True, eq=False)
class SubTopics:
    classes: list[Any]
    by_class: list[ClassTopics]
    asked: int | str
    whole_words: bool = True  # or pairs of characters, as before format 4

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

    def _read(self, corpus: Corpus) -> tuple[ContentWords, sparse.csr_array]:
        content = ContentWords.of(in_whole_words(corpus) if self.whole_words else corpus)
        return content, content.counts(content.corpus.token_offsets)

    def assign(self, corpus: Corpus, sentence_shares: Array, wanted: Any, encode: Encode) -> Array:
        """For each `wanted` document, the name of its sub-topic inside its largest class."""
        doc_classes = np.where(wanted, corpus.document_shares(sentence_shares).argmax(axis=1), -1)
        docs = np.flatnonzero(doc_classes >= 0)
        asked = sparse.csc_array(
            (np.ones(len(docs)), (docs, doc_classes[docs])), (len(corpus), len(self.classes))
        )
        docs, rows = self.within(corpus, sentence_shares, asked, encode)
        names = np.full(len(corpus), None, object)
        names[docs] = np.array([name for own in self.by_class for name in own.names], object)[rows]
        return names

    def within(
        self, corpus: Corpus, sentence_shares: Array, asked: sparse.csc_array, encode: Encode
    ) -> tuple[Array, Array]:
        """A sub-topic for each entry of `asked` (n_docs, n_classes), where a word is known.

        Returns the documents, and their rows of the table.
        """
        content, counts = self._read(corpus)
        vectors = encode(corpus) if any(own.reads_vectors for own in self.by_class) else None
        docs, rows, first = [np.zeros(0, int)], [np.zeros(0, int)], 0
        for place, found in enumerate(self.by_class):
            sentences, _ = take_rows(corpus.sentence_offsets, column_of(asked, place)[0])
            if found.words and len(sentences):
                weights = sentence_shares[sentences, place] + np.float32(1e-6)
                texts = ClassTexts.of(corpus, counts, sentences, weights, vectors)
                splits = found.splits(content, texts)
                known = splits.any(axis=1)
                docs.append(texts.docs[known])
                rows.append(first + splits[known].argmax(axis=1))
            first += len(found.words)
        return np.concatenate(docs), np.concatenate(rows)

    def typical_sentences(
        self, corpus: Corpus, sentence_weights: sparse.sparray, count: int = 3
    ) -> list[list[str]]:
        """For each row of the table, the sentences that hold most of that topic and least else."""
        (content, counts), weights = self._read(corpus), sparse.csc_array(sentence_weights)
        awkward, typical = (
            np.clip(corpus.word_counts, *_READABLE_SENTENCE) != corpus.word_counts,
            [],
        )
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
