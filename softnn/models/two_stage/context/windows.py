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
from softnn.core.simd import peak_place
from softnn.models.two_stage.evidence.blend import Blend
from softnn.models.two_stage.evidence.source import Scores
from softnn.models.two_stage.terms import Terms
from softnn.text.corpus import Corpus

LONGEST_WINDOW, LONGEST_SECTION = 32, 64  # sentences
MOST_CANDIDATES = 8
MARGIN = "linear/svm"  # the channel whose scale means something
N_OWN_FEATURES = 2  # the blend's log probability and that margin, before the channels
TRAITS = {  # of a sentence, each with its usual value and spread
    "constant": (0, 1),
    "log_words": (2.5, 1),
    "log_vector_length": (0.5, 0.5),
    "is_clause": (0, 1),
    "known_words": (1, 0.5),
    "log_sentences": (2, 1),
}
_FROM_DOCUMENT = 0.1  # in the choice of a window's candidates
_LEAST_LOG = -12.0

Logs = TypeVar("Logs", Array, Tensor)


@dataclass(frozen=True, eq=False)
class Windows:
    lengths: Array  # (n_windows,) in sentences
    candidates: Array  # (n_windows, k)
    overall: Array  # (n_windows, k, n_features) what the whole document says of a candidate
    cells: Array  # (n_sentences, k, n_features) what a sentence says; its log probability is first
    words: Array  # (n_sentences,)
    vector_lengths: Array  # (n_sentences,)
    traits: Array  # (n_sentences, n_traits) what is the same for every candidate
    similarity: Array  # (n_sentences, n_kinds, LONGEST_WINDOW) with each sentence of its window
    margins: Array  # (n_docs, n_classes)

    @classmethod
    def join(cls, parts: list["Windows"]) -> "Windows":
        names = [field.name for field in fields(cls)]
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


def to_log_feature(logs: Logs) -> Logs:
    """Log probabilities on the scale of the other features."""
    return logs / 3 + 1


def from_log_feature(feature: Logs) -> Logs:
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


def build_windows(terms: Terms, scores: Scores, blend: Blend, n_channels: int) -> Windows:
    """The network sees the blend, and the first `n_channels` of it each by itself."""
    assert scores.wording
    corpus, (vector_lengths, idf) = terms.corpus, scores.wording
    docs, lengths = cut_windows(corpus.sentence_offsets)
    offsets, words = offsets_of(lengths), corpus.word_counts
    logs, doc_logs = map(blend.log_probabilities, (scores.sentences, scores.docs))

    by_window = sparse.csr_array((words, np.arange(len(words)), offsets), (len(docs), len(words)))
    support = by_window @ np.exp(2 * logs) / by_window.sum(axis=1)[:, None]
    support += _FROM_DOCUMENT * np.exp(doc_logs)[docs]
    candidates = likeliest(support)

    wording, known = _similarity(terms.stems, idf, corpus.token_offsets, offsets)
    meaning = [] if terms.vectors is None else [_cosines(terms.vectors.astype("f4"), offsets)]
    traits = {
        "constant": np.ones(len(words)),
        "log_words": np.log(words),
        "log_vector_length": np.log(vector_lengths),
        "is_clause": corpus.continues,
        "known_words": known,
        "log_sentences": np.log(np.diff(corpus.sentence_offsets)[corpus.sentence_docs]),
    }
    scaled = [(traits[name] - centre) / spread for name, (centre, spread) in TRAITS.items()]
    svm, scales = scores.channels.index(MARGIN), blend.scales[:n_channels]
    every = np.arange(len(words))
    cells = _gather(scores.sentences, logs, svm, scales, every, candidates, owners(offsets))
    overall = _gather(scores.docs, doc_logs, svm, scales, docs, candidates, np.arange(len(docs)))
    for features in (cells, overall):
        features[..., 0] = to_log_feature(features[..., 0])
    return Windows(
        lengths,
        candidates,
        np.dstack([overall, blend.log_prior[candidates]]),
        cells,
        words,
        vector_lengths,
        np.stack(scaled, axis=1, dtype=np.float32),
        np.stack([wording, *meaning], axis=1),
        scores.docs[:, svm].copy(),
    )


@kernel
def likeliest(support: Array) -> Array:
    """The candidates of each row, in order. The first of equals wins."""
    found = np.zeros((len(support), min(MOST_CANDIDATES, support.shape[1])), np.int64)
    left = np.empty(support.shape[1], support.dtype)
    for row in range(len(found)):
        for c in range(len(left)):
            left[c] = support[row, c]
        for place in range(found.shape[1]):
            found[row, place] = best = peak_place(left)
            left[best] = -np.inf
    return found


@kernel
def _gather(
    scores: Array,
    logs: Array,
    svm: int,
    scales: Array,
    rows: Array,
    candidates: Array,
    windows: Array,
) -> Array:
    """Each candidate's log probability, its margin, and its lead in each channel of `scales`."""
    n_classes = scores.shape[2]
    features = np.empty((len(rows), candidates.shape[1], N_OWN_FEATURES + len(scales)), np.float32)
    for at in range(len(rows)):
        row, chosen, out = rows[at], candidates[windows[at]], features[at]
        for k in range(len(chosen)):
            out[k, 0] = max(logs[row, chosen[k]], _LEAST_LOG)
            out[k, 1] = 2 * scores[row, svm, chosen[k]] + 1
        for channel in range(len(scales)):
            mean = np.float32(0)
            for c in range(n_classes):
                mean += scores[row, channel, c]
            mean /= n_classes
            for k in range(len(chosen)):
                lead = scores[row, channel, chosen[k]] - mean
                out[k, N_OWN_FEATURES + channel] = lead * scales[channel] / 2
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
