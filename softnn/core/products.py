"""A sparse matrix times a dense one, in float32.

SciPy's product loads and stores a row of sums for each entry. This one keeps them in registers.
"""

import numpy as np
from scipy import sparse

from softnn.core.arrays import Array
from softnn.core.jit import kernel
from softnn.core.simd import VECTOR_BYTES, lanes, load, splat, store


def product(matrix: sparse.csr_array, dense: Array) -> Array:
    if matrix.format != "csr" or matrix.shape[1] != len(dense):
        raise ValueError(f"Cannot multiply a {matrix!r} by an array of the shape {dense.shape}.")
    width, dense = dense.shape[1], np.ascontiguousarray(dense, np.float32)
    if (lacking := VECTOR_BYTES // dense.itemsize - width) > 0:
        dense = np.hstack([dense, np.zeros((len(dense), lacking), np.float32)])
    found = np.empty((matrix.shape[0], dense.shape[1]), np.float32)
    _multiply(
        matrix.indptr.astype(np.int64, copy=False),  # so that one compilation serves
        matrix.indices.astype(np.int32, copy=False),
        matrix.data.astype(np.float32, copy=False),
        dense,
        found,
    )
    return np.ascontiguousarray(found[:, :width])


@kernel
def _multiply(indptr: Array, indices: Array, values: Array, dense: Array, out: Array) -> None:
    """Four vectors of columns at a time. At the end of a row they overlap."""
    n, width = lanes(dense), dense.shape[1]
    last = width - n
    for row in range(len(out)):
        for start in range(0, width, 4 * n):
            a, b = min(start, last), min(start + n, last)
            c, d = min(start + 2 * n, last), min(start + 3 * n, last)
            first = second = third = fourth = splat(dense, 0)
            for at in range(indptr[row], indptr[row + 1]):
                value, source = values[np.uint64(at)], indices[np.uint64(at)] * width
                first += load(dense, source + a) * value
                second += load(dense, source + b) * value
                if b < last:
                    third += load(dense, source + c) * value
                    fourth += load(dense, source + d) * value
            store(out, row * width + d, fourth)
            store(out, row * width + c, third)
            store(out, row * width + b, second)
            store(out, row * width + a, first)
