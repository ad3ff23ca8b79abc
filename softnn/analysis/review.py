"""The rows that are most worth a person's time."""

from typing import Any

import numpy as np
import pandas as pd

from softnn.clustering.batch import fuzzy_kmeans
from softnn.core.arrays import Array
from softnn.core.errors import check_count
from softnn.core.linalg import unit_length
from softnn.data.corrections import MOST_TO_REVIEW
from softnn.data.labels import Targets, label_key
from softnn.embeddings.documents import document_points, neighbour_graph, smoothed
from softnn.embeddings.pooling import document_vectors
from softnn.metrics.mentions import named_by_share
from softnn.pipeline.answers import Predictions, answer_shares
from softnn.pipeline.pipeline import Pipeline
from softnn.text.copies import copy_groups, copy_weights, one_of_each
from softnn.text.corpus import Corpus

_MOST_CANDIDATES = 10_000
_NEIGHBOURS = 12
_LEAST_SUSPICION = 0.6


def rows_to_review(
    pipeline: Pipeline,
    predictions: Predictions,
    answers: pd.DataFrame,
    targets: Targets | None,
    size: int,
    seed: int | None,
) -> pd.DataFrame:
    """One typical text from each of `size` clusters, with more clusters where the model doubts.

    The most doubtful texts alone would be odd ones, which teach little about the rest.
    """
    check_count("review.size", size, least=0, most=MOST_TO_REVIEW)
    corpus, rng = predictions.corpus, np.random.default_rng(seed)
    groups = copy_groups(corpus)
    is_open = (corpus.doc_lengths > 0) & ~predictions.no_topic
    if targets:
        is_open &= ~np.isin(groups, groups[targets.is_read])
    rows = np.flatnonzero(is_open)
    rows = rng.permutation(rows[one_of_each(groups[rows])])[:_MOST_CANDIDATES]
    shares, confidence = answer_shares(answers), answers["confidence"].to_numpy()
    if len(rows) > size > 0:
        points = _points(pipeline, corpus.take(rows), rng)
        graph = neighbour_graph(points, min(_NEIGHBOURS, len(rows) // 10 + 1))
        # A model may be sure and wrong. Then a text's neighbours often get other answers.
        around = np.sort((shares[rows] + 2 * graph @ shares[rows]) / 3, axis=1)
        doubt = 1.5 - (around[:, -1] - around[:, -2]) * confidence[rows]
        copies = copy_weights(corpus)[rows] ** -0.5
        rows = rows[_typical(smoothed(points, graph), doubt * copies, size, rng)]
    rows = rows[:size]
    suggestions = np.array(pipeline.classes, object)[shares[rows].argmax(axis=1)]
    found = pd.DataFrame({"row": rows, "suggestion": suggestions, "confidence": confidence[rows]})
    wrong = suspects(pipeline, corpus, targets)[: size - len(found)]
    found["topics"] = pd.Series(_topics(answers.iloc[rows], pipeline.classes), dtype=object)
    wrong["topics"] = [[name] for name in wrong["suggestion"]]
    return pd.concat([found, wrong], ignore_index=True) if len(wrong) else found


def _topics(answers: pd.DataFrame, classes: list[Any]) -> list[list[Any]]:
    """All that the model found. An uncertain text has no `topics`, so its shares tell."""
    shares = answer_shares(answers)
    return [
        list(topics) or [classes[at] for at in np.argsort(-own, kind="stable") if named[at]]
        for topics, own, named in zip(
            answers["topics"], shares, named_by_share(shares), strict=True
        )
    ]


def _points(pipeline: Pipeline, corpus: Corpus, rng: np.random.Generator) -> Array:
    if (meanings := pipeline.sentence_vectors(corpus)) is not None:
        meanings = document_vectors(meanings, corpus.word_counts, corpus.sentence_offsets)
    return np.pad(document_points(corpus, meanings, rng), ((0, 0), (0, 1)))


def _typical(points: Array, weights: Array, size: int, rng: np.random.Generator) -> Array:
    """The text nearest each centre, those of the weightiest clusters first."""
    centres = fuzzy_kmeans(
        points[None],
        size,
        m=2,
        hard=True,
        n_init=1,
        max_iter=15,
        sample_weight=weights,
        device="cpu",
        random_state=rng,
    ).centers[0]
    cosines = points @ unit_length(centres).T
    masses, chosen = np.bincount(cosines.argmax(axis=1), weights, size), []
    for cluster in np.argsort(-masses, kind="stable"):
        chosen.append(cosines[:, cluster].argmax())
        cosines[chosen[-1]] = -2
    return np.array(chosen)


def suspects(pipeline: Pipeline, corpus: Corpus, targets: Targets | None) -> pd.DataFrame:
    """Labelled texts to which a model that had not seen them surely gave another topic."""
    if targets is None or pipeline.held_out is None:
        return pd.DataFrame({"row": np.zeros(0, int), "suggestion": [], "confidence": []})
    rows = pd.DataFrame(
        {"fingerprint": pipeline.seen.fingerprints(corpus), "row": np.arange(len(corpus))}
    )
    # Texts that differ only in private words share one. It names none if their answers differ.
    answers = pipeline.held_out.drop_duplicates(["fingerprint", "suggestion"])
    judged = rows[targets.labelled].merge(answers.drop_duplicates("fingerprint", keep=False))
    true = pipeline.codebook.as_topics(targets).over(pipeline.classes).shares
    places = {label_key(name): place for place, name in enumerate(pipeline.classes)}
    differs = true[judged["row"], [places[label_key(n)] for n in judged["suggestion"]]] == 0
    judged = judged[differs & (judged["confidence"] >= _LEAST_SUSPICION)]
    judged = judged.sort_values("confidence", ascending=False, kind="stable")
    judged = judged[~pd.Series(copy_groups(corpus)[judged["row"]]).duplicated().to_numpy()]
    return judged[["row", "suggestion", "confidence"]].reset_index(drop=True)
