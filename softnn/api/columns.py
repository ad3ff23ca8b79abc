"""Arguments that have a value for each text. They are taken by position."""

from collections.abc import Mapping, Sized
from typing import Any

import numpy as np
import pandas as pd

from softnn.core.arrays import Array
from softnn.core.errors import InputError
from softnn.data.numbers import as_weights, check_weights
from softnn.text.corpus import Corpus


def column_of(corpus: Corpus, given: Any, argument: str, what: str) -> pd.Series:
    is_column = isinstance(given, Sized) and not isinstance(given, str | Mapping | set)
    if not is_column or getattr(given, "ndim", 1) != 1 or len(given) != len(corpus):
        raise InputError(f"{argument} must have {what} for each of the {len(corpus):,} texts.")
    return pd.Series(given).reset_index(drop=True)


def weights_of(corpus: Corpus, given: Any) -> Array | None:
    if given is None:
        return None
    column = column_of(corpus, given, "sample_weight", "a number").rename("sample_weight")
    weights = as_weights(column, corpus.has_text)
    check_weights(weights, corpus.has_text, column.name)
    return weights


def columns_of(corpus: Corpus, by: Any) -> list[pd.Series]:
    """One column, or a table, a mapping or a list of them."""
    if by is None:
        return []
    if getattr(by, "ndim", 1) == 2 and not isinstance(by, pd.DataFrame):
        by = list(by.T)
    if isinstance(by, list | tuple) and by and all(np.ndim(own) == 1 for own in by):
        names = [getattr(own, "name", None) or f"column {n}" for n, own in enumerate(by, 1)]
        named = list(zip(names, by, strict=True))
    elif isinstance(by, pd.DataFrame | Mapping):
        named = list(by.items())
    else:
        named = [(getattr(by, "name", None), by)]
    return [column_of(corpus, own, "by", "a date or a group").rename(name) for name, own in named]
