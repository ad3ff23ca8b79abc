import json
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from numpy.testing import assert_allclose

import softnn
from softnn.train import main as train_main

QUICK = "model=linear model.context=false references.size=60"
AWKWARD = "Kunden [März], a=b ${x}"


def read(path):
    return pd.read_csv(path, keep_default_na=False, na_values=[""])


def metrics(folder):
    return json.loads(Path(folder, "metrics.json").read_text())


@pytest.fixture(scope="module")
def run(tmp_path_factory, train):
    """A finished run, from a file and columns with awkward names."""
    folder = tmp_path_factory.mktemp("run")
    train.set_axis([AWKWARD, "Thème (1)"], axis=1).to_excel(folder / f"{AWKWARD}.xlsx", index=False)
    arguments = [
        f"data.path={folder / AWKWARD}.xlsx",
        f"data.text={AWKWARD}",
        "data.label=Thème (1)",
    ]
    assert train_main([*arguments, f"out={folder / 'out, 1'}", "references.size=200"]) == 0
    return folder / "out, 1"


@pytest.fixture
def checkpoint(run):
    return shlex.quote(f"checkpoint={run}")


def test_a_run_folder(run, train):
    names = [
        "config.yaml",
        "metrics.json",
        "model",
        "report.html",
        "review.xlsx",
        "shares.csv",
        "summary.xlsx",
        "topics.csv",
    ]
    assert sorted(path.name for path in run.iterdir()) == names
    assert list(read(run / "topics.csv").columns) == [
        "class",
        "topic",
        "name",
        "size",
        "words",
        "npmi",
    ]
    assert read(run / "shares.csv")[AWKWARD].tolist() == train["text"].tolist()
    assert yaml.safe_load((run / "config.yaml").read_text())["data"]["text"] == AWKWARD
    assert softnn.load(run).has_seen(train["text"]).all()
    scores = metrics(run)["scores"]
    assert scores["real"]["cnn"]["n"] == 76
    for kind in ("sentences", "passages"):
        errors = {name: row["share_error"] for name, row in scores[kind].items()}
        assert {"logistic regression", "k-means", "fuzzy k-means"} < set(errors)
        assert min(errors, key=errors.get) == "cnn"
        assert scores[kind]["cnn"]["n_groups"] >= 6


def test_predict_writes_what_python_gives(command, checkpoint, run, held_out):
    texts = ["", "=late parcel", *held_out["text"]]
    pd.DataFrame({"id": "007", AWKWARD: texts, "status": "open"}).to_csv("new.csv", index=False)
    assert "1 with no text" in command(
        f"predict {checkpoint} data.path=new.csv out=sub/shares.parquet"
    )
    found, expected = pd.read_parquet("sub/shares.parquet"), softnn.load(run).annotate(texts)
    assert list(found.columns) == ["id", AWKWARD, "input_status", *expected.columns]
    assert set(found["id"]) == {"007"}
    assert_allclose(found.filter(like="share_"), expected.filter(like="share_"))
    command(f"predict {checkpoint} data.path=new.csv subtopics=true out=more.csv")
    assert set(read("more.csv")["subtopic"].dropna()) <= set(read(run / "topics.csv")["name"])


def test_evaluate_leaves_out_what_the_model_saw(command, checkpoint, run, train, held_out):
    pd.concat([train[:25], held_out]).to_csv("test.csv", index=False)
    assert "25 of the 165 texts" in command(f"evaluate {checkpoint} data.path=test.csv out=check")
    expected = softnn.score(held_out["label"], softnn.load(run).annotate(held_out["text"]))
    assert metrics("check")["scores"]["real"]["cnn"]["share_error"] == pytest.approx(
        expected["share_error"]
    )
    train.to_csv("seen.csv", index=False)
    command("generate data.path=seen.csv size=50 out=mixed.csv")
    assert "50 of the 50" in command(f"evaluate {checkpoint} data.path=mixed.csv", fails=True)


def test_a_researcher_scores_anyones_predictions(command, checkpoint, held_out):
    held_out.to_csv("test.csv", index=False)
    command("generate data.path=test.csv size=120 sets=8 kind=passages out=references.csv")
    command(f"predict {checkpoint} data.path=references.csv out=mine.csv")
    true = read("references.csv")
    true.drop(columns="text").sample(frac=1, random_state=0).to_csv("the oracle.csv", index=False)
    pd.DataFrame({"predicted": ["billing"] * 120}).to_csv("crisp.csv", index=False)
    command(
        'evaluate data.path=references.csv "predictions=[mine.csv, the oracle.csv,crisp.csv]" out=a'
    )
    scores = metrics("a")["scores"]["real"]
    assert scores["the oracle"]["share_error"] == pytest.approx(0)
    assert scores["crisp"]["share_error"] == pytest.approx(1 - true["share_billing"].mean())
    assert 8 <= scores["crisp"]["n_groups"] < 120
    assert scores["crisp"]["effect_size"] == 1
    command(f"evaluate {checkpoint} data.path=references.csv predictions=mine.csv out=b")
    for name in ("cnn", "file mine"):
        assert metrics("b")["scores"]["real"][name]["share_error"] == pytest.approx(
            scores["mine"]["share_error"]
        )

    true[::-1].drop(columns="id").to_csv("shuffled.csv", index=False)
    assert "another text" in command(
        "evaluate data.path=references.csv predictions=shuffled.csv", fails=True
    )


