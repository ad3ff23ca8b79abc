"""What true labels change in a matcher. It learns only where the matching is wrong."""

from dataclasses import replace

import numpy as np
import torch
from scipy import sparse
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits

from softnn.core.arrays import Array
from softnn.core.device import one_torch_thread
from softnn.data.labels import Targets
from softnn.models.descriptions.matcher import Matcher
from softnn.models.descriptions.settings import CorrectionSettings
from softnn.models.two_stage.evidence.noisy_or import Bags, SparseMap
from softnn.models.two_stage.training import Loss, train
from softnn.text.copies import copy_weights
from softnn.text.corpus import Corpus
from softnn.text.highlights import sentence_labels
from softnn.text.tfidf import scaled


def names_all_topics(labels: Targets, settings: CorrectionSettings) -> Array:
    """Texts whose labels leave no topic out. One label is just one, except among many lists."""
    marks = [None] * len(labels) if labels.marks is None else labels.marks
    is_whole = np.array([one is not None and not one.is_partial for one in marks], bool)
    coded = labels.labelled & ~labels.is_marked
    several = coded & (labels.single < 0)
    return is_whole | (coded if several.sum() > settings.list_part * coded.sum() else several)


def corrected(
    matcher: Matcher, corpus: Corpus, vectors: Array, labels: Targets, settings: CorrectionSettings
) -> Matcher:
    """`corpus` has the labelled texts. Each kind of label has its own loss, and the losses add."""
    docs, k, once = corpus.sentence_docs, len(labels.classes), copy_weights(corpus) ** 0.5
    each = sparse.eye_array(corpus.n_sentences, dtype=np.float32, format="csr")
    is_whole, ticks = names_all_topics(labels, settings), (labels.shares > 0).astype(np.float32)
    is_set = is_whole & ~labels.is_marked & (labels.is_list | (labels.single >= 0))
    marked = sentence_labels(corpus, labels).toarray()

    # A highlight is a draw from its sentence's shares, and a lone label from its text's.
    drawn, rows = ~labels.is_marked & ~is_set, marked[:, :k].any(axis=1)
    pool = sparse.vstack([corpus.by_document(each, corpus.word_counts)[drawn], each[rows]], "csr")
    pooled = SparseMap(scaled(pool, 1 / pool.sum(axis=1).clip(1e-9)))
    draws = np.vstack(
        [(labels.shares * once[:, None])[drawn], (marked * once[docs, None])[rows, :k]]
    )
    # Each code of a set is in some sentence, and each sentence has one of the codes.
    in_set = (is_set * once / np.sqrt(np.diff(corpus.sentence_offsets)))[docs]
    weights = (is_whole * once)[:, None].astype(np.float32)
    bags = Bags(corpus.by_document(each), ticks, weights)
    # Only a text that was highlighted throughout shows what has no topic.
    shown, off_topic = ((is_whole & labels.is_marked) * once)[docs], marked[:, k]
    start = matcher.weights.copy()
    if n_off := shown @ off_topic:
        start[-1, -1] = np.log((shown.sum() - n_off + settings.on_topic_sentences) / n_off)
    matcher = replace(matcher, weights=start)

    design = np.pad(vectors - matcher.centre, ((0, 0), (0, 1)), constant_values=1)
    inputs, first, truth, inside, allowed, judged, on_topic = (
        torch.as_tensor(one, dtype=torch.float32)
        for one in (design, design @ start, draws, in_set, ticks[docs], shown, 1 - off_topic)
    )
    network = nn.ParameterList([torch.zeros(start.shape), torch.zeros(k)])
    change, mention_change = network

    def loss(_: int) -> Loss:
        scores = first + inputs @ change
        shares = scores[:, :-1].softmax(1)
        value = (
            bags.loss(matcher.mention_logits(scores) + mention_change)
            - (truth * pooled(shares).add(1e-9).log()).sum()
            - settings.inside_weight * inside @ (shares * allowed).sum(1).add(1e-9).log()
            + binary_cross_entropy_with_logits(scores[:, -1], on_topic, judged, reduction="sum")
            + settings.ridge * change.square().sum()
            + settings.mention_ridge * mention_change.square().sum()
        )
        return value, len(corpus)

    with one_torch_thread(), torch.enable_grad():
        train(network, loss, [range(settings.steps)], settings.steps, settings, "corrections")
    return replace(
        matcher,
        weights=start + change.detach().numpy(),
        mention_bias=matcher.mention_bias + mention_change.detach().numpy(),
    )
