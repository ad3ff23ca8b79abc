"""Data, clocks and tables for every part."""

import os
import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def data_path(name: str) -> Path:
    path = Path(os.environ.get("SOFTNN_DATA", "data")).expanduser() / name
    if not path.exists():
        sys.exit(
            f"{path} is missing. Set SOFTNN_DATA to a folder laid out as in docs/benchmarks.md."
        )
    return path


def corpus(name: str, split: str | None = None) -> pd.DataFrame:
    """Without empty texts. Reuters keeps the stories that have one label."""
    table = pd.read_parquet(data_path(f"{name}.parquet"))
    if "labels" in table:
        table = table[table["labels"].str.len() == 1].assign(label=lambda t: t["labels"].str[0])
    table = table[table["text"].str.strip() != ""]
    return (table[table["split"] == split] if split else table).reset_index(drop=True)


def commonest(table: pd.DataFrame, n_classes: int) -> pd.DataFrame:
    return table[table["label"].isin(table["label"].value_counts().index[:n_classes])]


def timed(function: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """The least time of `repeats` calls, and the last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return min(times), result


def show(title: str, table: pd.DataFrame, digits: int = 3) -> None:
    """Print a Markdown table, with the index first."""

    def cell(value: Any) -> str:
        return (
            ""
            if pd.isna(value)
            else f"{value:.{digits}f}"
            if isinstance(value, float)
            else str(value)
        )

    rows = [["", *table.columns], ["---"] * (1 + table.shape[1]), *table.itertuples()]
    lines = ("| " + " | ".join(map(cell, row)) + " |" for row in rows)
    print(f"\n### {title}\n", *lines, sep="\n", flush=True)


@cache
def peer_encoder(name: str = ENCODER) -> Any:
    """The peers' own copy, with its whole length."""
    import torch
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(name, device="cpu")
    return model.to(torch.bfloat16) if torch.cpu._is_avx512_bf16_supported() else model
