"""Texts with each sentence in the colour of its topic: the report's list, and a notebook's view."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from softnn.data.labels import label_of, share_columns
from softnn.report.privacy import spelt_out
from softnn.report.rendering import render
from softnn.text.corpus import Corpus

if TYPE_CHECKING:
    from softnn.analysis.corpus import CorpusAnalysis

MOST_BYTES = 3_000_000
LONGEST_SHOWN = 5000  # characters of one text
_STATUSES = {"ok": 0, "uncertain": 1, "no_topic": 2}


class DocumentList(NamedTuple):
    rows: list[Any]  # [row, status, [[topic, percent], …], [[topic, sentence], …], is cut]
    n_texts: int


def document_list(
    analysis: "CorpusAnalysis", quotable: Corpus, ranks: dict[Any, int]
) -> DocumentList:
    """A random sample, where all would be too large. Topics are numbered by `ranks`."""
    answers = analysis.answers
    classes = analysis.pipeline.classes
    shares = analysis.predictions.sentence_shares
    docs = np.random.default_rng(0).permutation(np.flatnonzero(quotable.has_text))
    numbers = np.array([ranks[name] for name in classes])
    tops = np.where(analysis.predictions.has_topic(), numbers[shares.argmax(axis=1)], -1)
    doc_shares = answers[share_columns(answers.columns)].to_numpy()
    statuses, topics = answers["status"].tolist(), answers["topics"].tolist()
    places = {name: place for place, name in enumerate(classes)}
    rows, size = [], 0
    for doc in docs.tolist():
        every = np.arange(*quotable.sentence_offsets[doc : doc + 2])
        shown = every[: max(1, np.count_nonzero(quotable.spans[every, 1] <= LONGEST_SHOWN))]
        texts = [
            " ".join(spelt_out(text).split())[:LONGEST_SHOWN]
            for text in quotable.sentence_texts(shown)
        ]
        size += 40 + sum(map(_size_in_page, texts))
        if size > MOST_BYTES:
            break
        named = [[ranks[name], round(100 * doc_shares[doc, places[name]])] for name in topics[doc]]
        colours = tops[shown]
        sentences = list(zip(colours.tolist(), texts, strict=True))
        row = int(answers.index[doc]) + 1
        rows.append([row, _STATUSES[statuses[doc]], named, sentences, int(len(shown) < len(every))])
    return DocumentList(sorted(rows), len(docs))


def _size_in_page(text: str) -> int:
    return len(text.encode(errors="replace")) + 5 * sum(map(text.count, "<>&'")) + 9


def explanation_html(sentences: pd.DataFrame) -> str:
    shares = sentences[share_columns(sentences.columns)]
    colours, _ = pd.factorize(shares.idxmax(axis=1))
    records = shares.rename(columns=label_of).to_dict("records")
    topics = [
        [(name, own[str(name)]) for name in names if str(name) in own]
        for names, own in zip(sentences["topics"], records, strict=True)
    ]
    rows = zip(sentences["text"], topics, colours, strict=True)
    return render("explanation.html", sentences=list(rows))
