"""The public corpora that the experiments use."""

import os
import warnings
from pathlib import Path

import pandas as pd

from softnn.core.cache import cache_folder
from softnn.core.errors import InputError, check_choice
from softnn.data.write import write_table

FILES = {
    "newsgroups": "20newsgroups.parquet",
    "reuters": "reuters.parquet",
    "cfpb": "cfpb.parquet",
    "banking77": "banking77.parquet",
}
_HOW_TO_GET = {
    "reuters": "Reuters-21578 (ModApte, as in NLTK's `reuters`), with the columns text, labels",
    "cfpb": "complaint narratives from consumerfinance.gov, with the columns text, label",
    "banking77": "PolyAI's Banking77, with the columns text, label",
}


def public_path(name: str) -> Path:
    """The corpus's file in `$SOFTNN_DATA`. 20 Newsgroups is downloaded where that lacks it."""
    check_choice("data.corpus", name, FILES)
    given, cached = os.environ.get("SOFTNN_DATA"), cache_folder() / "data" / FILES[name]
    if given and (path := Path(given).expanduser() / FILES[name]).exists():
        return path
    where = f"put {FILES[name]} in a folder, and name that folder in SOFTNN_DATA"
    if name in _HOW_TO_GET:
        raise InputError(
            f"{FILES[name]} was not found. Get {_HOW_TO_GET[name]} and split, {where}."
        )
    if not cached.exists():
        try:
            write_table(_download_newsgroups(), cached)
        except OSError as error:
            raise InputError(
                f"20 Newsgroups was not found, and the download failed ({error}). "
                f"Connect to the internet, or {where}."
            ) from None
    return cached


def _download_newsgroups() -> pd.DataFrame:
    from sklearn.datasets import fetch_20newsgroups

    parts = []
    for split in ("train", "test"):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # a notice for each retry
            raw = fetch_20newsgroups(subset=split, n_retries=1)
        bare = fetch_20newsgroups(subset=split, remove=("headers", "footers", "quotes"))
        labels = [raw.target_names[target] for target in raw.target]
        parts.append(
            pd.DataFrame({"text": bare.data, "raw": raw.data, "label": labels, "split": split})
        )
    return pd.concat(parts, ignore_index=True)