def test_no_score_comes_from_a_copy_of_a_training_text(command, train, rng):
    texts = train["text"][train["text"].str.len() > 150][:120]
    rows = pd.DataFrame({"text": texts, "label": rng.choice(["a", "b"], len(texts))})
    pd.concat([rows.assign(text=rows["text"] + f" Case {n}.") for n in range(4)]).to_csv("a.csv")
    command(f"train data.path=a.csv {QUICK} topics=none out=out")
    assert metrics("out")["scores"]["real"]["linear"]["accuracy"] < 0.75
    assert not Path("out/topics.csv").exists()


def test_a_split_column_keeps_the_test_rows_out_of_the_model(command, single):
    single.assign(part=np.where(single.index < 400, "Train", "test")).to_csv("a.csv")
    command(f"train data.path=a.csv data.split=part {QUICK} out=out")
    assert softnn.load("out").has_seen(single["text"]).sum() == 400
    assert metrics("out")["scores"]["real"]["linear"]["n"] == 120


def test_awkward_labels_survive_and_stay_text(command, single):
    names = {"billing": "Uncertain", "delivery": "share_x", "returns": "<script>alert(1)</script>"}
    rows = single[single["label"].isin(names)].replace({"label": names})
    rows.assign(
        text=rows["text"].str.replace(" the ", " <img src=x> me@shop.org 0123 456 789 ")
    ).to_csv("a.csv")
    command(f"train data.path=a.csv {QUICK} out=out")
    command("predict checkpoint=out data.path=a.csv out=shares.csv")
    command("generate data.path=a.csv size=9 out=references.csv")
    for table in (read("shares.csv"), read("references.csv")):
        assert set(table.filter(like="share_")) == {f"share_{name}" for name in names.values()}
    assert (read("shares.csv").query("label == 'Uncertain'")["status"] == "ok").mean() > 0.9
    page = Path("out/report.html").read_text()
    assert "&lt;img src=x&gt; [e-mail] [number]" in page
    assert not any(raw in page for raw in ("<script>alert", "<img src=x", "me@shop.org"))


def test_two_rows_train_and_say_that_they_are_too_few(command):
    Path("a.csv").write_text(
        "text,label\nThe parcel was late,delivery\nMy invoice is wrong,billing\n"
    )
    said = command("train data.path=a.csv")
    assert "too few to score" in said
    assert "Small classes" in next(Path("outputs").glob("*/report.html")).read_text()


def test_with_no_labels_the_error_gives_a_command_that_works(command, single):
    single[["text"]].rename(columns={"text": "My words"}).to_csv("my file.csv", index=False)
    error = command('train "data.path=my file.csv" "data.text=My words"', fails=True)
    said = command(error.split("labels: softnn ")[1] + " model.n_topics=4 out=out")
    assert "only a score" in said
    descriptions = yaml.safe_load(Path("out/descriptions.yaml").read_text())
    assert list(descriptions) == softnn.load("out").classes_.tolist()
    assert [len(lines) for lines in descriptions.values()] == [4] * 4


def test_a_sweep_ends_with_one_table(command):
    Path("reference.csv").write_text("text\nparcel courier\ncard charged\n")
    line = f"train -m {QUICK} seed=0,1 topics=lda,lsa topics.reference=reference.csv out=sweep"
    said = command(line)
    table = read("sweep/sweep.csv")
    assert table[["seed", "topics"]].values.tolist() == [
        [0, "lda"],
        [0, "lsa"],
        [1, "lda"],
        [1, "lsa"],
    ]
    assert table["error_real"].nunique() == 2
    assert metrics("sweep/3")["topics"]["npmi"] == pytest.approx(table["npmi"][3])
    assert len(said.splitlines()) == 7
    assert "overwrite=true" in command(line, fails=True)
    command(f"train -m {QUICK} seed=2 topics=none out=sweep overwrite=true")
    assert sorted(path.name for path in Path("sweep").iterdir()) == [
        "0",
        "report.html",
        "sweep.csv",
    ]


