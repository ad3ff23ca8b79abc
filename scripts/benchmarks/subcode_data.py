"""Corpora whose labels have sub-codes, as tables of `text`, `parent`, `child` and `split`."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.common import corpus, data_path

LEAST_TEXTS, LEAST_CHILDREN = 150, 3  # of a parent that is scored
# A model chose these words. An intent's parent is the first that its name has.
_BANKING_PARENTS = ("top", "transfer", "exchange", "payment", "cash", "verify", "card")


def _cfpb_export() -> pd.DataFrame:
    """It has no split of its own, so a seeded half stands for each."""
    names = {"Consumer complaint narrative": "text", "Issue": "parent", "Sub-issue": "child"}
    table = pd.read_csv(data_path("cfpb_complaints_original.csv")).rename(columns=names)
    table = table.dropna(subset=["text", "child"])
    return table.assign(split=np.random.default_rng(0).choice(["train", "test"], len(table)))


def _nhs() -> pd.DataFrame:
    table = corpus("nhs_fft")
    table = table.assign(parent=table["parents"].str[0], child=table["label"])
    return table[table["parent"] != "General"]


def _sentences(name: str) -> pd.DataFrame:
    """Those that have one label."""
    table = corpus(name).drop(columns="text").explode(["sentences", "sentence_labels"])
    table = table[table["sentence_labels"].str.len() == 1]
    return table.assign(text=table["sentences"], child=table["sentence_labels"].str[0])


def _attributes(name: str) -> pd.DataFrame:
    table = _sentences(name)
    return table.assign(parent=table["child"].str.split("#").str[0])


def _oposum() -> pd.DataFrame:
    table = _sentences("oposum").query("child != 'None'")
    return table.assign(parent=table["domain"], split=table["split"].replace("dev", "train"))


def _banking() -> pd.DataFrame:
    table = corpus("banking77")
    parents = [next((p for p in _BANKING_PARENTS if p in own), "other") for own in table["label"]]
    return table.assign(parent=parents, child=table["label"])


def _newsgroups() -> pd.DataFrame:
    table = corpus("20newsgroups").sample(4000, random_state=0)
    return table.assign(parent=table["label"].str.split(".").str[0], child=table["label"])


CORPORA: dict[str, Callable[[], pd.DataFrame]] = {
    "CFPB export": _cfpb_export,
    "nhs_fft": _nhs,
    "oats_hotels": partial(_attributes, "oats_hotels"),
    "semeval2016_laptops": partial(_attributes, "semeval2016_laptops"),
    "semeval2016_restaurants": partial(_attributes, "semeval2016_restaurants"),
    "oposum": _oposum,
    "banking77": _banking,
    "20newsgroups": _newsgroups,
    "chabsa_ja": partial(_attributes, "chabsa_ja"),
}


def subcoded(name: str, split: str | None = None) -> pd.DataFrame:
    table = CORPORA[name]()[["text", "parent", "child", "split"]]
    return (table[table["split"] == split] if split else table).reset_index(drop=True)


def scored_parents(table: pd.DataFrame) -> list[str]:
    sizes = table.groupby("parent")["child"].agg(["size", "nunique"])
    return [*sizes.index[(sizes["size"] >= LEAST_TEXTS) & (sizes["nunique"] >= LEAST_CHILDREN)]]
