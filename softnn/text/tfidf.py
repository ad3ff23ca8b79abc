"""Tf-idf weights for count matrices."""

import numpy as np
from scipy import sparse

from softnn.core.arrays import Array


def document_counts(counts: sparse.csr_array) -> Array:
    return np.bincount(counts.indices, minlength=counts.shape[1])


def commonest(counts: Array, least: int, most: int) -> Array:
    """The sorted places of the `most` highest counts, of those that reach `least`."""
    kept = np.argsort(-counts, kind="stable")[:most]
    return np.sort(kept[counts[kept] >= least])


def inverse_frequency(doc_counts: Array, n_docs: int) -> Array:
    return (np.log((1 + n_docs) / (1 + doc_counts)) + 1).astype(np.float32)


def with_values(matrix: sparse.csr_array, values: Array) -> sparse.csr_array:
    return sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def row_lengths(matrix: sparse.csr_array) -> Array:
    squares = with_values(matrix, matrix.data**2) @ np.ones(matrix.shape[1], matrix.dtype)
    return np.sqrt(np.maximum(squares, 1e-12))


def unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    return with_values(matrix, matrix.data / np.repeat(row_lengths(matrix), np.diff(matrix.indptr)))


def scaled(
    matrix: sparse.csr_array, by_row: Array | None, by_column: Array | None = None
) -> sparse.csr_array:
    values = matrix.data if by_row is None else matrix.data * by_row.repeat(np.diff(matrix.indptr))
    values = values if by_column is None else values * by_column[matrix.indices]
    return with_values(matrix, values.astype(np.float32, copy=False))


def binary(counts: sparse.csr_array) -> sparse.csr_array:
    return with_values(counts, np.ones_like(counts.data))


def sublinear(counts: sparse.csr_array) -> sparse.csr_array:
    return with_values(counts, 1 + np.log(counts.data))


def weigh(counts: sparse.csr_array, idf: Array) -> sparse.csr_array:
    return with_values(counts, sublinear(counts).data * idf[counts.indices])


def tfidf(counts: sparse.csr_array, idf: Array | None = None) -> sparse.csr_array:
    """Rows of length 1. The idf is that of `counts` itself, unless it is given."""
    if idf is None:
        idf = inverse_frequency(document_counts(counts), counts.shape[0])
    return unit_rows(weigh(counts, idf))
