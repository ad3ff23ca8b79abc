"""Whole processes on large and small files. The rows are one to three sentences of complaints."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

import softnn
from benchmarks.common import corpus, show, timed
from softnn.data.write import write_chunks

IMPORTS = "import torch, pandas, sklearn, numba, hydra"
# A small process in between, or the child would inherit this one's peak memory.
_WATCH = """
import os, sys
_, status, used = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(status, used.ru_maxrss, used.ru_utime + used.ru_stime)
"""


def process(*arguments: str) -> dict[str, float]:
    start = time.perf_counter()
    ended = subprocess.run(
        [sys.executable, "-c", _WATCH, sys.executable, *arguments], capture_output=True, text=True
    )
    seconds = time.perf_counter() - start
    status, kilobytes, busy = map(float, ended.stdout.split()[-3:])
    if status:
        sys.exit(ended.stderr)
    return {"seconds": seconds, "peak memory, GB": kilobytes / 1e6, "cores busy": busy / seconds}


def command(line: str) -> dict[str, float]:
    return process("-m", "softnn", *line.split(), "overwrite=true")


def write_rows(path: Path, n_rows: int, seed: int = 0, labelled: bool = False) -> None:
    complaints, rng = corpus("cfpb"), np.random.default_rng(seed)
    texts = softnn.Corpus.from_texts(complaints["text"], "en")
    sentences, labels = (
        np.array(texts.sentence_texts(), object),
        complaints["label"].to_numpy(object)[texts.sentence_docs],
    )
    order = np.argsort(labels, kind="stable")  # so that neighbours nearly always share a label

    def chunk(size: int) -> pd.DataFrame:
        first = rng.integers(len(order), size=size)
        picks = order[(first[:, None] + rng.integers(-300, 300, (size, 3))).clip(0, len(order) - 1)]
        rows = [
            " ".join(row[:n])
            for row, n in zip(sentences[picks].tolist(), rng.integers(1, 4, size), strict=True)
        ]
        return pd.DataFrame({"text": rows} | ({"label": labels[picks[:, 0]]} if labelled else {}))

    write_chunks((chunk(min(50_000, n_rows - done)) for done in range(0, n_rows, 50_000)), path)


def trained(folder: Path) -> softnn.SoftClassifier:
    train = corpus("cfpb", "train")
    model = softnn.SoftClassifier().fit(train["text"], train["label"])
    model.fit_subtopics(train["text"])
    model.save(folder / "model")
    return model


def predicting(folder: Path, sizes: tuple[int, ...]) -> None:
    rows = {}
    for size in sizes:
        write_rows(folder / "in.csv", size)
        line = f"predict checkpoint={folder}/model data.path={folder}/in.csv out={folder}/out.csv"
        runs = [command(line) for _ in range(5 if size < 1000 else 1)]
        rows[f"predict, {size:,} rows"] = min(runs, key=lambda run: run["seconds"])
    rows[f"`{IMPORTS}`"] = min(
        (process("-c", IMPORTS) for _ in range(5)), key=lambda run: run["seconds"]
    )
    rows["--help"] = process("-m", "softnn", "train", "--help")
    show("Predicting, CSV to CSV", pd.DataFrame(rows).T, 2)


def on_a_cluster(folder: Path) -> None:
    from distributed import LocalCluster

    for number in range(8):
        write_rows(folder / "parts" / f"{number}.parquet", 80_000, number)
    line, rows = (
        f"predict checkpoint={folder}/model out={folder}/scored data.path={folder}/parts",
        {},
    )
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    for n_workers in (1, 2):
        with LocalCluster(n_workers=n_workers, silence_logs=50, **options) as cluster:
            runs = [
                command(f"{line} cluster.address={cluster.scheduler_address}") for _ in range(2)
            ]
            rows[n_workers] = {
                "new workers, s": runs[0]["seconds"],
                "warm workers, s": runs[1]["seconds"],
            }
    rows["one ÷ two"] = {key: rows[1][key] / rows[2][key] for key in rows[1]}
    show("640,000 rows in 8 Parquet files, by Dask workers of one core", pd.DataFrame(rows).T, 2)


def training(folder: Path, sizes: tuple[int, ...]) -> None:
    rows = {}
    for size in sizes:
        write_rows(folder / "labelled.parquet", size, labelled=True)
        rows[f"train, {size:,} rows"] = command(
            f"train data.path={folder}/labelled.parquet out={folder}/run"
        )
    show("The whole train command", pd.DataFrame(rows).T, 2)


def main() -> None:
    huge = (10_000_000,) if os.environ.get("SOFTNN_HUGE") else ()
    with tempfile.TemporaryDirectory() as name:
        model, folder = trained(Path(name)), Path(name)
        text, complaints = ["I was charged a late fee on my mortgage."], corpus("cfpb")["text"]
        seconds, page = timed(lambda: model.report(complaints))
        calls = {
            "predict_proba, one text, ms": 1000
            * np.median([timed(lambda: model.predict_proba(text))[0] for _ in range(200)]),
            "annotate, one text, ms": 1000
            * np.median([timed(lambda: model.annotate(text))[0] for _ in range(200)]),
            f"report on {len(complaints):,} complaints, with predicting, s": seconds,
            "that report, MB": len(page.encode()) / 1e6,
        }
        show("From Python", pd.DataFrame({"": calls}), 2)
        predicting(folder, (100, 100_000, 1_000_000, *huge))
        training(folder, (100_000, 1_000_000))
        with patch.dict(os.environ):  # a local cluster sets OMP_NUM_THREADS in this process too
            on_a_cluster(folder)
