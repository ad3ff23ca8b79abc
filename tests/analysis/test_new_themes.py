import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import softnn
from softnn.analysis.corpus import analyse
from softnn.analysis.totals import Rows, Tally
from softnn.data import sampling
from softnn.data.covariates import Covariates
from softnn.data.labels import as_targets
from softnn.data.periods import as_periods
from softnn.workflows import predict

THEME = ["lithium", "battery", "fire", "smoke", "recall", "melted", "sparks", "hazard"]
PRIOR = [0.6, 0.35, 0.05]
ABOUT_240 = pytest.approx(240, abs=5)


@pytest.fixture(scope="module")
def draw():
    """Texts of made-up words. One on the new theme has some of the rare topic's, whatever its label."""
    letters = np.random.default_rng(0).choice(list("bcdfgklmnprt"), (3, 40, 7))
    words = [["".join(word) for word in topic] for topic in letters]

    def table(seed, n, prior=PRIOR, n_new=0, month="2025-02", clarity=0.6):
        rng = np.random.default_rng(seed)
        labels = rng.choice(3, n, p=prior)
        topics = np.where(rng.random((n, 8)) < clarity, labels[:, None], rng.choice(2, (n, 8)))
        topics[:n_new, :6] = 2
        texts = [[rng.choice(words[topic]) for topic in row] for row in topics]
        for text in texts[:n_new]:
            text += list(rng.choice(THEME, 4, replace=False))
        texts = [" ".join(rng.permutation(text)) + "." for text in texts]
        return pd.DataFrame({"text": texts, "label": [f"t{n}" for n in labels], "date": month})

    return table


def fit(table):
    model = softnn.SoftClassifier("linear", language="en", model_options={"context": False})
    return model.fit(table["text"], table["label"])


@pytest.fixture(scope="module")
def january(draw):
    return draw(1, 600, month="2025-01")


@pytest.fixture(scope="module")
def model(january):
    return fit(january)


@pytest.fixture(scope="module")
def both(draw, january):
    return pd.concat([january, draw(2, 600, n_new=240)], ignore_index=True)


def analysis_of(model, table, labels=None):
    predictions = model.read(table["text"])
    targets = None if labels is None else as_targets(labels)
    return analyse(
        model.pipeline_,
        predictions,
        model.annotate(predictions),
        targets,
        Covariates([as_periods(table["date"])]),
    )


def test_a_new_theme_is_no_trend_and_in_no_total(model, both, rng):
    is_new = both["text"].str.contains("|".join(THEME))
    assert (model.predict(both["text"][is_new]) == "t2").mean() > 0.8
    true = both["label"][~is_new].value_counts(normalize=True).sort_index()
    analysis = analysis_of(model, both)
    assert (analysis.new.docs != is_new).sum() <= 5 and not analysis.breakdowns[0].changes
    assert np.bincount(analysis.dates.of_rows, analysis.new.docs).tolist() == [0, ABOUT_240]
    for totals in (analysis.totals, model.totals(both["text"])):
        assert totals.sort_index()["share"].to_numpy() == pytest.approx(true, abs=0.03)
        assert totals.attrs["on_new_theme"] == ABOUT_240
    for _ in range(5):
        assert (
            not analysis_of(model, both.assign(date=rng.permutation(both["date"])))
            .breakdowns[0]
            .changes
        )


def test_labelled_texts_count_by_their_label(model, both):
    analysis = analysis_of(model, both, both["label"])
    assert analysis.totals["share"].tolist() == pytest.approx(
        both["label"].value_counts(normalize=True)
    )
    new = analysis_of(model, both, both["label"].where(both.index < 605)).new.docs
    assert new[605:840].all() and not new[:605].any()


@pytest.mark.parametrize("footer", ["", " Sent from the lithium portal, which never catches fire."])
def test_a_shifted_prior_or_a_footer_is_no_new_theme(model, draw, january, footer):
    february = draw(3, 600, [0.2, 0.2, 0.6])
    table = pd.concat([january, february.assign(text=february["text"] + footer)], ignore_index=True)
    analysis = analysis_of(model, table)
    is_trained = (table.index < len(january)) & (analysis.answers["confidence"] > 0).to_numpy()
    known, pipeline = as_targets(table["label"]).only(is_trained), model.pipeline_
    rows = Rows.of(pipeline, model.read(table["text"]), analysis.answers, known)
    plain = Tally.of(rows).totals(pipeline)
    pd.testing.assert_frame_equal(model.totals(table["text"]), plain)
    assert not analysis.new.docs.any()
    assert (
        analysis.breakdowns[0].changes[0].series == 2 and analysis.breakdowns[0].changes[0].is_real
    )


def test_errors_on_fresh_texts_are_no_change_from_the_labelled_ones(draw):
    january, february = (
        draw(n, 1500, [0.5, 0.3, 0.2], month=f"2025-0{n}", clarity=0.1) for n in (1, 2)
    )
    table = pd.concat(
        [january.assign(label=january["label"].mask(january.index % 2 == 0, "t0")), february],
        ignore_index=True,
    )
    analysis = analysis_of(fit(table[:1500]), table, table["label"].where(table.index < 1500))
    assert np.ptp(analysis.breakdowns[0].mentioned[:, 0]) > 0.05
    assert not analysis.breakdowns[0].changes


def n_apart(output):
    return int(re.search(r"(\d+)(?:</a>)? texts are on a theme", output)[1])


def test_the_commands_count_a_new_theme_apart(command, model, both, monkeypatch):
    model.save("model")
    both.to_csv("a.csv")
    both.assign(label=both["label"].where(both.index < 600)).to_csv("b.csv")
    scoring = "predict checkpoint=model data.path=a.csv overwrite=true out=a.parquet"
    plain, with_page = command(scoring), command(f"{scoring} report.path=a.html report.by=date")
    assert plain.split("Wrote")[0] == with_page.split("Wrote")[0]
    assert n_apart(plain) == n_apart(Path("a.html").read_text("utf-8")) == ABOUT_240
    monkeypatch.setattr(predict, "MOST_FOR_TOTALS", 600)
    n_new = 2 * np.isin(sampling.sample_rows(1200, 600), np.arange(600, 840)).sum()
    assert n_apart(command(scoring)) == pytest.approx(n_new, abs=10)
    command(
        "train data.path=b.csv data.language=en model=linear model.context=false topics=none references.size=0 report.by=date out=out"
    )
    metrics = json.loads(Path("out/metrics.json").read_text())
    assert (metrics["on_new_theme"]["texts"], metrics["changes"]) == (ABOUT_240, [])
