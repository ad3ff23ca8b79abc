"""The corrections that a report's page downloads, as highlights in the table's own texts.

The page shows a text masked and maybe cut, so a correction has only its row, a hash of the masked
text, and the sentence as it was shown.
"""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from softnn.core.arrays import offsets_of
from softnn.data.cells import stripped
from softnn.data.columns import column_key, named
from softnn.data.corrections import read_corrections, text_key
from softnn.data.dataset import Columns
from softnn.data.labels import Targets
from softnn.data.read import Paths, as_paths, read_chunks, read_table
from softnn.report.privacy import blanked, masked_key, shown_sentences
from softnn.text.corpus import Corpus

_COLUMNS = ("row", "label", "sentence", "occurrence", "key")
_IS_HEADER = named("occurrence", "text")


def read_all_corrections(
    paths: Paths, columns: Columns, texts: list[str], targets: Targets | None, language: str
) -> pd.DataFrame:
    """As `read_corrections`. Those from a page come last, as they are of single sentences."""
    from_pages = list(filter(_is_from_a_page, as_paths(paths)))
    others = [path for path in as_paths(paths) if path not in from_pages]
    parts = [read_corrections(others, columns.text, columns.label)] if others else []
    if from_pages:
        tables = [read_table(path, _IS_HEADER).rename(columns=column_key) for path in from_pages]
        given = pd.concat([table[list(_COLUMNS)].apply(stripped) for table in tables])
        given = given[(given["label"] != "") & (given["sentence"] != "")]
        given = given.drop_duplicates(["key", "sentence", "occurrence"], keep="last")
        earlier = parts[0] if parts else None
        parts.append(_as_highlights(given, texts, targets, earlier, language))
    return pd.concat(parts).drop_duplicates("key", keep="last").reset_index(drop=True)


def _is_from_a_page(path: Path) -> bool:
    if not (path.is_file() and path.suffix.lower() in (".csv", ".xlsx")):
        return False
    try:
        top = next(read_chunks(path, _IS_HEADER))
    except ValueError:  # the usual reader will say what is wrong
        return False
    return set(_COLUMNS) <= set(map(column_key, top.columns))


def _rows_of(given: pd.DataFrame, texts: list[str]) -> list[int]:
    """By the row's number, or if the table has changed, by the key. -1 where the text is gone."""
    numbers = pd.to_numeric(given["row"], errors="coerce").fillna(0).astype(int) - 1
    by_key: dict[str, int] = {}
    found = []
    for row, key in zip(numbers, given["key"], strict=True):
        if not (0 <= row < len(texts) and masked_key(blanked(texts[row])) == key):
            by_key = by_key or {masked_key(blanked(text)): at for at, text in enumerate(texts)}
            row = by_key.get(key, -1)
        found.append(row)
    return found


def _as_highlights(
    given: pd.DataFrame,
    texts: list[str],
    targets: Targets | None,
    earlier: pd.DataFrame | None,
    language: str,
) -> pd.DataFrame:
    """A sentence whose text is not in the table is learned from as a text of its own."""
    rows = _rows_of(given, texts)
    distinct = sorted({*rows} - {-1})
    corpus = Corpus.from_texts([texts[row] for row in distinct], language)
    quotable = replace(corpus, texts=list(map(blanked, corpus.texts)))
    docs = {row: doc for doc, row in enumerate(distinct)}
    labels: dict[int, dict[int, str]] = defaultdict(dict)  # by text, then by sentence
    found: list[tuple[Any, str]] = []
    for row, one in zip(rows, given.itertuples(), strict=True):
        sentences = _find(quotable, docs[row], one.sentence, one.occurrence) if row >= 0 else []
        found += [] if sentences else [(one.label, one.sentence)]
        for sentence in sentences:
            labels[row][sentence] = one.label
    corrected = {} if earlier is None else dict(zip(earlier["key"], earlier["label"], strict=True))
    for row, own in labels.items():
        before = corrected.get(text_key(texts[row]), _plain_labels(targets, row))
        found.append((_cell(corpus, docs[row], own, before), texts[row]))
    table = pd.DataFrame(found, columns=["label", "text"], dtype=object)
    return table.assign(key=table["text"].map(text_key))


def _plain_labels(targets: Targets | None, row: int) -> list[Any]:
    """A table's own highlights are joined with the corrections later."""
    if targets is None or (targets.marks is not None and targets.marks[row] is not None):
        return []
    return [targets.classes[place] for place in np.flatnonzero(targets.shares[row])]


def _find(quotable: Corpus, doc: int, sentence: str, occurrence: str) -> list[int]:
    """The sentences that it lies in. Spacing is no guide, as the text may be cut another way."""
    sentences = np.arange(*quotable.sentence_offsets[doc : doc + 2])
    shown = ["".join(text.split()) for text in shown_sentences(quotable, sentences)]
    whole, wanted, starts = "".join(shown), "".join(sentence.split()), [-1]
    for _ in range(min(int(occurrence), len(whole)) if occurrence.isdecimal() else 1):
        if (start := whole.find(wanted, starts[-1] + 1)) >= 0:
            starts.append(start)
    if starts[-1] < 0:
        return []
    edges = offsets_of(np.array(list(map(len, shown))))
    return sentences[(edges[:-1] < starts[-1] + len(wanted)) & (starts[-1] < edges[1:])].tolist()


def _cell(corpus: Corpus, doc: int, corrected: dict[int, str], before: Any) -> list[dict[str, Any]]:
    """The labels that the text had stay on its other sentences."""
    before = before if isinstance(before, list) else [before]
    found = []
    for sentence in range(*corpus.sentence_offsets[doc : doc + 2]):
        start, end = corpus.spans[sentence].tolist()
        for one in [corrected[sentence]] if sentence in corrected else before:
            if not isinstance(one, dict):
                found.append({"start": start, "end": end, "label": one})
            elif one["start"] < end and start < one["end"]:
                found.append(one | {"start": max(start, one["start"]), "end": min(end, one["end"])})
    return found
