"""The blend and the context network, whose training lowers the share error."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from softnn.core.arrays import Array, offsets_of, row_sums, take_rows
from softnn.core.device import map_torch, prepared, sent
from softnn.models.protocol import Output
from softnn.models.state import State, restored, state_of
from softnn.models.two_stage.context.batches import Batch, group_by_length, pad
from softnn.models.two_stage.context.examples import Examples
from softnn.models.two_stage.context.network import ContextNetwork
from softnn.models.two_stage.context.windows import (
    MARGIN,
    Windows,
    build_windows,
    cut_sections,
    cut_windows,
    from_log_feature,
    likeliest,
)
from softnn.models.two_stage.evidence.blend import Blend
from softnn.models.two_stage.evidence.source import Evidence, score_all
from softnn.models.two_stage.layers import arrays_of, load_arrays
from softnn.models.two_stage.settings import ContextSettings
from softnn.models.two_stage.terms import Terms, runs_of
from softnn.models.two_stage.training import Loss, train

_SENTENCES_TO_PREDICT = {"cpu": 2048, "cuda": 65_536}
_POINTS_OF_THE_CURVE = 20
_EVEN_PART = 0.5  # of the share of a list of labels must be spread evenly; the rest is free


class _Truth(NamedTuple):
    shares: Array  # (n_windows, k) the true share of each candidate, or the least for a list
    allowed: Array  # (n_windows, k) what a list of labels leaves open
    sentences: Array  # (n_sentences, k) one-hot, or zeros where unknown
    weights: Array  # (n_windows,)
    is_real: Array  # (n_windows,)

    @classmethod
    def of(cls, examples: Examples, windows: Windows) -> Self:
        docs, lengths = cut_windows(examples.corpus.sentence_offsets)
        shares = examples.targets.shares[docs[:, None], windows.candidates].astype(np.float32)
        is_list = examples.targets.is_list[docs, None]
        return cls(
            np.where(is_list, _EVEN_PART * shares, shares),
            (is_list & (shares > 0)).astype(np.float32),
            np.repeat(windows.candidates, lengths, axis=0) == examples.sentence_classes[:, None],
            examples.weights[docs] / np.bincount(docs)[docs],
            np.full(len(docs), examples.is_real),
        )


@dataclass(eq=False)
class ContextStage:
    blend: Blend
    shape: tuple[int, int, int]  # the numbers of classes, channels and kinds of similarity
    own_part: float  # of a sentence's shares stays with its own evidence
    gives_margins: bool  # as its texts often have several labels
    settings: ContextSettings
    losses: list[float]
    skips_single: bool = False  # a text of one sentence has only its own evidence

    def start(self, device: torch.device, rng: np.random.Generator | None = None) -> Self:
        """With an untrained network, unless that would have no say."""
        self.device, has_say = device, self.own_part < 1
        self.network = (
            ContextNetwork(*self.shape, self.settings, rng).to(device) if has_say else None
        )
        return self

    def fit(
        self, scored: Sequence[tuple[Examples, Windows]], n_steps: int, rng: np.random.Generator
    ) -> Self:
        if not (self.network and n_steps):
            return self
        windows, settings = Windows.join([part for _, part in scored]), self.settings
        truth = _Truth(*map(np.concatenate, zip(*(_Truth.of(*one) for one in scored), strict=True)))
        repeats, real = truth.weights, truth.is_real
        if not real.all():
            odds = settings.real_part / (1 - settings.real_part)
            repeats[real] *= odds * repeats[~real].sum() / repeats[real].sum()
        repeats *= self._has_context(windows)
        if not repeats.any():
            return self
        offsets, device = offsets_of(windows.lengths), self.device

        def prepare(group: Array) -> tuple[Batch, list[Tensor]]:
            batch = pad(windows, offsets, group, device)
            arrays = truth.shares[group], truth.allowed[group], truth.sentences[batch.places]
            return batch, [sent(array, device) for array in arrays]

        groups = islice(_groups(windows.lengths, repeats, settings.batch_size, rng), n_steps)
        batches = prepared(prepare, groups, device)
        parts = np.array_split(np.arange(n_steps), min(n_steps, _POINTS_OF_THE_CURVE))
        epochs = (islice(batches, len(part)) for part in parts)
        self.losses = train(self.network, self._loss, epochs, n_steps, settings, "context stage")
        return self

    def _loss(self, labelled: tuple[Batch, list[Tensor]]) -> Loss:
        """The share error, and a little cross-entropy to guide it."""
        assert self.network
        batch, (shares, allowed, sentences) = labelled
        logs = self.network(batch)
        predicted = (self._sharpened(logs) * batch.parts[:, None]).sum(2)
        overlap = torch.minimum(predicted, shares)
        free = ((predicted - overlap) * allowed).sum(1).clamp(max=1 - _EVEN_PART)
        fit = (logs * sentences.transpose(1, 2) * batch.parts[:, None]).sum()
        n_windows = len(shares)
        return n_windows - overlap.sum() - free.sum() - self.settings.sentence_loss * fit, n_windows

    def _sharpened(self, logs: Tensor) -> Tensor:
        return (self.settings.sharpness * logs).softmax(1)

    def _alone(self, logs: Array) -> Array:
        """From the log probabilities of the candidates."""
        odds = np.exp(np.float32(self.settings.sharpness) * logs)
        return odds / row_sums(odds)[:, None]

    def _has_context(self, windows: Windows) -> Array:
        return windows.lengths > self.skips_single

    def read(self, sources: dict[str, Evidence], terms: Terms) -> Output:
        corpus, n_classes = terms.corpus, self.shape[0]
        docs, sections = cut_sections(corpus)
        cut, offsets = replace(terms, corpus=sections), sections.sentence_offsets
        shares = np.zeros((corpus.n_sentences, n_classes), np.float32)
        margins = np.full((len(corpus), n_classes * self.gives_margins), -1, np.float32)

        def fill(chosen: Array) -> None:
            part, rows = cut.take(chosen), take_rows(offsets, chosen)[0]
            scores = score_all(sources, part)
            if self.skips_single and len(rows) == len(chosen):
                logs = self.blend.log_probabilities(scores.sentences)
                candidates = likeliest(logs)
                found = self._alone(np.take_along_axis(logs, candidates, axis=1))
            else:
                candidates, found = self._read(
                    build_windows(part, scores, self.blend, self.shape[1])
                )
            shares[rows[:, None], candidates] = found
            if self.gives_margins:
                margins[docs[chosen]] = scores.docs[:, scores.channels.index(MARGIN)]

        # Texts of like length go together, so that little is padded. The slowest go first.
        lengths = np.diff(offsets)
        order = np.argsort(-lengths, kind="stable")
        kinds = np.split(order, [np.count_nonzero(lengths > 1)])
        jobs = [
            kind[first:stop]
            for kind in kinds
            for first, stop in runs_of(offsets_of(lengths[kind]), n_classes)
        ]
        map_torch(fill, jobs)
        if not self.gives_margins:
            return Output(shares)
        for doc in np.flatnonzero(np.bincount(docs) > 1).tolist():  # a margin is of the whole text
            scores = score_all({"linear": sources["linear"]}, terms.part(doc, doc + 1))
            margins[doc] = scores.docs[0, scores.channels.index(MARGIN)]
        return Output(shares, margins)

    def sentence_shares(self, windows: Windows) -> Array:
        """(n_sentences, n_classes)."""
        candidates, found = self._read(windows)
        shares = np.zeros((len(found), self.shape[0]), np.float32)
        np.put_along_axis(shares, candidates, found, axis=1)
        return shares

    @torch.inference_mode()
    def _read(self, windows: Windows) -> tuple[Array, Array]:
        """Each sentence's candidates, and their shares."""
        has_context = self._has_context(windows)
        found = self._alone(from_log_feature(windows.cells[..., 0]))
        found[has_context.repeat(windows.lengths)] *= self.own_part
        if self.network:
            offsets, every = offsets_of(windows.lengths), np.flatnonzero(has_context)
            size = _SENTENCES_TO_PREDICT[self.device.type]
            for group in group_by_length(windows.lengths, every, size):
                batch = pad(windows, offsets, group, self.device)
                shares = self._sharpened(self.network(batch)).transpose(1, 2).cpu().numpy()
                filled = batch.filled.cpu().numpy() > 0
                found[batch.places[filled]] += (1 - self.own_part) * shares[filled]
        return np.repeat(windows.candidates, windows.lengths, 0), found

    def state(self) -> State:
        state = state_of(self)
        state.put("network", arrays_of(self.network) if self.network else {})
        return state

    @classmethod
    def from_state(cls, state: State, device: torch.device) -> Self:
        stage = restored(state, cls).start(device)
        if stage.network:
            load_arrays(stage.network, state.get("network"), device)
        return stage


def _groups(lengths: Array, repeats: Array, size: int, rng: np.random.Generator) -> Iterator[Array]:
    while True:
        counts = (repeats + rng.random(len(repeats))).astype(np.int64)
        order = rng.permutation(np.repeat(np.arange(len(lengths)), counts))
        groups = group_by_length(lengths, order, size)
        yield from (groups[at] for at in rng.permutation(len(groups)))
