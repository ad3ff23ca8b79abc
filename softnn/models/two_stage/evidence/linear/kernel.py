"""Adding up the rows of the linear tables for each sentence."""

import numpy as np

from softnn.core.arrays import Array
from softnn.core.jit import inlined, kernel
from softnn.core.simd import lanes, load, prefetch, store

# Pairs add to the first two, stems to the next three from the second, and pieces to the last.
CHANNELS = ("pair_bayes", "svm", "stem_bayes", "complement_bayes", "piece_bayes")
_SVM = CHANNELS.index("svm")
_LOOK_AHEAD = 6  # tokens


@inlined
def _add(total: Array, row: int, start: int, weight: float, table: Array, source: int) -> None:
    """total[row, start:] += weight × table[source]. NumPy-style slices would cost more than it."""
    n, width = lanes(table), table.shape[1]
    to, whole = row * total.shape[1] + start, width // n * n
    for at in range(0, whole, n):
        store(total, to + at, load(total, to + at) + load(table, source * width + at) * weight)
    for at in range(whole, width):
        value = np.float32(weight) * table[np.uint64(source), np.uint64(at)]
        total[np.uint64(row), np.uint64(start + at)] += value


@inlined
def _fetch_row(table: Array, row: int) -> None:
    """The tables are far larger than the cache, so waiting for rows is most of the time."""
    for at in range(0, min(table.shape[1], 128), 16):
        prefetch(table, row * table.shape[1] + at)


@inlined
def _to_unit_length(scores: Array, square: float, svm_square: float, bias: Array) -> None:
    n_classes = len(bias)
    for channel in range(len(scores) // n_classes):
        scale = np.float32(1 / np.sqrt(svm_square if channel == _SVM else square))
        for c in range(n_classes):
            at = np.uint64(channel * n_classes + c)
            scores[at] = scores[at] * scale + (bias[c] if channel == _SVM else np.float32(0))


@kernel
def add_scores(text: tuple, weights: tuple, tables: tuple, out: tuple) -> None:
    """A term that stands n times in a document weighs 1 + log n, spread over its n places.

    So the sums of a document's sentences add up to the document's own.
    """
    words, stems, pairs, token_offsets, sentence_offsets = text
    idf, focus, unknown_idf, bias = weights
    word_table, stem_table, pair_table = tables
    sentences, docs, lengths = out
    n_stems, n_classes = len(stem_table), len(bias)
    counts, last_channel = np.zeros(len(idf), np.int32), docs.shape[1] - n_classes
    for doc in range(len(docs)):
        first, stop = sentence_offsets[doc], sentence_offsets[doc + 1]
        for at in range(token_offsets[first], token_offsets[stop]):
            if stems[at] >= 0:
                counts[stems[at]] += 1
            if pairs[at] >= 0:
                counts[n_stems + pairs[at]] += 1
        doc_square = doc_svm_square = 0.0
        for sentence in range(first, stop):
            square = svm_square = 0.0
            for at in range(token_offsets[sentence], token_offsets[sentence + 1]):
                ahead = min(at + _LOOK_AHEAD, len(words) - 1)
                _fetch_row(word_table, words[ahead])
                _fetch_row(stem_table, stems[ahead])
                _fetch_row(pair_table, pairs[ahead])
                word_weight = unknown_idf
                for is_pair in range(2):
                    row = pairs[at] if is_pair else stems[at]
                    term = row + is_pair * n_stems
                    if row < 0 or idf[term] == 0:
                        continue
                    n, weight = counts[term], idf[term]
                    if n > 1:
                        weight = np.float32(weight * (1 + np.log(np.float32(n))) / n)
                    svm_square += (weight * focus[term]) ** 2
                    doc_svm_square += n * (weight * focus[term]) ** 2
                    if is_pair:
                        _add(sentences, sentence, 0, weight, pair_table, row)
                    else:
                        _add(sentences, sentence, _SVM * n_classes, weight, stem_table, row)
                        word_weight = weight
                        square += weight**2
                        doc_square += n * weight**2
                _add(sentences, sentence, last_channel, word_weight, word_table, words[at])
            _add(docs, doc, 0, 1, sentences, sentence)
            _to_unit_length(sentences[sentence], square + unknown_idf**2, svm_square + 1, bias)
            lengths[sentence] = np.sqrt(square + unknown_idf**2) / unknown_idf
        _to_unit_length(docs[doc], doc_square + unknown_idf**2, doc_svm_square + 1, bias)
        for at in range(token_offsets[first], token_offsets[stop]):
            if stems[at] >= 0:
                counts[stems[at]] = 0
            if pairs[at] >= 0:
                counts[n_stems + pairs[at]] = 0
