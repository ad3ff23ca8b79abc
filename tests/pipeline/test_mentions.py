"""Mentions and the user's own codes, against texts that were put together from known topics."""

import json

import numpy as np
import pandas as pd
import pytest

import softnn
from softnn import SoftClassifier
from softnn.data.labels import as_targets
from softnn.pipeline.coded import with_codes


def reviews(rows, size, seed):
    """Each joins one to five comments, and has all their labels."""
    rng = np.random.default_rng(seed)
    parts = [rows.iloc[rng.choice(len(rows), rng.integers(1, 6), False)] for _ in range(size)]
    return pd.DataFrame(
        {
            "text": ["\n".join(part["text"]) for part in parts],
            "label": [sorted({*part["label"]}) for part in parts],
        }
    )


@pytest.fixture(scope="module")
def coded(train):
    rng = np.random.default_rng(0)
    groups = train.groupby(rng.integers(150, size=len(train)))
    return SoftClassifier("linear").fit(groups["text"].agg("\n".join), groups["label"].agg(set))


@pytest.mark.parametrize("name", ["coded", "linear"])
def test_topics_and_totals_find_what_mixed_texts_mention(name, held_out, request):
    """`linear` has seen only short texts with one label."""
    model, table = request.getfixturevalue(name), reviews(held_out, 300, 1)
    true = np.array([[label in own for label in model.classes_] for own in table["label"]])
    answers = model.annotate(table["text"], mentions=True)
    has = answers[[f"has_{label}" for label in model.classes_]].to_numpy()
    assert [set(model.classes_[row == 1]) for row in has] == list(map(set, answers["topics"]))
    assert 2 * (has * true).sum() / (has.sum() + true.sum()) > 0.7
    totals = model.totals(table["text"]).sort_index()
    assert abs(totals["mentioned"] - true.mean(axis=0)).mean() < 0.07
    assert (totals["mentioned_low"] <= true.mean(axis=0)).sum() >= 5
    assert (totals["mentioned_high"] >= true.mean(axis=0)).sum() >= 5


def test_a_sentence_can_have_two_topics(coded):
    text = "The courier delivered my parcel late and my card was charged twice on the invoice."
    assert set(coded.explain(text)["topics"][0]) == {"billing", "delivery"}


def test_several_files_give_the_totals_of_one_table(coded, held_out, command):
    table = reviews(held_out, 60, 2)[["text"]]
    coded.save("model")
    table[:25].to_csv("a.csv", index=False), table[25:].to_csv("b.csv", index=False)
    run = softnn.run_prediction(["a.csv", "b.csv"], checkpoint="model", mentions=True, out="o.csv")
    expected = coded.totals(table["text"])
    pd.testing.assert_frame_equal(run.totals, expected, atol=1e-5)
    has = coded.annotate(table["text"], mentions=True).filter(like="has_")
    pd.testing.assert_frame_equal(pd.read_csv("o.csv")[has.columns], has)
    printed = command("predict checkpoint=model data.path=a.csv unit=sentence out=s.csv")
    assert f"{coded.totals(table['text'][:25])['mentioned'].iloc[0]:.1%}" in printed
    assert list(pd.read_csv("s.csv"))[-2:] == ["on_topic", "topics"]


def test_a_run_keeps_and_counts_the_users_codes(single, tmp_path):
    table = reviews(single, 60, 3)
    table["label"] = [["billing", "website"], *table["label"][1:50], *[None] * 10]
    options = {"model": "linear", "topics": "none", "references": 0, "review": 0}
    run = softnn.run_training(table, mentions=True, out=tmp_path / "run", **options)
    answers, own = run.answers, run.answers[:50]
    assert answers["coded_by"].tolist() == ["user"] * 50 + ["model"] * 10
    assert list(map(sorted, own["topics"])) == table["label"][:50].tolist()
    shares = own.filter(like="share_")
    assert ((shares > 0).to_numpy() == own.filter(like="has_").to_numpy()).all()
    assert (shares.idxmax(axis=1) == "share_" + own["predicted"]).all()
    assert np.allclose(shares.sum(axis=1), 1) and (own["status"] == "ok").all()
    for row in json.loads((run.path / "metrics.json").read_text())["totals"]:
        n_coded = own[f"has_{row['topic']}"].sum()
        assert n_coded - 1e-6 <= 60 * row["mentioned"] <= n_coded + 10


def test_a_row_that_the_user_gave_no_topic_has_none(linear):
    answers = linear.annotate(["My parcel was late.", "n/a", "My parcel was late.", ""])
    targets = as_targets(["nothing", "billing", "unheard of", "billing"])
    found = with_codes(answers, targets, linear.pipeline_.classes, ["nothing"])
    assert found["status"].tolist() == ["no_topic", "ok", "ok", "no_text"]
    assert found["topics"].tolist() == [[], ["billing"], ["unheard of"], []]
    assert found["on_topic"][:2].tolist() == [0, 1] and found["share_billing"][1] == 1