def test_in_a_sweep_an_option_goes_to_the_jobs_that_have_it(command):
    line = "train -m model=linear,clusters references.size=0 topics=none out=out"
    assert "Did you mean model.n_topics" in command(f"{line} model.ntopics=4", fails=True)
    command(f"{line} model.n_topics=4 model.context=false")
    assert [len(softnn.load(f"out/{job}").classes_) for job in (0, 1)] == [6, 4]


def test_experiments_read_their_files_from_the_data_folder(command, single, monkeypatch):
    assert "SOFTNN_DATA" in command("train experiment=reuters", fails=True)
    monkeypatch.setenv("SOFTNN_DATA", ".")
    table = single.assign(split=np.where(single.index % 4, "train", "test"))
    table.to_parquet("20newsgroups.parquet")
    table.assign(labels=[[label] for label in table.pop("label")]).to_parquet("reuters.parquet")
    for name in ("newsgroups", "reuters"):
        assert "130 test texts" in command(f"train experiment={name} {QUICK} out={name}")


def test_the_study(command, planted, rng):
    labels = np.arange(60) % 2
    # As in the paper, what a post quotes counts too.
    posts = [f"Ann wrote:\n> {planted.text(t, rng, 20)}\n\nSo it is" for t in labels]
    pd.DataFrame({"text": posts, "label": labels}).to_csv("a.csv")
    study = 'data.path=a.csv data.text=text "study.topics=[[0,1]]" study.corpora=6 study.size=150'
    command(f"train experiment=soft_study {study} out=study")
    errors = read("study/study.csv").groupby("method")["error"].mean()
    assert len(errors) == 8
    assert errors["even guess"] == pytest.approx(0.25, abs=0.02)
    assert errors["model=clusters"] < 0.03
    assert Path("study/box.png").read_bytes().startswith(b"\x89PNG")


def test_earlier_output_and_inputs_are_never_lost(command, run, held_out):
    shutil.copytree(run, "run")
    held_out.to_csv("a.csv", index=False)
    Path("mine").mkdir()
    Path("mine/shares.csv").write_text("mine")
    shutil.copytree(run, "annotated")
    Path("annotated/notes.txt").write_text("mine")
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    for line, message in [
        ("train out=run", "overwrite=true"),
        ("train out=mine overwrite=true", "never replaced"),
        ("train out=annotated overwrite=true", "notes.txt"),
        ("train out=. overwrite=true", "working folder"),
        ("train out=a.csv/below", "cannot be written"),
        ("train data.path=run/shares.csv out=run overwrite=true", "replace the input"),
        ("evaluate checkpoint=run data.path=a.csv out=run overwrite=true", "replace the input"),
        ("predict checkpoint=run data.path=a.csv out=./a.csv overwrite=true", "replace the input"),
        ("predict checkpoint=run data.path=a.csv out=run/shares.csv", "overwrite=true"),
        ("generate data.path=a.csv out=mine/shares.csv", "overwrite=true"),
    ]:
        assert message in command(line, fails=True)
    assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == before


@pytest.mark.parametrize(
    "line, message",
    [
        ("train data.path=b.csv", "tables there are: a.csv"),
        ("train data.path=a.csv", "data.text=Texts"),
        ("train data.path=a.csv data.text=Texts", "only one label"),
        ("train data.path=a.csv data.text=Texts data.split=label", "both train and test"),
        ("train modle=linear", "Did you mean model"),
        ("train path=a.csv", "Did you mean data.path"),
        ("train model=svm", "clusters, cnn, descriptions"),
        ("train model.n_topics=3", "no option model.n_topics"),
        ("train topics.n_topics=many", "whole number"),
        ("train seed=0,1", "add -m"),
        ("train seed=(", "cannot be read"),
        ("train overwrite=no", "true or false"),
        ("train a.csv", "key=value"),
        ("train -m topics.n_topics=5,0", "whole number"),
        ("predict data.path=a.csv", "checkpoint is missing"),
        ("predict checkpoint=nowhere data.path=a.csv", "no checkpoint in nowhere"),
        ("evaluate data.path=a.csv", "Nothing to score"),
        ("generate out=references", "suffix"),
        ("generate labels=[billing,nope]", "No text has the label 'nope'"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(command, line, message):
    Path("a.csv").write_text("Texts,label\nlate,x\nwet,x\n")
    error = command(line, fails=True)
    assert message in error
    assert len(error.splitlines()) == 1
    assert [path.name for path in Path().iterdir()] == ["a.csv"]


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_stops_at_once_and_leaves_nothing(tmp_path):
    script = (
        "import signal, sys; from softnn.cli import terminal; from softnn.train import main;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        "terminal._QUIET_SECONDS = 0; sys.exit(main(['out=out']))"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script], cwd=tmp_path, stderr=subprocess.PIPE, text=True
    ) as process:
        next(line for line in process.stderr if "Training" in line)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130
    assert list(tmp_path.iterdir()) == []
