import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import softnn

TRAIN = "train data.path=a.csv model=linear model.context=false references.size=0 out=out"


def run(command, texts, labels):
    pd.DataFrame({"text": texts, "label": labels}).to_csv("a.csv", index=False)
    said = command(TRAIN)
    return said, pd.read_csv("out/topics.csv"), json.loads(Path("out/metrics.json").read_text())


@pytest.mark.parametrize("copies", [1, 2])
def test_words_that_meet_by_chance_score_as_on_fresh_texts(command, planted, rng, copies):
    words = [word for topic in range(25) for word in planted.vocabulary(topic)]
    texts = [" ".join(rng.choice(words, 25)) for _ in range(400)]
    own, fresh = texts[:300] * copies, texts[300:]
    said, topics, metrics = run(command, own, list("ab" * 150) * copies)
    shown = topics["words"].str.split("; ")
    expected, flattered = (softnn.npmi(shown, reference).mean() for reference in (fresh, own))
    assert flattered > expected + 0.05
    assert metrics["topics"]["npmi"] == pytest.approx(expected, abs=0.02)
    assert "100 held-out texts" in said
    assert topics["size"].sum() == pytest.approx(len(own), rel=0.1)


def test_words_that_belong_together_score_well(command, planted, rng):
    themes = np.arange(240) % 8
    _, topics, _ = run(command, [planted.text(t, rng) for t in themes], themes % 2)
    assert topics["npmi"].min() > 0.4


def test_a_few_texts_get_sub_topics_and_no_score(command, planted, rng):
    said, topics, _ = run(command, [planted.text(t % 2, rng) for t in range(30)], list("ab" * 15))
    assert "too few" in said
    assert "nan" not in said
    assert len(topics) and topics["npmi"].isna().all()
