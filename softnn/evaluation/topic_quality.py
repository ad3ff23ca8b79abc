"""How good a table of sub-topics is."""

import numpy as np
import pandas as pd

from softnn.topics.coherence import coherence, diversity
from softnn.topics.index import ReferenceIndex


def score_topics(
    topics: pd.DataFrame, index: ReferenceIndex
) -> tuple[pd.DataFrame, dict[str, float]]:
    """The table with each topic's `npmi`, and the means over all topics."""
    scores = coherence(topics["words"], index)
    by_class = [diversity(words) for _, words in topics.groupby("class", sort=False)["words"]]
    summary = {
        "n_topics": len(topics),
        **scores[["npmi", "npmi_strict", "coverage"]].mean().to_dict(),
        "diversity": float(np.mean(by_class)) if by_class else np.nan,
    }
    return topics.assign(npmi=scores["npmi"].round(4).to_numpy()), summary
