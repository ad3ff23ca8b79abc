"""The model. Mixed texts are matched by sentence; others get a guessed label for the two stages."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import torch

from softnn.core.arrays import Array, offsets_of
from softnn.core.device import computing_on
from softnn.core.errors import InputError
from softnn.core.linalg import unit_length
from softnn.core.lookup import first_with
from softnn.core.progress import announce
from softnn.data.labels import Targets, label_key
from softnn.embeddings.build import TextEncoder, encoder_for
from softnn.embeddings.documents import document_points
from softnn.embeddings.pooling import document_vectors
from softnn.models.descriptions.correction import corrected, names_all_topics
from softnn.models.descriptions.gate import is_mixed
from softnn.models.descriptions.guess import Described, guess_labels, match
from softnn.models.descriptions.matcher import Matcher, Meanings, doubted
from softnn.models.descriptions.settings import DescriptionSettings
from softnn.models.encoders import keep_encoder, kept_encoder
from softnn.models.folds import LEAST_HELD_OUT, label_folds
from softnn.models.options import DescriptionOptions
from softnn.models.protocol import Curve, Extras, HeldOut, Output, Runtime
from softnn.models.state import State, restored, state_of
from softnn.models.two_stage.cross_fit import Guesses
from softnn.models.two_stage.model import TwoStageModel
from softnn.models.two_stage.supervision import Supervision
from softnn.text.copies import copy_groups, text_fingerprints
from softnn.text.corpus import Corpus
from softnn.text.non_answers import non_answers


@dataclass(frozen=True)
class Parts:
    """What answers: the matcher, the two stages, or both. Formats 1 and 2 had only the stages."""

    matcher: Matcher | None = None
    stage_weight: float = 1.0
    stage_classes: list[int] | None = None  # their places; rows may show only some labels
    doubt: float = 0.0
    names_mentions: bool = False  # itself, where no labels can calibrate them


class DescribedModel(TwoStageModel):
    options: DescriptionOptions
    encoder: TextEncoder
    parts: Parts
    settings = DescriptionSettings()

    def fit(self, corpus: Corpus, targets: Targets | None) -> Iterable[HeldOut]:
        rng, runtime, settings = (
            np.random.default_rng(self.runtime.seed),
            self.runtime,
            self.settings,
        )
        descriptions = self._descriptions(targets)
        self.classes = list(descriptions)
        labels = Targets(
            self.classes, np.zeros((len(corpus), len(self.classes))), np.zeros(len(corpus), bool)
        )
        labels = targets.used().over(self.classes) if targets else labels

        texts = [text for own in descriptions.values() for text in own]
        classes = np.repeat(np.arange(len(self.classes)), list(map(len, descriptions.values())))
        own = Corpus.from_texts(texts, corpus.language)
        if not (np.bincount(classes, own.doc_lengths) > 0).all():
            raise InputError("A label has neither a name nor a description in words. Describe it.")
        encoder = encoder_for(runtime.embedding, corpus, runtime.device, runtime.seed)
        assert isinstance(encoder, TextEncoder)
        self.encoder = encoder

        docs = _sample(corpus, labels.is_read, settings.most_unlabelled, rng)
        sample, labels = corpus.take(docs), labels.take(docs)
        vectors = encoder(sample).astype(np.float32)
        announce("Matching the descriptions")
        is_named = [bool(_in_words(name, is_described=True)) for name in descriptions]
        meanings = Meanings.of(
            [*descriptions.values()], is_named, encoder, settings.match.description_weight
        )
        # A source of the user's own is read only by the stages.
        can_match = not self.options.evidence or self._stage_weight(sample, labels)
        if can_match and is_mixed(sample, vectors, meanings.whole, labels, settings.gate):
            matcher = Matcher.fit(sample, vectors, meanings, encoder, settings.match)
            return self._fit_mixed(sample, vectors, labels, matcher, rng)
        return self._fit_guesses(
            sample, vectors, labels, Described(own, encoder(own), classes), rng
        )

    def _fit_guesses(
        self,
        corpus: Corpus,
        vectors: Array,
        labels: Targets,
        described: Described,
        rng: np.random.Generator,
    ) -> Iterable[HeldOut]:
        settings, own, guess = self.settings.guess, described.corpus, None
        if not labels.labelled.all():
            openings = self.encoder.encode(list(map(corpus.own_text, range(len(corpus))))).astype(
                np.float32
            )
            wholes = document_vectors(vectors, corpus.word_counts, corpus.sentence_offsets)
            matched = match(corpus, vectors, openings, described, settings)
            points = document_points(corpus, unit_length(wholes + openings), rng)
            guess = guess_labels(points, matched, settings)
        # The descriptions are texts to learn from too, so no label is left without one.
        own_shares = np.eye(len(self.classes))[described.classes] * (own.doc_lengths > 0)[:, None]
        is_known = np.pad(labels.labelled, (0, len(own)))

        def guessed_without(hidden: Array) -> Targets:
            known = labels.only(~hidden[: len(labels)])
            shares = known.shares
            if guess:
                shares = np.where(known.labelled[:, None], shares, guess.surer(shares))
            is_list = np.pad(known.is_list & known.labelled, (0, len(own)))
            return Targets(self.classes, np.vstack([shares, own_shares]), is_list)

        self.parts = Parts(doubt=settings.doubt if is_known.sum() < LEAST_HELD_OUT else 0.0)
        guesses = Guesses(is_known, guessed_without)
        return self._fit_stages(corpus.extended(own), guessed_without(is_known & False), guesses)

    def _stage_weight(self, corpus: Corpus, labels: Targets) -> float:
        """The stages read words and context too, but need many texts with all their topics."""
        settings = self.settings.correction
        n_texts = int((names_all_topics(labels, settings) | labels.is_marked).sum())
        if n_texts < settings.least_for_stages or len(labels.used().classes) < 2:
            return 0.0
        is_mixed = Supervision.of(corpus, labels).kind != "labels"
        return is_mixed * n_texts / (n_texts + settings.even_with_stages)

    def _fit_mixed(
        self,
        corpus: Corpus,
        vectors: Array,
        labels: Targets,
        matcher: Matcher,
        rng: np.random.Generator,
    ) -> list[HeldOut]:
        settings, classes = self.settings.correction, self.classes
        read, sizes = (
            rng.permutation(np.flatnonzero(labels.is_read)),
            np.diff(corpus.sentence_offsets),
        )
        read = read[: np.searchsorted(sizes[read].cumsum(), settings.most_sentences) + 1]
        is_learned = np.isin(np.arange(len(corpus)), read)

        def fitted(docs: Array) -> Matcher:
            if not docs.any():
                return matcher
            own = vectors[docs[corpus.sentence_docs]]
            return corrected(matcher, corpus.take(docs), own, labels.take(docs), settings)

        weight = self._stage_weight(corpus, labels)
        places = np.flatnonzero(labels.shares.any(axis=0)).tolist()
        n_whole = (names_all_topics(labels, settings) & labels.labelled).sum()
        # Lone labels would teach the calibration that a text mentions one topic.
        is_own = bool(n_whole < max(LEAST_HELD_OUT, labels.labelled.sum() / 2))
        self.parts = Parts(fitted(is_learned), weight, places, names_mentions=is_own)
        groups, held_out = copy_groups(corpus), []

        def judge(docs: Array, held: Corpus, staged: Output | None = None) -> HeldOut:
            others = fitted(is_learned & ~np.isin(groups, groups[docs]))
            shares, margins, _ = self._joined(others.read(held, self.encoder(held)), staged)
            return HeldOut(held, shares, labels.shares[docs], True, margins)

        if weight:
            keys, every = text_fingerprints(corpus), np.flatnonzero(labels.is_read)
            for fold in self._fit_stages(corpus, labels.used()):
                docs = every[first_with(keys[every], text_fingerprints(fold.corpus))]
                held_out.append(
                    judge(docs, fold.corpus, Output(fold.sentence_shares, fold.margins))
                )
            self.classes = classes
        elif len(np.unique(groups[labels.labelled])) >= LEAST_HELD_OUT:
            folds = label_folds(corpus, labels, self.options.folds)
            for number in np.unique(folds[read]):
                docs = np.flatnonzero(is_learned & (folds == number))
                held_out.append(judge(docs, corpus.take(docs)))
        return held_out

    def _joined(self, matched: Output, staged: Output | None) -> Output:
        """A label that no row has is known only to the matcher."""
        if staged:
            weight, places = self.parts.stage_weight, self.parts.stage_classes
            shares, margins, _ = matched
            assert margins is not None and staged.margins is not None
            shares *= 1 - weight
            shares[:, places] += weight * staged.sentence_shares
            margins[:, places] += weight * (staged.margins - margins[:, places])
        return matched

    def output(self, corpus: Corpus) -> Output:
        staged = super().output(corpus) if self.parts.stage_weight else None
        if not self.parts.matcher:
            assert staged
            return staged._replace(
                sentence_shares=doubted(staged.sentence_shares, self.parts.doubt)
            )
        with computing_on(self.runtime.device):
            matched = self.parts.matcher.read(corpus, self.encoder(corpus))
        known = np.diff(
            offsets_of(self.encoder.knows(corpus)[corpus.tokens])[corpus.doc_token_offsets]
        )
        is_known = (known > 0) | (
            corpus.by_document(staged.sentence_shares.sum(axis=1)) > 0 if staged else False
        )
        output = self._joined(matched, staged)
        output.sentence_shares[~is_known[corpus.sentence_docs]] = 0
        if self.parts.names_mentions and output.margins is not None:
            return output._replace(mentions=(output.margins > 0) & is_known[:, None])
        return output

    def curves(self) -> list[Curve]:
        return super().curves() if self.parts.stage_weight else []

    def extras(self, corpus: Corpus, answers: pd.DataFrame) -> Extras:
        matcher = self.parts.matcher
        if matcher is None or matcher.general is None:
            return Extras({})
        note = (
            f"{self.classes[matcher.general]!r} was taken as the general label: it gets the "
            "sentences that fit no other. If it is a narrower topic, give it a narrower name."
        )
        return Extras({}, notes=[note])

    def state(self) -> State:
        alone = State({"classes": self.classes})
        keep_encoder(alone, self.encoder)
        state = super().state() if self.parts.stage_weight else alone
        state.nest("parts", state_of(self.parts))
        state.nest("settings", state_of(self.settings))
        return state

    @classmethod
    def from_state(cls, state: State, device: torch.device) -> Self:
        parts = restored(state.part("parts"), Parts) if "parts" in state.values else Parts()
        if parts.stage_weight:
            model = super().from_state(state, device)
        elif isinstance(encoder := kept_encoder(state, device), TextEncoder):
            model = cls(DescriptionOptions(), Runtime(device))
            model.classes = state.values["classes"]
            model.encoder = encoder
        else:
            raise ValueError("its encoder is missing")
        model.parts = parts
        if "settings" in state.values:
            model.settings = restored(state.part("settings"), DescriptionSettings)
        return model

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


def _sample(corpus: Corpus, is_read: Array, most: int, rng: np.random.Generator) -> Array:
    has_words = corpus.doc_lengths > 0
    others = rng.permutation(np.flatnonzero(has_words & ~is_read & ~non_answers(corpus)))
    return np.union1d(np.flatnonzero(is_read & has_words), others[:most])
