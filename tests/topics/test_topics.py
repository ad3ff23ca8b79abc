import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import softnn
from softnn import InputError, discover_topics
from softnn.topics import methods
from softnn.topics.coherence import diversity

METHODS = ["clusters", "lda", "plsa", "lsa"]


@pytest.mark.parametrize("method", METHODS)
def test_planted_topics_are_found_inside_their_classes(planted, rng, method):
    topics = np.repeat(range(6), [80, 50, 30] * 2)
    texts = [planted.text(topic, rng) for topic in topics]
    table = discover_topics(
        texts, np.where(topics < 3, "a", "b"), method=method, n_topics=3, language="en"
    )
    assert list(table.columns) == ["class", "topic", "name", "size", "words"]
    assert table["class"].tolist() == list("aaabbb")
    assert_allclose(table["size"], [80, 50, 30] * 2, atol=2)
    for topic, words in enumerate(table["words"]):
        assert len(set(words) & set(planted.vocabulary(topic))) == 10


@pytest.mark.parametrize("priors", [(0.1, 0.05, 1.0), (1e-6, 1e-6, 0.0)], ids=["lda", "plsa"])
def test_the_loop_equals_a_plain_one(rng, priors):
    counts = sparse.csr_array(rng.poisson(0.7, (12, 9)).astype(np.float32))
    start, (alpha, beta, leave_out) = rng.dirichlet(np.ones(3), 12), priors
    padded = np.pad(start, ((0, 0), (0, 13))).astype(np.float32)
    found = methods._sweep(counts.indptr, counts.indices, counts.data, padded, 9, 3, *priors)

    dense, beliefs = counts.toarray()[..., None], start[:, None].repeat(9, axis=1)
    for _ in range(methods._SWEEPS):
        for doc in range(12):
            tokens, own = dense * beliefs, leave_out * np.minimum(dense[doc], 1) * beliefs[doc]
            new = (
                (tokens.sum(0) - own + beta)
                * (tokens[doc].sum(0) - own + alpha)
                / (tokens.sum((0, 1)) + 9 * beta)
            )
            beliefs[doc] = new / new.sum(1, keepdims=True)
    assert_allclose(found[:, :3], (dense * beliefs).sum(0), atol=0.02)


@pytest.mark.parametrize("method", METHODS)
def test_words_are_readable_and_spelt_as_in_the_class(single, method):
    texts = single["text"] + " XXXX 2024 on XX/XX/XXXX, ref A12."
    table = discover_topics(texts, single["label"], method=method)
    for label, topics in table.groupby("class"):
        spelt = set(
            re.findall(r"[^\W\d_]{3,}", " ".join(single["text"][single["label"] == label]).lower())
        )
        assert all(
            len(set(words)) == 10 and set(words) <= spelt | {"ref"} for words in topics["words"]
        )
        assert topics["name"].is_unique
        assert diversity(topics["words"]) >= 0.75
        assert topics["size"].sum() == pytest.approx((single["label"] == label).sum(), abs=0.1)


def test_a_form_letter_counts_once_but_keeps_its_size(planted, rng):
    texts = [planted.text(topic, rng) for topic in np.arange(120) % 2]
    letter = f"{planted.text(2, rng, 8)} {texts[0]}"
    table = discover_topics(
        texts + [f"{letter} Case {n}." for n in range(500)], None, n_topics=2, language="en"
    )
    assert not set(table["words"].sum()) & set(planted.vocabulary(2))
    assert table["size"].sum() == pytest.approx(620, abs=0.1)


def test_weights_choose_the_texts(planted, rng):
    topics = np.arange(90) % 3
    table = discover_topics(
        [planted.text(t, rng) for t in topics], None, weights=(topics == 1) / 2, language="en"
    )
    assert set(table["words"].sum()) <= set(planted.vocabulary(1))
    assert table["size"].sum() == pytest.approx(15, abs=0.1)


@pytest.mark.parametrize("method", METHODS)
def test_a_count_is_honoured_from_100_texts_and_small_classes_are_named(example, method):
    classes = ["big"] * 100 + ["small"] * 30 + ["one"] + ["blank"]
    with pytest.warns(UserWarning, match=r"blank .* one .* small \(texts: 30\)"):
        table = discover_topics([*example["text"][:131], "12"], classes, method=method, n_topics=50)
    assert table["class"].value_counts().to_dict() == {"big": 50, "small": 10, "one": 1}


def test_any_number_of_threads_gives_the_same_topics(single, monkeypatch):
    found = []
    for count in ("1", "3"):
        monkeypatch.setenv("OMP_NUM_THREADS", count)
        found.append(discover_topics(single["text"], single["label"]))
    assert found[0].equals(found[1])


def test_the_other_half_of_a_text_stays_out_and_new_texts_get_a_subtopic(planted, rng, tmp_path):
    def words(*topics):
        return {word for topic in topics for word in planted.vocabulary(topic)}

    topics = np.arange(120) % 4
    model = softnn.SoftClassifier("linear", language="en")
    model.fit([planted.text(topic, rng) for topic in topics], np.where(topics < 2, "a", "b"))
    mixed = [
        f"{planted.text(n % 2, rng, 4)} {planted.text(2 + n // 2 % 2, rng, 2)}" for n in range(120)
    ]
    table = model.fit_subtopics(mixed, n_topics=2)
    for label, own in (("a", words(0, 1)), ("b", words(2, 3))):
        rows = table[table["class"] == label]
        assert set(rows["words"].sum()) <= own
        assert set(re.findall(r"\w+", " ".join(rows["sentences"].sum()).lower())) <= own

    model.save(tmp_path)
    names = softnn.load(tmp_path).annotate(
        [*(planted.text(t, rng) for t in range(4)), ""], subtopics=True
    )["subtopic"]
    assert all(set(names[topic].split()) <= words(topic) for topic in range(4))
    assert names.isna()[4]
    assert model.annotate(mixed, subtopics=True).equals(
        softnn.load(tmp_path).annotate(mixed, subtopics=True)
    )


@pytest.mark.parametrize(
    "options, message",
    [
        ({"method": "nmf"}, "lda, lsa, plsa"),
        ({"n_topics": 0}, "from 1 to 200"),
        ({"weights": [1]}, "2 numbers"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        discover_topics(["one text", "another"], ["a", "b"], **options)
