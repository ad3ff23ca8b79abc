"""The figures and tables for researchers."""

import numpy as np

from softnn.analysis.corpus import CorpusAnalysis
from softnn.clustering.correspondence import correspondence
from softnn.evaluation.assess import Check
from softnn.models.protocol import HasCurves
from softnn.report import plots
from softnn.report.figures import Figure, Table
from softnn.report.rendering import COLOURS
from softnn.text.content import ContentWords
from softnn.text.tfidf import document_counts, tfidf

_MOST_ON_THE_MAP = 2000
_MOST_IN_A_MATRIX, _MOST_MISTAKES = 12, 15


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


def factor_map(analysis: CorpusAnalysis, largest: list[int]) -> str | None:
    """The texts of the largest topics, by correspondence analysis of their words."""
    corpus, shares = analysis.predictions.corpus, analysis.coding.shares[:, largest]
    rng, themes = np.random.default_rng(0), shares.argmax(axis=1)
    docs = np.flatnonzero(shares.any(axis=1) & (themes < len(COLOURS)))
    docs = rng.permutation(docs)[:_MOST_ON_THE_MAP]
    counts = ContentWords.of(corpus).counts(corpus.doc_token_offsets)[docs]
    counts = counts[:, document_counts(counts) >= 3]
    filled = np.diff(counts.indptr) > 0
    if min(filled.sum(), counts.shape[1]) < 10:
        return None
    return plots.factor_map(
        correspondence(tfidf(counts[filled]), 2, rng, damping=1)[0], themes[docs[filled]]
    )


def confusion(check: Check) -> tuple[bool, Table]:
    """A matrix, or with many classes, the commonest mistakes."""
    names, k = check.classes, len(check.classes)
    counts = np.zeros((k, k), int)
    np.add.at(counts, (check.true_top, check.predicted.argmax(axis=1)), 1)
    if k <= _MOST_IN_A_MATRIX:
        rows = [[name, *map(Figure, own)] for name, own in zip(names, counts, strict=True)]
        return True, Table("Confusion", ["true, by predicted", *names], rows)
    np.fill_diagonal(counts, 0)
    worst = np.argsort(-counts, None, "stable")[: min(_MOST_MISTAKES, np.count_nonzero(counts))]
    rows = [[names[at // k], names[at % k], Figure(counts.flat[at])] for at in worst]
    return False, Table("Confusion", ["true", "predicted", "texts"], rows)
