"""Soft references: new documents whose topic shares are known, from single-label ones."""

import itertools
from collections.abc import Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import regex

from softnn.core.arrays import Array, offsets_of
from softnn.core.errors import InputError, check_choice, check_count, listing
from softnn.data.labels import Targets, as_targets, label_key, share_table
from softnn.data.layouts.joined import check_not_joined
from softnn.references.mixtures import Mixtures, Pool, draw_as_in_paper, draw_mixtures
from softnn.text.asides import Asides, hidden, without
from softnn.text.boilerplate import boilerplate
from softnn.text.copies import copy_groups
from softnn.text.corpus import Corpus, Texts, as_strings, check_same_length
from softnn.text.folds import assign_folds
from softnn.text.language import is_verbatim
from softnn.text.messages import own_parts
from softnn.text.seen import SeenTexts

KINDS = ("sentences", "passages", "paper")
MOST_REFERENCES = 1_000_000
LEAST_SETS, MOST_SETS = 6, 20  # with fewer, a signed-rank test cannot reach p < 0.05
_MOST_CELLS = 100_000_000
_SENTENCES_IN_A_MIXTURE = (4, 12)
_LEAST_WORDS = 4  # "Thanks!" or a row of dashes is about no topic
_ENDS_A_SENTENCE = regex.compile(r"\p{Sentence_Terminal}[\p{Pe}\p{Pf}\"']*$")


class _Sentences(NamedTuple):
    texts: list[str]
    docs: Array
    word_counts: Array


def generate_references(
    texts: Texts,
    labels: Any,
    *,
    size: int = 1000,
    kind: str = "sentences",
    max_topics: int = 3,
    topics: Sequence[Any] | None = None,
    concentration: float = 2.0,
    truth: str = "auto",
    sets: int | str = "auto",
    language: str = "auto",
    random_state: int | None = 0,
) -> pd.DataFrame:
    """Mix single-label texts into documents whose shares are known.

    Parameters
    ----------
    kind : {"sentences", "passages", "paper"}
        `sentences` draws each sentence on its own, and shuffles them. In `passages` each topic
        is a run of consecutive sentences from one text. `paper` mixes every topic in uniform
        proportions and cuts at full stops, so it ignores `max_topics`, `concentration` and `sets`.
    topics : list, optional
        The labels to use. By default, all that have a single-label text.
    concentration : float
        Of the Dirichlet proportions: 1 is uniform, and more gives more even shares.
    truth : {"auto", "realised", "drawn"}
        The fraction of the words that each topic got, or the proportions that were drawn.
        `auto` is `drawn` for `paper`, and otherwise `realised`.
    sets : int or "auto"
        The texts are dealt into this many sets, and each document draws on one, so that tests
        have independent units. `auto` is 6 to 20 where each gets ten texts of most classes,
        and otherwise 1.

    Returns
    -------
    DataFrame
        `id`, `text`, `sources` (the places of the texts used, from 0) and `share_<label>`.
    """
    check_reference_options(size, kind, max_topics, concentration, truth, sets)
    corpus = as_strings(texts) if kind == "paper" else Corpus.from_texts(texts, language)
    if isinstance(labels, list | tuple | pd.Series):
        check_not_joined(labels, in_python=True)
    targets = as_targets(labels)
    check_same_length(corpus, targets)
    doc_topics = _chosen_topics(targets, topics)
    if isinstance(corpus, Corpus):
        sentences = _whole_sentences(_without_canned(corpus, targets).join_clauses(), doc_topics)
    else:
        sentences = _phrases(corpus, doc_topics, language)

    docs, doc_lengths = np.unique(sentences.docs, return_counts=True)
    present, pool_topics = np.unique(doc_topics[docs], return_inverse=True)
    names = [targets.classes[topic] for topic in present]
    _check_topics(names, topics, size)
    pool = Pool.of(offsets_of(doc_lengths), pool_topics, len(names))
    rng = np.random.default_rng(random_state)
    if isinstance(corpus, Corpus):
        pools = _disjoint_pools(pool, copy_groups(corpus)[docs], sets, size, rng)
        # A topic that only some of the sets have is drawn more often in those.
        n_sets_with = sum(np.isin(np.arange(len(names)), part.doc_topics) for part in pools)
        parts = [
            draw_mixtures(
                part,
                rng.integers(*_SENTENCES_IN_A_MIXTURE, len(rows), endpoint=True),
                rng,
                passages=kind == "passages",
                max_topics=max_topics,
                concentration=concentration,
                topic_weights=1 / np.maximum(n_sets_with, 1),
            )
            for part, rows in zip(pools, np.array_split(np.arange(size), len(pools)), strict=True)
        ]
        mixtures = Mixtures.join(parts)
    else:
        mixtures = draw_as_in_paper(pool, size, rng)
    as_drawn = truth == "drawn" or (truth == "auto" and kind == "paper")
    shares = mixtures.drawn.toarray() if as_drawn else mixtures.realised(sentences.word_counts)
    return pd.concat([_write_out(mixtures, sentences), share_table(shares, names)], axis=1)


