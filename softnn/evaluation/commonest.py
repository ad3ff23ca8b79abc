"""The baseline that reads nothing. A model that does not beat it has learned nothing."""

from collections.abc import Sized

import numpy as np
import pandas as pd

from softnn.core.arrays import normalise_rows
from softnn.data.labels import Targets, share_table

COMMONEST = "commonest answer"


class CommonestAnswer:
    """The commonest label; or the few commonest, where a text usually has a few."""

    def __init__(self, targets: Targets) -> None:
        counts, sizes = np.count_nonzero(targets.shares, axis=0), targets.shares.sum(axis=0)
        usual = max(round(counts.sum() / max(targets.labelled.sum(), 1)), 1)
        kept = np.lexsort((-sizes, -counts))[:usual]
        self.topics = [targets.classes[place] for place in kept]
        self.shares = normalise_rows(sizes[None, kept].astype(float))
        known = np.zeros(0) if targets.on_topic is None else targets.on_topic
        self.on_topic = np.nanmedian(known) if (known >= 0).any() else 1.0

    def predict(self, texts: Sized) -> dict[str, pd.DataFrame]:
        table = share_table(self.shares.repeat(len(texts), axis=0), self.topics)
        topics = [self.topics] * len(texts)
        return {COMMONEST: table.assign(topics=topics, on_topic=self.on_topic)}
