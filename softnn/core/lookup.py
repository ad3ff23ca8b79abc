"""Finding hashes among a fitted model's terms."""

import pandas as pd

from softnn.core.arrays import Array


def shared_index(keys: Array) -> pd.Index:
    """An index that several threads may search at once."""
    index = pd.Index(keys)
    index.get_indexer(index[:1])  # pandas builds its table lazily, and not thread-safely
    return index