def check_reference_options(
    size: int, kind: str, max_topics: int, concentration: float, truth: str, sets: int | str
) -> None:
    check_count("size", size, most=MOST_REFERENCES)
    check_choice("kind", kind, KINDS)
    check_count("max_topics", max_topics)
    if sets != "auto":
        check_count("sets", sets)
    check_choice("truth", truth, ("auto", "realised", "drawn"))
    if not (isinstance(concentration, Real) and 0 < concentration < np.inf):
        raise InputError(f"concentration must be a number above 0, not {concentration!r}.")


def _chosen_topics(targets: Targets, topics: Sequence[Any] | None) -> Array:
    """The one class of each document, or -1 where it is not to be used."""
    if topics is None:
        return targets.single
    places = {label_key(name): place for place, name in enumerate(targets.classes)}
    for name in topics:
        if label_key(name) not in places:
            raise InputError(
                f"No text has the label {name!r}. They have: {listing(targets.classes)}."
            )
    chosen = np.isin(targets.single, [places[label_key(name)] for name in topics])
    return np.where(chosen, targets.single, -1)


def _check_topics(usable: list[Any], asked: Sequence[Any] | None, size: int) -> None:
    keys = set(map(label_key, usable))
    lacking = [name for name in ([] if asked is None else asked) if label_key(name) not in keys]
    if lacking:
        raise InputError(f"No text has {listing(lacking)} as its only label. Leave that label out.")
    if len(usable) < 2:
        raise InputError(
            "References mix texts that have one label each, so they need such texts for two "
            f"labels or more. Found: {listing(usable) or 'none'}."
        )
    if size * len(usable) > _MOST_CELLS:
        raise InputError(
            f"With {len(usable)} labels, size can be at most {_MOST_CELLS // len(usable):,}. "
            "Generate several files with different seeds."
        )


def _disjoint_pools(
    pool: Pool, groups: Array, sets: int | str, size: int, rng: np.random.Generator
) -> list[Pool]:
    if isinstance(sets, str):
        # In smaller sets, documents would resemble their set more than their topics.
        sets = min(int(np.quantile(np.bincount(pool.doc_topics), 0.25)) // 10, MOST_SETS)
        sets = sets if sets >= LEAST_SETS else 1
    folds = assign_folds(pool.doc_topics, groups, min(sets, size), rng)
    return [pool.take(folds == fold) for fold in np.unique(folds)]


def _without_canned(corpus: Corpus, targets: Targets) -> Corpus:
    """A footer is no example of its text's topic."""
    if not corpus.texts or not boilerplate(corpus).any():
        return corpus
    seen = SeenTexts(np.zeros(0, np.uint64))
    asides = Asides.fit(corpus, targets, corpus.take(np.zeros(0, int)), seen)
    return without(corpus, hidden(corpus, asides.find(corpus, seen) & boilerplate(corpus)))


def _whole_sentences(corpus: Corpus, doc_topics: Array) -> _Sentences:
    """Each sentence on one line, and ending in a stop."""
    docs, long_enough = corpus.sentence_docs, np.diff(corpus.token_offsets) >= _LEAST_WORDS
    # A text made only of short remarks keeps them.
    has_long = np.bincount(docs, long_enough, len(corpus)) > 0
    kept = (doc_topics[docs] >= 0) & (long_enough | ~has_long[docs])
    lines = (" ".join(text.split()) for text in corpus.sentence_texts(kept))
    texts = [line if _ENDS_A_SENTENCE.search(line[-4:]) else f"{line}." for line in lines]
    return _Sentences(texts, docs[kept], corpus.word_counts[kept])


def _phrases(texts: list[str], doc_topics: Array, language: str) -> _Sentences:
    """The paper's phrases: what stands before each full stop."""
    parts = {} if is_verbatim(language) else own_parts(texts)
    texts = [parts[doc].text if doc in parts else text for doc, text in enumerate(texts)]
    found = [
        (f"{' '.join(words)}.", doc, len(words))
        for doc in np.flatnonzero(doc_topics >= 0).tolist()
        for phrase in texts[doc].split(".")[:-1] or [texts[doc]]
        if (words := phrase.split())
    ]
    phrases, docs, word_counts = zip(*found, strict=True) if found else ((), (), ())
    return _Sentences(list(phrases), np.array(docs, np.int64), np.array(word_counts))


def _write_out(mixtures: Mixtures, sentences: _Sentences) -> pd.DataFrame:
    edges = mixtures.offsets.tolist()
    runs = [slice(start, stop) for start, stop in itertools.pairwise(edges)]
    texts = np.array(sentences.texts, dtype=object)[mixtures.sentences].tolist()
    docs = sentences.docs[mixtures.sentences].tolist()
    return pd.DataFrame(
        {
            "id": np.arange(1, len(runs) + 1),
            "text": [" ".join(texts[run]) for run in runs],
            "sources": [sorted(set(docs[run])) for run in runs],
        }
    )
