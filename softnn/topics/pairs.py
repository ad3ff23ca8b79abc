"""Topics that occur together."""

from collections import Counter
from itertools import combinations

import pandas as pd


def topic_pairs(topics: pd.Series) -> pd.DataFrame:
    """`first`, `second`, the `texts` that have both, and their `part` of all such pairs."""
    counts = Counter(
        pair for own in topics if len(own) > 1 for pair in combinations(sorted(own, key=str), 2)
    )
    table = pd.DataFrame(
        [(*pair, n) for pair, n in counts.most_common()], columns=["first", "second", "texts"]
    )
    return table.assign(part=table["texts"] / max(counts.total(), 1))
