"""Footers and canned lines that a file has, and that the training texts did not.

Commands look for them once, before they predict. `annotate` never does, so that a text gets the
same answer in any batch.
"""

from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np

from softnn.data.labels import Targets
from softnn.pipeline.pipeline import Pipeline
from softnn.text.asides import Asides, unclaimed
from softnn.text.corpus import Corpus, Texts, as_strings

_MOST_TEXTS, _MOST_CHARACTERS = 1000, 1_000_000  # to look in


@dataclass(frozen=True)
class NewLines:
    keys: tuple[int, ...] = ()

    @classmethod
    def find(cls, pipeline: Pipeline, texts: Texts) -> Self:
        """A line keeps its topic if the rest of its texts is nearly always on one."""
        if pipeline.asides is None:
            return cls()
        every = as_strings(texts)
        step = max(len(every) // _MOST_TEXTS, sum(map(len, every)) // _MOST_CHARACTERS) + 1
        rows = np.sort(np.random.default_rng(0).permutation(len(every))[::step])
        corpus = Corpus.from_texts([every[row] for row in rows], pipeline.language)
        keys = pipeline.asides.new_lines(corpus, pipeline.seen)
        if not keys.any():
            return cls()
        read = cls(tuple(keys[keys > 0].tolist())).applied(pipeline).read(corpus)
        shares = corpus.document_shares(read.sentence_shares)
        largest = (shares == shares.max(axis=1, keepdims=True)) & (shares > 0)
        guessed = Targets(pipeline.classes, largest.astype(float), np.zeros(len(corpus), bool))
        return cls(tuple(unclaimed(corpus, guessed, keys).tolist()))

    def applied(self, pipeline: Pipeline) -> Pipeline:
        if self.keys and pipeline.asides:
            keys = np.union1d(pipeline.asides.keys, np.array(self.keys, np.uint64))
            pipeline = copy(pipeline)
            pipeline.asides = Asides(keys)
        return pipeline

    @property
    def notes(self) -> list[str]:
        count = len(self.keys)
        note = (
            f"{count} sentence{'s recur' if count > 1 else ' recurs'} across unrelated texts here, "
            "but not in the training texts. Such footers and canned lines get no share."
        )
        return [note] if count else []
