"""A one-against-rest linear SVM that fits all classes in one pass over the rows.

Dual coordinate descent on the squared hinge loss (Hsieh et al. 2008). Keeping the classes side
by side lets one read of a row serve them all, and lets a class take a soft target.
"""

import numpy as np
from scipy import sparse

from softnn.core.arrays import Array
from softnn.core.jit import kernel

_BIAS_FEATURE = 0.3


@kernel
def _descend(
    indptr: Array,
    indices: Array,
    values: Array,
    targets: Array,
    slack: Array,
    order: Array,
    weights: Array,
) -> None:
    n_classes = targets.shape[1]
    duals, step, bias = np.zeros_like(targets), np.empty(n_classes, np.float32), weights[-1]
    for row in order:
        square = _BIAS_FEATURE**2 + slack[row]
        for c in range(n_classes):
            step[c] = _BIAS_FEATURE * bias[c]
        for at in range(indptr[row], indptr[row + 1]):
            value, term = values[at], weights[indices[at]]
            square += value * value
            for c in range(n_classes):
                step[c] += value * term[c]
        for c in range(n_classes):
            target, old = targets[row, c], duals[row, c]
            new = old + (target - step[c] - slack[row] * old) / square
            if abs(target) == 1 and new * target < 0:
                new = 0  # past the margin; a soft target is to be met, not passed
            duals[row, c], step[c] = new, new - old
            bias[c] += _BIAS_FEATURE * step[c]
        for at in range(indptr[row], indptr[row + 1]):
            value, term = values[at], weights[indices[at]]
            for c in range(n_classes):
                term[c] += value * step[c]


def fit_svm(
    rows: sparse.csr_array, targets: Array, costs: Array, epochs: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Weights (n_terms, n_classes) and biases. `targets` run from -1 to 1; `costs` is C, by row."""
    weights = np.zeros((rows.shape[1] + 1, targets.shape[1]), np.float32)
    order = np.concatenate([rng.permutation(len(targets)) for _ in range(epochs)])
    targets = np.ascontiguousarray(targets, np.float32)
    _descend(rows.indptr, rows.indices, rows.data, targets, 0.5 / costs, order, weights)
    return weights[:-1], _BIAS_FEATURE * weights[-1]
