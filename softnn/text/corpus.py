"""Texts, cut once into sentences and words."""

from collections.abc import Callable, Iterable, Sized
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from itertools import pairwise
from typing import Any, TypeVar
from weakref import finalize

import numpy as np
import pandas as pd
from scipy import sparse

from softnn.core.arrays import Array, offsets_of, owners, take_rows
from softnn.core.errors import InputError
from softnn.text.excerpts import source_spans
from softnn.text.language import SavedLanguage, is_verbatim, resolve_language
from softnn.text.markup import as_seen
from softnn.text.messages import Cell, as_cell, own_parts
from softnn.text.tokenise import tokenise

Found = TypeVar("Found")
_MANY_TO_SORT = 20_000
LONGEST_TEXT = 50_000_000  # characters


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Documents hold sentences, and sentences hold tokens. A blank document has no sentence.

    Only what a text's writer wrote has sentences: see `messages.py`. `texts` are as they were
    given, and `spans` point into them.

    Build one with `Corpus.from_texts` to tokenise once for several calls.
    """

    texts: list[str]
    language: str
    vocabulary: list[str]  # lower-case words as they are spelt
    word_hashes: Array  # (n_words,) uint64; the same for a word in every corpus
    tokens: Array  # (n_tokens,) int32, places in `vocabulary`
    token_offsets: Array  # (n_sentences + 1,) where each sentence's tokens start
    sentence_offsets: Array  # (n_docs + 1,) where each document's sentences start
    spans: Array  # (n_sentences, 2) start and end, in characters of the document
    word_counts: Array  # (n_sentences,) the words that shares are fractions of
    continues: Array  # (n_sentences,) True for a clause that carries on the sentence before

    @classmethod
    def from_texts(cls, texts: "Texts", language: str = "auto") -> "Corpus":
        """Tokenise `texts`, which are taken by position. A Corpus is returned as it is."""
        if isinstance(texts, Corpus):
            return texts
        strings = as_strings(texts)
        parts = {} if is_verbatim(language) else own_parts(strings)
        own = strings.copy() if parts else strings
        for row, part in parts.items():
            own[row], strings[row] = part.text, as_cell(strings[row], part.n_cut)
        language = resolve_language(language, own)
        found = tokenise(own, language)._asdict()
        found["token_offsets"] = offsets_of(found.pop("tokens_per_sentence"))
        found["sentence_offsets"] = offsets_of(found.pop("sentences_per_text"))
        if parts:
            rows, offsets = take_rows(found["sentence_offsets"], np.array([*parts]))
            spans = found["spans"]
            spans[rows] = source_spans([*parts.values()], owners(offsets), spans[rows])
        return cls(strings, language, **found)

    @classmethod
    def in_language(cls, texts: "Texts", language: str) -> "Corpus":
        """As a model of that language reads them, even if they are a Corpus in another."""
        corpus = cls.from_texts(texts, language)
        if corpus.language != language or is_verbatim(corpus.language) != is_verbatim(language):
            return cls.from_texts(corpus.texts, language)
        is_saved = SavedLanguage in (type(language), type(corpus.language))
        if is_saved and corpus.language is not language:
            return replace(corpus, language=language)
        return corpus

    def __len__(self) -> int:
        return len(self.sentence_offsets) - 1

    def __repr__(self) -> str:
        return f"<Corpus of {len(self):,} texts, {self.n_sentences:,} sentences, {self.language}>"

    @property
    def n_sentences(self) -> int:
        return len(self.word_counts)

    @cached_property
    def sentence_docs(self) -> Array:
        """The document of each sentence."""
        return owners(self.sentence_offsets)

    @property
    def doc_token_offsets(self) -> Array:
        return self.token_offsets[self.sentence_offsets]

    @property
    def doc_lengths(self) -> Array:
        """In tokens. A text of punctuation alone has text, but no token."""
        return np.diff(self.doc_token_offsets)

    @property
    def has_text(self) -> Array:
        return np.diff(self.sentence_offsets) > 0

    def sentence_texts(self, sentences: Array | None = None) -> list[str]:
        """As a reader sees them, with no markup."""
        found = self.source_texts(sentences)
        return found if is_verbatim(self.language) else as_seen(found)

    def own_text(self, doc: int) -> str:
        """All that this text's sentences say. Its words are the text's tokens."""
        text, rows = self.texts[doc], slice(*self.sentence_offsets[doc : doc + 2])
        spans = self.spans[rows].tolist()
        parts = [text[start:end] for start, end in spans]
        gaps = [text[end:start] for (_, end), (start, _) in pairwise(spans)]
        gaps = ["", *("\n" if gap.strip() else gap for gap in gaps)]
        parts = parts if is_verbatim(self.language) else as_seen(parts)
        return "".join(map(str.__add__, gaps, parts))

    def cut_words(self) -> Array:
        """How many words of each text are in no sentence, as they are not its writer's."""
        if Cell not in set(map(type, self.texts)):
            return np.zeros(len(self))
        return np.array([getattr(text, "n_cut", 0) for text in self.texts], float)

    def source_texts(self, sentences: Array | None = None) -> list[str]:
        """What stands at their spans."""
        chosen = slice(None) if sentences is None else sentences
        columns = self.sentence_docs[chosen].tolist(), *self.spans[chosen].T.tolist()
        return [self.texts[doc][start:end] for doc, start, end in zip(*columns, strict=True)]

    def join_clauses(self) -> "Corpus":
        """The same texts, with sentences as they were written."""
        offsets = np.append(np.flatnonzero(~self.continues), self.n_sentences)
        words = np.append(0, self.word_counts.cumsum(dtype=float))
        return replace(
            self,
            token_offsets=self.token_offsets[offsets],
            sentence_offsets=np.searchsorted(offsets, self.sentence_offsets),
            spans=np.stack([self.spans[offsets[:-1], 0], self.spans[offsets[1:] - 1, 1]], axis=1),
            word_counts=np.diff(words[offsets]).astype(np.float32),
            continues=self.continues[offsets[:-1]],
        )

    def take(self, docs: Array) -> "Corpus":
        """The given documents (places or a mask), with the vocabulary unchanged."""
        docs = np.arange(len(self))[docs]
        sentences, sentence_offsets = take_rows(self.sentence_offsets, docs)
        texts = [self.texts[doc] for doc in docs.tolist()] if self.texts else []
        return replace(self.regroup(sentences, sentence_offsets), texts=texts)

    def part(self, first: int, stop: int) -> "Corpus":
        """As `take` for a run of documents, but with nothing copied."""
        sentences = slice(*self.sentence_offsets[[first, stop]])
        token_offsets = self.token_offsets[sentences.start : sentences.stop + 1]
        return replace(
            self,
            texts=self.texts[first:stop],
            tokens=self.tokens[token_offsets[0] : token_offsets[-1]],
            token_offsets=token_offsets - token_offsets[0],
            sentence_offsets=self.sentence_offsets[first : stop + 1] - sentences.start,
            **{
                name: getattr(self, name)[sentences]
                for name in ("spans", "word_counts", "continues")
            },
        )

    def regroup(self, sentences: Array, sentence_offsets: Array) -> "Corpus":
        """New documents made of the given sentences. They have tokens, but no `texts`."""
        tokens, token_offsets = take_rows(self.token_offsets, sentences)
        return replace(
            self,
            texts=[],
            tokens=self.tokens[tokens],
            token_offsets=token_offsets,
            sentence_offsets=sentence_offsets,
            spans=self.spans[sentences],
            word_counts=self.word_counts[sentences],
            continues=self.continues[sentences],
        )

    def extended(self, more: "Corpus") -> "Corpus":
        """With further texts at the end. Their new words follow the vocabulary."""
        places = pd.Index(self.word_hashes).get_indexer(more.word_hashes).astype(np.int32)
        new = np.flatnonzero(places < 0)
        places[new] = len(self.vocabulary) + np.arange(len(new))
        return Corpus(
            self.texts + more.texts,
            self.language,
            self.vocabulary + [more.vocabulary[word] for word in new.tolist()],
            np.concatenate([self.word_hashes, more.word_hashes[new]]),
            np.concatenate([self.tokens, places[more.tokens]]),
            np.concatenate([self.token_offsets, more.token_offsets[1:] + len(self.tokens)]),
            np.concatenate([self.sentence_offsets, more.sentence_offsets[1:] + self.n_sentences]),
            np.concatenate([self.spans, more.spans]),
            np.concatenate([self.word_counts, more.word_counts]),
            np.concatenate([self.continues, more.continues]),
        )

    def counts(self) -> sparse.csr_array:
        """How often each word stands in each document: float32 of shape (n_docs, n_words)."""
        return count_matrix(self.tokens, self.doc_token_offsets, len(self.vocabulary))

    def by_document(self, rows: Any, weights: Array | None = None) -> Any:
        """The sum of each document's rows, from a dense or sparse row for each sentence."""
        weights = np.ones(self.n_sentences, np.float32) if weights is None else weights
        members = weights, np.arange(self.n_sentences), self.sentence_offsets
        return sparse.csr_array(members, (len(self), self.n_sentences)) @ rows

    def document_shares(self, sentence_shares: Array) -> Array:
        """The word-weighted mean over each document's sentences; zeros where there are none."""
        shares = self.by_document(sentence_shares, self.word_counts)
        totals = np.einsum("nk->n", shares, dtype=float)[:, None]
        return np.divide(shares, np.where(totals > 0, totals, 1))


