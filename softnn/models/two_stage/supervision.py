"""Which kind of label leads a fit. That picks the sources of evidence and the second stage."""

from dataclasses import replace
from typing import Literal, NamedTuple, Self

import numpy as np
from scipy import sparse

from softnn.core.arrays import normalise_rows
from softnn.data.labels import Targets, check_table_size
from softnn.text.corpus import Corpus
from softnn.text.highlights import sentence_labels

_MIXED_PART = 1 / 3  # of the labelled words are in texts with highlights or several codes
_LEAST_MARKED = 10  # texts
_MARKED_CODES = 0.9  # of all the codes that were given are of labels that a highlight has too
_PIECES_OF_PAIRS = ("ja", "zh", "th", "lo", "km", "my")  # whose words are two characters
SETTINGS = {  # the parts of `trainer` that each kind uses
    "labels": ("linear", "blend", "mixtures", "context", "cnn", "teacher", "encoder"),
    "codes": ("noisy_or", "codes", "cnn", "teacher"),
    "highlights": ("sentences", "noisy_or", "sequence", "cnn", "teacher", "encoder"),
}


class Supervision(NamedTuple):
    kind: Literal["labels", "codes", "highlights"]
    targets: Targets  # for highlights, with "no topic" as one more class
    sentences: sparse.csr_array | None = None

    @classmethod
    def of(cls, corpus: Corpus, targets: Targets) -> Self:
        """Where most texts have one label, only generated mixtures can show how topics mix."""
        words, marked = corpus.by_document(corpus.word_counts), targets.is_marked
        if words @ (marked | targets.is_list) <= _MIXED_PART * (words @ targets.is_read):
            return cls("labels", targets)
        check_table_size(corpus.n_sentences, "sentences", len(targets.classes))
        if not marked.any():
            return cls("codes", targets)
        sentences, codes = sentence_labels(corpus, targets), (targets.shares > 0).sum(axis=0)
        is_shown = targets.shares[marked].any(axis=0)
        if marked.sum() < _LEAST_MARKED or codes @ is_shown < _MARKED_CODES * codes.sum():
            return cls("codes", targets, sentences)
        own = normalise_rows(corpus.by_document(sentences, corpus.word_counts).toarray())
        shares = np.where(marked[:, None], own, np.pad(targets.shares, ((0, 0), (0, 1))))
        return cls(
            "highlights", replace(targets, classes=[*targets.classes, ""], shares=shares), sentences
        )

    def sources(self, has_encoder: bool, further: list[str]) -> list[str]:
        """`further` are those that the options ask for."""
        own = {
            "labels": ["linear", *["encoder"] * has_encoder],
            "codes": ["noisy_or"],
            "highlights": ["sentence_linear", "noisy_or", *["encoder"] * has_encoder],
        }
        return own[self.kind] + further

    def piece_sizes(self, language: str) -> tuple[int, ...]:
        """Sentences are short, and gain from more pieces than whole texts do."""
        return (
            (4,) if self.kind == "labels" else (2,) if language in _PIECES_OF_PAIRS else (3, 4, 5)
        )
