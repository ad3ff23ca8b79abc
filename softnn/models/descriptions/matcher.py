"""Shares for each sentence, from the labels' names and descriptions and from unlabelled texts."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import torch
from scipy import sparse
from scipy.optimize import brentq
from scipy.special import expit, logsumexp, softmax
from torch import Tensor

from softnn.core.arrays import Array
from softnn.core.linalg import unit_length
from softnn.embeddings.build import TextEncoder
from softnn.embeddings.distilled import StaticEncoder
from softnn.models.descriptions.settings import MatchSettings
from softnn.models.protocol import Output
from softnn.text.corpus import Corpus, count_matrix
from softnn.text.private import without_private
from softnn.text.tfidf import binary, document_counts

_GENERAL, _OTHER = "general overall none null", "other others miscellaneous unknown"
_TO_FIND_THE_SUBJECT = 1000  # sentences
_SURE = 30.0  # a logit


class Meanings(NamedTuple):
    """(n_classes, dimensions) twice, and the number of words in each name."""

    names: Array
    whole: Array  # with the descriptions
    lengths: Array

    @classmethod
    def of(
        cls,
        described: list[list[str]],
        is_named: list[bool],
        encoder: TextEncoder,
        weight: float,
    ) -> Self:
        """A label's name comes first. Where it is only a code, the descriptions stand for it."""

        def mean(texts: list[str]) -> Array:
            return unit_length(encoder.encode(texts).sum(axis=0, dtype=np.float32))

        pairs = zip(described, is_named, strict=True)
        parts = [([own[0].lower()], own[1:]) if named else (own, []) for own, named in pairs]
        names, rest = (np.array([*map(mean, texts)]) for texts in zip(*parts, strict=True))
        lengths = np.array([len(own[0].split()) for own in described]).clip(min=1)
        return cls(names, unit_length(names + weight * rest), lengths)


