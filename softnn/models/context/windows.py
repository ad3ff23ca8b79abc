"""What the context network sees: windows of sentences, each with a few candidate classes.

Cost grows with the square of a window's length and with its candidates, so both are bounded.
Neither a long text nor a large number of classes then needs a large table.
"""

from dataclasses import dataclass, fields, replace
from typing import TypeVar

import numpy as np
from scipy import sparse
from torch import Tensor

from softnn.core.arrays import Array, offsets_of, owners
from softnn.core.jit import kernel
from softnn.models.context.blend import Blend
from softnn.models.dense.evidence import CHANNELS as DENSE_CHANNELS
from softnn.models.linear.score import CHANNELS, SVM, Scores
from softnn.models.linear.terms import Terms
from softnn.text.corpus import Corpus

LONGEST_WINDOW, LONGEST_SECTION = 32, 64  # sentences
MOST_CANDIDATES = 8
N_TRAITS = 6
_LEAST_LOG = -12.0

Logs = TypeVar("Logs", Array, Tensor)


@dataclass(frozen=True, eq=False)
class Windows:
    lengths: Array  # (n_windows,) in sentences
    candidates: Array  # (n_windows, k)
    overall: Array  # (n_windows, k, n_features) what the whole document says of a candidate
    cells: Array  # (n_sentences, k, n_features) what a sentence says; its log chance is first
    words: Array  # (n_sentences,)
    vector_lengths: Array  # (n_sentences,)
    traits: Array  # (n_sentences, N_TRAITS) what is the same for every candidate
    similarity: Array  # (n_sentences, n_kinds, LONGEST_WINDOW) with each sentence of its window

    @classmethod
    def join(cls, parts: list["Windows"]) -> "Windows":
        names = [field.name for field in fields(cls)]
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


def n_cell_features(has_vectors: bool) -> int:
    return 2 + len(CHANNELS) + has_vectors * len(DENSE_CHANNELS)


def to_log_feature(logs: Logs) -> Logs:
    """Log chances on the scale of the other features."""
    return logs / 3 + 1


def from_log_feature(feature: Tensor) -> Tensor:
    return 3 * feature - 3


