"""Labels as a model needs them, and held-out predictions for a model that is quick to fit."""

from collections.abc import Callable

import numpy as np

from softnn.core.arrays import Array
from softnn.core.errors import InputError, listing
from softnn.data.labels import Targets
from softnn.models.protocol import HeldOut
from softnn.text.copies import copy_groups
from softnn.text.corpus import Corpus
from softnn.text.folds import assign_blocks

LEAST_HELD_OUT = 20  # documents
_FOLDS = 4
_MOST_IN_A_FOLD = 1500


def usable_labels(corpus: Corpus, targets: Targets | None) -> Targets:
    """The labels of the texts that have words, if they are of two classes or more."""
    if targets is None:
        raise InputError(
            "This model learns from labels, and none were given. "
            'Pass labels, or find topics without them: SoftClassifier("clusters").'
        )
    targets = targets.only(np.diff(corpus.doc_token_offsets) > 0).used()
    if len(targets.classes) < 2:
        raise InputError(
            f"The texts have {'only one label' if targets.classes else 'no labels'} "
            f"({listing(targets.classes) or 'every row lacks its words or its label'}), and "
            "shares need two or more. Label more rows, or find topics with model=clusters."
        )
    return targets


def label_folds(corpus: Corpus, targets: Targets, n_folds: int) -> Array:
    classes = np.where(targets.labelled, targets.shares.argmax(axis=1), -1)
    classes[targets.is_marked] = -2  # they are few, or mixed: each fold needs its part of them
    return assign_blocks(classes, copy_groups(corpus), n_folds)


def cross_predict(
    corpus: Corpus, targets: Targets, shares_of: Callable[[Targets, Corpus], Array]
) -> list[HeldOut]:
    """`shares_of(known, texts)` fits on the labels `known`, and gives sentence shares to `texts`.

    It is called once for each fold, with the labels of that fold taken off.
    """
    if len(np.unique(copy_groups(corpus)[targets.labelled])) < LEAST_HELD_OUT:
        return []
    folds, found = label_folds(corpus, targets, _FOLDS), []
    for fold in range(_FOLDS):
        known = targets.only(folds != fold)
        docs = np.flatnonzero((folds == fold) & targets.labelled)
        if len(docs) and known.labelled.any():
            docs = docs[:: len(docs) // _MOST_IN_A_FOLD + 1]
            held = corpus.take(docs)
            found.append(HeldOut(held, shares_of(known, held), targets.shares[docs]))
    return found