Texts = Iterable[Any] | Corpus


def once_for_a_corpus(function: Callable[[Corpus], Found]) -> Callable[[Corpus], Found]:
    """Keep the result on the corpus, as several stages of a run ask for it."""

    @wraps(function)
    def remembered(corpus: Corpus) -> Found:
        if function.__name__ not in corpus.__dict__:
            corpus.__dict__[function.__name__] = function(corpus)
        return corpus.__dict__[function.__name__]

    return remembered


def once_for_a_vocabulary(function: Callable[[Corpus], Found]) -> Callable[[Corpus], Found]:
    """The same for what depends only on the words, which a corpus shares with its parts."""
    known: dict[int, tuple[str, Found]] = {}

    @wraps(function)
    def remembered(corpus: Corpus) -> Found:
        key = id(corpus.word_hashes)
        found = known.get(key)
        if found is None or found[0] is not corpus.language:
            found = known[key] = corpus.language, function(corpus)
            finalize(corpus.word_hashes, known.pop, key, None)
        return found[1]

    return remembered


def count_matrix(ids: Array, offsets: Array, n_columns: int) -> sparse.csr_array:
    """Count the ids of each row. Negative ids are passed over."""
    kept = ids >= 0
    matrix = sparse.csr_array(
        (np.ones(kept.sum(), np.float32), ids[kept], offsets_of(kept)[offsets].astype(np.int32)),
        shape=(len(offsets) - 1, n_columns),
    )
    if matrix.nnz > max(n_columns, _MANY_TO_SORT):
        matrix = matrix.tocsc().tocsr()  # sorts each row in linear time
    matrix.sum_duplicates()
    return matrix


