import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import softnn
from softnn import CheckpointError, InputError
from softnn.core.atomic import atomic_folder
from softnn.pipeline.checkpoint import FORMAT_VERSION

RELEASED = Path(__file__).parents[1] / "checkpoints"


def test_a_moved_checkpoint_gives_the_same_answers(any_model, held_out, tmp_path):
    any_model.save(tmp_path / "here")
    shutil.move(tmp_path / "here", tmp_path / "there")
    loaded = softnn.load(tmp_path / "there")
    assert_frame_equal(loaded.annotate(held_out["text"]), any_model.annotate(held_out["text"]))
    assert loaded.get_params() == any_model.get_params()


def test_a_checkpoint_holds_no_sentence(cnn, train, tmp_path):
    cnn.save(tmp_path)
    model = softnn.load(tmp_path)
    topics = model.fit_subtopics(train["text"])
    model.save(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model.json", "weights.safetensors"]
    saved = b"".join(path.read_bytes() for path in tmp_path.iterdir()).lower()
    assert topics["words"][0][0].encode() in saved
    assert not any(text[:20].lower().encode() in saved for text in train["text"] if len(text) > 20)


@pytest.mark.parametrize(
    "folder", sorted(RELEASED.glob("*/*/")), ids=lambda path: f"{path.parent.name}-{path.name}"
)
def test_released_checkpoints_still_give_their_answers(folder):
    """`scripts/freeze_checkpoints.py` made these. Never change them: add a new version's."""
    expected = pd.read_json(folder / "answers.jsonl", lines=True, precise_float=True)
    found = softnn.load(folder).annotate(expected.pop("text"), subtopics=True)
    found = found[expected.columns]  # later releases add columns
    assert_frame_equal(found.select_dtypes("number"), expected.select_dtypes("number"), atol=1e-4)
    for name in ("predicted", "status", "topics", "subtopic"):
        assert found[name].fillna("").tolist() == expected[name].fillna("").tolist()


def test_the_current_format_has_released_checkpoints():
    assert {path.name for path in (RELEASED / f"format_{FORMAT_VERSION}").iterdir()} == {
        "cnn",
        "static",
        "clusters",
        "codes",
        "highlights",
        "dictionaries",
        "markemes",
        "vectors",
    }


@pytest.mark.parametrize("name", ["model.json", "weights.safetensors"])
@pytest.mark.parametrize("damage", ["cut", "remove"])
def test_damage_is_reported(linear, tmp_path, name, damage):
    linear.save(tmp_path)
    content = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(content[:-9]) if damage == "cut" else (tmp_path / name).unlink()
    with pytest.raises(CheckpointError, match=r"damaged|no checkpoint"):
        softnn.load(tmp_path)


@pytest.mark.parametrize(
    "old, new",
    [(f'"format_version": {FORMAT_VERSION}', '"format_version": 99'), ('"linear"', '"os.system"')],
)
def test_what_this_release_does_not_know_is_refused(linear, tmp_path, old, new):
    linear.save(tmp_path)
    manifest = json.dumps(json.loads((tmp_path / "model.json").read_text()))
    (tmp_path / "model.json").write_text(manifest.replace(old, new))
    with pytest.raises(CheckpointError, match="Upgrade softnn"):
        softnn.load(tmp_path)


def test_saving_never_replaces_other_files(linear, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="other files"):
        linear.save(tmp_path)
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_an_interrupted_write_leaves_the_earlier_folder(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "old").touch()
    with pytest.raises(KeyboardInterrupt), atomic_folder(tmp_path / "out") as scratch:
        (scratch / "new").touch()
        raise KeyboardInterrupt
    assert [path.name for path in tmp_path.rglob("*")] == ["out", "old"]
