"""`trainer.*`, `--config-dir`, and Hydra's flags, sweeps and settings."""

import re
import shutil
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pandas as pd
import pytest
import yaml

import softnn
from softnn.cli.config import CONF, compose_config, group_choices, leaves
from softnn.cli.overrides import jobs_of
from softnn.models import registry
from softnn.models.two_stage.settings import TrainerSettings

ROOT = Path(__file__).parents[2]
QUICK = "references.size=0 topics=none review.size=0 data.per_class=8"


def config_of(folder):
    return yaml.safe_load(Path(folder, "config.yaml").read_text())


def test_conf_has_the_trainers_defaults():
    listed = yaml.safe_load((CONF / "trainer" / "default.yaml").read_text())
    assert TrainerSettings.of(listed, "trainer") == TrainerSettings()
    swept = r"\.(learning_rate|batch_size|epochs|steps|dropout|filters|widths|weight_decay)$"
    assert set(leaves(listed)) == {
        key for key in leaves(asdict(TrainerSettings())) if re.search(swept, key)
    }


@pytest.mark.parametrize(
    "options, networks",
    [
        ("model=cnn", {"cnn", "context"}),
        ("model=cnn embedding=distilled", {"cnn", "teacher", "context", "encoder"}),
        ("model=cnn embedding=word2vec", {"cnn", "context", "encoder"}),
        ("model=linear model.context=false", set()),
        ("model=descriptions", {"context", "encoder"}),
        ("model=clusters", set()),
    ],
)
def test_a_model_gets_only_the_networks_that_it_has(options, networks):
    found = set(compose_config("train", options.split())["trainer"])
    assert found - {"noisy_or", "sequence"} == networks


def test_conf_gives_each_model_its_own_default_embedding():
    for name, spec in registry.BUILT_IN.items():
        kind = compose_config("train", [f"model={name}"])["embedding"]["kind"]
        assert kind == (*spec.embeddings, "corpus")[0]


def test_a_sweep_gives_a_setting_to_the_jobs_that_have_it(command):
    line = f"train -m {QUICK} model=choice(linear,clusters) trainer.context.width=4,8"
    command(f"{line} +trainer.context.steps=3 'hydra.sweep.dir=my runs/${{seed}}'")
    table = pd.read_csv("my runs/0/sweep.csv").fillna(0)
    found = table[["model", "trainer.context.width"]].values.tolist()
    assert found == [["linear", 4], ["linear", 8], ["clusters", 0]]
    context = softnn.load("my runs/0/1").pipeline_.model.trainer["context"]
    assert (context["width"], context["steps"]) == (8, 3)


@pytest.mark.parametrize(
    "argument, values",
    [
        ("topics=glob(*)", ["clusters", "lda", "lsa", "none", "plsa"]),
        ("topics=glob(*sa,exclude=p*)", ["lsa"]),
        ("seed=range(1,4)", ["1", "2", "3"]),
        ("data.label=choice(a,b)", ["a", "b"]),
        ("data.label=choice(Thème (1), 'Name, first')", ["Thème (1)", "Name, first"]),
        ("data.label='a b','c'", ["a b", "c"]),
        ("data.path=choice([a.csv,b.csv],c.csv)", ["[a.csv,b.csv]", "c.csv"]),
        ("data.label=range(1,3)", ["1", "2"]),
        ("data.label=range(km)", ["range(km)"]),
        ("data.label=Name, first", ["Name, first"]),
    ],
)
def test_the_values_of_a_sweep(argument, values):
    jobs = jobs_of([argument], True, group_choices("train", None))
    assert [shown for ((shown, _),) in jobs] == values


def test_cfg_and_info_show_what_a_run_would_use(command):
    options = ["model.filters=64", "trainer.context.width=4"]
    assert yaml.safe_load(command(f"train --cfg job {' '.join(options)}")) == compose_config(
        "train", options
    )
    shown = yaml.safe_load(
        command(f"train -c job --resolve {options[0]} 'data.text=a, ${{b}} (c)'")
    )
    assert (shown["trainer"]["cnn"]["filters"], shown["data"]["text"]) == (64, "a, ${b} (c)")
    assert "cnn" not in command("train model=linear --cfg job --package trainer")
    assert "n_trials: 20" in command("train -m hydra/sweeper=optuna --cfg hydra")
    assert {"hydra", "checkpoint"} < set(yaml.safe_load(command("predict -c all")))
    assert list(Path().iterdir()) == []


