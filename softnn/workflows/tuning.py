"""The figure that a search lowers. The rows that a run is scored on play no part in it."""

import numpy as np

from softnn.core.errors import InputError
from softnn.evaluation.assess import assess
from softnn.evaluation.holdout import beside_baselines, default_split
from softnn.evaluation.truth import Truth
from softnn.text.corpus import Corpus
from softnn.workflows.fitting import classifier_of
from softnn.workflows.inputs import read_training_data
from softnn.workflows.options import TrainOptions

_TOO_FEW = "A search needs labelled rows to hold out, and these are too few. Label some more."


def validation_error(options: TrainOptions) -> float:
    """The share error on a fifth of the training rows, after a fit to the rest of them.

    For sets of codes, which have no shares, it is 1 - the mentions' micro-F1.
    """
    data = read_training_data(options)
    if not data.targets:
        raise InputError(_TOO_FEW)
    corpus = Corpus.from_texts(data.texts, options.data.language)
    is_test = data.is_test
    if is_test is None:
        is_test = default_split(corpus, data.targets, options.seed)
    corpus, targets = corpus.take(~is_test), data.targets.take(~is_test)
    is_held = default_split(corpus, targets, options.seed)
    if not np.any(is_held):
        raise InputError(_TOO_FEW)
    model, held = classifier_of(options).set_params(precision=None), corpus.take(is_held)
    model.fit(corpus.take(~is_held), targets.take(~is_held))
    truth = targets.without(model.pipeline_.no_topic).take(is_held)
    predict = beside_baselines(options.model, model.annotate, [])
    whole, seen = Truth.of(data.targets), model.has_seen(held)
    scores = assess(predict, held, truth, seen, whole, size=0, seed=options.seed).scores
    if not scores:
        raise InputError(_TOO_FEW)
    own = scores["real"].iloc[0]
    return float(1 - own["mention_micro_f1"] if whole.is_codes else own["share_error"])
