"""Finding the sub-topics of each class."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from softnn.core.arrays import Array, take_rows
from softnn.core.errors import InputError
from softnn.core.threads import map_threads
from softnn.data.labels import as_targets
from softnn.text.content import ContentWords
from softnn.text.copies import copy_groups, group_weights, one_of_each
from softnn.text.corpus import Corpus, Texts, check_same_length
from softnn.text.private import without_private
from softnn.topics.methods import fit_topics, fold_in
from softnn.topics.options import check_topic_options
from softnn.topics.subtopics import ClassTopics, SubTopics, class_counts, column_of
from softnn.topics.wording import N_WORDS, choose_words

FULL_CLASS = 100  # documents; a smaller class gets fewer topics than were asked for
_MOST_AUTOMATIC = 20
_MOST_BELIEFS = 50_000_000  # entries × topics; a larger class is fitted on a sample
_MOST_PASSAGES = 100_000
_PASSAGE_SENTENCES = 12


def discover_topics(
    texts: Texts,
    classes: Any,
    *,
    method: str = "lda",
    n_topics: int | str = "auto",
    weights: Any = None,
    language: str = "auto",
    random_state: int | None = 0,
) -> pd.DataFrame:
    """Find sub-topics inside each class.

    Parameters
    ----------
    classes : a label, a list of labels or shares for each text; None puts all in one class
    method : {"lda", "lsa", "plsa"}
    n_topics : int or "auto"
        For each class. One with fewer than 100 texts gets fewer, with a warning.
    weights : array of shape (n_texts,), optional
        How much each text counts.

    Returns
    -------
    DataFrame
        `class`, `topic` (from 1, the largest first), `name`, `size` (in texts) and `words`.
    """
    check_topic_options(method, n_topics)
    corpus = Corpus.from_texts(texts, language)
    targets = as_targets(["all"] * len(corpus) if classes is None else classes)
    check_same_length(corpus, targets)
    shares = np.where(targets.is_list[:, None], targets.shares > 0, targets.shares)
    if weights is not None:
        weights = np.asarray(weights, float)
        if weights.shape != (len(corpus),) or not ((weights >= 0) & (weights < np.inf)).all():
            raise InputError(f"weights must be {len(corpus):,} numbers of 0 or more, one a text.")
        shares = shares * weights[:, None]
    sentence_weights = sparse.csr_array(shares)[corpus.sentence_docs]
    found = find_subtopics(
        corpus, sentence_weights, targets.classes, method, n_topics, random_state
    )
    if found.note and n_topics != "auto":
        warnings.warn(found.note, stacklevel=2)
    return found.table()


def topic_count(asked: int | str, n_docs: int, n_distinct: float) -> int:
    if isinstance(asked, str):
        return int(np.clip(np.sqrt(n_distinct) / 2, 1, _MOST_AUTOMATIC))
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
) -> SubTopics:
    """`sentence_weights` (n_sentences, n_classes) says how far each sentence is in each class."""
    rngs = np.random.default_rng(seed).spawn(len(classes) + 1)
    groups, content = copy_groups(corpus), ContentWords.of(without_private(corpus))
    search = _Search(
        content,
        content.counts(content.corpus.token_offsets),
        sparse.csc_array(sentence_weights, dtype=np.float32),
        groups,
        _passages(content, groups, rngs[-1]),
        method,
        n_topics,
    )
    largest_first = np.argsort(-np.diff(search.weights.indptr), kind="stable")
    found = map_threads(lambda place: search.in_class(place, rngs[place]), largest_first)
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
    weights: sparse.csc_array
    groups: Array
    passages: sparse.csc_array
    method: str
    n_topics: int | str

    def in_class(self, place: int, rng: np.random.Generator) -> ClassTopics:
        corpus = self.content.corpus
        sentences, weights = column_of(self.weights, place)
        sentences, weights = sentences[weights > 0], weights[weights > 0]
        docs, counts, sizes = class_counts(corpus, self.sentence_counts, sentences, weights)
        doc_weights = group_weights(self.groups[docs])  # a form letter counts once

        spread = np.bincount(counts.indices, np.repeat(doc_weights, np.diff(counts.indptr)))
        # Words of a single text join nothing together, so they serve only where words are scarce.
        k = topic_count(self.n_topics, len(docs), round(doc_weights.sum()))
        terms = np.flatnonzero(spread > 1.5)
        if len(terms) < N_WORDS * k:
            terms = np.flatnonzero(spread)
        if len(terms) == 0:
            return ClassTopics.empty(len(docs))
        counts = counts[:, terms]
        n_sampled = max(1, _MOST_BELIEFS * len(docs) // (counts.nnz * (k + 16)))
        sample = rng.permutation(len(docs))[:n_sampled]
        word_topics = fit_topics(self.method, counts[sample], doc_weights[sample], k, rng)
        topic_sizes = sizes @ fold_in(counts, word_topics)
        order = np.argsort(-topic_sizes, kind="stable")
        word_topics = word_topics[:, order]

        tokens, _ = take_rows(corpus.token_offsets, sentences)
        spelt = self.content.spellings(corpus.tokens[tokens])
        words = [
            [corpus.vocabulary[word] for word in spelt[terms[chosen]]]
            for chosen in choose_words(word_topics, terms, self.passages)
        ]
        hashes = self.content.term_hashes[terms]
        return ClassTopics(len(docs), words, topic_sizes[order].tolist(), hashes, word_topics)
