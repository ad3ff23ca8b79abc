"""The model: its terms, its chain, and names for its topics."""

from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from scipy import sparse

from softnn.core.arrays import Array, batches, normalise_rows
from softnn.core.errors import InputError
from softnn.core.linalg import unit_length
from softnn.core.progress import announce
from softnn.data.labels import Targets
from softnn.embeddings.build import encoder_for
from softnn.models.clusters.chain import Chain, infer
from softnn.models.clusters.search import MOST_AUTOMATIC, Search
from softnn.models.clusters.settings import ClusterSettings
from softnn.models.options import ClusterOptions
from softnn.models.protocol import HeldOut, Runtime
from softnn.models.state import State, fields_from, state_of
from softnn.text.content import ContentWords
from softnn.text.copies import copy_groups, copy_weights, sentence_fingerprints
from softnn.text.corpus import Corpus
from softnn.text.non_answers import non_answers
from softnn.text.private import without_private
from softnn.text.shown_words import storable_words
from softnn.text.tfidf import binary, document_counts, inverse_frequency, tfidf, with_values
from softnn.topics.naming import Namer
from softnn.topics.wording import distinctive_terms

_MOST_CELLS = 40_000_000  # tokens × topics; a larger corpus is fitted on a sample
_MOST_TOKENS = 2_000_000


class ClusterModel:
    classes: list[Any]
    words: list[list[str]]  # the most typical of each topic
    term_hashes: Array
    idf: Array
    chain: Chain
    settings: ClusterSettings = ClusterSettings()
    term_vectors: Array | None = None  # with an embedding

    def __init__(self, options: ClusterOptions, runtime: Runtime) -> None:
        self.options, self.runtime = options, runtime

    def fit(self, corpus: Corpus, targets: Targets | None) -> list[HeldOut]:
        announce("Finding topics")
        rng, asked = np.random.default_rng(self.runtime.seed), self.options.n_topics
        corpus = _sample(corpus, MOST_AUTOMATIC if isinstance(asked, str) else asked, rng)
        content = ContentWords.of(without_private(corpus))
        doc_counts = document_counts(content.counts(content.corpus.doc_token_offsets))
        kept = doc_counts >= self.settings.least_docs
        kept = kept if kept.sum() >= self.settings.enough_terms else doc_counts > 0
        self.term_hashes = content.term_hashes[kept]
        self.idf = inverse_frequency(doc_counts[kept], len(corpus)) ** self.settings.idf_power
        rows = self._rows(content)
        n_sentences = int(np.count_nonzero(np.diff(rows.indptr)))
        n_usable = min(n_sentences, len(self.idf))
        if n_usable < (2 if isinstance(asked, str) else asked):
            raise InputError(
                f"The texts have only {n_usable} usable sentences or words, which is too few for "
                f"model.n_topics={asked}. Give more text, or ask for fewer topics."
            )

        fingerprints = pd.factorize(sentence_fingerprints(corpus))[0]
        repeats = np.bincount(fingerprints)[fingerprints]
        weights = np.minimum(1 / repeats, copy_weights(corpus)[corpus.sentence_docs]).astype("f4")
        spelt = [corpus.vocabulary[word] for word in content.spellings(content.corpus.tokens)[kept]]
        self.term_vectors = self._embed(spelt, corpus, weights @ rows)
        search = Search(
            rows,
            self._meanings(rows),
            corpus.sentence_offsets,
            weights,
            self.settings,
            self.runtime.device,
            rng,
        )
        if isinstance(asked, str):
            most = np.clip(np.sqrt(n_sentences) / self.settings.counting_divisor, 2, MOST_AUTOMATIC)
            asked = search.count_topics(min(int(most), n_usable))
        mass, prior, stickiness, centres = search.find(asked)
        order = np.argsort(-prior, kind="stable")
        centres = None if centres is None else centres[:, order]
        self.chain = Chain(np.ascontiguousarray(mass[:, order]), prior[order], stickiness, centres)

        self._name(corpus)
        return []

    def _name(self, corpus: Corpus) -> None:
        shares, content = self.sentence_shares(corpus), storable_words(corpus)
        counts = binary(content.counts(content.corpus.token_offsets))
        mass = counts.T @ (shares * copy_weights(corpus)[corpus.sentence_docs, None])
        used = np.flatnonzero(document_counts(counts))
        typical = distinctive_terms(normalise_rows(mass[used].T + self.settings.naming_smoothing))
        spelt = content.spellings(content.corpus.tokens)[used]
        self.words = [[content.corpus.vocabulary[at] for at in spelt[own]] for own in typical]
        sentences = np.arange(corpus.n_sentences)
        namer = Namer.of(corpus, content, copy_groups(corpus))
        self.classes = list(namer(sentences, shares, sentences, self.words))

    def sentence_vectors(self, corpus: Corpus) -> Array | None:
        if self.term_vectors is None:
            return None
        return self._meanings(self._rows(ContentWords.of(corpus)))

    def _embed(self, terms: list[str], corpus: Corpus, uses: Array) -> Array | None:
        """Only the terms: with the other words, sentences would cluster by their style."""
        runtime = self.runtime
        encoder = encoder_for(runtime.embedding, corpus, runtime.device, runtime.seed)
        if encoder is None:
            return None
        words = Corpus.from_texts(terms, corpus.language)
        vectors = words.by_document(encoder(words).astype(np.float32))
        return (vectors - uses @ vectors / uses.sum()).astype(np.float32)

    def _meanings(self, rows: sparse.csr_array) -> Array | None:
        return None if self.term_vectors is None else unit_length(rows @ self.term_vectors)

    def _rows(self, content: ContentWords) -> sparse.csr_array:
        """Tf-idf for each sentence, scaled so that its terms weigh about 1 each."""
        counts = content.as_terms(content.counts(content.corpus.token_offsets), self.term_hashes)
        rows, n_terms = tfidf(counts, self.idf), np.diff(counts.indptr)
        return with_values(rows, rows.data * np.repeat(np.sqrt(n_terms, dtype=np.float32), n_terms))

    def sentence_shares(self, corpus: Corpus) -> Array:
        rows, offsets = self._rows(ContentWords.of(corpus)), corpus.sentence_offsets
        k = len(self.chain.prior)
        shares = np.zeros((corpus.n_sentences, k), np.float32)
        for first, stop in batches(offsets, 200_000 // k):
            part = slice(offsets[first], offsets[stop])
            own_offsets = offsets[first : stop + 1] - part.start
            own = rows[part]
            found = infer(self.chain, own, self._meanings(own), own_offsets, self.settings)
            shares[part] = found.shares
        shares[(np.diff(rows.indptr[offsets]) == 0)[corpus.sentence_docs]] = 0
        return normalise_rows(shares**self.settings.sharpness)

    def state(self) -> State:
        return state_of(self)

    @classmethod
    def from_state(cls, state: State, device: torch.device) -> Self:
        model = cls(ClusterOptions(), Runtime(device))
        vars(model).update(fields_from(state, cls))
        return model


def _sample(corpus: Corpus, k: int, rng: np.random.Generator) -> Corpus:
    docs = rng.permutation(np.flatnonzero(corpus.has_text & ~non_answers(corpus)))
    n_docs = np.searchsorted(corpus.doc_lengths[docs].cumsum(), min(_MOST_TOKENS, _MOST_CELLS // k))
    return corpus.take(np.sort(docs[: n_docs + 1]))
