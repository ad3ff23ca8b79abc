"""`tracker=mlflow`, against a local folder."""

import json
import os
from importlib.util import find_spec
from pathlib import Path

import pytest

import softnn
from softnn.workflows.tracking import _options

pytestmark = pytest.mark.skipif(not find_spec("mlflow"), reason="needs the extra mlflow")

QUICK = "model=linear references.size=0 topics=none review.size=0 trainer.context.steps=4"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("store") / "my runs"


def logged(store, experiment):
    import mlflow  # only after softnn has switched its telemetry off

    client = mlflow.MlflowClient(f"sqlite:///{store}/mlflow.db")
    runs = client.search_runs([client.get_experiment_by_name(experiment).experiment_id])
    return client, sorted(runs, key=lambda run: run.info.run_name)


def test_a_sweep_logs_a_run_for_each_job(command, store):
    line = f"train -m {QUICK} data.per_class=12 seed=0,1 tracker=mlflow 'tracker.uri={store}' out=a"
    assert "failed" not in command(line)
    assert os.environ["MLFLOW_DISABLE_TELEMETRY"] == "true"
    client, runs = logged(store, "softnn")
    assert [(run.info.run_name, run.data.params["seed"]) for run in runs] == [
        ("a/0", "0"),
        ("a/1", "1"),
    ]
    run, scores = runs[1], json.loads(Path("a/1/metrics.json").read_text())["scores"]
    assert (run.info.status, run.data.params["trainer.context.steps"]) == ("FINISHED", "4")
    assert run.data.metrics["error_real"] == scores["real"]["linear"]["share_error"]
    curve = client.get_metric_history(run.info.run_id, "curves/The context stage/loss")
    assert [point.step for point in curve] == [1, 2, 3, 4]
    (page,) = (store / "artifacts" / run.info.run_id).rglob("*.*")
    assert page.read_bytes() == Path("a/1/report.html").read_bytes()
    assert [path.name for path in Path().iterdir()] == ["a"]


def test_python_tracks_and_texts_go_only_as_far_as_the_report(store, single, tmp_path):
    rows = single[:60].assign(text=single["text"][:60] + " Zebrafish.")
    tracker = {"uri": store, "experiment": "quiet"}
    options = {"model": "linear", "references": 0, "texts": "none", "out": tmp_path / "a"}
    run = softnn.run_training(rows, tracker=tracker, **options)
    assert len(logged(store, "quiet")[1]) == 1
    assert b"ebrafish" not in (store / "mlflow.db").read_bytes()
    assert rows["text"][0][:30] not in run.report
    described = {"model": {"descriptions": {"a": ["my text"]}}, "tracker": {"uri": "x"}}
    assert dict(_options(described)) == {"model.descriptions": "1 entries"}


def test_a_tracker_that_fails_does_not_lose_the_run(command):
    Path("broken").mkdir()
    Path("broken/.lock").mkdir()
    said = command(f"train {QUICK} data.per_class=8 tracker=mlflow tracker.uri=broken out=a")
    assert "The tracker failed" in said
    assert len(softnn.load("a").classes_) == 6
    assert "It goes with tracker=mlflow" in command("train tracker.uri=a", fails=True)
