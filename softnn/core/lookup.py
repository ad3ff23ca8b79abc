"""Finding hashes among a fitted model's terms."""

import numpy as np
import pandas as pd

from softnn.core.arrays import Array


def shared_index(keys: Array) -> pd.Index:
    """An index that several threads may search at once."""
    index = pd.Index(keys)
    index.get_indexer(index[:1])  # pandas builds its table lazily, and not thread-safely
    return index


def first_with(keys: Array, wanted: Array) -> Array:
    """The first place of each wanted key among `keys`, or -1."""
    distinct, firsts = np.unique(keys, return_index=True)
    return np.append(firsts, -1)[pd.Index(distinct).get_indexer(wanted)]


def find_sorted(keys: Array, wanted: Array) -> Array:
    """The same where `keys` are sorted, with no table to build."""
    places = np.searchsorted(keys, wanted)
    is_found = keys.take(places, mode="clip") == wanted if len(keys) else False
    return np.where(is_found, places, -1)
