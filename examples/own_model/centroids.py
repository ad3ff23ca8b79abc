"""A model of your own, in four methods: each sentence goes to the topics whose mean it is near."""

import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

import softnn

WORDS = HashingVectorizer(n_features=2**14, alternate_sign=False, stop_words="english")


class Centroids:
    def __init__(self, sharpness=4.0):
        self.sharpness = sharpness

    def fit(self, corpus, targets):
        if targets is None:
            raise softnn.InputError("model=centroids learns from labels. Name data.label.")
        self.classes = targets.classes
        self.centroids = normalize(targets.shares.T @ WORDS.transform(corpus.texts))

    def sentence_shares(self, corpus):
        if corpus.n_sentences == 0:
            return np.zeros((0, len(self.classes)))
        cosines = WORDS.transform(corpus.sentence_texts()) @ self.centroids.T
        return normalize(cosines**self.sharpness, "l1")

    def state(self):
        values = {"classes": self.classes, "sharpness": self.sharpness}
        return softnn.State(values, {"centroids": self.centroids})

    @classmethod
    def from_state(cls, state, device):
        model = cls(state.values["sharpness"])
        model.classes, model.centroids = state.values["classes"], state.arrays["centroids"]
        return model
