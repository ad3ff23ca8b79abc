import datetime

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import softnn
from softnn.analysis import trends
from softnn.analysis.corpus import analyse
from softnn.data import sampling
from softnn.data.covariates import Covariates
from softnn.data.periods import as_periods
from softnn.report import changes, documents
from softnn.report.filters import Filters
from softnn.report.privacy import masked
from softnn.report.wording import Wording

HOSTILE = '</script><img src=x onerror="document.title=1"><script>document.title=2</script>'
NEW = "The lithium battery caught fire overnight."


def analysis_of(model, table, dates):
    predictions = model.read(table["text"])
    targets = softnn.data.labels.as_targets(table["label"])
    return analyse(
        model.pipeline_,
        predictions,
        model.annotate(predictions),
        targets,
        Covariates([as_periods(dates)]),
    )


def test_trends_form_letters_and_what_is_new(linear, months):
    analysis = analysis_of(linear, months, months["date"])
    filters = Filters(analysis, Wording(analysis))
    found = {own["name"]: own for own in changes.as_json(changes.change_views(filters, None))}
    assert [name for name, change in found.items() if change["is_trend"]] == ["delivery"]
    assert found["billing"]["letter"]["copies"] == [90, 0]
    assert changes.as_json(changes.thin_periods(filters, 0)) == [
        {"name": "Mar 2025", "rows": 52, "texts": 2}
    ]
    (theme,) = changes.as_json(changes.emerging_views(filters, analysis.predictions.corpus))
    assert "lithium" in " ".join(theme["phrases"])
    assert (theme["shares"], theme["sentences"], len(theme["topics"])) == ([0, 0.25], [NEW], 6)


def test_shuffled_dates_give_no_claim(linear, months, rng):
    analyses = [
        analysis_of(linear, months, pd.Series(rng.permutation(months["date"]))) for _ in range(20)
    ]
    assert (
        sum(bool(analysis.breakdowns[0].changes or analysis.emerging) for analysis in analyses) <= 1
    )


def test_what_is_new_against_the_checkpoint(linear, held_out):
    texts = held_out["text"].where(held_out.index % 4 > 0, held_out["text"] + f" {NEW}")
    assert "No word or phrase rose" in linear.report(held_out["text"])
    assert "In 25% of these texts" in linear.report(texts, carry="none")


def test_the_test_of_a_change_is_fishers(rng):
    values, after = rng.random((90, 4)) < 0.3, np.arange(90) < 35
    found = trends.fisher_test(sparse.csr_array(values * 1.0), (~after, after), np.ones(90))[1]
    for column, p_value in zip(values.T, found, strict=True):
        sides = [
            stats.fisher_exact(pd.crosstab(after, column), side).pvalue
            for side in ("less", "greater")
        ]
        assert p_value == pytest.approx(2 * min(sides))


@pytest.mark.parametrize(
    "cells",
    [
        ["01/15/25", "04/03/25"],
        ["15.01.2025 09:30", "3.4.2025"],
        ["2025-01-15T23:30:00+01:00", "2025/04/03"],
        ["15 Jan 2025", "April 3, 2025"],
        ["20250115", "20250403"],
        ["2025-01", "2025-04"],
        [45672, "45750.5"],
        [datetime.datetime(2025, 1, 15), "23/04/2025"],
    ],
)
def test_dates_as_people_write_them(cells):
    periods = as_periods(pd.Series([*cells * 9, None], dtype=object))
    assert (periods.names, periods.of_rows[-3:].tolist()) == (["Jan 2025", "Apr 2025"], [0, 1, -1])


def test_ambiguous_dates_are_refused_and_groups_are_merged():
    dates = pd.Series(["04/03/25", "01/06/25"])
    with pytest.raises(softnn.InputError, match=r"report\.date_format=%d/%m/%y"):
        as_periods(dates)
    assert as_periods(dates, date_format="%d/%m/%y").names == ["Mar 2025", "Jun 2025"]
    assert as_periods(pd.Series(["North", "north ", "North", None, "May"])).names == [
        "North",
        "(empty)",
        "May",
    ]


