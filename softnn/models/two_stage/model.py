"""The two-stage model, as the `Model` protocol sees it."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any, Self

import numpy as np
import pandas as pd
import torch

from softnn.core.arrays import Array, offsets_of
from softnn.core.device import computing_on
from softnn.core.errors import listing
from softnn.data.labels import Targets
from softnn.embeddings.build import Encoder, mined_pairs
from softnn.embeddings.options import RelationOptions
from softnn.models.encoders import keep_encoder, kept_encoder
from softnn.models.folds import usable_labels
from softnn.models.options import LinearOptions
from softnn.models.protocol import Curve, Extras, HeldOut, Output, Runtime
from softnn.models.registry import evidence_class
from softnn.models.state import State, state_of
from softnn.models.two_stage.context.fitting import ContextFit
from softnn.models.two_stage.context.stage import ContextStage
from softnn.models.two_stage.cross_fit import CrossFit, Guesses, Sources
from softnn.models.two_stage.sentences.codes import CodeStage
from softnn.models.two_stage.sentences.highlights import HighlightStage
from softnn.models.two_stage.sentences.stage import fit_stage
from softnn.models.two_stage.settings import TrainerSettings
from softnn.models.two_stage.supervision import SETTINGS, Supervision
from softnn.models.two_stage.terms import Lexicon
from softnn.text.corpus import Corpus

_STAGES: dict[str, Any] = {"labels": ContextStage, "codes": CodeStage, "highlights": HighlightStage}


class TwoStageModel:
    classes: list[Any]
    lexicon: Lexicon
    encoder: Encoder | None
    sources: Sources
    learned_from: str
    stage: Any  # one of `_STAGES`

    def __init__(self, options: LinearOptions, runtime: Runtime) -> None:
        self.options, self.runtime, self.trainer = options, runtime, asdict(options.trainer)

    def fit(self, corpus: Corpus, targets: Targets | None) -> Iterable[HeldOut]:
        return self._fit_stages(corpus, usable_labels(corpus, targets))

    def _fit_stages(
        self, corpus: Corpus, targets: Targets, guesses: Guesses | None = None
    ) -> Iterable[HeldOut]:
        supervision = Supervision("labels", targets) if guesses else Supervision.of(corpus, targets)
        fit = CrossFit(corpus, supervision, self.options, self.runtime, guesses)
        self.classes, self.lexicon, self.encoder = targets.classes, fit.terms.lexicon, fit.encoder
        self.learned_from, self.sources = supervision.kind, fit.final
        if supervision.kind == "labels":
            self.sources, self.stage, held_out = ContextFit(fit).run()
        else:
            self.stage, held_out = fit_stage(_STAGES[supervision.kind], fit)
        return held_out

    def sentence_shares(self, corpus: Corpus) -> Array:
        return self.output(corpus).sentence_shares

    def output(self, corpus: Corpus) -> Output:
        with computing_on(self.runtime.device):
            vectors = self.encoder(corpus) if self.encoder else None
            terms = self.lexicon.read(corpus, vectors, self.encoder)
            output = self.stage.read(self.sources, terms)
        known = terms.stems >= 0
        if self.encoder:
            known |= self.encoder.knows(corpus)[corpus.tokens]
        known_words = np.diff(offsets_of(known)[corpus.doc_token_offsets])
        output.sentence_shares[known_words[corpus.sentence_docs] == 0] = 0
        return output

    def sentence_vectors(self, corpus: Corpus) -> Array | None:
        with computing_on(self.runtime.device):
            return self.encoder(corpus) if self.encoder else None

    def curves(self) -> list[Curve]:
        own = [curve for source in self.sources.values() for curve in source.curves()]
        losses = self.stage.losses
        return [*own, Curve("The context stage", "twentieth of the training", "loss", losses)]

    def extras(self, corpus: Corpus, answers: pd.DataFrame) -> Extras:
        embedding, used = self.runtime.embedding, SETTINGS[self.learned_from]
        files = (
            {"relations.csv": mined_pairs(embedding)}
            if isinstance(embedding, RelationOptions)
            else {}
        )
        notes = [
            f"trainer.{name} had no effect: a model of these labels has {listing(used)}."
            for name, usual in vars(TrainerSettings()).items()
            if name not in used and getattr(self.options.trainer, name) != usual
        ]
        return Extras(files, notes=notes)

    def state(self) -> State:
        state = State(
            {"classes": self.classes, "sources": [*self.sources], "trainer": self.trainer}
        )
        state.put("lexicon", state_of(self.lexicon).arrays)
        state.nest("stage", self.stage.state())
        for name, source in self.sources.items():
            state.nest(f"source {name}", source.state())
        keep_encoder(state, self.encoder)
        state.values["learned_from"] = self.learned_from
        return state

    @classmethod
    def from_state(cls, state: State, device: torch.device) -> Self:
        model, values = cls(LinearOptions(), Runtime(device)), state.values
        model.classes, model.trainer = values["classes"], values["trainer"]
        model.lexicon = Lexicon(**state.get("lexicon"))
        model.encoder = kept_encoder(state, device)
        model.sources = {
            name: evidence_class(name).from_state(state.part(f"source {name}"), device)
            for name in values["sources"]
        }
        model.learned_from = values["learned_from"]
        model.stage = _STAGES[model.learned_from].from_state(state.part("stage"), device)
        return model
