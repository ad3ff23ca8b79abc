"""The fitted parts of a two-stage model, and the way of a text through them."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
import torch

from softnn.core.arrays import Array, offsets_of
from softnn.core.device import map_torch
from softnn.embeddings.build import Encoder
from softnn.embeddings.pretrained import saved_encoder
from softnn.embeddings.vectors import WordEncoder
from softnn.models.protocol import Output
from softnn.models.registry import evidence_class
from softnn.models.state import State
from softnn.models.two_stage.context.stage import ContextStage
from softnn.models.two_stage.context.windows import MARGIN, build_windows, cut_sections
from softnn.models.two_stage.evidence.blend import Blend
from softnn.models.two_stage.evidence.source import Evidence, score_all
from softnn.models.two_stage.terms import Lexicon
from softnn.text.corpus import Corpus


@dataclass(frozen=True, eq=False)
class Stages:
    lexicon: Lexicon
    encoder: Encoder | None
    sources: dict[str, Evidence]
    blend: Blend
    context: ContextStage
    gives_margins: bool  # as its texts often have several labels
    trainer: dict[str, Any]  # the settings that it was fitted with

    def read(self, corpus: Corpus) -> Output:
        vectors = self.encoder(corpus) if self.encoder else None
        docs, sections = cut_sections(corpus)
        terms, n_classes = self.lexicon.read(sections, vectors), len(self.blend.log_prior)
        shares = np.empty((corpus.n_sentences, n_classes), np.float32)
        margins = np.full((len(corpus), n_classes * self.gives_margins), -1, np.float32)

        def fill(run: tuple[int, int]) -> None:
            part = terms.part(*run)
            scores = score_all(self.sources, part)
            windows = build_windows(part, scores, self.blend, self.context.shape[1])
            start, end = sections.sentence_offsets[list(run)]
            shares[start:end] = self.context.sentence_shares(windows)
            if self.gives_margins:
                margins[docs[slice(*run)]] = windows.margins

        map_torch(fill, terms.runs(n_classes))
        known = terms.stems >= 0
        if self.encoder:
            known |= self.encoder.knows(corpus)[corpus.tokens]
        known_words = np.diff(offsets_of(known)[corpus.doc_token_offsets])
        shares[known_words[corpus.sentence_docs] == 0] = 0
        if not self.gives_margins:
            return Output(shares)
        for doc in np.flatnonzero(np.bincount(docs) > 1).tolist():  # a margin is of the whole text
            scores = score_all(
                {"linear": self.sources["linear"]}, terms.of(corpus.part(doc, doc + 1))
            )
            margins[doc] = scores.docs[0, scores.channels.index(MARGIN)]
        return Output(shares, margins)

    def state(self) -> State:
        state = State({"sources": list(self.sources), "gives_margins": self.gives_margins})
        state.values["trainer"] = self.trainer
        state.put("lexicon", _arrays_of(self.lexicon))
        state.nest("blend", self.blend.state())
        state.nest("context", self.context.state())
        for name, source in self.sources.items():
            state.nest(f"source {name}", source.state())
        if isinstance(self.encoder, WordEncoder):
            state.put("encoder", _arrays_of(self.encoder))
        elif self.encoder:
            state.save_encoder = self.encoder.save
        return state

    @classmethod
    def from_state(cls, state: State, device: torch.device) -> Self:
        encoder: Encoder | None = None
        if state.get("encoder"):
            encoder = WordEncoder(**state.get("encoder"))
        elif "encoder" in state.values["sources"] and state.encoder_folder:
            encoder = saved_encoder(state.encoder_folder, device)
        sources = {
            name: evidence_class(name).from_state(state.part(f"source {name}"), device)
            for name in state.values["sources"]
        }
        return cls(
            Lexicon(**state.get("lexicon")),
            encoder,
            sources,
            Blend.from_state(state.part("blend")),
            ContextStage.from_state(state.part("context"), device),
            state.values["gives_margins"],
            state.values["trainer"],
        )


def _arrays_of(part: Any) -> dict[str, Array]:
    return {field.name: getattr(part, field.name) for field in fields(part)}