def test_info(tmp_path):
    arguments = [sys.executable, "-m", "softnn", "train", "--info", "model=linear"]
    ended = subprocess.run(arguments, capture_output=True, text=True, cwd=tmp_path)
    assert (ended.returncode, ended.stderr) == (0, "")
    assert "model/linear" in ended.stdout
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "line, message",
    [
        (
            "trainer.learning_rate=0.01",
            "trainer.cnn.learning_rate or trainer.context.learning_rate",
        ),
        ("model=linear trainer.cnn.dropout=0.3", "It goes with model=cnn."),
        ("model=clusters +trainer.context.width=8", "It goes with"),
        ("trainer.encoder.dropout=0.1", "an embedding other than corpus"),
        ("model.epochs=2 trainer.cnn.epochs=3", "Give only one"),
        ("-m trainer.cnn.dropout=0.1,1.5", "under 1"),
        ("~data.id", "cannot be deleted"),
        ("--cfg", "expected one argument"),
        ("--cfg mine", "job, hydra, all"),
        ("--cfg job --package nope", "not in this config"),
        ("--resolve", "--cfg job"),
        ("--config-name mine", "experiment=NAME"),
        ("--shell-completion", "no flag"),
        ("hydra.job.chdir=true", "would do nothing"),
        ("hydra/job_logging=none", "would do nothing"),
        ("-m hydra.sweep.subdir=a", "would do nothing"),
        ("-m hydra.sweeper=3", "would do nothing"),
        ("+hydra.modes=1", "would do nothing"),
        ("-m hydra.launcher.backend=threading", "would do nothing"),
        ("-m hydra/launcher=null", "cannot be applied"),
        ("-m seed=range(0,5,0)", "step of 0"),
        ("hydra.sweep.dir=a", "train -m"),
        ("-m hydra.run.dir=a", "hydra.sweep.dir"),
        ("hydra.run.dir=a out=b", "Give only one"),
        ("-m hydra/sweeper=ax", "hydra/sweeper/ax"),
        ("-m model=glob(z*)", "no values"),
        ("-m data.path=glob(*.csv)", "List data.path's values"),
        ("-m seed=range(999999999)", "1,000 jobs"),
        ("-m trainer.cnn.dropout=interval(0,0.5)", "hydra/sweeper=optuna"),
    ],
)
def test_what_would_be_ignored_is_refused_in_one_line(command, line, message):
    (error,) = command(f"train {line}", fails=True).splitlines()
    assert message in error
    assert list(Path().iterdir()) == []


def test_an_experiment_may_hold_hydras_settings(command):
    Path("mine/experiment").mkdir(parents=True)
    path, line = Path("mine/experiment/a.yaml"), f"train -cd mine experiment=a {QUICK} model=linear"
    head = "# @package _global_\nmodel: {context: false}\n"
    path.write_text(head + "hydra: {verbose: true}")
    assert "hydra.verbose would do nothing" in command(line, fails=True)
    path.write_text(head + "trainer: {cnn: {dropout: 0.1}}")
    assert "It goes with model=cnn" in command(line, fails=True)
    path.write_text(
        head + "hydra: {mode: MULTIRUN, sweep: {dir: all}, sweeper: {params: {seed: '3,4'}}}"
    )
    command(line)
    assert [config_of(f"all/{job}")["seed"] for job in (0, 1)] == [3, 4]


def test_config_dir_brings_evidence_to_train_and_predict(command, monkeypatch):
    monkeypatch.setattr(registry, "_evidence", {})
    shutil.copytree(ROOT / "examples" / "own_evidence", "mine")
    command(f"train --config-dir mine model=linear model.evidence=openings {QUICK} hydra.run.dir=a")
    registry._evidence.clear()
    line = "predict checkpoint=a data.path=new.csv out=b.csv"
    Path("new.csv").write_text("text\nThe parcel never came.\n")
    assert "--config-dir" in command(line, fails=True)
    assert "Wrote b.csv" in command(f"{line} --config-dir=mine")
    Path("mine/evidence/bad.py").write_text("1 / 0")
    error = command(f"{line} --config-dir mine", fails=True)
    assert "bad.py cannot be imported (ZeroDivisionError" in error


def test_nothing_private_of_hydras_is_used():
    sources = [*(ROOT / "softnn").rglob("*.py"), *CONF.rglob("*.yaml")]
    private = re.compile(r"hydra(\.\w+)*(\.| import )_")
    assert [path for path in sources if private.search(path.read_text())] == []
