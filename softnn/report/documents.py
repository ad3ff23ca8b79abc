"""The report's list: every text that its figures count, with what the filters need of each."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from softnn.analysis.corpus import CorpusAnalysis
from softnn.core.arrays import Array, offsets_of, owners, take_rows
from softnn.core.cache import digest
from softnn.pipeline.answers import answer_shares
from softnn.pipeline.coded import named_topics
from softnn.report.filters import MOODS, STATUSES, Filters
from softnn.report.packing import Packed, packed
from softnn.report.privacy import masked_key, shown_sentences
from softnn.report.rendering import COLOURS
from softnn.sentiment.topics import LEAST_FELT
from softnn.text.corpus import Corpus

MOST_BYTES = 4_300_000
LONGEST_SHOWN = 5000  # characters of one text
_BEST_PACKING = 3.5  # characters of text for each byte of the page
_BETWEEN_SENTENCES = " \t "


def document_list(
    filters: Filters, quotable: Corpus, topics: list[dict[str, Any]]
) -> tuple[Packed, int]:
    """Where all the texts would be too large, a random sample has its words. Says how many do."""
    analysis = filters.analysis
    docs = np.flatnonzero(analysis.coding.has_text)
    data = _legend(filters, topics, docs) | {"rows": _rows(analysis, filters, docs)}
    order = np.random.default_rng(0).permutation(len(docs))
    sizes = np.array([min(len(quotable.texts[doc]), LONGEST_SHOWN) for doc in docs[order]], int)
    n_shown = max(int(np.searchsorted(sizes.cumsum(), _BEST_PACKING * MOST_BYTES)), 1)
    words = _words(analysis, quotable, docs[order[:n_shown]])
    data["id"] = digest(words["key"], words["tags"], data["choices"])
    while True:
        for name, values in words.items():
            by_place = dict(zip(order[:n_shown].tolist(), values, strict=False))
            data["rows"][name] = list(map(by_place.get, range(len(docs))))
        found = packed(data)
        if found.size <= MOST_BYTES or n_shown == 0:
            return found, min(n_shown, len(docs))
        n_shown = int(0.93 * n_shown * MOST_BYTES / found.size)


def _legend(filters: Filters, topics: list[dict[str, Any]], docs: Array) -> dict[str, Any]:
    """All that is the same for every text."""
    analysis, shown = filters.analysis, filters.wording
    codebook, outcome = analysis.pipeline.codebook, analysis.covariates.outcome
    facets: dict[str, dict[str, Any]] = {
        key: {
            "title": shown(facet.title),
            "names": list(map(shown, facet.names)),
            "words": facet.words,
            "rows": _lists(facet.members.tocsr()[docs]),
        }
        for key, facet in filters.facets.items()
        if facet.names
    }
    for at, periods in enumerate(analysis.covariates.by):
        facets[f"by{at}"]["isTime"] = periods.is_time
    colours = {topic["place"]: topic["colour"] for topic in topics if "colour" in topic}
    # A correction must name a label as it is, so one that the page masks is not offered.
    labels = [name for name in analysis.pipeline.learned.model.classes if shown(name) == str(name)]
    return {
        "facets": facets,
        "topicOf": [series.place for series in analysis.coding.series],
        "parentOf": np.where(
            codebook.parent_places < 0, -1, codebook.parent_places + len(colours)
        ).tolist(),
        "colours": [colours[at] for at in sorted(colours)]
        if len(colours) <= len(COLOURS)
        else None,
        "palette": COLOURS,
        "choices": [[str(name), shown(codebook.topic(name))] for name in labels],
        "moods": MOODS if analysis.coding.sentiment is not None else None,
        "leastFelt": round(100 * LEAST_FELT),
        "hasSides": bool(outcome and outcome.sides),
    }


def _rows(analysis: CorpusAnalysis, filters: Filters, docs: Array) -> dict[str, Any]:
    """A list for each field, with an item for each text."""
    answers, covariates, coding = analysis.answers.iloc[docs], analysis.covariates, analysis.coding
    named = sparse.csr_array(named_topics(answers, analysis.pipeline.classes))
    found = {
        "row": (answers.index + 1).tolist(),
        "verdict": pd.Index(list(STATUSES)).get_indexer(answers["status"]).tolist(),
        "confidence": _hundredths(answers["confidence"].to_numpy(float)).tolist(),
        "model": _lists(named),
        "shares": _lists(named, _hundredths(answer_shares(answers))),
    }
    if given := analysis.targets or covariates.labels:
        given = analysis.pipeline.codebook.as_topics(given.take(docs))
        names = list(map(filters.wording, given.classes))
        lists = zip(_lists(sparse.csr_array(given.shares)), given.is_read, strict=True)
        found["labels"] = [[names[at] for at in own] if is_read else None for own, is_read in lists]
    if coding.sentiment is not None:
        members = coding.members[docs][:, : coding.sentiment.shape[1]]
        found["felt"] = _lists(members, _hundredths(coding.sentiment[docs]))
    if covariates.weights is not None:
        found["weight"] = [float(f"{weight:.9g}") for weight in coding.weights[docs]]
    if covariates.outcome:
        found["outcome"] = [
            None if np.isnan(v) else v for v in covariates.outcome.values[docs].tolist()
        ]
    if covariates.dates and covariates.dates.days is not None:
        days = covariates.dates.days[docs]
        found["day"] = np.where(np.isnat(days), np.array(None), days.astype(int)).tolist()
    return found


def _hundredths(values: Array) -> Array:
    return np.rint(100 * np.nan_to_num(values)).astype(int)


def _lists(members: sparse.csr_array, values: Array | None = None) -> list[list[Any]]:
    """The columns that each row has, in order; or its `values` in those columns."""
    members = members.sorted_indices()
    rows = owners(members.indptr)
    flat = (members.indices if values is None else values[rows, members.indices]).tolist()
    edges = members.indptr.tolist()
    return [flat[start:stop] for start, stop in pairwise(edges)]


def _words(analysis: CorpusAnalysis, quotable: Corpus, docs: Array) -> dict[str, list[Any]]:
    """The sentences of these texts, their topics, and what finds a text again."""
    predictions = analysis.predictions
    tops = np.where(predictions.has_topic(), predictions.sentence_shares.argmax(axis=1), -1)
    found: dict[str, list[Any]] = {"text": [], "tags": [], "isCut": [], "key": []}
    sentences, offsets = take_rows(quotable.sentence_offsets, docs)
    sizes = np.diff(quotable.spans[sentences]).clip(max=LONGEST_SHOWN + 1)[:, 0]
    before = offsets_of(sizes)
    ends = before[1:] - np.repeat(before[offsets[:-1]], np.diff(offsets))
    is_shown = (ends <= LONGEST_SHOWN) | (ends == sizes)
    texts = [
        text[:LONGEST_SHOWN].strip() for text in shown_sentences(quotable, sentences[is_shown])
    ]
    tags, edges = tops[sentences[is_shown]].tolist(), offsets_of(is_shown)[offsets].tolist()
    for first, stop in pairwise(edges):
        found["text"].append(_BETWEEN_SENTENCES.join(texts[first:stop]))
        found["tags"].append(tags[first:stop])
    found["isCut"] = (ends[offsets[1:] - 1] > LONGEST_SHOWN).astype(int).tolist()
    found["key"] = [masked_key(quotable.texts[doc]) for doc in docs.tolist()]
    return found
