"""`model=cnn` and `model=linear`: evidence for each sentence, then the context stage."""

from collections.abc import Iterable
from dataclasses import fields, replace
from typing import Any, Self

import numpy as np
import torch

from softnn.core.arrays import Array, offsets_of
from softnn.core.device import computing_on, map_torch
from softnn.data.labels import Targets
from softnn.embeddings.pretrained import SentenceEncoder, saved_encoder
from softnn.embeddings.vectors import WordEncoder
from softnn.models.cnn.evidence import CnnEvidence
from softnn.models.context.apply import Context, window_shares
from softnn.models.context.blend import Blend
from softnn.models.context.windows import cut_sections
from softnn.models.dense.evidence import DenseEvidence
from softnn.models.evidence import Evidence
from softnn.models.linear.score import LinearEvidence
from softnn.models.linear.terms import Lexicon
from softnn.models.options import LinearOptions, Settings
from softnn.models.protocol import Trial
from softnn.models.state import State
from softnn.models.training import Stages, Training
from softnn.models.trials import usable_labels
from softnn.models.weights import to_arrays, to_device
from softnn.text.corpus import Corpus


class TwoStageModel:
    classes: list[Any]
    stages: Stages

    def __init__(self, options: LinearOptions, settings: Settings) -> None:
        self.options, self.settings = options, settings

    def fit(self, corpus: Corpus, targets: Targets | None) -> Iterable[Trial]:
        targets = usable_labels(corpus, targets)
        self.classes = targets.classes
        self.stages, trials = Training(corpus, targets, self.options, self.settings).run()
        return trials

    def sentence_shares(self, corpus: Corpus) -> Array:
        with computing_on(self.settings.device):
            return self._shares(corpus)

    def _shares(self, corpus: Corpus) -> Array:
        lexicon, encoder, evidence, blend, context, *_ = self.stages
        vectors = encoder(corpus) if encoder else None
        _, corpus = cut_sections(corpus)
        terms = replace(lexicon.read(corpus), vectors=vectors)
        word_table = evidence.linear.word_table(terms)
        shares = np.empty((corpus.n_sentences, len(self.classes)), np.float32)

        def fill(run: tuple[int, int]) -> None:
            windows = evidence.windows(terms, word_table, blend, *run)
            start, end = corpus.sentence_offsets[list(run)]
            shares[start:end] = window_shares(context, windows, len(self.classes))

        map_torch(fill, evidence.runs(terms))
        known = terms.stems >= 0
        if encoder:
            known |= encoder.knows(corpus)[corpus.tokens]
        known_words = np.diff(offsets_of(known)[corpus.doc_token_offsets])
        shares[known_words[corpus.sentence_docs] == 0] = 0
        return shares

    def label_margins(self, corpus: Corpus) -> Array:
        terms, evidence = self.stages.lexicon.read(corpus), self.stages.evidence
        return evidence.margins(terms, evidence.linear.word_table(terms))

    def state(self) -> State:
        lexicon, encoder, evidence, blend, context, losses, errors = self.stages
        state = State(
            {
                "classes": self.classes,
                "cnn_losses": losses,
                "context_losses": errors,
                "own_part": context.own_part,
            }
        )
        for name, part in (("lexicon", lexicon), ("linear", evidence.linear), ("blend", blend)):
            state.put(name, {field.name: getattr(part, field.name) for field in fields(part)})
        state.put("context", to_arrays(context.weights))
        if evidence.dense:
            state.put("dense", to_arrays(evidence.dense.weights))
        if isinstance(encoder, WordEncoder):
            state.put(
                "encoder", {field.name: getattr(encoder, field.name) for field in fields(encoder)}
            )
        elif encoder:
            state.save_encoder = encoder.save
        if evidence.cnn:
            state.arrays["cnn_stem_rows"] = evidence.cnn.stem_rows
            state.put("cnn_words", to_arrays(evidence.cnn.words))
            state.put("cnn", to_arrays(evidence.cnn.weights))
        return state

    @classmethod
    def from_state(cls, state: State, device: torch.device) -> Self:
        cnn = None
        if "cnn_stem_rows" in state.arrays:
            tensors = (to_device(state.get(name), device) for name in ("cnn_words", "cnn"))
            cnn = CnnEvidence(state.arrays["cnn_stem_rows"], *tensors)
        dense, encoder = None, None
        if state.get("dense"):
            dense, encoder = (
                DenseEvidence(to_device(state.get("dense"), device)),
                _encoder(state, device),
            )
        model = cls(LinearOptions(), Settings(device))
        model.classes = state.values["classes"]
        model.stages = Stages(
            Lexicon(**state.get("lexicon")),
            encoder,
            Evidence(LinearEvidence(**state.get("linear")), dense, cnn),
            Blend(**state.get("blend")),
            Context(to_device(state.get("context"), device), state.values["own_part"]),
            state.values["cnn_losses"],
            state.values["context_losses"],
        )
        return model


def _encoder(state: State, device: torch.device) -> WordEncoder | SentenceEncoder:
    if state.get("encoder"):
        return WordEncoder(**state.get("encoder"))
    assert state.encoder_folder
    return saved_encoder(state.encoder_folder, device)
