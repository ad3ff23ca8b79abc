"""`model=cnn` and `model=linear`: evidence for each sentence, then the context stage."""

from collections.abc import Iterable
from dataclasses import fields
from typing import Any, Self

import numpy as np
import torch

from softnn.core.arrays import Array, offsets_of
from softnn.core.device import map_torch
from softnn.core.errors import InputError, listing
from softnn.data.labels import Targets
from softnn.models.cnn.evidence import CnnEvidence
from softnn.models.context.apply import Context, window_shares
from softnn.models.context.blend import Blend
from softnn.models.context.windows import cut_sections
from softnn.models.evidence import Evidence
from softnn.models.linear.score import LinearEvidence
from softnn.models.linear.terms import Lexicon
from softnn.models.options import LinearOptions, Settings
from softnn.models.protocol import Trial
from softnn.models.state import State
from softnn.models.training import Stages, Training
from softnn.models.weights import to_arrays, to_device
from softnn.text.corpus import Corpus


class TwoStageModel:
    classes: list[Any]
    stages: Stages

    def __init__(self, options: LinearOptions, settings: Settings) -> None:
        self.options, self.settings = options, settings

    def fit(self, corpus: Corpus, targets: Targets | None) -> Iterable[Trial]:
        if targets is None:
            raise InputError(
                "This model learns from labels, and none were given. "
                'Pass labels, or find topics without them: SoftClassifier("clusters").'
            )
        has_words = np.diff(corpus.doc_token_offsets) > 0
        targets = targets.only(has_words).used()
        if len(targets.classes) < 2:
            raise InputError(
                f"The texts have {'only one label' if targets.classes else 'no labels'} "
                f"({listing(targets.classes) or 'every row lacks its words or its label'}), and "
                "shares need two or more. Label more rows, or find topics with model=clusters."
            )
        self.classes = targets.classes
        self.stages, trials = Training(corpus, targets, self.options, self.settings).run()
        return trials

    def sentence_shares(self, corpus: Corpus) -> Array:
        lexicon, evidence, blend, context, _ = self.stages
        _, corpus = cut_sections(corpus)
        terms = lexicon.read(corpus)
        word_table = evidence.linear.word_table(terms)
        shares = np.empty((corpus.n_sentences, len(self.classes)), np.float32)

        def fill(run: tuple[int, int]) -> None:
            windows = evidence.windows(terms, word_table, blend, *run)
            start, end = corpus.sentence_offsets[list(run)]
            shares[start:end] = window_shares(context, windows, len(self.classes))

        map_torch(fill, evidence.runs(terms))
        known_words = np.diff(offsets_of(terms.stems >= 0)[corpus.doc_token_offsets])
        shares[known_words[corpus.sentence_docs] == 0] = 0
        return shares

    def state(self) -> State:
        lexicon, evidence, blend, context, losses = self.stages
        state = State({"classes": self.classes, "cnn_losses": losses, "own_part": context.own_part})
        for name, part in (("lexicon", lexicon), ("linear", evidence.linear), ("blend", blend)):
            state.put(name, {field.name: getattr(part, field.name) for field in fields(part)})
        state.put("context", to_arrays(context.weights))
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
        model = cls(LinearOptions(), Settings(device))
        model.classes = state.values["classes"]
        model.stages = Stages(
            Lexicon(**state.get("lexicon")),
            Evidence(LinearEvidence(**state.get("linear")), cnn),
            Blend(**state.get("blend")),
            Context(to_device(state.get("context"), device), state.values["own_part"]),
            state.values["cnn_losses"],
        )
        return model
