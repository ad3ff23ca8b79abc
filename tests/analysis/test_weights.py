from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import softnn
from softnn.analysis.trends import fisher_test
from softnn.analysis.weighting import efficiency, interval
from softnn.data.numbers import as_weights

POINTS = ["share", "answered", "mentioned"]


@pytest.mark.parametrize("seed", range(3))
def test_a_weight_of_three_gives_the_totals_of_three_copies(linear, single, seed):
    # The model trained on some. A short one that recurs would be taken for a stock answer.
    texts = single["text"][380 - 60 * seed :][lambda own: own.str.count(" ") > 10 * (seed > 0)]
    weights = np.random.default_rng(seed).choice([0, 1, 3], len(texts))
    weighted, copied = linear.totals(texts, weights), linear.totals(texts.repeat(weights))
    pd.testing.assert_frame_equal(weighted[POINTS], copied[POINTS], atol=1e-5)
    assert (weighted["high"] - weighted["low"] > copied["high"] - copied["low"]).all()
    for scale in (1e-4, 250):
        pd.testing.assert_frame_equal(linear.totals(texts, scale * weights), weighted, atol=1e-5)


def test_intervals_and_tests_hold_where_a_topic_lies_in_the_heavy_texts(rng):
    rates, covered, alarms = np.array([0.02, 0.4]), [], []
    true = (0.9 * rates[0] + 0.1 * 8 * rates[1]) / 1.7
    for _ in range(300):
        is_heavy = rng.random(600) < 0.1
        weights, has = np.where(is_heavy, 8.0, 1), (rng.random(600) < rates[is_heavy * 1])[:, None]
        worth = efficiency(weights.sum(), weights @ weights, weights @ has, weights**2 @ has)
        low, high = interval(weights @ has / weights.sum(), worth * weights.sum())
        covered.append(low[0] <= true <= high[0])
        half = np.arange(600) < 300
        alarms.append(fisher_test(sparse.csr_array(has * 1.0), (half, ~half), weights)[1][0] < 0.05)
    assert 0.92 < np.mean(covered) < 0.99 and np.mean(alarms) < 0.06


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["0,5", "1,250", 2], [0.5, 1.25, 2]),
        (["950.5", "1,250", "1,250,000"], [950.5, 1250, 1_250_000]),
        (["1.250,5", "1 250", "1.250"], [1250.5, 1250, 1250]),
        (["1.250", " 2e-1 ", "０"], [1.25, 0.2, 0]),
    ],
)
def test_weights_as_people_type_them(cells, expected):
    column = pd.Series([*cells, None], dtype=object)
    assert as_weights(column, column.notna().to_numpy()).tolist() == [*expected, 0]


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (["950", "1,250"], "may be 1.250 or 1250"),
        ([1, -2], "Row 2 has '-2'"),
        ([None, 1], "Row 1 has nothing"),
        ([1, "inf"], "Row 2 has 'inf'"),
        ([0, 0], "weight of 0"),
        ([1.5] * 12 + [18], "looks like a total"),
        ([1], "each of the 2 texts"),
    ],
)
def test_wrong_weights_are_refused(linear, weights, message):
    with pytest.raises(softnn.InputError, match=message):
        linear.totals(["The parcel was late."] * max(len(weights), 2), sample_weight=weights)


def test_predict_weights_a_job_over_several_files(command, linear, held_out):
    linear.save("model")
    table = held_out.assign(
        w=np.where(held_out["label"] == "billing", "2,5", "0,5"), stars=held_out.index % 5
    )
    table[:60].to_csv("a.csv", sep=";")
    table[60:].to_csv("b.csv", sep=";")
    given = {"checkpoint": "model", "weight": "w", "codebook": {"Money": ["billing", "returns"]}}
    report = {"path": "a.html", "outcome": "stars", "by": ["label"]}
    run = softnn.run_prediction(["a.csv", "b.csv"], report=report, out="out.csv", **given)
    expected = linear.with_codebook(given["codebook"]).totals(table["text"], table["w"])
    pd.testing.assert_frame_equal(run.totals, expected, atol=1e-5)
    sheet = pd.read_excel("a.summary.xlsx", "Topics", engine="openpyxl").set_index("Topic")
    has = pd.read_csv("out.csv")["topics"].str.contains("Money", na=False)
    weights = np.where(held_out["label"] == "billing", 5, 1)
    assert sheet["Mentioned in"]["Money"] == pytest.approx(np.average(has, weights=weights))
    assert "no weight" in command(
        "predict checkpoint=model data.path=a.csv data.weight=label", True
    )
    assert not Path("outputs").exists()