@dataclass(frozen=True, eq=False)
class Matcher:
    """One linear layer over the encoder. It holds no words."""

    centre: Array
    weights: Array  # (dimensions + 1, n_classes + 1): the last row is the bias, the column on_topic
    mention_bias: Array  # (n_classes,)
    general: int | None  # the label that takes what no other claims
    doubt: float
    settings: MatchSettings

    @classmethod
    def fit(
        cls,
        corpus: Corpus,
        vectors: Array,
        meanings: Meanings,
        encoder: TextEncoder,
        settings: MatchSettings,
    ) -> Self:
        centre, own, k = vectors.mean(axis=0), meanings.whole, len(meanings.whole)
        centred, (has_word, spelt) = vectors - centre, _common_words(corpus, settings)
        words = encoder.encode(spelt).astype(np.float32)
        usual = words.sum(axis=0) / max(len(words), 1)
        nearness = unit_length(words - usual) @ unit_length(own - usual).T
        # A label's examples are the sentences with a word that is near it, and near no other.
        claims = np.pad(
            settings.claim_sharpness * nearness,
            ((0, 0), (0, 1)),
            constant_values=settings.unclaimed,
        )
        examples = unit_length((has_word @ softmax(claims, axis=1)[:, :-1]).T @ centred)
        # One word says too little to the encoder, and needs the corpus. A phrase stands alone.
        terse = float(np.mean(1 / meanings.lengths))
        by_words = has_word @ np.exp(settings.word_sharpness * nearness) + settings.word_floor
        rough = settings.rough_by_name * centred @ own.T
        rough += terse * settings.rough_by_words * np.log(by_words)
        prior = np.log(softmax(rough, axis=1).mean(axis=0) + settings.prior_smoothing / k)
        axes = terse * (settings.by_name * own + settings.by_examples * examples)
        axes += (1 - terse) * settings.by_phrase * own
        axes, bias = axes - axes.mean(axis=0), terse * settings.by_prior * (prior - prior.mean())

        counts = np.log1p(document_counts(has_word))
        likeness = words @ centre
        if isinstance(encoder, StaticEncoder) and encoder.teacher:
            # A mean of static vectors is near "the", and never near what the texts are all about.
            whole, step = encoder.teacher(), corpus.n_sentences // _TO_FIND_THE_SUBJECT + 1
            sample = whole.encode(corpus.sentence_texts(np.arange(0, corpus.n_sentences, step)))
            likeness = whole.encode(spelt) @ sample.mean(axis=0, dtype=np.float32)
        typical = np.argsort(-likeness - settings.subject_frequency * counts)[:1]
        general = _named(meanings.names, words[typical], settings.subject_cosine)
        if general is None:
            general = _named(meanings.names, _known(_GENERAL, encoder), settings.leftover_cosine)
        other = _named(meanings.names, _known(_OTHER, encoder), settings.leftover_cosine)
        # "Location" would borrow every sentence with "place". Its own uses show how common it is.
        cosines = unit_length(words - usual) @ unit_length(meanings.names - usual).T
        same, loose = (
            (has_word @ (cosines > least) > 0).mean(axis=0) + settings.least_use
            for least in (settings.same_word, settings.loose_word)
        )
        is_leftover = np.array([label in (general, other) for label in range(k)])
        axes[is_leftover] = 0
        bias += np.where(is_leftover, settings.general * np.log(k), np.log(same / loose))
        if other is not None and other != general:
            # "Other" is for topics that the list lacks. Most unclaimed sentences are only vague.
            rest = logsumexp(np.delete(centred @ axes.T + bias, other, axis=1), axis=1)
            most = brentq(lambda b: expit(b - rest).mean() - settings.most_other, -100, 100)
            bias[other] = min(bias[other], most)
        weights = np.pad(np.vstack([axes.T, bias]), ((0, 0), (0, 1))).astype(np.float32)
        weights[-1, -1] = _SURE  # names cannot tell what has no topic
        mention_bias = np.full(k, settings.mention_bias, np.float32)
        return cls(centre, weights, mention_bias, general, settings.doubt, settings)

    def scores(self, vectors: Array) -> Array:
        return vectors @ self.weights[:-1] + (self.weights[-1] - self.centre @ self.weights[:-1])

    def mention_logits(self, scores: Tensor) -> Tensor:
        """For each sentence."""
        shares = scores[:, :-1].softmax(1) * scores[:, -1:].sigmoid()
        return shares.logit(1e-5) + torch.from_numpy(self.mention_bias)

    def read(self, corpus: Corpus, vectors: Array) -> Output:
        scores = self.scores(vectors)
        shares = doubted(softmax(scores[:, :-1], axis=1), self.doubt) * expit(scores[:, -1:])
        rates = np.logaddexp(0, self.mention_logits(torch.from_numpy(scores)).numpy())
        rates = corpus.by_document(rates).clip(1e-6)
        return Output(shares, rates + np.log(-np.expm1(-rates)))


def doubted(shares: Array, doubt: float) -> Array:
    """With that part of each row spread evenly: a guess is never certain."""
    return (1 - doubt) * shares + doubt * shares.mean(axis=1, keepdims=True)


def _common_words(corpus: Corpus, settings: MatchSettings) -> tuple[sparse.csr_array, list[str]]:
    """Which of them each sentence has, and the words."""
    corpus = without_private(corpus)
    counts = document_counts(corpus.counts()) * np.array([*map(str.isalpha, corpus.vocabulary)])
    kept = np.argsort(-counts, kind="stable")[: settings.words]
    kept = kept[counts[kept] > 1]
    has_word = binary(count_matrix(corpus.tokens, corpus.token_offsets, len(counts))[:, kept])
    return has_word, [corpus.vocabulary[at] for at in kept]


def _known(words: str, encoder: TextEncoder) -> Array:
    """All words that an encoder does not know look alike to it."""
    own = Corpus.from_texts([words], "en")
    return encoder.encode(np.array(own.vocabulary)[encoder.knows(own)].tolist()).astype(np.float32)


def _named(names: Array, words: Array, least: float) -> int | None:
    """The label whose name means one of these words, if there is one."""
    cosines = (names @ words.T).max(axis=1, initial=0)
    return int(cosines.argmax()) if cosines.max() >= least else None
