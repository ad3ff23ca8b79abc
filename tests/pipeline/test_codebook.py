import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import softnn
from softnn.data.labels import as_targets
from softnn.data.parents import parents_of

FRAME = """Money: [billing, returns]
Shipping: delivery
Experience:
  Staff: customer service
  Website: website
"""


@pytest.fixture
def frame(tmp_path):
    (tmp_path / "frame.yaml").write_text(FRAME)
    return tmp_path / "frame.yaml"


@pytest.mark.parametrize("seed", range(3))
def test_a_merged_topic_is_the_sum_of_its_parts(linear, example, seed):
    rng, texts = np.random.default_rng(seed), [*example["text"][300:], "", "n/a"]
    first, second, third, *_ = rng.permutation(linear.classes_)
    model = linear.with_codebook({"Parent": {"Both": [first, second], "Other": third}})
    before, after = (one.annotate(texts, mentions=True) for one in (linear, model))
    assert_allclose(after["share_Both"], before[f"share_{first}"] + before[f"share_{second}"])
    assert_allclose(after["parent_share_Parent"], after["share_Both"] + after["share_Other"])
    assert (after["has_Both"] >= before[f"has_{first}"] | before[f"has_{second}"]).mean() > 0.99
    assert (after["has_Parent"] == after["has_Both"] | after["has_Other"]).all()
    assert (after["status"] == "ok").sum() >= (before["status"] == "ok").sum()

    old, new = (one.totals(texts).set_index("topic") for one in (linear, model))
    assert new["share"]["Both"] == pytest.approx(old["share"][[first, second]].sum())
    assert new["share"]["Parent"] == pytest.approx(old["share"][[first, second, third]].sum())
    assert new["share"][~new["is_parent"]].sum() == pytest.approx(1)
    parts = old["mentioned"][[first, second, third]]
    assert parts.max() < new["mentioned"]["Parent"] <= parts.sum() + 1e-6
    assert len(linear.classes_) == len(model.classes_) + 1


def test_a_codebook_is_saved_changed_further_and_undone(linear, held_out, frame, tmp_path):
    texts = held_out["text"]
    linear.with_codebook(frame).save(tmp_path / "model")
    model = softnn.load(tmp_path / "model")
    assert {*model.classes_} == {"Money", "Shipping", "Staff", "Website", "product quality"}
    pd.testing.assert_frame_equal(model.annotate(texts), model.with_codebook(frame).annotate(texts))
    pd.testing.assert_frame_equal(model.with_codebook(None).annotate(texts), linear.annotate(texts))
    totals = model.with_codebook({"People": "Staff"}).totals(texts).set_index("topic")
    assert totals["parent"].dropna().to_dict() == {"People": "Experience", "Website": "Experience"}

    found = model.fit_subtopics(texts, n_topics=1)
    answers = model.annotate(linear.read(texts), subtopics=True)
    names = answers["subtopic"][answers["predicted"] == "Money"].dropna()
    assert {*names} == {*found["name"][found["class"] == "Money"]} and names.nunique() == 2
    assert "Everything" in model.with_codebook({"Everything": model.classes_}).report(texts)


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ({"Money": ["biling"]}, "Did you mean 'billing'"),
        ({"Money": "billing, returns"}, "go in brackets"),
        ({"A": "billing", "B": ["billing"]}, "under both 'A' and 'B'"),
        ({"Billing": "returns"}, "list 'billing' in its entry too"),
        ({"A": {"Other": "billing"}, "B": {"other": "returns"}}, "two topics called"),
        ({"A": {"B": {"C": "billing"}}}, "nested too deep"),
        (["billing"], "a YAML file or a mapping"),
    ],
)
def test_a_wrong_codebook_is_refused(linear, mapping, message):
    with pytest.raises(softnn.InputError, match=message):
        linear.with_codebook(mapping)


def test_evaluate_maps_the_truth_and_files_of_predictions(command, linear, held_out, frame):
    linear.save("model")
    held_out.assign(area=held_out["label"].str[0] > "c").to_csv("a.csv")
    command("predict checkpoint=model data.path=a.csv out=plain.csv")
    line = "evaluate data.path=a.csv codebook=frame.yaml predictions=plain.csv references.size=0"
    command(f"{line} out=file")
    command(f"{line} out=both checkpoint=model")
    shares = pd.read_csv("plain.csv").filter(like="share_").rename(columns=lambda name: name[6:])
    merged = shares.assign(billing=shares["billing"] + shares["returns"]).drop(columns="returns")
    expected = (merged.idxmax(axis=1) == held_out["label"].replace("returns", "billing")).mean()
    for out, name in ("file", "plain"), ("both", "linear"), ("both", "file plain"):
        scores = json.loads(Path(out, "metrics.json").read_text())["scores"]["real"][name]
        assert scores["accuracy"] == pytest.approx(expected, abs=0.005)
    output = command("evaluate checkpoint=model data.path=a.csv data.parent=area references.size=0")
    assert "Parents:" in output and "True" in output


def test_parents_are_found_from_lists_in_any_order():
    labels = as_targets(
        [["pain"], ["food", "pain"], ["beds", "pain"], ["beds"], ["pain"], ["food"]]
    )
    parents = as_targets(
        [["care"], ["care", "ward"], ["ward", "care"], ["ward"], ["care"], ["care"]]
    )
    found = parents_of(labels, parents, "parents")
    assert (found.of_labels, found.notes) == ({"pain": "care", "beds": "ward", "food": "care"}, [])
    split = parents_of(as_targets(list("aaab")), as_targets(list("xxyy")), "parents")
    assert split.of_labels == {"a": "x", "b": "y"} and "commonest: a." in split.notes[0]
