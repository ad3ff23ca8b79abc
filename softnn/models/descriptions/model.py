"""The model: guess a label for each text, then train both stages on the surer guesses."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from softnn.core.arrays import Array
from softnn.core.errors import InputError
from softnn.core.linalg import unit_length
from softnn.core.progress import announce
from softnn.data.labels import Targets, label_key
from softnn.embeddings.build import encoder_for
from softnn.embeddings.documents import document_points, document_vectors
from softnn.embeddings.pretrained import SentenceEncoder
from softnn.models.descriptions.guess import Described, guess_labels, match
from softnn.models.options import DescriptionOptions
from softnn.models.protocol import HeldOut
from softnn.models.two_stage.cross_fit import Guesses
from softnn.models.two_stage.model import TwoStageModel
from softnn.text.corpus import Corpus
from softnn.text.non_answers import non_answers

_MOST_UNLABELLED = 20_000  # texts; a larger corpus is learned from a sample
_SURER_PART = 0.9  # of each class's guesses


class DescribedModel(TwoStageModel):
    options: DescriptionOptions

    def fit(self, corpus: Corpus, targets: Targets | None) -> Iterable[HeldOut]:
        rng, runtime = np.random.default_rng(self.runtime.seed), self.runtime
        descriptions = self._descriptions(targets)
        self.classes = list(descriptions)
        labels = Targets(
            self.classes, np.zeros((len(corpus), len(self.classes))), np.zeros(len(corpus), bool)
        )
        labels = targets.used().over(self.classes) if targets else labels

        texts = [text for own in descriptions.values() for text in own]
        classes = np.repeat(np.arange(len(self.classes)), list(map(len, descriptions.values())))
        own = Corpus.from_texts(texts, corpus.language)
        if not (np.bincount(classes, np.diff(own.doc_token_offsets)) > 0).all():
            raise InputError("A label has neither a name nor a description in words. Describe it.")
        encoder = encoder_for(runtime.embedding, corpus, runtime.device, runtime.seed)
        assert isinstance(encoder, SentenceEncoder)

        docs = _sample(corpus, labels.labelled, rng)
        sample, labels = corpus.take(docs), labels.take(docs)
        guess = None
        if not labels.labelled.all():
            vectors, openings = encoder(sample), encoder.encode(sample.texts).astype(np.float32)
            announce("Matching the descriptions")
            meanings = document_vectors(vectors, sample.word_counts, sample.sentence_offsets)
            matched = match(sample, vectors, openings, Described(own, encoder(own), classes))
            guess = guess_labels(
                document_points(sample, unit_length(meanings + openings), rng), matched
            )
        # The descriptions are texts to learn from too, so no label is left without one.
        own_shares = (
            np.eye(len(self.classes))[classes] * (np.diff(own.doc_token_offsets) > 0)[:, None]
        )
        is_known = np.pad(labels.labelled, (0, len(own)))

        def guessed_without(hidden: Array) -> Targets:
            known = labels.only(~hidden[: len(labels)])
            shares = known.shares
            if guess:
                shares = np.where(
                    known.labelled[:, None], shares, _surer(guess.probabilities(shares))
                )
            is_list = np.pad(known.is_list & known.labelled, (0, len(own)))
            return Targets(self.classes, np.vstack([shares, own_shares]), is_list)

        guesses = Guesses(is_known, guessed_without)
        return self._fit_stages(sample.extended(own), guessed_without(is_known & False), guesses)

    def _descriptions(self, targets: Targets | None) -> dict[Any, list[str]]:
        """Each label's name in words, then its descriptions. Labels of the rows join them."""
        found = self.options.typed_labels()
        keys = set(map(label_key, found))
        found |= {
            n: [] for n in (targets.used().classes if targets else []) if label_key(n) not in keys
        }
        if len(found) < 2:
            raise InputError(
                "model=descriptions needs two labels or more. Describe them in a YAML file "
                "(model.descriptions=labels.yaml), or from Python in descriptions={name: [texts]}."
            )
        return {name: [*_in_words(name, bool(texts)), *texts] for name, texts in found.items()}


def _in_words(name: Any, is_described: bool) -> list[str]:
    """`card_arrival` becomes "card arrival". A code such as `A1` is left out if it can be."""
    words = re.sub(r"[._#/]+|(?<=[a-z])(?=[A-Z][a-z])", " ", str(name)).strip()
    is_code = not re.search(r"[^\W\d]{3}|[^\x00-\x7f]", words)
    return [] if is_code and is_described else [words]


def _sample(corpus: Corpus, labelled: Array, rng: np.random.Generator) -> Array:
    has_words = np.diff(corpus.doc_token_offsets) > 0
    others = rng.permutation(np.flatnonzero(has_words & ~labelled & ~non_answers(corpus)))
    return np.union1d(np.flatnonzero(labelled & has_words), others[:_MOST_UNLABELLED])


def _surer(probabilities: Array) -> Array:
    """One label for the surer texts of each class, and none for the rest."""
    tops, sureness = probabilities.argmax(axis=1), probabilities.max(axis=1)
    shares = np.zeros(probabilities.shape)
    for top in np.unique(tops):
        least = min(np.quantile(sureness[tops == top], 1 - _SURER_PART), 0.9)
        shares[(tops == top) & (sureness >= least), top] = 1
    return shares
