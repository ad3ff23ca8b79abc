import unicodedata
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from softnn import InputError
from softnn.data.labels import as_targets
from softnn.data.layouts.cells import HOLDERS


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
        ([[1, 0, 0], [0, 1, 0], [0, 1]], "rows of 3 ticks or shares, but row 3"),
        ([[1, 0, 0], [0, 1, 0], [0, "?", 0]], "but row 3"),
        ("billing", "one label for each text"),
    ],
)
def test_bad_labels_are_named(labels, message):
    with pytest.raises(InputError, match=message):
        as_targets(labels)


def test_optional_marks_make_no_other_label():
    given = ["İade", "iade", "IADE", "Hasarlı", "HASARLI", "خِدْمَة", "خدمة", "résumé", "resume"]
    assert len(as_targets(given).classes) == 5


@pytest.mark.parametrize(
    "cell",
    ["['a' 'b']", "('a', 'b')", "{'a', 'b'}", 'c("a", "b")', "[np.str_('a'), 'b', nan]", "[a, b]"],
)
def test_lists_as_programs_print_them(cell):
    assert as_targets([cell]).classes == ["a", "b"]


def test_labels_that_only_look_like_more():
    given = ["[other]", "(none)", "(1)", "(1 2)", "[2019-2020]", "c(x)", "plain"]
    assert as_targets(given).classes == sorted(given)
    assert as_targets([{"value": 0.5, "label": 0.5}]).classes == ["label", "value"]
    assert as_targets([[0], [0, 1], [1]]).shares.tolist() == [[1, 0], [0.5, 0.5], [0, 1]]


def test_tables_of_ticks_or_codes_in_python():
    ticks = pd.DataFrame({"a": ["x", None], "b": ["x", "x"]})
    codes = pd.DataFrame({"code_1": ["a", "b"], "code_2": ["b", None]})
    for table in (ticks, codes):
        assert as_targets(table).shares.tolist() == [[0.5, 0.5], [0, 1]]


def test_no_cell_of_any_shape_gives_a_traceback(rng):
    keys = [*HOLDERS, "start", "end", "from_name", "was_cancelled", "answer", "a"]
    leaves = [None, "", "a", "x", "7", 0, 1, 5, -1, 0.5, np.nan, np.inf, True, b"a", "[", '["a']

    def shape(depth):
        kind, size = rng.integers(4 if depth else 1), rng.integers(4)
        if kind == 0:
            return leaves[rng.integers(len(leaves))]
        if kind == 1:
            return {keys[rng.integers(len(keys))]: shape(depth - 1) for _ in range(size)}
        items = [shape(depth - 1) for _ in range(size)]
        return items if kind == 2 else np.fromiter(items, object, size)

    n_read = 0
    for _ in range(1500):
        cells = [shape(4) for _ in range(rng.integers(1, 3))]
        with suppress(InputError):
            totals = as_targets(cells if rng.integers(2) else list(map(str, cells))).shares.sum(1)
            n_read += (np.isclose(totals, 1) | (totals == 0)).all()
    assert n_read > 500
