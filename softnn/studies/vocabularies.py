"""Accuracy against the size of the vocabulary: markemes beside the usual ways to choose words."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.feature_selection import chi2
from sklearn.naive_bayes import MultinomialNB

from softnn.core.errors import InputError
from softnn.core.progress import track
from softnn.data.labels import Targets
from softnn.models.markemes.index import Markedness
from softnn.models.options import MarkemeOptions
from softnn.text.copies import copy_groups
from softnn.text.corpus import Corpus
from softnn.text.folds import assign_folds
from softnn.text.tfidf import tfidf


def compare_vocabularies(
    corpus: Corpus,
    targets: Targets,
    options: MarkemeOptions,
    sizes: list[int],
    n_folds: int,
    seed: int,
) -> pd.DataFrame:
    """`method`, `size`, `words` and `accuracy` of naive Bayes. Each fold chooses its own words.

    `words` is less than `size` where too few pass as markemes.
    """
    usable = (targets.single >= 0) & corpus.has_text
    corpus, targets = corpus.take(usable), targets.take(usable).used()
    if len(targets.classes) < 2 or len(np.unique(copy_groups(corpus))) < 5 * n_folds:
        raise InputError(f"The study needs two labels and {5 * n_folds} different texts or more.")
    folds = assign_folds(targets.single, copy_groups(corpus), n_folds, np.random.default_rng(seed))
    rows = []
    for fold in track(range(n_folds), "Folds", n_folds):
        marked, labels = (
            Markedness.of(corpus.take(folds != fold), options.lengths),
            targets.single[folds != fold],
        )
        counts, test = marked.counts, corpus.take(folds == fold)
        unseen = replace(marked.content, corpus=test).counts(test.doc_token_offsets)
        rankings = {
            "markemes": marked.choose(targets.shares[folds != fold], options),
            "frequency": np.argsort(-counts.sum(axis=0), kind="stable"),
            "chi-squared": np.argsort(-np.nan_to_num(chi2(counts, labels)[0]), kind="stable"),
            "tf-idf": np.argsort(-tfidf(counts).sum(axis=0), kind="stable"),
        }
        for method, ranked in rankings.items():
            for size in sizes if len(ranked) else ():
                model = MultinomialNB().fit(counts[:, ranked[:size]], labels)
                accuracy = model.score(unseen[:, ranked[:size]], targets.single[folds == fold])
                rows.append((method, size, len(ranked[:size]), accuracy))
    table = pd.DataFrame(rows, columns=["method", "size", "words", "accuracy"])
    return table.groupby(["method", "size"], sort=False).mean().reset_index()