def cut_windows(sentence_offsets: Array, longest: int = LONGEST_WINDOW) -> tuple[Array, Array]:
    """The document and the length of each window. A long document is cut evenly."""
    doc_lengths = np.diff(sentence_offsets)
    per_doc = -(-doc_lengths // longest)
    window_offsets = offsets_of(per_doc)
    docs = owners(window_offsets)
    places = np.arange(len(docs)) - window_offsets[docs]
    return docs, (doc_lengths[docs] + places) // per_doc[docs]


def cut_sections(corpus: Corpus) -> tuple[Array, Corpus]:
    """Each section's document, and the sections as documents.

    Context ends at a section, so that the bulk of a very long text cannot drown the rest.
    """
    docs, lengths = cut_windows(corpus.sentence_offsets, LONGEST_SECTION)
    return docs, replace(corpus, texts=[], sentence_offsets=offsets_of(lengths))


def build_windows(
    terms: Terms, first: int, stop: int, scores: Scores, idf: Array, blend: Blend
) -> Windows:
    """The windows of the documents from `first` up to `stop`, which `scores` describes."""
    corpus = terms.corpus
    sentence_offsets = corpus.sentence_offsets[first : stop + 1]
    start, end = sentence_offsets[[0, -1]]
    docs, lengths = cut_windows(sentence_offsets)
    offsets, words = offsets_of(lengths), corpus.word_counts[start:end]
    logs = blend.log_chances(scores.sentences)
    doc_logs = blend.log_chances(scores.docs)

    by_window = sparse.csr_array((words, np.arange(len(words)), offsets), (len(docs), len(words)))
    window_words = by_window.sum(axis=1)[:, None]
    support = by_window @ np.exp(2 * logs) / window_words + 0.1 * np.exp(doc_logs)[docs]
    candidates = np.argsort(-support, axis=1, kind="stable")[:, :MOST_CANDIDATES].copy()

    doc_sizes = np.diff(sentence_offsets)
    sentence_docs = np.repeat(docs, lengths)
    token_offsets = corpus.token_offsets[start : end + 1]
    similarity, known = _similarity(terms.stems, idf, token_offsets, offsets)
    similarity = similarity[:, None]
    if terms.vectors is not None:
        meaning = _cosines(terms.vectors[start:end].astype(np.float32), offsets)
        similarity = np.hstack([similarity, meaning[:, None]])
    traits = np.stack(
        [
            np.ones(len(words)),
            np.log(words) - 2.5,
            2 * np.log(scores.lengths) - 1,
            corpus.continues[start:end],
            2 * known - 2,
            np.log(doc_sizes[sentence_docs]) - 2,
        ],
        axis=1,
        dtype=np.float32,
    )
    every, scales = (
        np.arange(len(words)),
        blend.scales[: n_cell_features(terms.vectors is not None) - 2],
    )
    cells = _gather(scores.sentences, logs, scales, every, candidates, owners(offsets))
    overall = _gather(scores.docs, doc_logs, scales, docs, candidates, np.arange(len(docs)))
    for features in (cells, overall):
        features[..., 0] = to_log_feature(features[..., 0])
    overall = np.dstack([overall, blend.log_prior[candidates]])
    return Windows(lengths, candidates, overall, cells, words, scores.lengths, traits, similarity)


@kernel
def _gather(
    scores: Array, logs: Array, scales: Array, rows: Array, candidates: Array, windows: Array
) -> Array:
    """Each candidate's log chance, its raw SVM score, and its lead in each channel of `scales`."""
    n_classes = scores.shape[2]
    features = np.empty((len(rows), candidates.shape[1], 2 + len(scales)), np.float32)
    for at in range(len(rows)):
        row, chosen, out = rows[at], candidates[windows[at]], features[at]
        for k in range(len(chosen)):
            out[k, 0] = max(logs[row, chosen[k]], _LEAST_LOG)
            out[k, 1] = 2 * scores[row, SVM, chosen[k]] + 1
        for channel in range(len(scales)):
            mean = np.float32(0)
            for c in range(n_classes):
                mean += scores[row, channel, c]
            mean /= n_classes
            for k in range(len(chosen)):
                out[k, 2 + channel] = (scores[row, channel, chosen[k]] - mean) * scales[channel] / 2
    return features


@kernel
def _cosines(vectors: Array, window_offsets: Array) -> Array:
    cosines = np.zeros((len(vectors), LONGEST_WINDOW), np.float32)
    for window in range(len(window_offsets) - 1):
        first = window_offsets[window]
        for one in range(first, window_offsets[window + 1]):
            for other in range(first, one):
                total = np.float32(0)
                for j in range(vectors.shape[1]):
                    total += vectors[one, j] * vectors[other, j]
                cosines[one, other - first] = cosines[other, one - first] = total
    return cosines


@kernel
def _similarity(
    stems: Array, idf: Array, token_offsets: Array, window_offsets: Array
) -> tuple[Array, Array]:
    """Cosines of idf-weighted stems inside each window; and each sentence's part of known words."""
    n_sentences, base = len(token_offsets) - 1, token_offsets[0]
    cosines = np.zeros((n_sentences, LONGEST_WINDOW), np.float32)
    known, lengths = np.zeros(n_sentences, np.float32), np.empty(LONGEST_WINDOW, np.float32)
    # Each stem's sentences are a linked list through the tokens, so only true matches cost time.
    latest, earlier = np.full(len(idf), -1, np.int32), np.empty(token_offsets[-1] - base, np.int32)
    sentence_of = np.empty(len(earlier), np.int32)
    for window in range(len(window_offsets) - 1):
        first, stop = window_offsets[window], window_offsets[window + 1]
        opening = token_offsets[first] - base
        for sentence in range(first, stop):
            square = 1.0
            for at in range(token_offsets[sentence] - base, token_offsets[sentence + 1] - base):
                stem = stems[base + at]
                if stem < 0 or idf[stem] == 0:
                    continue
                known[sentence] += 1
                link = latest[stem]
                if link >= opening and sentence_of[link] == sentence:
                    continue
                earlier[at], latest[stem], sentence_of[at] = link, at, sentence
                square += idf[stem] ** 2
                while link >= opening:
                    cosines[sentence, sentence_of[link] - first] += idf[stem] ** 2
                    link = earlier[link]
            known[sentence] /= max(token_offsets[sentence + 1] - token_offsets[sentence], 1)
            place = sentence - first
            lengths[place] = np.sqrt(square)
            for other in range(place):
                cosine = np.sqrt(cosines[sentence, other] / (lengths[place] * lengths[other]))
                cosines[sentence, other] = cosines[first + other, place] = cosine
    return cosines, known
