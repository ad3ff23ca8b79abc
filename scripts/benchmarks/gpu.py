"""Every GPU check and timing. It needs few libraries, and no data."""

import sys
from functools import partial

import numpy as np
import pandas as pd
import torch

from benchmarks.common import show, timed
from softnn.clustering.driver import solve
from softnn.clustering.fused import FusedStep
from softnn.clustering.problems import Problems
from softnn.clustering.tiled import TiledStep
from softnn.clustering.triton_step import TritonStep
from softnn.core.arrays import offsets_of
from softnn.data.labels import Targets
from softnn.models.options import CnnOptions
from softnn.models.protocol import Runtime
from softnn.models.two_stage.model import TwoStageModel
from softnn.text.corpus import Corpus
from softnn.text.language import NO_LANGUAGE
from softnn.text.words import hash_words

CPU = torch.device("cpu")


def blobs(b: int, n: int, d: int, k: int) -> tuple[Problems, np.ndarray]:
    rng = np.random.default_rng(0)
    centres = 2 * rng.standard_normal((b, k, d), np.float32)
    points = rng.standard_normal((b, n, d), np.float32)
    points += centres[:, rng.integers(k, size=n)]
    problems = Problems.centred(points, np.ones((b, n)))
    return problems, problems.into_frame(centres + rng.normal(0, 0.5, centres.shape))[:, None]


def run(step, starts: np.ndarray, m: float, iterations: int, tol: float = 0.0) -> np.ndarray:
    return solve(
        step, np.arange(len(starts)), starts, np.full(len(starts), m), iterations, tol
    ).centres


def plain_torch(
    points: torch.Tensor, centres: torch.Tensor, m: float, iterations: int
) -> np.ndarray:
    for _ in range(iterations):
        weights = torch.cdist(points, centres).clamp(min=1e-9) ** (-2 / (m - 1))
        weights = (weights / weights.sum(2, keepdim=True)) ** m
        centres = weights.transpose(1, 2) @ points / weights.sum(1)[..., None]
    return centres.cpu().numpy()


def check_kernels(device: torch.device, shapes: list[tuple[int, int, int, int]]) -> float:
    rows = {}
    for shape in shapes:
        problems, starts = blobs(*shape)
        for m in (1.0, 1.2, 2.0):
            expected = run(FusedStep(problems), starts, m, 8)
            rows[f"{shape}, m = {m}"] = {
                kind.__name__: np.abs(run(kind(problems, device), starts, m, 8) - expected).max()
                for kind in (TiledStep, TritonStep)
            }
    table = pd.DataFrame(rows).T.astype(float)
    show("Largest difference from the CPU's centres, in radii: (problems, n, d, k)", table, 6)
    return table.to_numpy().max()


def card_limit(device: torch.device, size: int) -> float:
    """Operations a second in a large float32 product on the tensor cores."""
    square, allowed = torch.randn(size, size, device=device), torch.backends.cuda.matmul.allow_tf32
    torch.backends.cuda.matmul.allow_tf32 = True
    seconds = timed(lambda: [square @ square for _ in range(10)][-1][0, 0].item(), 3)[0]
    torch.backends.cuda.matmul.allow_tf32 = allowed
    return 20 * size**3 / seconds


def time_kernels(
    device: torch.device, cases: list[tuple[int, int, int, int, float, int]], limit: float
) -> None:
    """The points are on the card before the clock starts, for the peer too."""
    rows = {}
    for b, n, d, k, m, iterations in cases:
        problems, starts = blobs(b, n, d, k)
        fused = TritonStep(problems, device)
        first = fused.plain.new_tensor(starts[:, 0])
        row = {
            "plain torch, s": timed(partial(plain_torch, fused.plain, first, m, iterations), 3)[0]
        }
        for name, step in (("tiled, s", TiledStep(problems, device)), ("Triton, s", fused)):
            row[name] = timed(partial(run, step, starts, m, iterations), 3)[0]
        # Two products, each taken three times over to keep float32's precision.
        operations = 3 * 4 * b * n * d * k * (iterations + 1)
        rows[f"{b} × {n:,} × {d}, k = {k}"] = row | {
            "plain ÷ Triton": row["plain torch, s"] / row["Triton, s"],
            "of the card's limit": operations / row["Triton, s"] / limit,
        }
    show("Fuzzy k-means", pd.DataFrame(rows).T, 4)


def synthetic(n_docs: int, seed: int, k: int = 20) -> tuple[Corpus, Targets]:
    """A tenth of each text's words are its topic's own."""
    rng, n_words = np.random.default_rng(seed), 250 * k
    labels, per_doc = rng.integers(k, size=n_docs), rng.integers(2, 14, n_docs)
    lengths = rng.integers(5, 25, per_doc.sum())
    topics = labels.repeat(per_doc).repeat(lengths)
    tokens = (n_words * rng.random(len(topics)) ** 3).astype(np.int32)
    tokens = np.where(rng.random(len(topics)) < 0.1, tokens // k * k + topics, tokens).astype(
        np.int32
    )
    words, n = [f"w{number}" for number in range(n_words)], len(lengths)
    offsets = offsets_of(lengths), offsets_of(per_doc)
    sentences = np.zeros((n, 2), np.int32), lengths.astype(np.float32), np.zeros(n, bool)
    corpus = Corpus([], NO_LANGUAGE, words, hash_words(words), tokens, *offsets, *sentences)
    return corpus, Targets(list(range(k)), np.eye(k)[labels], np.zeros(n_docs, bool))


def check_classifier(device: torch.device, n_docs: int) -> float:
    (train, labels), (test, truth), rows = synthetic(n_docs, 0), synthetic(n_docs, 1), {}
    for name, own in (("CPU", CPU), ("card", device)):
        model = TwoStageModel(CnnOptions(), Runtime(own))
        list(model.fit(*synthetic(100, 2)))  # imports, and compiled kernels
        fit = timed(lambda model=model: list(model.fit(train, labels)))[0]
        predict, shares = timed(partial(model.sentence_shares, test), 2)
        moved = TwoStageModel.from_state(model.state(), CPU).sentence_shares(test)
        shares, moved = map(test.document_shares, (shares, moved))
        rows[name] = {
            "fit, s": fit,
            "predict, s": predict,
            "accuracy": (shares.argmax(axis=1) == truth.single).mean(),
            "largest difference on the CPU": np.abs(shares - moved).max(),
        }
    show(f"The classifier, on {n_docs:,} synthetic texts", pd.DataFrame(rows).T, 4)
    return rows["card"]["largest difference on the CPU"]


def main() -> None:
    if not torch.cuda.is_available():
        print("\nNo CUDA card: the GPU part is left out.")
        return
    device = torch.device("cuda")
    print(f"\n{torch.cuda.get_device_name()}, torch {torch.__version__}")
    centres = check_kernels(device, [(30, 1000, 3, 3), (2, 20_000, 50, 20), (1, 100_000, 128, 256)])
    shares = check_classifier(device, 11_000)
    cases = [(900, 1000, 3, 3, 2.0, 100), (1, 10_000_000, 128, 256, 1.2, 10)]
    time_kernels(device, cases, card_limit(device, 8192))
    if not (centres < 1e-3 and shares < 1e-2):
        sys.exit("The card's results differ from the CPU's.")
