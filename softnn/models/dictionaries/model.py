"""The model: it scores sentences against its dictionaries, which are all that it knows."""

from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from scipy import sparse

from softnn.core.arrays import Array, normalise_rows
from softnn.core.errors import InputError
from softnn.core.lookup import shared_index
from softnn.core.progress import announce
from softnn.data.entries import read_dictionaries
from softnn.data.labels import Targets
from softnn.models.dictionaries.build import DictionarySettings, Keywords
from softnn.models.folds import cross_predict, usable_labels
from softnn.models.options import DictionaryOptions
from softnn.models.protocol import Editable, Extras, HeldOut, Output, Runtime
from softnn.models.state import State, fields_from, state_of
from softnn.text.corpus import Corpus
from softnn.text.non_answers import non_answers
from softnn.text.phrases import Phrases, phrase_keys
from softnn.text.shown_words import listed_words
from softnn.text.tfidf import document_counts, inverse_frequency, sublinear, weigh
from softnn.topics.naming import listed_names
from softnn.topics.pairs import topic_pairs

_HEADING = """Rename themes, and add or drop words and phrases.
A weight may be left out. Then train with model=dictionaries model.dictionaries=THIS_FILE"""


class Scorer:
    """Each dictionary is a query: a text's score is the tf-idf of its words, by their weights."""

    def __init__(self, dictionaries: list[dict[str, float]], language: str) -> None:
        typed = [word for words in dictionaries for word in words]
        keys, lengths = phrase_keys(typed, language)
        if not lengths.all():
            word = typed[lengths.argmin()]
            raise InputError(f"The dictionary entry {word!r} has no letter or digit. Remove it.")
        distinct, firsts, rows = np.unique(keys, return_index=True, return_inverse=True)
        self.terms, self.lengths = shared_index(distinct), lengths[firsts]
        self.table = np.zeros((len(distinct), len(dictionaries)), np.float32)
        themes = np.repeat(np.arange(len(dictionaries)), list(map(len, dictionaries)))
        weights = [weight for words in dictionaries for weight in words.values()]
        np.maximum.at(self.table, (rows, themes), weights)

    def counts(self, corpus: Corpus, offsets: Array) -> sparse.csr_array:
        return Phrases.of(corpus).counts(self.terms, self.lengths, offsets)

    def scores(self, counts: sparse.csr_array, idf: Array) -> Array:
        return weigh(counts, idf) @ self.table


class DictionaryModel:
    classes: list[Any]
    dictionaries: list[dict[str, float]]
    idf: Array
    margin: float  # of the smallest-difference rule
    settings: DictionarySettings = DictionarySettings()

    def __init__(self, options: DictionaryOptions, runtime: Runtime) -> None:
        self.options, self.runtime = options, runtime

    def fit(self, corpus: Corpus, targets: Targets | None) -> list[HeldOut]:
        announce("Building the dictionaries")
        options, settings = self.options, self.settings
        if options.dictionaries is not None:
            given = read_dictionaries(options.dictionaries)
            self.classes, self.dictionaries = list(given), list(given.values())
        elif targets is None:
            keywords = Keywords.of(corpus.take(~non_answers(corpus)), options, settings)
            rng = np.random.default_rng(self.runtime.seed)
            members = keywords.clusters(self.runtime.device, rng)
            self.dictionaries = list(filter(None, keywords.dictionaries(members)))
            self.classes = listed_names(
                [listed_words(words, corpus) for words in self.dictionaries]
            )
        else:
            targets, keywords = (
                usable_labels(corpus, targets),
                Keywords.of(corpus, options, settings),
            )
            self.classes = targets.classes
            self.dictionaries = keywords.dictionaries(targets.shares)
        if sum(map(bool, self.dictionaries)) < 2:
            raise InputError("The texts share too few words to make dictionaries. Give more text.")
        self.scorer = Scorer(self.dictionaries, corpus.language)
        counts = self.scorer.counts(corpus, corpus.doc_token_offsets)
        self.idf = inverse_frequency(document_counts(counts), len(corpus))
        gaps = _gaps(self.scorer.scores(counts, self.idf))
        smallest = np.where(gaps > 0, gaps, np.inf).min(axis=1, initial=np.inf)
        self.margin = float(smallest[smallest < np.inf].sum() / max((smallest < np.inf).sum(), 1))
        if targets is None or options.dictionaries is not None:
            return []
        idf = dict(zip(keywords.words, keywords.idf, strict=True))

        def shares_of(known: Targets, texts: Corpus) -> Array:
            found = keywords.dictionaries(known.shares)
            weighted = [{w: weight * idf[w] for w, weight in words.items()} for words in found]
            scorer = Scorer(weighted, corpus.language)
            counts = scorer.counts(texts, texts.token_offsets)
            return self._shares(sublinear(counts) @ scorer.table, texts)

        return cross_predict(corpus, targets, shares_of)

    def _shares(self, scores: Array, corpus: Corpus) -> Array:
        parts = normalise_rows(self.settings.context(scores, corpus))
        return normalise_rows(parts**self.settings.sharpness).astype(np.float32)

    def sentence_shares(self, corpus: Corpus) -> Array:
        return self.output(corpus).sentence_shares

    def output(self, corpus: Corpus) -> Output:
        """A theme is mentioned if it trails the best by less than the runner-up usually does."""
        counts = self.scorer.counts(corpus, corpus.token_offsets)
        scores = self.scorer.scores(corpus.by_document(counts), self.idf)
        mentions = (scores > 0) & (_gaps(scores) < self.margin)
        return Output(self._shares(self.scorer.scores(counts, self.idf), corpus), mentions=mentions)

    def extras(self, corpus: Corpus, answers: pd.DataFrame) -> Extras:
        entries = dict(zip(self.classes, map(dict, self.dictionaries), strict=True))
        pairs = topic_pairs(answers["topics"])
        return Extras({"dictionaries.yaml": Editable(_HEADING, entries), "pairs.csv": pairs})

    def state(self) -> State:
        return state_of(self)

    @classmethod
    def from_state(cls, state: State, device: torch.device) -> Self:
        model = cls(DictionaryOptions(), Runtime(device))
        vars(model).update(fields_from(state, cls))
        model.scorer = Scorer(model.dictionaries, state.language)
        return model


def _gaps(scores: Array) -> Array:
    """How far each theme's part of a text's scores lies below the best one's."""
    parts = normalise_rows(scores)
    return parts.max(axis=1, keepdims=True) - parts
