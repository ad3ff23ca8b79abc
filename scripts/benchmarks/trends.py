"""The CFPB's export of student-loan complaints, with its own dates and with shuffled ones."""

import numpy as np
import pandas as pd

import softnn
from benchmarks.common import data_path, show
from softnn.analysis.corpus import analyse
from softnn.data.covariates import Covariates
from softnn.data.labels import as_targets
from softnn.data.periods import as_periods
from softnn.report.changes import as_json, change_views, emerging_views
from softnn.report.filters import Filters
from softnn.report.wording import Wording


def main() -> None:
    table = pd.read_csv(data_path("cfpb_complaints_original.csv"))
    texts, labels, dates = (
        table["Consumer complaint narrative"],
        table["Issue"],
        table["Date received"],
    )
    model = softnn.SoftClassifier().fit(texts, labels)
    model.fit_subtopics(predictions := model.read(texts))
    answers, rng = model.annotate(predictions), np.random.default_rng(0)
    analysis, *shuffled = (
        analyse(
            model.pipeline_,
            predictions,
            answers,
            as_targets(labels),
            Covariates([as_periods(column)]),
        )
        for column in (dates, *(pd.Series(rng.permutation(dates)) for _ in range(40)))
    )
    filters = Filters(analysis, Wording(analysis))
    rows = {
        f"{change['name']}{'' if change['is_trend'] else ' (a form letter)'}": change["shares"]
        for change in as_json(change_views(filters, None))
        if not change["is_subtopic"]
    }
    for theme in as_json(emerging_views(filters, None)):
        rows[f"New, in {len(theme['topics'])} topics: {', '.join(theme['phrases'][:4])}"] = theme[
            "shares"
        ]
    show("What the report names", pd.DataFrame(rows, index=["January", "February"]).T)
    n_claims = sum(bool(other.breakdowns[0].changes or other.emerging) for other in shuffled)
    print(f"\nWith the dates shuffled, {n_claims} of {len(shuffled)} reports name anything.")
