"""Which topics go with an outcome, allowing for the other topics and for the columns of groups."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy import sparse, stats

from softnn.analysis.trends import FALSE_ALARMS
from softnn.analysis.weighting import effective
from softnn.core.arrays import Array, normalise_rows
from softnn.data.periods import Periods
from softnn.text.copies import copy_weights
from softnn.text.corpus import Corpus

LEAST_MENTIONS = 20  # distinct texts with the topic, and as many without
_RIDGE = 0.05  # texts; where a topic cannot be told from a group, its interval is then very wide
_KEPT_EFFECT, _WIDENING = 0.5, 1.5
_LEAST_LETTER = 12  # words; many people give the same shorter answer


def letter_parts(corpus: Corpus, among: Array) -> Array:
    """How much of a text each is, where a form letter counts once."""
    parts = copy_weights(corpus, among)
    return np.where(corpus.doc_lengths >= _LEAST_LETTER, parts, 1) * among


def find_drivers(
    named: sparse.csr_array, outcome: Array, by: Sequence[Periods], weights: Array, parts: Array
) -> pd.DataFrame:
    """A row for each topic that has enough texts: `effect`, `low`, `high`, and `is_named`.

    One weighted least-squares fit has a term for each topic and for each period and group. The
    variance is the larger of the usual one and the leverage-corrected sandwich, as the sandwich
    alone is far too small for a topic whose texts all have the same outcome by chance.
    """
    rows = np.flatnonzero(~np.isnan(outcome) & (weights * parts > 0))
    named, outcome, parts = named[rows], outcome[rows], parts[rows]
    sizes = parts @ named
    tested = np.flatnonzero(np.minimum(sizes, parts.sum() - sizes) >= LEAST_MENTIONS - 1e-6)
    if not len(tested) or np.ptp(outcome) == 0:
        return pd.DataFrame(columns=["effect", "low", "high", "is_named"])
    own = effective(weights[rows]) * parts
    terms = [named, *(_indicators(periods.of_rows[rows]) for periods in by)]
    design = sparse.hstack([*terms, _indicators(np.zeros(len(rows), int))], "csr")
    weighted = sparse.csr_array(sparse.diags_array(own) @ design)
    bread = np.linalg.inv((design.T @ weighted).toarray() + _RIDGE * np.eye(design.shape[1]))
    centred = outcome - np.average(outcome, weights=own)
    coefficients = bread @ (weighted.T @ centred)
    residuals = centred - design @ coefficients
    leverage = np.concatenate(
        [
            weighted[block].multiply(design[block] @ bread).sum(axis=1)
            for block in np.array_split(np.arange(len(rows)), design.size * len(bread) // 10**7 + 1)
        ]
    ).clip(max=0.9)
    freedom = max(own.sum() - leverage.sum(), 1)
    contrasts = _contrasts(named, own, tested)
    contrasts = np.pad(contrasts, ((0, 0), (0, len(bread) - named.shape[1])))
    reach = contrasts @ bread

    def variance(squares: Array) -> Array:
        meat = (weighted.T @ sparse.diags_array(squares / parts) @ weighted).toarray()
        return ((reach @ meat) * reach).sum(axis=1)

    scatter = own @ residuals**2 / freedom
    usual = scatter * (variance(np.ones(len(rows))) + _RIDGE * (reach**2).sum(axis=1))
    errors = np.sqrt(np.maximum(usual, variance((residuals / (1 - leverage)) ** 2))) + 1e-12
    effects = contrasts @ coefficients
    spread = stats.t(np.minimum(sizes[tested] - 1, freedom))
    margins = spread.ppf(0.975) * errors
    is_named = 2 * spread.sf(np.abs(effects) / errors) * len(tested) < FALSE_ALARMS
    table = {"effect": effects, "low": effects - margins, "high": effects + margins}
    return pd.DataFrame(table | {"is_named": is_named}, tested).sort_values("effect")


def without_confounded(
    found: pd.DataFrame, refit: Callable[[Periods], pd.DataFrame], others: Sequence[Periods]
) -> pd.DataFrame:
    """With `explained_by`: a column of groups that takes most of a driver's effect away.

    A column that only restates the topics widens the interval instead, and explains nothing.
    """
    found = found.assign(explained_by=None)
    for groups in others:
        if not found["is_named"].any():
            break
        again = refit(groups).loc[found.index]
        is_sharp = again["high"] - again["low"] < _WIDENING * (found["high"] - found["low"])
        is_gone = (again["effect"] / found["effect"] < _KEPT_EFFECT) & ~again["is_named"]
        explained = found["is_named"] & is_sharp & is_gone
        found.loc[explained, ["is_named", "explained_by"]] = False, groups.column
    return found


def _indicators(places: Array) -> sparse.csr_array:
    columns = pd.factorize(places)[0]
    return sparse.csr_array((np.ones(len(places)), (np.arange(len(places)), columns)))


def _contrasts(named: sparse.csr_array, weights: Array, tested: Array) -> Array:
    """What differs in a text that has the topic: it, less the other topics that it displaces.

    With one label for each text it always stands in place of another, so it cannot be added alone.
    """
    together = (named.T @ sparse.diags_array(weights) @ named).toarray()
    sizes, own = together.diagonal(), np.eye(len(together))[tested]
    inside = together[tested] / sizes[tested, None] * (1 - own)
    outside = (sizes - together[tested]) / (weights.sum() - sizes[tested, None]) * (1 - own)
    displaced = (outside - inside).sum(axis=1, keepdims=True).clip(0, 1)
    return own - displaced * normalise_rows(outside)
