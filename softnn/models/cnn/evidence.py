"""The trained CNN, applied to sentences."""

from dataclasses import dataclass

import numpy as np
import torch

from softnn.core.arrays import Array, batches, owners
from softnn.models.cnn.network import BLANK, classify, pack, pool_documents
from softnn.models.linear.terms import Terms
from softnn.models.weights import Weights

_TOKENS_AT_A_TIME = {"cpu": 4096, "cuda": 1 << 18}


@dataclass(frozen=True, eq=False)
class CnnEvidence:
    stem_rows: Array  # (n_stems,) each stem's row in the word table
    words: Weights  # the word table: `vectors` and `rarity`
    weights: Weights

    def token_rows(self, stems: Array) -> Array:
        return np.append(self.stem_rows, BLANK)[stems]

    @torch.no_grad()
    def score(self, terms: Terms, first: int, stop: int) -> tuple[Array, Array]:
        """Class scores for the sentences of the documents `first` up to `stop`, and for them."""
        sentence_offsets = terms.corpus.sentence_offsets[first : stop + 1]
        offsets = terms.corpus.token_offsets[sentence_offsets[0] : sentence_offsets[-1] + 1]
        rows, offsets = self.token_rows(terms.stems[offsets[0] : offsets[-1]]), offsets - offsets[0]
        device = self.words["vectors"].device
        parts = [
            classify(self.weights, self.words, pack(rows, offsets, np.arange(*run)).on(device))
            for run in batches(offsets, _TOKENS_AT_A_TIME[device.type])
        ]
        scores, lengths = (torch.cat(column).cpu() for column in zip(*parts, strict=True))
        docs = torch.from_numpy(owners(sentence_offsets))
        return scores.numpy(), pool_documents(scores, lengths, docs, stop - first).numpy()
