"""`discover_topics`: sub-topics inside classes that the user already has."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from softnn.core.errors import InputError
from softnn.data.labels import as_targets
from softnn.text.corpus import Corpus, Texts, check_same_length
from softnn.topics.options import check_topic_options
from softnn.topics.search import find_subtopics


def discover_topics(
    texts: Texts,
    classes: Any,
    *,
    method: str = "clusters",
    n_topics: int | str = "auto",
    weights: Any = None,
    language: str = "auto",
    random_state: int | None = 0,
) -> pd.DataFrame:
    """Find sub-topics inside each class.

    Parameters
    ----------
    classes : a label, a list of labels or shares for each text; None puts all in one class
    method : {"clusters", "lda", "lsa", "plsa"}
    n_topics : int or "auto"
        For each class. One with fewer than 100 texts gets fewer, with a warning.
    weights : array of shape (n_texts,), optional
        How much each text counts.

    Returns
    -------
    DataFrame
        `class`, `topic` (from 1, the largest first), `name`, `size` (in texts) and `words`.
    """
    check_topic_options(method, n_topics)
    corpus = Corpus.from_texts(texts, language)
    targets = as_targets(["all"] * len(corpus) if classes is None else classes)
    check_same_length(corpus, targets)
    shares = np.where(targets.is_list[:, None], targets.shares > 0, targets.shares)
    if weights is not None:
        weights = np.asarray(weights, float)
        if weights.shape != (len(corpus),) or not ((weights >= 0) & (weights < np.inf)).all():
            raise InputError(f"weights must be {len(corpus):,} numbers of 0 or more, one a text.")
        shares = shares * weights[:, None]
    sentence_weights = sparse.csr_array(shares)[corpus.sentence_docs]
    found = find_subtopics(
        corpus, sentence_weights, targets.classes, method, n_topics, random_state
    )
    if found.note and n_topics != "auto":
        warnings.warn(found.note, stacklevel=2)
    return found.table()
