"""Texts on a theme that the model never learned. Their answers would distort every share."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from softnn.analysis.emerging import LEAST_RISE, EmergingPhrases
from softnn.analysis.trends import LEAST_TEXTS
from softnn.calibration.out_of_domain import DomainModel
from softnn.core.arrays import Array, normalise_rows
from softnn.data.periods import Periods
from softnn.pipeline.answers import Predictions, answer_shares
from softnn.pipeline.pipeline import Pipeline
from softnn.text.corpus import Corpus, once_for_a_corpus

# How many times more a theme's words are used than the present prevalence of topics explains.
# A few words must rise further, as they are more often one topic's by chance.
_LEAST_EXCESS, _LEAST_EXCESS_OF_ONE_WORD = 3, 30
_MISSED = 0.5  # uses of a word, which the training texts may lack by chance
_LEAST_PART = 0.1  # of the texts, for a theme that has fewer than LEAST_TEXTS
_OVERLAP = 0.3  # of a word's texts, to join a theme; short texts have few of its words each
_MOST_WORDS = 8


class NewThemes(NamedTuple):
    docs: Array  # a mask
    words: list[str]


def trained_on(pipeline: Pipeline, corpus: Corpus) -> Array:
    """Whole texts only: one on a new theme may share a sentence with an old one."""
    return np.isin(pipeline.seen.fingerprints(corpus), pipeline.seen.hashes)


def has_risen_words(pipeline: Pipeline, corpus: Corpus) -> bool:
    """Without any there is no new theme, which can be told without running the model."""
    fresh, training = corpus.has_text & ~trained_on(pipeline, corpus), pipeline.domain
    if training is None or min(fresh.sum(), training.n_docs) < LEAST_TEXTS:
        return False
    emerging = _own_words(corpus)
    return bool(emerging.themes(fresh, emerging.in_training(training), np.True_, 1))


@once_for_a_corpus
def _own_words(corpus: Corpus) -> EmergingPhrases:
    return EmergingPhrases(corpus, own_words=True)


def new_themes(
    pipeline: Pipeline,
    predictions: Predictions,
    answers: pd.DataFrame,
    known: Array | None = None,
    periods: Periods | None = None,
) -> NewThemes:
    """Among the texts with no `known` shares. A theme is sought in them all, and in each period.

    A topic that only grew brings its words along, and that is no new theme. Nor is a new footer.
    """
    corpus, training, prior = predictions.corpus, pipeline.domain, pipeline.prior
    known = np.zeros((len(corpus), 0)) if known is None else known
    sought = corpus.has_text & ~predictions.no_topic & ~known.any(axis=1)
    if min(sought.sum(), known.any(axis=1).sum()) >= LEAST_TEXTS:
        # The model may have read the unlabelled texts too, but it learned its topics from these.
        training = DomainModel.fit(corpus, known)[0]
        prior = normalise_rows(known.sum(axis=0) + 1e-9)
    elif sought.any():
        sought &= ~trained_on(pipeline, corpus)
    sides = [sought]
    if periods and periods.is_time:
        sides += [sought & (periods.of_rows == place) for place in range(len(periods.names))]
    sides = [side for side in sides if side.sum() >= LEAST_TEXTS]
    found, words = np.zeros(len(corpus), bool), []
    if training is None or training.n_docs < LEAST_TEXTS or not sides:
        return NewThemes(found, [])

    emerging = _own_words(corpus)
    baseline, rows = emerging.in_training(training), training.index.get_indexer(emerging.keys)
    shares = answer_shares(answers)
    # How each word's uses in training were spread over the topics.
    lifts = training.in_topics[rows.clip(min=0)].expm1() @ sparse.diags_array(prior)
    by_topic = sparse.diags_array(baseline.uses / (lifts.sum(axis=1) + 1e-30)) @ lifts
    for side in sides:
        weights, docs = emerging.weights * side, np.zeros(len(corpus), bool)
        terms: list[int] = []
        growth, uses = emerging.growth(weights, baseline), weights @ emerging.present
        growths = growth * normalise_rows(weights @ shares) / prior
        expected = by_topic @ growths + _MISSED * growth
        unexplained = uses >= _LEAST_EXCESS * expected
        for theme in emerging.themes(side, baseline, unexplained, len(sides), _OVERLAP):
            own = sought & emerging.holders(theme, baseline)
            inside = weights * own
            by_topics = expected[theme].sum() + _MISSED * normalise_rows(inside @ shares) @ growths
            least = max(_LEAST_EXCESS, _LEAST_EXCESS_OF_ONE_WORD / len(theme))
            # The model misses many texts of a rare topic, so suppose these are all one topic's.
            rate = (by_topic[theme].sum(axis=0) / (training.n_docs * prior + 1)).max()
            by_one = inside.sum() * rate + _MISSED * growth * len(theme)
            own_uses = (inside @ emerging.present[:, theme]).sum()
            if uses[theme].sum() >= least * by_topics and own_uses >= LEAST_RISE * by_one:
                docs, terms = docs | own, terms + theme
        if weights @ docs >= min(LEAST_TEXTS, _LEAST_PART * weights.sum()):
            found |= docs
            words += emerging.terms.spellings(emerging.kept[terms[:_MOST_WORDS]])
    return NewThemes(found, list(dict.fromkeys(words))[:_MOST_WORDS])
