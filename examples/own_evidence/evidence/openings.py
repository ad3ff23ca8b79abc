"""A source of evidence of your own: what a sentence's first word says of its class.

softnn train --config-dir examples/own_evidence model.evidence=openings
"""

import numpy as np

import softnn


def first_stems(terms):
    """For each sentence. It is -1 where the first word is unknown, or there is none."""
    offsets = terms.corpus.token_offsets
    return np.where(np.diff(offsets) > 0, np.append(terms.stems, -1)[offsets[:-1]], -1)


class Openings(softnn.Evidence):
    def __init__(self, table):
        self.table = table

    @classmethod
    def fit(cls, data, rng):
        """`data.targets` has zeros for the texts that this fit must not learn from."""
        terms, shares = data.terms, data.targets.shares
        counts = np.ones((len(terms.lexicon.stems) + 1, shares.shape[1]), np.float32)
        np.add.at(counts, first_stems(terms), shares[terms.corpus.sentence_docs])
        return cls(np.log(counts / counts.sum(axis=0)))

    def score(self, terms):
        return softnn.Scores.of(terms.corpus, first_word=self.table[first_stems(terms)])

    def state(self):
        return softnn.State(arrays={"table": self.table})

    @classmethod
    def from_state(cls, state, device):
        return cls(state.arrays["table"])


softnn.register_evidence("openings", Openings)
