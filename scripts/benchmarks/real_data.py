"""Corpora whose sentences people labelled: their truth, and what each kind of user would have."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import regex

from benchmarks.common import data_path

LANGUAGES = {
    "semeval2016_restaurants": "en",
    "semeval2016_laptops": "en",
    "oats_hotels": "en",
    "tripmaml_es": "es",
    "csabstruct": "en",
    "disapere": "en",
    "chabsa_ja": "ja",
    "opp115": "en",
}
NO_TOPIC = "(no topic)"
_FOLDS = 4


def n_words(text: str, language: str) -> int:
    return len(regex.findall(r"\S" if language == "ja" else r"\S+", text))


@dataclass(frozen=True)
class Documents:
    table: pd.DataFrame
    language: str

    @cached_property
    def texts(self) -> list[str]:
        return self.table["text"].tolist()

    @cached_property
    def sentences(self) -> pd.DataFrame:
        """`row`, `start`, `end`, `text`, `words` and `labels` of each, as people cut them."""
        found = []
        for row, doc in enumerate(self.table.itertuples()):
            end = 0
            for text, labels in zip(doc.sentences, doc.sentence_labels, strict=True):
                start = doc.text.index(text, end)
                end = start + len(text)
                found.append(
                    (row, start, end, text, n_words(text, self.language), sorted({*labels}))
                )
        return pd.DataFrame(found, columns=["row", "start", "end", "text", "words", "labels"])

    @cached_property
    def highlights(self) -> list[list[dict]]:
        found: list[list[dict]] = [[] for _ in self.texts]
        for one in self.sentences.itertuples():
            found[one.row] += [{"start": one.start, "end": one.end, "label": n} for n in one.labels]
        return found

    @cached_property
    def codes(self) -> list[list[str]]:
        if "labels" in self.table:
            return list(map(list, self.table["labels"]))
        return [sorted({span["label"] for span in spans}) for spans in self.highlights]

    @cached_property
    def truth(self) -> pd.DataFrame:
        """Shares of the topics and of NO_TOPIC. A sentence's labels split its words evenly."""
        rows = self.sentences.assign(labels=[own or [NO_TOPIC] for own in self.sentences["labels"]])
        rows = rows.assign(words=rows["words"] / rows["labels"].str.len()).explode("labels")
        words = rows.pivot_table("words", "row", "labels", "sum", fill_value=0)
        return words.div(words.sum(axis=1), axis=0)

    def with_short_names(self) -> "Documents":
        """Each label is cut at its `#`."""
        labels = [
            [[name.split("#")[0] for name in own] for own in doc]
            for doc in self.table["sentence_labels"]
        ]
        return Documents(self.table.assign(sentence_labels=labels), self.language)

    def error(self, shares: pd.DataFrame, topics_alone: bool = False) -> float:
        """The mean share error of a table with a column for each label, and maybe for NO_TOPIC."""
        true, shares = self.truth, shares.reset_index(drop=True)
        if topics_alone:
            true, shares = (t.drop(columns=NO_TOPIC, errors="ignore") for t in (true, shares))
            true = true[true.sum(axis=1) > 0]
            true = true.div(true.sum(axis=1), axis=0)
        shares = (
            shares.loc[true.index].reindex(columns=true.columns.union(shares.columns)).fillna(0)
        )
        shares = shares.div(shares.sum(axis=1).clip(lower=1e-12), axis=0)
        return float(1 - np.minimum(true, shares[true.columns]).sum(axis=1).mean())

    def mention_scores(self, named: list[list[str]], totals: pd.Series | None = None) -> dict:
        """`totals` is each label's estimated fraction of texts; by default, that in `named`."""
        labels = sorted({name for own in (*self.codes, *named) for name in own})
        true, found = (
            pd.DataFrame([dict.fromkeys(own, 1) for own in lists], columns=labels).fillna(0)
            for lists in (self.codes, named)
        )
        hits, sizes = 2 * (true * found).sum(), true.sum() + found.sum()
        gaps = (found.mean() if totals is None else totals).sub(true.mean(), fill_value=0).abs()
        return {
            "micro-F1": hits.sum() / sizes.sum(),
            "macro-F1": (hits / sizes).mean(),
            "totals": gaps.sum() / true.mean().sum(),
        }


def splits(name: str, tuning: bool = False) -> Iterator[tuple[Documents, Documents]]:
    """The training and the test split; or for `tuning`, four folds of the training split alone."""
    table = pd.read_parquet(data_path(f"{name}.parquet"))
    table, language = table[table["text"].str.strip() != ""], LANGUAGES.get(name, "en")
    train = table[table["split"] == "train"]
    if not tuning:
        yield Documents(train, language), Documents(table[table["split"] == "test"], language)
        return
    units = pd.factorize(train["respondent"])[0] if "respondent" in train else np.arange(len(train))
    folds = np.random.default_rng(0).permutation(units.max() + 1)[units] % _FOLDS
    for fold in range(_FOLDS):
        yield Documents(train[folds != fold], language), Documents(train[folds == fold], language)
