"""The two-stage model, as the `Model` protocol sees it."""

from collections.abc import Iterable
from typing import Any, Self

import pandas as pd
import torch

from softnn.core.arrays import Array
from softnn.core.device import computing_on
from softnn.data.labels import Targets
from softnn.embeddings.build import mined_pairs
from softnn.embeddings.documents import document_vectors
from softnn.embeddings.options import RelationOptions
from softnn.models.folds import usable_labels
from softnn.models.options import LinearOptions
from softnn.models.protocol import Curve, Extras, HeldOut, Output, Runtime
from softnn.models.state import State
from softnn.models.two_stage.cross_fit import CrossFit
from softnn.models.two_stage.stages import Stages
from softnn.text.corpus import Corpus


class TwoStageModel:
    classes: list[Any]
    stages: Stages

    def __init__(self, options: LinearOptions, runtime: Runtime) -> None:
        self.options, self.runtime = options, runtime

    def fit(self, corpus: Corpus, targets: Targets | None) -> Iterable[HeldOut]:
        targets = usable_labels(corpus, targets)
        self.classes = targets.classes
        self.stages, held_out = CrossFit(corpus, targets, self.options, self.runtime).run()
        return held_out

    def sentence_shares(self, corpus: Corpus) -> Array:
        return self.output(corpus).sentence_shares

    def output(self, corpus: Corpus) -> Output:
        with computing_on(self.runtime.device):
            return self.stages.read(corpus)

    def document_vectors(self, corpus: Corpus) -> Array | None:
        if not self.stages.encoder:
            return None
        vectors = self.stages.encoder(corpus)
        return document_vectors(vectors, corpus.word_counts, corpus.sentence_offsets)

    def curves(self) -> list[Curve]:
        own = [curve for source in self.stages.sources.values() for curve in source.curves()]
        losses = self.stages.context.losses
        return [*own, Curve("The context stage", "twentieth of the training", "loss", losses)]

    def extras(self, corpus: Corpus, answers: pd.DataFrame) -> Extras:
        if isinstance(self.runtime.embedding, RelationOptions):
            return Extras({"relations.csv": mined_pairs(self.runtime.embedding)})
        return Extras({})

    def state(self) -> State:
        state = self.stages.state()
        state.values["classes"] = self.classes
        return state

    @classmethod
    def from_state(cls, state: State, device: torch.device) -> Self:
        model = cls(LinearOptions(), Runtime(device))
        model.classes, model.stages = state.values["classes"], Stages.from_state(state, device)
        return model
