import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.spatial.distance import jensenshannon
from sklearn.metrics import accuracy_score, f1_score, mean_absolute_error

from softnn import InputError, compare, score


def named(shares, names):
    return pd.DataFrame(shares, columns=[f"share_{name}" for name in names])


def test_metrics_equal_other_libraries(rng):
    true, predicted = rng.dirichlet(np.ones(4), (2, 300))
    found, tops = score(true, predicted), (true.argmax(1), predicted.argmax(1))
    expected = {
        "share_error": 1 - np.minimum(true, predicted).sum(1).mean(),
        "mean_absolute_error": mean_absolute_error(true, predicted),
        "jensen_shannon": (jensenshannon(true, predicted, base=2, axis=1) ** 2).mean(),
        "accuracy": accuracy_score(*tops),
        "macro_f1": f1_score(*tops, average="macro"),
    }
    for metric, value in expected.items():
        assert found[metric] == pytest.approx(value)
        assert found[f"{metric}_low"] < value < found[f"{metric}_high"]


def test_calibration_error_equals_a_loop(rng):
    confidence, labels = rng.random(500), rng.choice(["a", "b"], 500)
    predicted = named(np.tile([0.6, 0.4], (500, 1)), "ab").assign(confidence=confidence)
    bins = [(confidence * 10).astype(int) == number for number in range(10)]
    expected = sum(b.mean() * abs(confidence[b].mean() - (labels[b] == "a").mean()) for b in bins)
    assert score(labels, predicted)["calibration_error"] == pytest.approx(expected)


def test_the_interval_is_as_wide_as_theory_says_and_respects_groups(rng):
    guesses = np.where(rng.random(400) < 0.7, "a", "b")
    plain = score(["a"] * 400, guesses)
    width = plain["accuracy_high"] - plain["accuracy_low"]
    assert width == pytest.approx(2 * 1.96 * (0.21 / 400) ** 0.5, rel=0.15)
    copied = score(["a"] * 4000, guesses.repeat(10), groups=np.arange(400).repeat(10))
    assert copied["accuracy_high"] - copied["accuracy_low"] == pytest.approx(width)


def test_tables_pair_by_name_and_arrays_by_position(rng):
    shares = rng.dirichlet(np.ones(3), 20)
    true = named(shares, ["z", "a", "m"])
    for predicted in (
        true.iloc[:, ::-1],
        true.rename(columns={"share_z": "share_Z"}),
        shares,
        shares.tolist(),
    ):
        assert score(true, predicted)["share_error"] == pytest.approx(0)
    assert score(shares, true)["share_error"] == pytest.approx(0)
    assert score(["b", "a"], np.array([[0.0, 1.0], [1.0, 0.0]]))["share_error"] == 0


def test_a_label_on_one_side_only_counts_as_error():
    assert score(["a", "c"], named([[0.5, 0.5], [0, 1]], "ab"))["share_error"] == 0.75


@pytest.mark.parametrize("n_clusters", [3, 4, 5])
def test_matching_equals_the_best_permutation(rng, n_clusters):
    true, clusters = rng.dirichlet(np.ones(4), 50), rng.dirichlet(np.ones(n_clusters), 50)
    wide_true, wide = (
        np.pad(true, ((0, 0), (0, 1))),
        np.pad(clusters, ((0, 0), (0, 5 - n_clusters))),
    )
    best = min(
        abs(wide_true - wide[:, order]).sum(1).mean() / 2
        for order in itertools.permutations(range(5))
    )
    assert score(named(true, "abcd"), named(clusters, range(n_clusters)))[
        "share_error"
    ] == pytest.approx(best)


def test_a_list_of_labels_allows_any_proportions():
    found = score(
        [["a", "b"], ["a", "b"], "c"], named([[0.9, 0.1, 0], [0, 0.7, 0.3], [0, 0, 1]], "abc")
    )
    assert found["share_error"] == pytest.approx(0.1)
    assert found["accuracy"] == 1


def test_rows_with_no_truth_are_left_out_but_missing_answers_count():
    found = score(["a", None, "b"], named([[1, 0], [1, 0], [np.nan, np.nan]], "ab"))
    assert (found["n"], found["share_error"]) == (2, 0.25)


def test_wilcoxon_is_over_sets_of_sources(rng):
    true, noise = rng.dirichlet(np.ones(3), (2, 240))
    sets = np.arange(240) % 12
    references = named(true, "abc").assign(
        sources=[[int(s), 100 + row] for row, s in enumerate(sets)]
    )
    other = rng.dirichlet(np.ones(3), 240)
    table = compare(
        references, {"near": (true + noise) / 2, "far": noise, "other": other}, against="far"
    )
    errors = [pd.Series(abs(true - guess).sum(1)).groupby(sets).mean() for guess in (other, noise)]
    assert table["n_groups"].tolist() == [12] * 3
    assert_allclose(table["p_value"], [2 / 2**12, np.nan, stats.wilcoxon(*errors).pvalue])
    assert table["effect_size"]["near"] == -1


@pytest.mark.parametrize(
    "true, predicted, message",
    [
        (["a", "b"], ["a"], "2 true rows but 1"),
        ([None], ["a"], "nothing to score"),
        (["a", "b"], np.full((2, 4), 0.25), "Name the columns"),
    ],
)
def test_bad_input(true, predicted, message):
    with pytest.raises(InputError, match=message):
        score(true, predicted)
