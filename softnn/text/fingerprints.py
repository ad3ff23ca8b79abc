"""64-bit hashes of runs of words, blind to case, spacing and punctuation."""

import numpy as np

from softnn.core.arrays import Array
from softnn.core.jit import kernel

MIX = np.uint64(0x9E3779B97F4A7C15)


@kernel
def hash_run(word_hashes: Array, tokens: Array, start: int, stop: int) -> np.uint64:
    value = np.uint64(0)
    for at in range(start, stop):
        value = (value ^ word_hashes[tokens[at]]) * MIX
        value ^= value >> np.uint64(29)
    return value


@kernel
def fingerprint_runs(word_hashes: Array, tokens: Array, offsets: Array) -> Array:
    """A hash of each run; 0 for an empty one."""
    fingerprints = np.empty(len(offsets) - 1, np.uint64)
    for run in range(len(fingerprints)):
        fingerprints[run] = hash_run(word_hashes, tokens, offsets[run], offsets[run + 1])
    return fingerprints
