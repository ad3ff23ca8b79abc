"""Finding the sub-topics of each class, by any method."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from softnn.core.arrays import Array, normalise_rows, take_rows
from softnn.core.threads import map_threads, one_blas_thread
from softnn.text.content import ContentWords
from softnn.text.copies import copy_groups, group_weights, one_of_each
from softnn.text.corpus import Corpus
from softnn.text.shown_words import storable_words
from softnn.topics.class_texts import ClassTexts, column_of
from softnn.topics.clusters import Space, fit_clusters
from softnn.topics.earlier import Earlier, lasting_names, start_from
from softnn.topics.methods import fit_topics, fold_in
from softnn.topics.naming import Namer
from softnn.topics.subtopics import ClassTopics, Encode, SubTopics
from softnn.topics.wording import N_WORDS, choose_words

FULL_CLASS = 100  # documents; a smaller class gets fewer topics than were asked for
MOST_AUTOMATIC = 20
_MOST_BELIEFS = 50_000_000  # entries × topics; a larger class is fitted on a sample
_FEW_TERMS = 1000  # for clusters, which can place a text by a word that only it has
_MOST_PASSAGES = 100_000
_PASSAGE_SENTENCES = 12


def topic_count(asked: int | str, n_docs: int, n_distinct: float) -> int:
    if isinstance(asked, str):
        return int(np.clip(np.sqrt(n_distinct) / 2, 1, MOST_AUTOMATIC))
    if n_docs >= FULL_CLASS:
        return asked
    return max(1, min(asked * n_docs // FULL_CLASS, n_docs // 3))


def find_subtopics(
    corpus: Corpus,
    sentence_weights: sparse.sparray,
    classes: list[Any],
    method: str,
    n_topics: int | str,
    seed: int | None,
    encode: Encode | None = None,
    earlier: SubTopics | None = None,
) -> SubTopics:
    """`sentence_weights` (n_sentences, n_classes) says how far each sentence is in each class."""
    *rngs, rng = np.random.default_rng(seed).spawn(len(classes) + 1)
    groups, content = copy_groups(corpus), storable_words(corpus)
    counts = content.counts(content.corpus.token_offsets)
    vectors = encode(corpus) if encode and method == "clusters" else None
    with one_blas_thread():
        search = _Search(
            content,
            counts,
            vectors,
            sparse.csc_array(sentence_weights, dtype=np.float32),
            groups,
            _passages(content, groups, rng),
            Space.of(corpus.by_document(counts)[one_of_each(groups)], vectors, rng)
            if method == "clusters"
            else None,
            Namer.of(corpus, content, groups),
            Earlier(earlier) if earlier else None,
            method,
            n_topics,
        )
        largest_first = np.argsort(-np.diff(search.weights.indptr), kind="stable")
        found = map_threads(lambda at: search.in_class(at, classes[at], rngs[at]), largest_first)
    return SubTopics(classes, [found[at] for at in np.argsort(largest_first)], n_topics)


def _passages(content: ContentWords, groups: Array, rng: np.random.Generator) -> sparse.csc_array:
    """Runs of a few sentences, from one text of each group of copies."""
    corpus = content.corpus
    docs = corpus.sentence_docs
    places = np.arange(corpus.n_sentences) - corpus.sentence_offsets[docs]
    firsts = np.flatnonzero(places % _PASSAGE_SENTENCES == 0)
    counts = content.counts(corpus.token_offsets[np.append(firsts, corpus.n_sentences)])
    originals = np.flatnonzero(np.isin(docs[firsts], one_of_each(groups)))
    return counts[rng.permutation(originals)[:_MOST_PASSAGES]].tocsc()


@dataclass(frozen=True)
class _Search:
    content: ContentWords
    sentence_counts: sparse.csr_array
    vectors: Array | None
    weights: sparse.csc_array
    groups: Array
    passages: sparse.csc_array
    space: Space | None  # for clusters
    namer: Namer
    earlier: Earlier | None
    method: str
    n_topics: int | str

    def in_class(self, place: int, name: Any, rng: np.random.Generator) -> ClassTopics:
        content, corpus = self.content, self.content.corpus
        sentences, weights = column_of(self.weights, place)
        sentences, weights = sentences[weights > 0], weights[weights > 0]
        texts = ClassTexts.of(corpus, self.sentence_counts, sentences, weights, self.vectors)
        doc_weights = group_weights(self.groups[texts.docs])  # a form letter counts once
        k = topic_count(self.n_topics, len(texts.docs), round(doc_weights.sum()))
        terms = self._terms(texts.counts, doc_weights, k)
        if len(terms) == 0:
            return ClassTopics.empty(len(texts.docs))

        fit = partial(self._fit, texts, doc_weights, terms, rng)
        (found, splits), names = fit(k), {}
        if self.earlier and (earlier := self.earlier.of_class(name, content, texts)).words:
            most = max(MOST_AUTOMATIC, len(earlier.words)) if self.n_topics == "auto" else k
            start = start_from(earlier, found, content, texts, doc_weights, most)
            found, splits = (found, splits) if start is None else fit(start.shape[1], start)
            names = lasting_names(earlier, found)

        tokens, _ = take_rows(corpus.token_offsets, sentences)
        spelt = content.spellings(corpus.tokens[tokens])
        words = [
            [corpus.vocabulary[word] for word in spelt[terms[chosen]]]
            for chosen in choose_words(found.word_topics, terms, self.passages)
        ]
        rows = np.searchsorted(texts.docs, corpus.sentence_docs[sentences])
        is_main = 2 * weights >= texts.belonging[rows]
        members = splits * texts.belonging[:, None]
        named = self.namer(sentences[is_main], members, rows[is_main], words, names)
        return replace(found, names=named, words=words, kept=list(names.values()))

    def _terms(self, counts: sparse.csr_array, doc_weights: Array, k: int) -> Array:
        """Words of a single text join nothing together, so they serve where words are scarce."""
        spread = np.bincount(counts.indices, np.repeat(doc_weights, np.diff(counts.indptr)))
        terms = np.flatnonzero(spread > 1.5)
        is_scarce = len(terms) < (_FEW_TERMS if self.space else N_WORDS * k)
        return np.flatnonzero(spread) if is_scarce else terms

    def _fit(
        self,
        texts: ClassTexts,
        doc_weights: Array,
        terms: Array,
        rng: np.random.Generator,
        k: int,
        start: Array | None = None,
    ) -> tuple[ClassTopics, Array]:
        """The largest first, with no words or names yet; and each text's split over them."""
        counts, assigner = texts.counts[:, terms], None
        if self.space and k > 1:
            groups = self.groups[texts.docs]
            assigner = fit_clusters(texts, groups, terms, self.space, k, start, rng)
            splits = assigner(counts, texts.meanings)
            mostly = normalise_rows(splits**2) * doc_weights[:, None]  # or the words would blur
            word_topics = counts.T @ mostly.astype(np.float32)
        else:
            n_sampled = max(1, _MOST_BELIEFS * len(texts.docs) // (counts.nnz * (k + 16)))
            rows = rng.permutation(len(texts.docs))[:n_sampled]
            start = None if start is None else start[rows]
            word_topics = fit_topics(self.method, counts[rows], doc_weights[rows], k, rng, start)
            splits = fold_in(counts, word_topics)
        sizes = texts.sizes @ splits
        order = np.argsort(-sizes, kind="stable")
        found = ClassTopics(
            len(texts.docs),
            [],
            [],
            sizes[order].tolist(),
            self.content.term_hashes[terms],
            word_topics[:, order],
            assigner and assigner.of_topics(order),
        )
        return found, splits[:, order]
