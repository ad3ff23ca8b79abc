"""Drawing mixtures of single-topic sentences, as arrays of sentence numbers."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from softnn.core.arrays import Array, normalise_rows, offsets_of, owners, ranges


@dataclass(frozen=True)
class Pool:
    """The sentences to draw from. Each document has one topic and at least one sentence."""

    doc_starts: Array  # (n_docs,) the number of each document's first sentence
    doc_lengths: Array
    doc_topics: Array
    n_topics: int

    @classmethod
    def of(cls, sentence_offsets: Array, doc_topics: Array, n_topics: int) -> "Pool":
        return cls(sentence_offsets[:-1], np.diff(sentence_offsets), doc_topics, n_topics)

    def take(self, docs: Array) -> "Pool":
        return Pool(
            self.doc_starts[docs], self.doc_lengths[docs], self.doc_topics[docs], self.n_topics
        )


class Mixtures(NamedTuple):
    offsets: Array  # (size + 1,) where each mixture starts
    sentences: Array  # the pool's sentence at each place
    topics: Array  # its topic
    drawn: sparse.csr_array  # (size, n_topics) the proportions as they were drawn

    @classmethod
    def join(cls, parts: list["Mixtures"]) -> "Mixtures":
        return cls(
            offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])),
            np.concatenate([part.sentences for part in parts]),
            np.concatenate([part.topics for part in parts]),
            sparse.vstack([part.drawn for part in parts], format="csr"),
        )

    def realised(self, word_counts: Array) -> Array:
        """Each topic's fraction of the words, given the words of each sentence of the pool."""
        words = (word_counts[self.sentences].astype(float), self.topics, self.offsets)
        return normalise_rows(sparse.csr_array(words, shape=self.drawn.shape).toarray())


def draw_mixtures(
    pool: Pool,
    lengths: Array,
    rng: np.random.Generator,
    *,
    passages: bool,
    max_topics: int,
    concentration: float,
    shuffled: bool = True,
    topic_weights: Array | None = None,
    weight_on_shares: float = 0.0,
) -> Mixtures:
    """Mix 1 to `max_topics` topics in Dirichlet proportions, about `lengths` sentences each.

    With `passages`, each topic is a run of consecutive sentences from one document. Without,
    each sentence is drawn on its own and they may be `shuffled`. A topic with more weight is drawn
    more often; its proportion is scaled by that weight to the power `weight_on_shares`.
    """
    weights = (np.bincount(pool.doc_topics, minlength=pool.n_topics) > 0).astype(float)
    weights *= 1 if topic_weights is None else topic_weights
    widths = rng.integers(1, min(max_topics, int(np.count_nonzero(weights))) + 1, len(lengths))
    part_offsets = offsets_of(widths)
    mixture = owners(part_offsets)
    topics = _distinct_topics(weights, widths, rng)
    proportions = (
        np.maximum(rng.gamma(concentration, size=len(topics)), 1e-12)
        * weights[topics] ** weight_on_shares
    )
    proportions /= np.bincount(mixture, proportions)[mixture]
    counts = np.maximum(1, np.rint(proportions * lengths[mixture])).astype(np.int64)

    if passages:
        docs = _draw_members(pool.doc_topics, topics, rng)
        available = pool.doc_lengths[docs]
        counts = np.minimum(counts, available)
        starts = pool.doc_starts[docs] + rng.integers(available - counts + 1)
        sentences, _ = ranges(starts, counts)
    else:
        sentences = _draw_sentences(pool, np.repeat(topics, counts), rng)
    part = np.repeat(np.arange(len(topics)), counts)
    if shuffled and not passages:
        order = np.argsort(mixture[part] + rng.random(len(part)))
        sentences, part = sentences[order], part[order]
    drawn = sparse.csr_array((proportions, topics, part_offsets), (len(lengths), pool.n_topics))
    return Mixtures(offsets_of(counts)[part_offsets], sentences, topics[part], drawn)


def draw_as_in_paper(pool: Pool, size: int, rng: np.random.Generator) -> Mixtures:
    """The paper's method: every topic in turn, in proportions cut from sorted uniform numbers.

    The paper does not say how it rounds; rounding the cuts keeps the length that was drawn.
    """
    lengths = rng.choice(pool.doc_lengths, size)
    inner_cuts = np.sort(rng.random((size, pool.n_topics - 1)), axis=1)
    cuts = np.hstack([np.zeros((size, 1)), inner_cuts, np.ones((size, 1))])
    counts = np.diff(np.rint(cuts * lengths[:, None]).astype(np.int64), axis=1)
    topics = np.repeat(np.tile(np.arange(pool.n_topics), size), counts.ravel())
    drawn = sparse.csr_array(np.diff(cuts, axis=1))
    return Mixtures(offsets_of(lengths), _draw_sentences(pool, topics, rng), topics, drawn)


def _distinct_topics(weights: Array, widths: Array, rng: np.random.Generator) -> Array:
    """For each mixture, `width` topics without replacement, by an exponential race."""
    present = np.flatnonzero(weights)
    drawn = []
    for block in np.array_split(widths, len(widths) * len(present) // 4_000_000 + 1):
        order = np.argsort(rng.exponential(size=(len(block), len(present))) / weights[present])
        drawn.append(present[order[np.arange(len(present)) < block[:, None]]])
    return np.concatenate(drawn)


def _draw_members(member_topics: Array, topics: Array, rng: np.random.Generator) -> Array:
    """One member of each of `topics`, with replacement."""
    sizes = np.bincount(member_topics)
    by_topic = np.argsort(member_topics, kind="stable")
    return by_topic[offsets_of(sizes)[topics] + rng.integers(sizes[topics])]


def _draw_sentences(pool: Pool, topics: Array, rng: np.random.Generator) -> Array:
    members = _draw_members(np.repeat(pool.doc_topics, pool.doc_lengths), topics, rng)
    return ranges(pool.doc_starts, pool.doc_lengths)[0][members]
