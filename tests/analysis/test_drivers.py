import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import softnn
from softnn.analysis.drivers import find_drivers, without_confounded
from softnn.data.covariates import as_breakdowns, other_groups
from softnn.data.outcomes import as_outcome
from softnn.data.periods import as_periods


def drivers(named, outcome, by=(), weights=None, parts=None):
    ones = np.ones(len(outcome))
    weights, parts = (ones if own is None else own for own in (weights, parts))
    by = [as_periods(pd.Series(column)) for column in by]
    return find_drivers(
        sparse.csr_array(named * 1.0), outcome * 1.0, by, weights, parts
    ).sort_index()


def test_a_topic_that_only_keeps_company_with_a_driver_is_not_named(rng):
    named = rng.random((3000, 4)) < 0.3
    named[:, 1] = np.where(rng.random(3000) < 0.7, named[:, 0], named[:, 1])
    outcome, weights = 4 - named[:, 0] + rng.normal(size=3000), rng.choice([1.0, 3], 3000)
    found = drivers(named, outcome, weights=weights)
    design = np.column_stack([named, np.ones(3000)]) * np.sqrt(weights)[:, None]
    expected = np.linalg.lstsq(design, outcome * np.sqrt(weights))[0][:4]
    assert found["is_named"].tolist() == [True, False, False, False]
    assert found["effect"].to_numpy() == pytest.approx(expected, abs=0.02)
    assert found["low"][0] < -1 < found["high"][0]


def test_with_single_labels_a_topic_is_set_against_the_others(rng):
    topics = rng.choice(3, 2000, p=[0.2, 0.3, 0.5])
    outcome = (topics == 0) + rng.normal(size=2000)
    expected = [outcome[topics == t].mean() - outcome[topics != t].mean() for t in range(3)]
    found = drivers(np.eye(3)[topics], outcome)
    assert found["effect"].to_numpy() == pytest.approx(expected, abs=1e-3)
    assert (found["high"] - found["low"]).max() < 0.25


def test_a_company_or_a_form_letter_is_no_driver(rng):
    is_slow = rng.random(1500) < 0.12
    named = rng.random((1500, 3)) < np.where(is_slow[:, None], [0.7, 0.2, 0.2], 0.2)
    is_late = is_slow | (rng.random(1500) < 0.02)
    assert drivers(named, is_late)["is_named"][0]
    assert not drivers(named, is_late, [np.where(is_slow, "a", "b")])["is_named"].any()
    company = np.where(is_slow, "Slow", rng.choice(list("abcdef"), 1500))
    table = pd.DataFrame({"stars": 5 - 4 * is_late, "mood": np.where(is_late, "sad", "glad")})
    table = table.assign(topics=[f"t{own}" for own in named * 1], company=company)
    others, found = other_groups(table), drivers(named, is_late)
    found = without_confounded(found, lambda own: drivers(named, is_late, [own.of_rows]), others)
    assert [own.column for own in others] == ["topics", "company"]
    assert (found["is_named"][0], found["explained_by"][0]) == (False, "company")
    only_there = np.column_stack([is_slow, named[:, 1:]])
    assert not drivers(only_there, is_late, [np.where(is_slow, "a", "b")])["is_named"].any()

    is_copy = np.arange(1500) < 150
    named, is_late = named[::-1] | (is_copy[:, None] & [False, True, False]), is_late | is_copy
    assert drivers(named, is_late)["is_named"][1]
    assert not drivers(named, is_late, parts=np.where(is_copy, 1 / 150, 1))["is_named"].any()


@pytest.mark.parametrize("rate", [0.02, 0.5])
def test_a_shuffled_outcome_names_no_driver(rng, rate):
    named, weights = (
        rng.random((1500, 30)) < np.geomspace(0.015, 0.3, 30),
        rng.lognormal(0, 0.6, 1500),
    )
    runs = [drivers(named, rng.random(1500) < rate, weights=weights) for _ in range(40)]
    assert sum(found["is_named"].any() for found in runs) <= 1
    assert np.mean([(found["low"] < 0) & (found["high"] > 0) for found in runs]) > 0.94


@pytest.mark.parametrize(
    ("cells", "values", "sides"),
    [
        (["Yes", "no ", "NO", "NO", ""], [0, 1, 1, 1, None], ("Yes", "NO")),
        ([True, False, False, None], [0, 1, 1, None], ("True", "False")),
        (["stayed", "left", "stayed", "n/a"], [0, 1, 0, None], ("stayed", "left")),
        (["4 - Good", "1/5", "2,5", 3.0, "Don't know"], [4, 1, 2.5, 3, None], None),
        (["-1", "0", "+1"], [-1, 0, 1], None),
    ],
)
def test_outcomes_as_people_type_them(cells, values, sides):
    found = as_outcome(pd.Series(cells, dtype=object))
    np.testing.assert_array_equal(found.values, np.array(values, float))
    assert found.sides == sides


@pytest.mark.parametrize(
    "cells", [["good", "bad", "fair"], ["5", "5", ""], ["2025-01-03", "2025-02-01", "2025-02-02"]]
)
def test_other_outcomes_are_refused(cells):
    with pytest.raises(softnn.InputError, match=r"report\.(outcome|by)"):
        as_outcome(pd.Series(cells))


def test_the_date_options_are_for_the_dates_among_the_columns():
    dates, groups = pd.Series(["04/03/25", "01/06/25"]), pd.Series(["north", "south"])
    found = as_breakdowns([groups, dates], "quarter", "%d/%m/%y")
    assert [own.names for own in found] == [["north", "south"], ["Q1 2025", "Q2 2025"]]
    for columns, date_format in ([groups], "%d/%m/%y"), ([groups, dates], None):
        with pytest.raises(softnn.InputError, match="date_format"):
            as_breakdowns(columns, "auto", date_format)
