"""The figures and tables for researchers."""

from typing import Any

import numpy as np
import pandas as pd

from softnn.analysis.corpus import CorpusAnalysis
from softnn.clustering.correspondence import correspondence
from softnn.evaluation.assess import Check
from softnn.models.protocol import HasCurves
from softnn.report import plots
from softnn.report.rendering import COLOURS
from softnn.text.content import ContentWords
from softnn.text.tfidf import document_counts, tfidf

_MOST_ON_THE_MAP = 2000
_MOST_IN_A_MATRIX = 12


def figures(
    analysis: CorpusAnalysis, checks: dict[str, Check], is_codes: bool
) -> list[tuple[str, str]]:
    """Each caption with its image."""
    found = []
    if checks:
        mixed, real = checks.get("passages", checks["real"]), checks["real"]
        kind = "mixed passages" if "passages" in checks else "held-out texts"
        calibration = plots.calibration(real.confidence, real.right)
        if not is_codes:  # they have no true shares
            shares = plots.true_against_predicted(mixed.true, mixed.predicted)
            found.append((f"True against predicted shares, on {kind}", shares))
        found.append(("Calibration on held-out texts. A larger dot holds more texts.", calibration))
    model = analysis.pipeline.model
    for title, x, y, values in model.curves() if isinstance(model, HasCurves) else []:
        if len(values) > 1:
            found.append((f"{title} in training", plots.training_curve(values, x, y)))
    return found


def factor_map(analysis: CorpusAnalysis) -> str | None:
    """The texts of the largest topics, by correspondence analysis of their words."""
    k = len(analysis.pipeline.classes)
    corpus = analysis.predictions.corpus
    rng = np.random.default_rng(0)
    themes = np.argsort(analysis.totals.index)[analysis.values[:, :k].argmax(axis=1)]
    docs = np.flatnonzero(analysis.counted & (themes < len(COLOURS)))
    docs = rng.permutation(docs)[:_MOST_ON_THE_MAP]
    counts = ContentWords.of(corpus).counts(corpus.doc_token_offsets)[docs]
    counts = counts[:, document_counts(counts) >= 3]
    filled = np.diff(counts.indptr) > 0
    if min(filled.sum(), counts.shape[1]) < 10:
        return None
    return plots.factor_map(
        correspondence(tfidf(counts[filled]), 2, rng, damping=1)[0], themes[docs[filled]]
    )


def confusion(check: Check) -> tuple[bool, pd.DataFrame]:
    """A matrix, or with many classes, the commonest mistakes."""
    names, top = np.array(list(map(str, check.classes)), object), check.predicted.argmax(axis=1)
    true = np.where(check.right, top, check.true.argmax(axis=1))
    pairs: Any = pd.DataFrame({"true": names[true], "predicted": names[top]})
    if len(names) <= _MOST_IN_A_MATRIX:
        matrix = pd.crosstab(pairs["true"], pairs["predicted"])
        return True, matrix.reindex(index=names, columns=names, fill_value=0)
    return False, pairs[~check.right].value_counts().reset_index(name="texts")[:15]
