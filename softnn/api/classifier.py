"""`SoftClassifier` and `load`."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from softnn.analysis.totals import Rows, Tally
from softnn.api.columns import weights_of
from softnn.api.notebook import Explanation
from softnn.core.arrays import Array
from softnn.core.device import computing_on, resolve_device
from softnn.core.errors import InputError, check_choice, check_seed
from softnn.data.highlights import UNMARKED
from softnn.data.labels import Targets, as_targets
from softnn.data.layouts.joined import check_not_joined
from softnn.data.sampling import MOST_FOR_TOTALS, sample_rows
from softnn.metrics.coverage import check_precision
from softnn.models.registry import ModelPlan
from softnn.pipeline.answers import Predictions, or_prior, sentence_table
from softnn.pipeline.checkpoint import read_subtopics
from softnn.pipeline.codebook import Codebook, Frame
from softnn.pipeline.fitting import fit_pipeline
from softnn.pipeline.migrations import NOT_SAVED
from softnn.pipeline.pipeline import Pipeline
from softnn.pipeline.regrouped import regrouped
from softnn.pipeline.saving import load_pipeline, save_pipeline
from softnn.sentiment.highlights import judgements
from softnn.sentiment.model import Sentiment
from softnn.sentiment.options import check_sentiment
from softnn.text.corpus import Corpus, Texts, check_same_length
from softnn.text.highlights import by_words
from softnn.topics.options import check_topic_options
from softnn.topics.subtopics import SubTopics


class SoftClassifier(ClassifierMixin, BaseEstimator):
    """Gives each text its topic shares: the fraction of its words that belongs to each topic.

    Parameters
    ----------
    model : {"cnn", "linear", "descriptions", "clusters", "dictionaries", "markemes"}
        Or the name of a model that was registered. Only the first two need labels.
    embedding : {"corpus", "distilled", "pretrained", "relations", "wordnet", "file"}, optional
        By default `corpus`, but `pretrained` for `descriptions`.
    language : str
        A two-letter code, or `auto`.
    descriptions : list, dict or path
        For `descriptions`: the labels' names, or each name with its descriptions or examples.
    n_topics : int or "auto"
        For the models that find topics themselves. With a number, they ignore any labels.
    model_options, embedding_options : dict, optional
        The `model.*` and `embedding.*` options of the train command.
    no_topic : label or list of labels, optional
        Your own labels for non-answers. They are learned, but get no share.
    unmarked : {"no_topic", "unknown"}
        What a highlighted text's other sentences are. Choose `unknown` for partial highlighting.
    precision : float, optional
        How often an answer must be right. Less confident texts are `Uncertain`.
    sentiment : bool or str
        Score how happy or unhappy each text is about each of its topics. This needs no labels, but
        the extra `pretrained`. A name or a folder chooses the sentence encoder.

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
        no_topic: Any = None,
        unmarked: str = "no_topic",
        precision: float | None = None,
        sentiment: bool | str = False,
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
        self.no_topic = no_topic
        self.unmarked = unmarked
        self.precision = precision
        self.sentiment = sentiment
        self.device = device
        self.random_state = random_state

    def fit(self, texts: Texts, labels: Any = None) -> Self:
        """Fit once, on all that is given.

        For each text, `labels` has a label, a list of labels, a mapping from label to share, a
        list of highlights such as {"start": 0, "end": 32, "label": "billing"}, or None.
        It may also be a table with a column of shares for each label.
        """
        given: dict[str, Any] = {} if self.n_topics == "auto" else {"n_topics": self.n_topics}
        given |= {} if self.descriptions is None else {"descriptions": self.descriptions}
        given |= self.model_options or {}
        if isinstance(given.get("descriptions"), str) and given["descriptions"] == NOT_SAVED:
            raise InputError(
                "A checkpoint does not keep the descriptions, as they may quote your texts. To fit "
                "again, give them with set_params(descriptions=...); None uses the labels' names."
            )
        plan = ModelPlan.of(self.model, given, self.embedding, self.embedding_options)
        plan.embedding.check_sources()
        check_precision(self.precision)
        check_choice("data.unmarked", self.unmarked, UNMARKED)
        check_sentiment(self.sentiment)
        check_seed(self.random_state or 0)
        model = plan.build(resolve_device(self.device), self.random_state)
        corpus = Corpus.from_texts(texts, self.language)
        if isinstance(labels, list | tuple | pd.Series | np.ndarray) and not plan.ignores_labels:
            check_not_joined(labels, in_python=True)
        targets = None if plan.ignores_labels else _targets(corpus, labels, self.unmarked)
        no_topic = [] if self.no_topic is None else np.ravel(self.no_topic).tolist()
        with computing_on(self.device):
            if self.sentiment:  # what cannot be read is refused before the work
                judgements(corpus, targets, [])
            sentiment = self._sentiment(self.sentiment, corpus.language)
            self.pipeline_ = fit_pipeline(
                self.model,
                model,
                corpus,
                targets,
                no_topic,
                self.precision,
                plan.options.typed_labels(),
            )
            if sentiment:
                self.pipeline_.sentiment = sentiment.fit(corpus, targets, self.pipeline_.classes)
        return self

    def _sentiment(self, name: bool | str, language: str) -> Sentiment | None:
        return Sentiment.untaught(name, language, resolve_device(self.device)) if name else None

    def _with(self, pipeline: Pipeline, codebook: Codebook) -> Self:
        changed = copy(self)
        changed.pipeline_ = regrouped(replace(pipeline.learned), codebook)
        return changed

    def with_codebook(self, mapping: Frame | Codebook | None) -> Self:
        """The same model with its topics renamed, merged or grouped. This one stays as it is.

        `mapping`, or the YAML file that it names, has entries such as `{"Shipping": "delivery"}`,
        `{"Money": ["billing", "returns"]}`, and for a parent, `{"Experience": {"Staff": "service",
        "Website": "website"}}`. A topic that it does not name stays. None undoes every codebook.
        """
        pipeline = self._pipeline
        plain = pipeline.learned.codebook
        if isinstance(mapping, Codebook):
            return self._with(pipeline, mapping.over(plain.labels))
        return self._with(pipeline, plain if mapping is None else pipeline.codebook.then(mapping))

    def with_sentiment(self, sentiment: bool | str = True) -> Self:
        """The same model with or without sentiment, and no new fit. True keeps any that it has."""
        check_sentiment(sentiment)
        learned = self._pipeline.learned
        if sentiment is True and learned.sentiment:
            return self
        with computing_on(self.device):
            learned = replace(learned, sentiment=self._sentiment(sentiment, learned.language))
        return self._with(learned, self.pipeline_.codebook).set_params(sentiment=sentiment)

    @property
    def classes_(self) -> Array:
        classes = self._pipeline.classes
        return np.array(classes, object if isinstance(classes[0], str) else None)

    @property
    def _pipeline(self) -> Pipeline:
        if "pipeline_" not in vars(self):
            check_is_fitted(self, "pipeline_")
        return self.pipeline_

    def read(self, texts: Texts | Predictions) -> Predictions:
        """Run the model once. The other methods take the result in place of the texts."""
        if isinstance(texts, Predictions):
            return self._pipeline.view(texts)
        return self._pipeline.read(Corpus.in_language(texts, self.pipeline_.language))

    def predict_proba(self, texts: Texts) -> Array:
        """Shares of shape (n_texts, n_classes). A text with no known word gets the prior."""
        pipeline = self._pipeline
        if isinstance(texts, Predictions):
            shares = texts.corpus.document_shares(self.read(texts).sentence_shares)
        else:
            shares = pipeline.document_shares(Corpus.in_language(texts, pipeline.language))
        return or_prior(shares, pipeline.prior)

    def predict(self, texts: Texts) -> Array:
        """The largest topic of each text: always one of `classes_`."""
        return self.classes_[self.predict_proba(texts).argmax(axis=1)]

    def annotate(
        self, texts: Texts, *, subtopics: bool = False, mentions: bool = False
    ) -> pd.DataFrame:
        """A row for each text: `predicted`, `status`, `confidence`, `topics`, `share_<label>`.

        Then `on_topic`: the fraction of the words that are about any topic. A codebook's parents
        have `parent_share_<name>`. A model with sentiment gives `sentiment_<label>`, from -1 to 1.
        With `mentions`, a column `has_<label>` is 1 where the label is among the `topics`.
        With `subtopics`, a last column names the sub-topic inside the predicted topic.
        A Series keeps its index, so that the result joins its table.
        """
        pipeline = self._pipeline
        if subtopics and pipeline.subtopics is None:
            raise InputError(
                "This model has no sub-topics. Train without topics=none, or call fit_subtopics."
            )
        predictions = self.read(texts)
        table = pipeline.answers(predictions, mentions)
        if subtopics and pipeline.subtopics:
            wanted = table["status"] == "ok"
            table["subtopic"] = pipeline.subtopics.assign(
                predictions.corpus, predictions.sentence_shares, wanted, pipeline.sentence_vectors
            ).tolist()
        return table.set_axis(texts.index) if isinstance(texts, pd.Series) else table

    def sentences(self, texts: Texts) -> pd.DataFrame:
        """A row for each sentence: `row` (of its text), `start`, `end`, `text`, `share_<label>`.

        Then `on_topic`, and `topics`, which may have several or none; and any `sentiment`.
        """
        predictions = self.read(texts)
        table = sentence_table(predictions, self.pipeline_.classes, self.pipeline_.prior)
        scores = predictions.sentiment
        return table if scores is None else table.assign(sentiment=scores.astype(float).round(3))

    def explain(self, text: str) -> pd.DataFrame:
        """A row for each sentence: the columns of `sentences`, but for `row`.

        A notebook shows it as the text, with each sentence in the colour of its topic.
        """
        return Explanation(self.sentences([text]).drop(columns="row"))

    def totals(self, texts: Texts, sample_weight: Any = None) -> pd.DataFrame:
        """Each topic's `share` of all the texts, from `low` to `high` with 95% confidence.

        A mean of predictions leans toward the training mix, and this corrects it. `answered` is
        the plain mean over the texts whose status is `ok`. Texts on a theme that the model never
        learned are left out, and `attrs["on_new_theme"]` counts them. Training texts count by
        their labels. `mentioned`, from `mentioned_low` to `mentioned_high`, is the fraction of the
        texts that touch the topic at all. A codebook's parents come last, marked by `is_parent`.
        `sample_weight` has a survey weight for each text.
        """
        from softnn.analysis.corpus import adjusted_tally

        predictions, pipeline = self.read(texts), self.pipeline_
        weights = weights_of(predictions.corpus, sample_weight)
        rows = Rows.of(pipeline, predictions, pipeline.answers(predictions), None, weights)
        kept = sample_rows(len(predictions.corpus), MOST_FOR_TOTALS)
        tally, _ = adjusted_tally(Tally.of(rows), rows.take(kept), predictions.take(kept))
        return tally.totals(pipeline)

    def review(self, texts: Texts, labels: Any = None, size: int = 100) -> pd.DataFrame:
        """The texts most worth labelling: `row`, `suggestion` and `confidence`.

        After the unlabelled ones come labelled training texts whose labels look wrong.
        """
        from softnn.analysis.review import rows_to_review

        predictions = self.read(texts)
        targets = _targets(predictions.corpus, labels, self.unmarked)
        pipeline, answers = self.pipeline_, self.annotate(predictions)
        rows = rows_to_review(pipeline, predictions, answers, targets, size, self.random_state)
        is_forgotten = pipeline.held_out is None and pipeline.quantifier and len(rows) < size
        if is_forgotten and targets and self.has_seen(predictions.corpus)[targets.labelled].any():
            raise InputError(
                "This checkpoint is from a softnn that did not keep what tells which training "
                "labels look wrong. Fit again, or review only the texts that have no label."
            )
        return rows

    def report(self, texts: Texts, labels: Any = None, *, by: Any = None, **options: Any) -> str:
        """The page of `report.html`.

        `by` has a date or a group for each text, or is a table or a list of such columns.
        `outcome` has a rating, or a yes or no, for each text, and `sample_weight` a survey weight.
        `carry` is `report.texts`. The other options are `period`, `date_format` and `title`.
        """
        from softnn.api.reporting import report_page

        predictions = self.read(texts)
        return report_page(
            self.pipeline_,
            predictions,
            _targets(predictions.corpus, labels, self.unmarked),
            by,
            **options,
        )

    def fit_subtopics(
        self,
        texts: Texts,
        *,
        method: str = "clusters",
        n_topics: int | str = "auto",
        earlier: "SoftClassifier | str | Path | None" = None,
    ) -> pd.DataFrame:
        """Find sub-topics in the sentences that belong to each class, and keep them in the model.

        Those of an `earlier` model, checkpoint or run that are still there keep their names.
        Returns the table of `discover_topics`, with each sub-topic's typical `sentences`.
        """
        check_topic_options(method, n_topics)
        learned, codebook = self._pipeline.learned, self.pipeline_.codebook
        carried = None if earlier is None else _subtopics_of(earlier)
        predictions = self.read(texts)
        learned.subtopics = learned.find_subtopics(
            learned.view(predictions), method, n_topics, self.random_state, carried
        )
        self.pipeline_ = regrouped(learned, codebook)
        found = self.pipeline_.subtopics
        assert found
        typical = found.typical_sentences(predictions.corpus, predictions.by_class())
        return found.table().assign(sentences=typical)

    def describe(self, texts: Texts) -> dict[Any, list[str]]:
        """Each topic's most typical words, then typical sentences: a start for `descriptions`."""
        from softnn.topics.keywords import class_keywords

        predictions, classes = self.read(texts), self.pipeline_.classes
        weights = predictions.by_class()
        found = class_keywords(predictions.corpus, weights, classes)
        sentences = found.typical_sentences(predictions.corpus, weights)
        return {
            name: [", ".join(topic.words[0]), *typical]
            for name, topic, typical in zip(classes, found.by_class, sentences, strict=True)
        }

    @property
    def dictionaries_(self) -> dict[Any, dict[str, float]]:
        """For `dictionaries`: each theme's words with their weights, to edit and pass back."""
        model: Any = self._pipeline.model
        return dict(zip(model.classes, map(dict, model.dictionaries), strict=True))

    def has_seen(self, texts: Texts) -> Array:
        """True for each text that the model trained on, whole or in part."""
        return self._pipeline.seen.find(Corpus.in_language(texts, self.pipeline_.language))

    def save(self, folder: str | Path) -> None:
        """Write a checkpoint, whole or not at all. It holds none of the training sentences."""
        parameters = {name: value for name, value in self.get_params().items() if name != "device"}
        options = dict(self.model_options or {})
        given = options.pop("descriptions", self.descriptions)
        is_plain = isinstance(given, str | Path | list | None)  # a file, or names alone
        parameters["descriptions"] = given if is_plain else NOT_SAVED
        parameters["model_options"] = self.model_options and options
        save_pipeline(self._pipeline, Path(folder).expanduser(), parameters)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _targets(corpus: Corpus, labels: Any, unmarked: str) -> Targets | None:
    if labels is None:
        return None
    targets = as_targets(labels)
    check_same_length(corpus, targets)
    return by_words(targets.partly_marked() if unmarked == "unknown" else targets, corpus)


def _subtopics_of(earlier: Any) -> SubTopics:
    if isinstance(earlier, str | Path):
        return read_subtopics(Path(earlier).expanduser())
    if not (isinstance(earlier, SoftClassifier) and (found := earlier._pipeline.learned.subtopics)):
        raise InputError(
            "earlier has no sub-topics to carry over. Give a model on which fit_subtopics was "
            "called, or the folder of its checkpoint or run."
        )
    return found


def load(folder: str | Path, *, device: str = "auto") -> SoftClassifier:
    """Open a checkpoint, or the run folder that holds one."""
    with computing_on(device):
        pipeline, parameters = load_pipeline(Path(folder).expanduser(), resolve_device(device))
    model = SoftClassifier(device=device).set_params(**parameters)
    model.pipeline_ = pipeline
    return model
