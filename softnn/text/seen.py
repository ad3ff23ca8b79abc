"""Remembering which texts a model trained on, as hashes from which no text can be read."""

from dataclasses import dataclass

import numpy as np

from softnn.core.arrays import Array
from softnn.text.copies import sentence_prints, text_prints
from softnn.text.corpus import Corpus

_LEAST_TOKENS = 4
_TELLING_TOKENS = 10  # shorter sentences, such as "Thank you for your help", recur by chance


@dataclass(frozen=True, eq=False)
class SeenTexts:
    prints: Array  # sorted fingerprints of whole texts and of sentences

    @classmethod
    def of(cls, corpus: Corpus) -> "SeenTexts":
        whole = corpus.join_clauses()
        texts, sentences = _prints(whole)
        long_enough = np.diff(whole.token_offsets) >= _LEAST_TOKENS
        return cls(np.union1d(sentences[long_enough], texts[texts != 0]))

    def find(self, corpus: Corpus) -> Array:
        """True for a text that was trained on, has a long such sentence, or is mostly such."""
        whole = corpus.join_clauses()
        texts, sentences = _prints(whole)
        seen = np.isin(sentences, self.prints)
        part_seen = whole.document_shares(np.stack([seen, ~seen], axis=1))[:, 0]
        found = np.isin(texts, self.prints) | (part_seen > 0.5)
        found[whole.sentence_docs[seen & (np.diff(whole.token_offsets) >= _TELLING_TOKENS)]] = True
        return found


def _prints(corpus: Corpus) -> tuple[Array, Array]:
    return text_prints(corpus), sentence_prints(corpus)
