"""Clusters as descriptions that a person can rename and merge."""

import numpy as np
from scipy import sparse

from softnn.models.clusters.model import ClusterModel
from softnn.text.corpus import Corpus
from softnn.topics.subtopics import ClassTopics, SubTopics


def describe_clusters(model: ClusterModel, corpus: Corpus) -> dict[str, list[str]]:
    """For each cluster: its most typical words, then a few typical sentences of `corpus`."""
    topics = ClassTopics(len(corpus), model.words, [], model.term_hashes, model.chain.mass)
    everywhere = sparse.csc_array(np.ones((corpus.n_sentences, 1), np.float32))
    sentences = SubTopics(["all"], [topics], "auto").typical_sentences(corpus, everywhere)
    return {
        name: [", ".join(words), *typical]
        for name, words, typical in zip(model.classes, model.words, sentences, strict=True)
    }
