import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import softnn
from softnn import Corpus, InputError
from softnn.topics.search import find_subtopics


def subtopics(planted, rng, sizes, method="clusters", n_topics="auto", earlier=None, label="a"):
    """The result, and the name of each planted topic that was found."""
    texts = [planted.text(topic, rng) for topic, n in sizes.items() for _ in range(n)]
    corpus = Corpus.from_texts(texts, "en")
    weights = np.ones((corpus.n_sentences, 1))
    found = find_subtopics(corpus, weights, [label], method, n_topics, 0, earlier=earlier)
    own = found.by_class[0]
    return found, {
        topic: name
        for name, words in zip(own.names, own.words, strict=True)
        for topic in sizes
        if words[0] in planted.vocabulary(topic)
    }


@pytest.mark.parametrize("method", ["clusters", "lda", "plsa", "lsa"])
def test_what_stays_keeps_its_name_and_what_is_new_gets_its_own(planted, rng, method):
    earlier, then = subtopics(planted, rng, {0: 60, 1: 50, 2: 40}, method, 3)
    found, now = subtopics(planted, rng, {0: 30, 1: 60, 3: 40}, method, 3, earlier)
    assert (now[0], now[1]) == (then[0], then[1])
    assert set(now[3].split()) <= set(planted.vocabulary(3))
    assert sorted(found.by_class[0].kept) == sorted([then[0], then[1]])


def test_a_new_theme_is_added_beside_all_the_earlier_ones(planted, rng):
    earlier, then = subtopics(planted, rng, dict.fromkeys(range(4), 30), n_topics=4)
    _, now = subtopics(planted, rng, dict.fromkeys(range(5), 15), earlier=earlier)
    assert now.pop(4) not in then.values()
    assert now == then


def test_a_renamed_class_keeps_its_names_and_other_texts_get_none_of_them(planted, rng):
    earlier, then = subtopics(planted, rng, {0: 60, 1: 50}, n_topics=2)
    assert subtopics(planted, rng, {0: 60, 1: 50}, "lda", 2, earlier, "b")[1] == then
    assert not subtopics(planted, rng, {2: 60, 3: 50}, "lda", 2, earlier)[0].by_class[0].kept


def test_a_run_can_replace_the_one_that_it_carries_over(command, single):
    single[:400].to_csv("first.csv", index=False)
    single[:480].to_csv("second.csv", index=False)
    options = "model=linear references.size=0 review.size=0 out=run"
    command(f"train data.path=first.csv {options}")
    then = pd.read_csv("run/topics.csv")
    said = command(f"train data.path=second.csv topics.from=run overwrite=true {options}")
    now = pd.read_csv("run/topics.csv")
    both = now.merge(then, on=["class", "name"])
    assert len(both) >= 0.8 * len(then) and len(both) >= (~now["is_new"]).sum() >= 0.8 * len(then)
    assert "keep their names" in said
    assert yaml.safe_load(Path("run/config.yaml").read_text())["topics"]["from"] == "run"
    assert "no checkpoint in nowhere" in command("train topics.from=nowhere", fails=True)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_names_carry_over_from_released_checkpoints(version, example, tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / f"checkpoints/format_{version}/cnn", tmp_path / "run")  # fmt: skip
    model = softnn.load(folder)
    then = set(model.pipeline_.subtopics.table()["name"])
    texts = example["text"][example["label"].map(set(model.classes_).issuperset)][:84]
    assert len(then & set(model.fit_subtopics(texts, earlier=folder)["name"])) >= 0.8 * len(then)


def test_an_earlier_model_needs_subtopics(train, tmp_path):
    model = softnn.SoftClassifier("dictionaries").fit(train["text"][:60], train["label"][:60])
    model.save(tmp_path)
    for earlier in (model, tmp_path, 3):
        with pytest.raises(InputError, match="no sub-topics to carry over"):
            model.fit_subtopics(train["text"], earlier=earlier)