def test_totals_correct_a_shifted_prior(planted, rng):
    def draw(prevalence, n):
        topics = rng.choice(3, n, p=prevalence)
        noisy = np.where(rng.random((n, 4)) < 0.4, topics[:, None], rng.integers(3, size=(n, 4)))
        return [" ".join(rng.choice(planted.vocabulary(t)) for t in row) for row in noisy], topics

    model = softnn.SoftClassifier("linear", model_options={"context": False}).fit(
        *draw([0.6, 0.3, 0.1], 3000)
    )
    errors, covered = [], []
    for _ in range(10):
        texts, topics = draw([0.1, 0.2, 0.7], 1000)
        true, totals = np.bincount(topics) / 1000, model.totals(texts).sort_index()
        errors.append(
            [
                np.abs(prevalence - true).sum()
                for prevalence in (totals["share"], model.predict_proba(texts).mean(axis=0))
            ]
        )
        covered += ((totals["low"] <= true) & (true <= totals["high"])).tolist()
    assert np.divide(*np.mean(errors, axis=0)) < 0.3
    assert np.mean(covered) >= 0.9


@pytest.mark.parametrize(
    "private",
    [
        "jo.o'neil+x@mail.example.org",
        "+33 (0)6 12 34 56 78",
        "(555) 010-4477",
        "4111\xa01111 1111 1111",
        "00123456",
    ],
)
def test_masking(private):
    assert masked(f"Use {private}. It cost 1,250 in 2024.") in (
        f"Use [{kind}]. It cost 1,250 in 2024." for kind in ("e-mail", "number")
    )


def test_how_much_text_a_report_carries(linear, held_out, monkeypatch):
    texts = held_out["text"] + " Write to jane.Doe@example.org or ring 555. 010. 4477"
    sentences = {
        s
        for s in softnn.Corpus.from_texts(held_out["text"]).sentence_texts()
        if len(s) > 30 and "'" not in s
    }
    pages = [linear.report(texts, carry=carry) for carry in ("none", "examples", "all")]
    none, some, every = (np.mean([sentence in page for sentence in sentences]) for page in pages)
    assert none == 0 < some < 0.3 < 0.9 < every
    assert not any(part in page for page in pages for part in ("Doe@", "jane.", "4477"))
    monkeypatch.setattr(documents, "MOST_BYTES", 5000)
    monkeypatch.setattr(sampling, "MOST_TEXTS", 100)
    page = linear.report(texts, by=["a", "b"] * 70)
    assert "random sample of 100." in page and "the words of only a random" in page


def test_an_address_does_not_come_back_as_a_keyword(linear, held_out):
    texts = held_out["text"].mask(held_out["label"] == "billing", held_out["text"] + " zelda@x.org")
    assert "zelda" not in linear.report(texts)


def test_explain_shows_in_a_notebook(linear):
    table = linear.explain(f"The parcel was late. I was charged twice {HOSTILE}")
    shown = table._repr_html_()
    assert "delivery" in shown and "&lt;script&gt;" in shown and "<script" not in shown
    assert type(table[["start"]]) is pd.DataFrame


def test_a_slow_change_is_found_between_the_ends_and_told_once(rng):
    months = np.arange(12).repeat(200)
    values = rng.random((2400, 2)) < np.column_stack([0.1 + months / 60, 0.1 + 0.4 * (months > 5)])
    periods = as_periods(pd.Series([f"2025-{month + 1:02}" for month in months]))
    pairs = trends.comparisons(periods, np.ones(2400, bool))
    step, slow = trends.told_once(
        trends.find_changes(sparse.csr_array(values * 1.0), pairs, np.arange(2400), np.ones(2400))
    )
    assert (step.series, slow.series, slow.comparison.earlier) == (1, 0, "Jan 2025–Apr 2025")


def test_a_model_that_cannot_tell_its_topics_apart_does_not_correct_wildly():
    from softnn.calibration.quantification import Quantifier, count_answers

    rates = np.array([[0, 0, 0.52, 0.48, 0, 0], [0, 0, 0.48, 0.52, 0, 0]]) + 1e-6
    counts = count_answers(np.array([[0.6, 0.4]] * 200), np.full(200, 0.7))
    prevalence, variance = Quantifier(rates, np.array([50.0, 50.0])).prevalence(counts)
    assert prevalence == pytest.approx([0.6, 0.4], abs=0.02)
    assert (variance > 0.25**2).all()
