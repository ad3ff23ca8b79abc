"""Which references are independent of each other."""

import re
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from softnn.core.arrays import Array
from softnn.references.generate import LEAST_SETS


def source_groups(sources: list[Any]) -> Array:
    """Rows that share a source, at any remove, get one number. A cell is a list, or `3; 17`."""
    lists = [
        re.findall(r"[^;\s]+", cell) if isinstance(cell, str) else np.ravel(cell).astype(str)
        for cell in sources
    ]
    ids, distinct = pd.factorize(np.array([name for names in lists for name in names], object))
    rows, size = np.repeat(np.arange(len(lists)), list(map(len, lists))), len(lists) + len(distinct)
    links = sparse.coo_array((np.ones(len(ids), bool), (rows, ids + len(lists))), (size, size))
    return pd.factorize(connected_components(links, directed=False)[1][: len(lists)])[0]


def independent_groups(true: Any, n_rows: int) -> Array:
    """Groups by `sources` where a table has enough of them, and otherwise one for each row."""
    if isinstance(true, pd.DataFrame) and "sources" in true:
        groups = source_groups(true["sources"].tolist())
        if groups.max() + 1 >= LEAST_SETS:
            return groups
    return np.arange(n_rows)
