import unicodedata

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from softnn import InputError
from softnn.data.labels import as_targets


def test_spellings_become_the_commonest():
    decomposed = unicodedata.normalize("NFD", "Qualité")
    targets = as_targets(["billing ", "Billing", "BILLING.", "Billing", decomposed, "Qualité"])
    assert targets.classes == ["Billing", "Qualité"]
    assert targets.single.tolist() == [0, 0, 0, 0, 1, 1]


def test_numbers_sort_as_numbers_and_lose_a_spreadsheets_decimal():
    assert as_targets(pd.Series([10, 2, None, 1.0])).classes == [1, 2, 10]
    assert as_targets(["1", "1.0", "1", "1.10", "1.1", "01"]).classes == ["01", "1", "1.1", "1.10"]


def test_lists_mappings_and_gaps():
    targets = as_targets([["a", "b"], {"a": 0.25, "c": 0.75}, None, "", [], ("c",), "NA"])
    assert targets.classes == ["NA", "a", "b", "c"]
    assert targets.is_list.tolist() == [True] + [False] * 6
    assert targets.labelled.tolist() == [True, True, False, False, False, True, True]
    assert_allclose(targets.shares[:2], [[0, 0.5, 0.5, 0], [0, 0.25, 0, 0.75]])


def test_shares_as_people_type_them():
    table = pd.DataFrame(
        {
            "id": 1,
            "share_share_x": ["0,25", "25%", "25", ""],
            " Share_b": ["0,75", "75 %", "75", ""],
        }
    )
    targets = as_targets(table)
    assert targets.classes == ["b", "share_x"]
    assert_allclose(targets.shares, [[0.75, 0.25]] * 3 + [[0, 0]])


def test_ticks_are_a_list():
    assert as_targets(np.array([[1, 1, 0], [0, 0, 1]])).is_list.tolist() == [True, False]


@pytest.mark.parametrize(
    "labels, message",
    [
        (pd.DataFrame({"share_a": ["half"], "share_b": [0.5]}), "'half' in 'share_a', row 1"),
        (np.array([[0.5, 0.5], [0.2, 0.3]]), "row 2"),
        (np.array([[1.5, -0.5]]), "negative"),
        (list(map(str, range(1001))), "limit is 1,000"),
        ("billing", "one label for each text"),
    ],
)
def test_bad_labels_are_named(labels, message):
    with pytest.raises(InputError, match=message):
        as_targets(labels)
