import dataclasses
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import softnn
from softnn.cli.commands import train_options
from softnn.cli.config import compose_config
from softnn.data import read
from softnn.models import registry
from softnn.models.protocol import Curve, Editable, Extras
from softnn.pipeline.pipeline import Pipeline

QUICK = {"model": "linear", "model_options": {"context": False}, "references": 0}


class Even:
    """A model of a user's own, with files of its own."""

    def fit(self, corpus, targets):
        self.classes = targets.classes

    def sentence_shares(self, corpus):
        return np.full((corpus.n_sentences, len(self.classes)), 1 / len(self.classes))

    def extras(self, corpus, answers):
        return Extras({"mine.csv": answers[:2], "rules.yaml": Editable("Edit me", {"a": "b"})})

    def curves(self):
        return [Curve("Loss", "step", "loss", [2.0, 1.0])]

    def state(self):
        return softnn.State({"classes": self.classes})

    @classmethod
    def from_state(cls, state, device):
        raise NotImplementedError


@pytest.fixture
def few(command, single):
    return single.groupby("label").head(10)


def test_python_and_the_command_make_the_same_run(command, few):
    table, told = few.rename(columns={"text": "Comment"}), []
    table.to_csv("a.csv", index=False)
    run = softnn.run_training(table, text="Comment", out="py", tracker=told.append, **QUICK)
    command(
        "train data.path=a.csv data.text=Comment model=linear model.context=false "
        "references.size=0 out=cli"
    )
    for name in ("shares.csv", "topics.csv"):
        assert Path("py", name).read_bytes() == Path("cli", name).read_bytes()
    metrics = json.loads(Path("cli/metrics.json").read_text())
    error = metrics["scores"]["real"]["linear"]["share_error"]
    assert run.scores["real"].loc["linear", "share_error"] == run.figures["error_real"] == error
    assert (metrics["topics"]["n_topics"], metrics["topics"]["npmi"]) == (len(run.subtopics), None)
    assert (
        run.answers["predicted"].tolist() == run.model.annotate(few["text"])["predicted"].tolist()
    )
    assert run.report == Path("py/report.html").read_bytes().decode()
    assert yaml.safe_load(Path("py/config.yaml").read_text()) == run.config
    assert told[0] is run


def test_the_config_of_a_run_has_the_layout_and_defaults_of_the_command():
    config = compose_config("train", [])
    for options in (softnn.TrainOptions(), train_options(config)):
        own = options.as_config()
        assert all(own[key] == config[key] for key in config.keys() - {"trainer", "tracker"})


@pytest.mark.parametrize(
    "given, message",
    [
        ({"txt": "a"}, "Did you mean text"),
        ({"topics": "ldaa"}, "Did you mean lda"),
        ({"period": "eon"}, "report.period"),
        ({"model_options": {"fold": 3}}, "Did you mean folds"),
        ({"overwrite": "yes"}, "true or false"),
        ({"data": pd.Series(["a"])}, "a path"),
        ({"data": pd.DataFrame()}, "no rows"),
        ({"data": pd.DataFrame({0: ["a"]})}, "no column 'text'"),
    ],
)
def test_bad_arguments_are_refused_and_leave_nothing(command, given, message):
    with pytest.raises(softnn.InputError, match=message):
        softnn.run_training(**given)
    assert not list(Path().iterdir())


def test_keywords_change_only_their_own_option():
    first = softnn.TrainOptions(data=softnn.DataOptions("a.csv", label="Topic"), seed=3)
    data = softnn.DataOptions("a.csv", "Comment", "Topic")
    assert softnn.TrainOptions.of(first, text="Comment") == dataclasses.replace(first, data=data)


@pytest.mark.parametrize("is_earlier", [False, True])
def test_overwrite_replaces_a_runs_own_files_only(few, monkeypatch, is_earlier):
    monkeypatch.setitem(registry._models, "even", registry.ModelSpec(Even))
    options = softnn.TrainOptions(few, "out", True, model="even", references=0, topics="none")
    assert softnn.run_training(options).curves[0].values == [2.0, 1.0]
    editable = "rules.yaml"
    if is_earlier:  # such a release wrote no list, and knew only its own names
        editable, record = "dictionaries.yaml", json.loads(Path("out/metrics.json").read_text())
        Path("out/summary.xlsx").unlink()
        Path("out/mine.csv").rename("out/pairs.csv")
        Path("out/rules.yaml").rename(f"out/{editable}")
        checksums = record["checksums"]
        checksums[editable] = checksums.pop("rules.yaml")
        Path("out/metrics.json").write_text(json.dumps({"checksums": checksums}))
    for name in (editable, "review.xlsx", "notes.txt", "model/notes.txt"):
        path = Path("out", name)
        before = path.read_bytes() if path.exists() else None
        path.write_text("mine")
        with pytest.raises(softnn.InputError, match=name):
            softnn.run_training(options)
        path.write_bytes(before) if before else path.unlink()
    assert softnn.run_training(options).path == Path("out")


def test_predict_parses_a_workbook_once_and_reads_each_text_once(few, linear, monkeypatch):
    linear.save("model")
    few.assign(id=few.index, shop=["a", "b"] * 30).to_excel("a.xlsx")
    parse, run_model, calls = read.read_workbook, Pipeline.read, []
    monkeypatch.setattr(read, "read_workbook", lambda *a: calls.append("parse") or parse(*a))
    monkeypatch.setattr(Pipeline, "read", lambda s, c: calls.append(len(c)) or run_model(s, c))
    done = softnn.run_prediction(
        "a.xlsx", checkpoint="model", id="id", out="b.xlsx", report={"path": "b.html", "by": "shop"}
    )
    assert calls == ["parse", 60]
    pd.testing.assert_frame_equal(done.totals, linear.totals(few["text"]))
