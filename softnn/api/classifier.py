"""`SoftClassifier` and `load`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from softnn.core.arrays import Array
from softnn.core.device import resolve_device
from softnn.core.errors import InputError
from softnn.data.labels import as_targets
from softnn.models.answers import answer_table, or_prior, sentence_table, sentences_by_class
from softnn.models.clusters.describe import describe_clusters
from softnn.models.clusters.model import ClusterModel
from softnn.models.fitted import Fitted
from softnn.models.options import UNSUPERVISED, Settings, check_model_options
from softnn.models.registry import MODELS
from softnn.text.corpus import Corpus, Texts, check_same_length
from softnn.topics.discover import find_subtopics
from softnn.topics.options import check_topic_options


class SoftClassifier(ClassifierMixin, BaseEstimator):
    """Gives each text its topic shares: the fraction of its words that belongs to each topic.

    Parameters
    ----------
    model : {"cnn", "linear", "clusters"}
        `linear` is `cnn` without the CNN, and faster. `clusters` needs no labels.
    embedding : {"corpus"}, optional
        The CNN's word vectors.
    language : str
        A two-letter code, or `auto`.
    n_topics : int or "auto"
        For `clusters`.
    model_options, embedding_options : dict, optional
        The `model.*` and `embedding.*` options of the train command.

    Attributes
    ----------
    classes_ : ndarray
        The topics, in the order of the columns of `predict_proba`.
    """

    def __init__(
        self,
        model: str = "cnn",
        *,
        embedding: str | None = None,
        language: str = "auto",
        descriptions: Any = None,
        n_topics: int | str = "auto",
        model_options: Mapping[str, Any] | None = None,
        embedding_options: Mapping[str, Any] | None = None,
        device: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.model = model
        self.embedding = embedding
        self.language = language
        self.descriptions = descriptions
        self.n_topics = n_topics
        self.model_options = model_options
        self.embedding_options = embedding_options
        self.device = device
        self.random_state = random_state

    def fit(self, texts: Texts, labels: Any = None) -> Self:
        """Fit once, on all that is given.

        For each text, `labels` has a label, a list of labels, a mapping from label to share, or
        None. It may also be a table with a column of shares for each label.
        """
        if self.descriptions is not None:
            raise InputError(f"model={self.model} takes no descriptions. Leave them out.")
        given = {} if self.n_topics == "auto" else {"n_topics": self.n_topics}
        options, embedding = check_model_options(
            self.model,
            {**given, **(self.model_options or {})},
            self.embedding,
            self.embedding_options,
            self.random_state,
        )
        settings = Settings(resolve_device(self.device), self.random_state, embedding)
        corpus = Corpus.from_texts(texts, self.language)
        targets = None if labels is None or self.model in UNSUPERVISED else as_targets(labels)
        if targets is not None:
            check_same_length(corpus, targets)
        self.fitted_ = Fitted.fit(
            self.model, MODELS[self.model](options, settings), corpus, targets
        )
        return self

    @property
    def classes_(self) -> Array:
        classes = self._fitted.model.classes
        return np.array(classes, object if isinstance(classes[0], str) else None)

    @property
    def _fitted(self) -> Fitted:
        check_is_fitted(self, "fitted_")
        return self.fitted_

    def _read(self, texts: Texts) -> tuple[Corpus, Array]:
        corpus = Corpus.from_texts(texts, self._fitted.language)
        if corpus.language != self.fitted_.language:
            corpus = Corpus.from_texts(corpus.texts, self.fitted_.language)
        return corpus, self.fitted_.model.sentence_shares(corpus)

    def predict_proba(self, texts: Texts) -> Array:
        """Shares of shape (n_texts, n_classes). A text with no known word gets the prior."""
        corpus, shares = self._read(texts)
        return or_prior(corpus.document_shares(shares), self.fitted_.prior)

    def predict(self, texts: Texts) -> Array:
        """The largest topic of each text: always one of `classes_`."""
        return self.classes_[self.predict_proba(texts).argmax(axis=1)]

    def annotate(self, texts: Texts, *, subtopics: bool = False) -> pd.DataFrame:
        """A row for each text: `predicted`, `status`, `confidence`, `topics`, `share_<label>`.

        With `subtopics`, a last column names the sub-topic inside the predicted topic.
        A Series keeps its index, so that the result joins its table.
        """
        fitted = self._fitted
        if subtopics and fitted.subtopics is None:
            raise InputError(
                "This model has no sub-topics. Train with topics=lda, or call fit_subtopics first."
            )
        corpus, shares = self._read(texts)
        table = answer_table(corpus, shares, fitted.model.classes, fitted.prior, fitted.confidence)
        if subtopics and fitted.subtopics:
            table["subtopic"] = fitted.subtopics.assign(corpus, shares, table["status"] == "ok")
        return table.set_axis(texts.index) if isinstance(texts, pd.Series) else table

    def explain(self, text: str) -> pd.DataFrame:
        """A row for each sentence: `start`, `end`, `text`, `share_<label>`."""
        corpus, shares = self._read([text])
        return sentence_table(corpus, shares, self.fitted_.model.classes, self.fitted_.prior)

    def fit_subtopics(
        self, texts: Texts, *, method: str = "lda", n_topics: int | str = "auto"
    ) -> pd.DataFrame:
        """Find sub-topics in the sentences that belong to each class, and keep them in the model.

        Returns the table of `discover_topics`, with each sub-topic's typical `sentences`.
        """
        check_topic_options(method, n_topics)
        corpus, shares = self._read(texts)
        weights, classes = sentences_by_class(corpus, shares), self.fitted_.model.classes
        found = find_subtopics(corpus, weights, classes, method, n_topics, self.random_state)
        self.fitted_.subtopics = found
        return found.table().assign(sentences=found.typical_sentences(corpus, weights))

    def describe(self, texts: Texts) -> dict[str, list[str]]:
        """For `clusters`: each topic's most typical words, then typical sentences of `texts`."""
        model = self._fitted.model
        if not isinstance(model, ClusterModel):
            raise InputError(f"Only model=clusters describes its topics, and this is {self.model}.")
        return describe_clusters(model, Corpus.from_texts(texts, self.fitted_.language))

    def has_seen(self, texts: Texts) -> Array:
        """True for each text that the model trained on, whole or in part."""
        return self._fitted.seen.find(Corpus.from_texts(texts, self.fitted_.language))

    def save(self, folder: str | Path) -> None:
        """Write a checkpoint, whole or not at all. It holds none of the training sentences."""
        parameters = {name: value for name, value in self.get_params().items() if name != "device"}
        self._fitted.save(Path(folder).expanduser(), parameters)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def load(folder: str | Path, *, device: str = "auto") -> SoftClassifier:
    """Open a checkpoint, or the run folder that holds one."""
    fitted, parameters = Fitted.load(Path(folder).expanduser(), resolve_device(device))
    model = SoftClassifier(device=device).set_params(**parameters)
    model.fitted_ = fitted
    return model
