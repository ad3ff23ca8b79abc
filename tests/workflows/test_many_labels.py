import json
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import softnn
from softnn.data import labels


def test_evaluate_in_blocks_gives_what_one_block_does(command, linear, held_out, monkeypatch):
    linear.save("model")
    table = held_out.assign(label=held_out["label"].mask(np.arange(len(held_out)) % 7 == 0))
    table.to_csv("a.csv", index=False)
    line = "evaluate checkpoint=model data.path=a.csv references.size=0"
    command(f"{line} out=whole")
    monkeypatch.setattr(labels, "_SHARES_IN_A_BLOCK", 150)
    monkeypatch.setattr(labels, "_MOST_SHARES", 300)
    command(f"{line} out=blocks")
    whole, blocks = (json.loads(Path(n, "metrics.json").read_text()) for n in ("whole", "blocks"))
    for name in ("linear", "k-means", "even guess"):
        expected = pd.Series(whole["scores"]["real"][name], dtype=float)
        found = pd.Series(blocks["scores"]["real"][name], dtype=float)
        pd.testing.assert_series_equal(found, expected, atol=1e-5)
    pd.testing.assert_frame_equal(*(pd.DataFrame(own["totals"]) for own in (whole, blocks)))
    tables = (pd.read_csv(f"{name}/shares.csv") for name in ("whole", "blocks"))
    pd.testing.assert_frame_equal(*tables, atol=1e-6)


def test_scoring_a_thousand_labels_holds_no_copies_of_the_table(monkeypatch):
    monkeypatch.setattr(labels, "_SHARES_IN_A_BLOCK", 50_000)
    softnn.score(["a", "b"], ["a", "a"])  # imports must not count
    true = np.arange(6000) % 1000
    predicted = np.where(np.arange(6000) < 4500, true, (true + 1) % 1000)
    tracemalloc.start()
    found = softnn.score(true, predicted, groups=true)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (found["accuracy"], found["share_error"]) == (0.75, 0.25)
    assert peak < 2 * true.size * 1000 * 8  # the truth and the predictions, as doubles


def test_too_many_rows_by_labels_are_refused_before_the_table_is_made():
    with pytest.raises(softnn.InputError, match="sample of 500,000 rows"):
        labels.as_targets(np.arange(500_001) % 1000)


def test_codes_count_the_sentences_toward_that_limit(monkeypatch):
    monkeypatch.setattr(labels, "MOST_CELLS", 100)
    texts, codes = ["It came late. It cost more. Nobody cared."] * 20, [["a", "b"], ["b", "c"]] * 10
    with pytest.raises(softnn.InputError, match="60 sentences and 3 labels"):
        softnn.SoftClassifier("linear").fit(texts, codes)
