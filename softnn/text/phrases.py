"""Words and phrases as terms: runs of up to four stems inside a sentence, known by a hash."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from softnn.core.arrays import Array, owners
from softnn.text.content import ContentWords
from softnn.text.corpus import Corpus, count_matrix
from softnn.text.fingerprints import MIX
from softnn.text.words import stem_hashes

LONGEST_PHRASE = 4  # words
_LEAST_NPMI = 0.45


@dataclass(frozen=True, eq=False)
class Phrases:
    corpus: Corpus
    stems: Array  # (n_tokens,) hashes
    room: Array  # (n_tokens,) the tokens from each to the end of its sentence

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        hashes = stem_hashes(corpus.vocabulary, corpus.language)
        ends = np.repeat(corpus.token_offsets[1:], np.diff(corpus.token_offsets))
        return cls(corpus, hashes[corpus.tokens], ends - np.arange(len(ends)))

    def keys(self, starts: Array, length: int) -> Array:
        keys = self.stems[starts]
        for step in range(1, length):
            keys = (keys ^ (keys >> np.uint64(29))) * MIX + self.stems[starts + step]
        return keys

    @cached_property
    def _is_content(self) -> Array:
        return (ContentWords.of(self.corpus).word_terms >= 0)[self.corpus.tokens]

    def candidates(self, length: int) -> Array:
        """Where a content word starts a run that ends on the next: "wine list", "list of wines"."""
        content = np.flatnonzero(self._is_content)
        if length == 1:
            return content
        starts = content[:-1][np.diff(content) == length - 1]
        starts = starts[self.room[starts] >= length]
        short = np.array(
            [len(w) <= 4 and w.isalpha() and "xx" not in w for w in self.corpus.vocabulary], bool
        )
        for step in range(1, length - 1):
            starts = starts[short[self.corpus.tokens[starts + step]]]
        return starts

    def collocations(self, length: int, least_docs: int) -> Array:
        """Those of `candidates` whose two ends stand together far more than by chance."""
        starts, content = self.candidates(length), self.candidates(1)
        ids = pd.factorize(self.keys(starts, length))[0]
        words = np.zeros(len(self.stems), np.int64)
        words[content] = pd.factorize(self.stems[content])[0]
        probabilities = np.bincount(words[content], minlength=1) / max(len(content), 2)
        together = np.bincount(ids)[ids] / (len(content) + 1)
        apart = probabilities[words[starts]] * probabilities[words[starts + length - 1]]
        docs = owners(self.corpus.doc_token_offsets)[starts]
        doc_counts = np.bincount(
            pd.unique(ids * len(self.corpus) + docs) // max(len(self.corpus), 1)
        )
        return starts[
            (np.log(together / apart) >= -_LEAST_NPMI * np.log(together))
            & (doc_counts[ids] >= least_docs)
        ]

    def spell(self, start: int, length: int) -> str:
        tokens = self.corpus.tokens[start : start + length].tolist()
        return " ".join(self.corpus.vocabulary[token] for token in tokens)

    def terms_at(self, terms: pd.Index, lengths: Array) -> Array:
        """For each token, the term that starts there, or -1. The longest takes its words."""
        found, taken = np.full(len(self.stems), -1, np.int32), np.zeros(len(self.stems), bool)
        for length in np.unique(lengths)[::-1].tolist():
            starts = np.flatnonzero((self.room >= length) & ~taken)
            places = terms.get_indexer(self.keys(starts, length))
            found[starts] = places
            for step in range(length):
                taken[starts[places >= 0] + step] = True
        return found

    def counts(self, terms: pd.Index, lengths: Array, offsets: Array) -> sparse.csr_array:
        return count_matrix(self.terms_at(terms, lengths), offsets, len(terms))


def phrase_keys(typed: list[str], language: str) -> tuple[Array, Array]:
    """The key and the number of words of each typed term. It has 0 words if it has no letter."""
    corpus = Corpus.from_texts(typed, language)
    phrases, offsets = Phrases.of(corpus), corpus.doc_token_offsets
    keys, lengths = np.zeros(len(typed), np.uint64), np.diff(offsets)
    for length in np.unique(lengths[lengths > 0]).tolist():
        keys[lengths == length] = phrases.keys(offsets[:-1][lengths == length], length)
    return keys, lengths


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Terms of a corpus, with where each stands."""

    phrases: Phrases
    starts: Array  # of every use
    lengths: Array
    ids: Array
    keys: Array  # (n_terms,)

    @classmethod
    def of(cls, phrases: Phrases, starts_by_length: dict[int, Array]) -> Self:
        keys = [phrases.keys(starts, length) for length, starts in starts_by_length.items()]
        ids, distinct = pd.factorize(np.concatenate(keys))
        lengths = np.repeat(list(starts_by_length), list(map(len, keys)))
        return cls(phrases, np.concatenate(list(starts_by_length.values())), lengths, ids, distinct)

    @cached_property
    def term_lengths(self) -> Array:
        lengths = np.zeros(len(self.keys), np.int64)
        lengths[self.ids] = self.lengths
        return lengths

    def incidence(self, token_offsets: Array) -> sparse.csr_array:
        """(n_runs, n_terms) 1 where a run of tokens has the term. A phrase leaves its words."""
        rows = np.searchsorted(token_offsets, self.starts, side="right") - 1
        shape = len(token_offsets) - 1, len(self.keys)
        return sparse.csr_array((np.ones(len(rows), bool), (rows, self.ids)), shape).astype("f4")

    def spellings(self, terms: Array) -> list[str]:
        """The commonest of each."""
        uses = np.flatnonzero(np.isin(self.ids, terms))
        tokens, starts = self.phrases.corpus.tokens, self.starts[uses]
        forms = pd.DataFrame(
            {
                "term": self.ids[uses],
                "first": tokens[starts],
                "last": tokens[starts + self.lengths[uses] - 1],
                "use": uses,
            }
        )
        forms = forms.groupby(["term", "first", "last"])["use"].agg(["size", "min"]).reset_index()
        best = forms.sort_values("size", kind="stable").groupby("term")["min"].last()[terms]
        return [self.phrases.spell(self.starts[use], self.lengths[use]) for use in best.tolist()]
