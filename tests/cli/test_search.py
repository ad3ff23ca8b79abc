"""`hydra/sweeper=optuna`."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

pytest.importorskip("optuna")

SEARCH = "train -m hydra/sweeper=optuna"
QUICK = "model=linear references.size=0 topics=none review.size=0"


def real_error(folder):
    scores = json.loads(Path(folder, "metrics.json").read_text())["scores"]
    return scores["real"]["linear"]["share_error"]


def test_the_best_trial_wins_whatever_the_test_rows_say(command, single, rng):
    rows = single[:200].assign(part=np.where(np.arange(200) < 150, "train", "test"))
    rows.to_csv("my rows.csv")
    wrong = rows["label"].mask(rows["part"] == "test", rng.permutation(rows["label"]))
    rows.assign(label=wrong).to_csv("wrong.csv")
    line = (
        f"{SEARCH} hydra.sweeper.n_trials=3 {QUICK} model.context=false data.split=part "
        "trainer.blend.ridge=tag(log,interval(0.01,1000))"
    )
    said = command(f"{line} 'data.path=my rows.csv' out=a")
    command(f"{line} data.path=wrong.csv out=b")
    a, b = (pd.read_csv(f"{out}/sweep.csv").drop(columns="seconds") for out in "ab")
    pd.testing.assert_frame_equal(a, b)
    assert a["error_validation"].nunique() == 3
    best = a["error_validation"].idxmin()
    assert f"Trial {best} won" in said
    assert re.findall(r'href="(\d)/', Path("a/report.html").read_text()) == [str(best)]
    assert real_error(f"b/{best}") > real_error(f"a/{best}") + 0.2
    again = said.split("  softnn ")[1].splitlines()[0]
    assert f"trainer.blend.ridge={a['trainer.blend.ridge'][best]}" in again
    command(f"{again} out=again")
    assert real_error("again") == real_error(f"a/{best}")


def test_by_default_it_searches_the_networks_that_the_model_has(command):
    fixed = "trainer.context.weight_decay=0.1 trainer.context.steps=3"
    command(f"{SEARCH} hydra.sweeper.n_trials=1 {QUICK} {fixed} data.per_class=12 out=a")
    assert list(pd.read_csv("a/sweep.csv").filter(like="trainer")) == [
        "trainer.context.learning_rate"
    ]


@pytest.mark.parametrize(
    "line, message",
    [
        ("model=clusters", "no network to tune"),
        ("seed=0,1", "Give seed one value"),
        ("trainer.cnn.dropout=interval(0,2)", "under 1"),
        ("trainer.cnn.dropout=tag(log,interval(0,0.5))", "from above 0"),
        ("trainer.dropout=interval(0,0.5)", "Did you mean trainer.cnn.dropout"),
        ("hydra.sweeper.n_trials=0", "whole number"),
        ("+hydra.sweeper.storage=a", "hydra.sweeper.storage"),
        ("data.per_class=2 hydra.sweeper.n_trials=1", "too few"),
    ],
)
def test_a_search_that_cannot_run_says_why(command, line, message):
    assert message in command(f"{SEARCH} {line}", fails=True).splitlines()[-1]
    assert list(Path().iterdir()) == []
