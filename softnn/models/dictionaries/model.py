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
from softnn.models.dictionaries.build import Keywords
from softnn.models.folds import cross_predict, usable_labels
from softnn.models.options import DictionaryOptions
from softnn.models.protocol import Editable, Extras, HeldOut, Output, Runtime
from softnn.models.smoothing import with_context
from softnn.models.state import State
from softnn.text.corpus import Corpus
from softnn.text.non_answers import non_answers
from softnn.text.phrases import Phrases, phrase_keys
from softnn.text.tfidf import document_counts, inverse_frequency, weigh
from softnn.topics.pairs import topic_pairs
from softnn.topics.subtopics import topic_names

_SHARPNESS, _CONTEXT = 2.2, 0.5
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
        np.maximum.at(
            self.table, (rows, themes), [w for words in dictionaries for w in words.values()]
        )
        self.idf = np.ones(len(distinct), np.float32)

    def counts(self, corpus: Corpus, offsets: Array) -> sparse.csr_array:
        return Phrases.of(corpus).counts(self.terms, self.lengths, offsets)

    def scores(self, counts: sparse.csr_array) -> Array:
        return weigh(counts, self.idf) @ self.table

    def sentence_shares(self, corpus: Corpus, counts: sparse.csr_array | None = None) -> Array:
        counts = self.counts(corpus, corpus.token_offsets) if counts is None else counts
        scores = with_context(self.scores(counts), corpus, _CONTEXT)
        return normalise_rows(normalise_rows(scores) ** _SHARPNESS).astype(np.float32)


class DictionaryModel:
    classes: list[Any]
    dictionaries: list[dict[str, float]]
    scorer: Scorer
    margin: float  # of the smallest-difference rule

    def __init__(self, options: DictionaryOptions, runtime: Runtime) -> None:
        self.options, self.runtime = options, runtime

    def fit(self, corpus: Corpus, targets: Targets | None) -> list[HeldOut]:
        announce("Building the dictionaries")
        options, held_out = self.options, []
        if options.dictionaries is not None:
            given = read_dictionaries(options.dictionaries)
            self.classes, self.dictionaries = list(given), list(given.values())
        elif targets is None:
            keywords = Keywords.of(corpus.take(~non_answers(corpus)), options)
            rng = np.random.default_rng(self.runtime.seed)
            members = keywords.clusters(options.n_topics, self.runtime.device, rng)
            self.dictionaries = list(filter(None, keywords.dictionaries(members, options)))
            self.classes = topic_names([list(words) for words in self.dictionaries])
        else:
            targets, keywords = usable_labels(corpus, targets), Keywords.of(corpus, options)
            self.classes = targets.classes
            self.dictionaries = keywords.dictionaries(targets.shares, options)
        if sum(map(bool, self.dictionaries)) < 2:
            raise InputError("The texts share too few words to make dictionaries. Give more text.")
        self.scorer = Scorer(self.dictionaries, corpus.language)
        counts = self.scorer.counts(corpus, corpus.doc_token_offsets)
        self.scorer.idf = inverse_frequency(document_counts(counts), len(corpus))
        gaps = _gaps(self.scorer.scores(counts))
        smallest = np.where(gaps > 0, gaps, np.inf).min(axis=1, initial=np.inf)
        self.margin = float(smallest[smallest < np.inf].sum() / max((smallest < np.inf).sum(), 1))
        if targets is not None and options.dictionaries is None:
            idf = dict(zip(keywords.words, keywords.idf, strict=True))

            def shares_of(known: Targets, texts: Corpus) -> Array:
                found = keywords.dictionaries(known.shares, options)
                weighted = [{w: weight * idf[w] for w, weight in words.items()} for words in found]
                return Scorer(weighted, corpus.language).sentence_shares(texts)

            held_out = cross_predict(corpus, targets, shares_of)
        return held_out

    def sentence_shares(self, corpus: Corpus) -> Array:
        return self.scorer.sentence_shares(corpus)

    def output(self, corpus: Corpus) -> Output:
        """A theme is mentioned if it trails the best by less than the runner-up usually does."""
        counts = self.scorer.counts(corpus, corpus.token_offsets)
        scores = self.scorer.scores(corpus.by_document(counts))
        mentions = (scores > 0) & (_gaps(scores) < self.margin)
        return Output(self.scorer.sentence_shares(corpus, counts), mentions=mentions)

    def extras(self, corpus: Corpus, answers: pd.DataFrame) -> Extras:
        entries = dict(zip(self.classes, map(dict, self.dictionaries), strict=True))
        pairs = topic_pairs(answers["topics"])
        return Extras({"dictionaries.yaml": Editable(_HEADING, entries), "pairs.csv": pairs})

    def state(self) -> State:
        names = ("classes", "dictionaries", "margin")
        return State({name: getattr(self, name) for name in names}, {"idf": self.scorer.idf})

    @classmethod
    def from_state(cls, state: State, device: torch.device) -> Self:
        model, values = cls(DictionaryOptions(), Runtime(device)), state.values
        model.classes, model.dictionaries = values["classes"], values["dictionaries"]
        model.margin = values["margin"]
        model.scorer = Scorer(model.dictionaries, state.language)
        model.scorer.idf = state.arrays["idf"]
        return model


def _gaps(scores: Array) -> Array:
    """How far each theme's part of a text's scores lies below the best one's."""
    parts = normalise_rows(scores)
    return parts.max(axis=1, keepdims=True) - parts
