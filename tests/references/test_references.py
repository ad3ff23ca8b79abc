from collections import Counter

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from softnn import InputError, generate_references
from softnn.evaluation.groups import source_groups

LABELS = list("abcde")


@pytest.fixture(scope="module")
def tagged():
    """Each word of a sentence tells its label, its document and its place."""
    rng, rows = np.random.default_rng(0), []
    for doc in range(400):
        label = LABELS[doc % 5]
        sentences = [
            f"{label}_{doc}_{place}_word " * rng.integers(1, 9)
            for place in range(rng.integers(2, 20))
        ]
        rows.append((". ".join(map(str.strip, sentences)) + ".", label))
    return pd.DataFrame(rows, columns=["text", "label"])


def generate(tagged, **options):
    return generate_references(tagged["text"], tagged["label"], language="en", **options)


def origins(text):
    tags = [sentence.split()[0].split("_") for sentence in text.split(".")[:-1]]
    return [(label, int(doc), int(place)) for label, doc, place, _ in tags]


@pytest.mark.parametrize("kind", ["sentences", "passages", "paper"])
def test_realised_shares_and_sources_equal_a_count(tagged, kind):
    table = generate(tagged, size=200, kind=kind, truth="realised")
    assert list(table.columns) == ["id", "text", "sources", *(f"share_{name}" for name in LABELS)]
    for row in table.itertuples(index=False):
        counts = Counter(word[0] for word in row.text.split())
        assert_allclose(row[3:], [counts[name] / counts.total() for name in LABELS])
        assert row.sources == sorted({doc for _, doc, _ in origins(row.text)})


def test_a_passage_is_consecutive_sentences_of_one_text(tagged):
    for text in generate(tagged, size=200, kind="passages")["text"]:
        table = pd.DataFrame(origins(text), columns=["label", "doc", "place"])
        for _, run in table.groupby("label"):
            assert run["doc"].nunique() == 1
            assert (np.diff(run["place"]) == 1).all()
            assert (np.diff(run.index) == 1).all()


def test_topics_are_few_and_drawn_evenly(tagged):
    present = generate(tagged, size=3000, max_topics=2).filter(like="share_") > 0
    assert_allclose(np.bincount(present.sum(axis=1)) / 3000, [0, 0.5, 0.5], atol=0.04)
    assert_allclose(present.mean(), 0.3, atol=0.04)


def test_drawn_proportions_follow_the_dirichlet(tagged):
    drawn = generate(tagged, size=4000, topics=["A", "b"], truth="drawn", concentration=5)[
        "share_a"
    ]
    assert stats.kstest(drawn[(drawn > 0) & (drawn < 1)], stats.beta(5, 5).cdf).pvalue > 0.01


def test_the_papers_method(tagged):
    table = generate(tagged, size=3000, kind="paper", topics=LABELS[:3])
    assert stats.kstest(table["share_b"], stats.beta(1, 2).cdf).pvalue > 0.01
    phrases = table["text"].map(origins)
    real = tagged[tagged["label"] <= "c"]["text"].str.count(r"\.")
    assert stats.ks_2samp(phrases.map(len), real).pvalue > 0.01
    for found, shares in zip(phrases, table.filter(like="share_").values, strict=True):
        labels = [label for label, _, _ in found]
        assert labels == sorted(labels)
        assert_allclose([labels.count(name) for name in "abc"], shares * len(labels), atol=1)


def test_sets_of_sources_are_disjoint(tagged):
    sources = generate(tagged, size=2000)["sources"].tolist()
    assert len(set(source_groups(sources))) == 8
    assert (
        source_groups(["; ".join(map(str, row)) for row in sources]) == source_groups(sources)
    ).all()


def test_a_seed_fixes_the_result(tagged):
    assert generate(tagged, size=20).equals(generate(tagged, size=20))
    assert not generate(tagged, size=20).equals(generate(tagged, size=20, random_state=1))


def test_texts_with_several_labels_or_none_are_no_source():
    table = generate_references(
        ["one", "two", "both", "none", ""], ["a", "b", ["a", "b"], None, "a"], size=30
    )
    assert set(table["sources"].sum()) == {0, 1}


@pytest.mark.parametrize(
    "options, message",
    [
        ({"kind": "passage"}, "Did you mean passages"),
        ({"size": 10**7}, "1,000,000"),
        ({"topics": ["a", "z"]}, "No text has the label 'z'"),
        ({"topics": ["a"]}, "two labels or more"),
        ({"concentration": 0}, "above 0"),
    ],
)
def test_bad_options(tagged, options, message):
    with pytest.raises(InputError, match=message):
        generate(tagged, **options)