def as_strings(texts: Texts) -> list[str]:
    """One string for each row, by position. A missing value is an empty text."""
    if isinstance(texts, Corpus):
        return texts.texts
    if isinstance(texts, str | bytes | dict | set) or not isinstance(texts, Iterable):
        raise InputError(
            f"Expected a list of texts, but got one {type(texts).__name__}. For one text: [text]."
        )
    if getattr(texts, "ndim", 1) == 2:
        table = np.asarray(texts, dtype=object)
        if table.shape[1] != 1:
            raise InputError(
                f"Expected one column of texts, but got {table.shape[1]}. "
                "Pass only the text column, such as table['text']."
            )
        texts = table[:, 0]
    rows = texts.tolist() if hasattr(texts, "tolist") else texts
    strings = [text if type(text) is str else _as_string(text) for text in rows]
    if max(map(len, strings), default=0) > LONGEST_TEXT:
        raise InputError(
            f"A text is longer than the limit of {LONGEST_TEXT:,} characters. Split it into parts."
        )
    return strings


def _as_string(value: Any) -> str:
    if isinstance(value, bytes) or not (value is None or pd.api.types.is_scalar(value)):
        raise InputError(f"Each text must be a string, but one is of type {type(value).__name__}.")
    return "" if pd.isna(value) else str(value)


def check_same_length(texts: Sized, labels: Sized) -> None:
    if len(texts) != len(labels):
        raise InputError(
            f"There are {len(texts):,} texts but {len(labels):,} labels. Give one for each text; "
            "None stands for a text with no label."
        )
