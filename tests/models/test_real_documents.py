"""Learning from highlights and from sets of codes, on texts whose sentences are known."""

import itertools

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import sparse
from scipy.special import expit

import softnn
from softnn import SoftClassifier
from softnn.models.two_stage.evidence.noisy_or import Bags
from softnn.models.two_stage.sentences.decoding import _GRID, _distribution

NO_TOPIC = 5  # this topic's words stand in the sentences that nobody marks


@pytest.fixture(scope="module")
def write(planted):
    def write(plans, seed=0):
        """Each plan lists the topics of each sentence. Returns texts, highlights, true shares."""
        rng, texts, highlights, shares = np.random.default_rng(seed), [], [], []
        for plan in plans:
            text, spans, own = "", [], np.zeros(NO_TOPIC + 1)
            for topics in plan:
                words = [rng.choice(planted.vocabulary(t)) for t in np.resize(topics, 6)]
                start, text = len(text), f"{text}{' '.join(words).capitalize()}. "
                marked = [t for t in topics if t != NO_TOPIC]
                spans += [{"start": start, "end": len(text) - 1, "label": f"t{t}"} for t in marked]
                own[topics] += 1 / len(topics) / len(plan)
            texts.append(text), highlights.append(spans), shares.append(own)
        return texts, highlights, np.array(shares)

    return write


def plans(n, seed):
    """Topic 4 is rare, and a fifth of the sentences have two topics."""
    rng = np.random.default_rng(seed)

    def sentence():
        if rng.random() < 0.2:
            return rng.permutation(4)[:2].tolist()
        return [rng.choice(6, p=[0.3, 0.2, 0.15, 0.13, 0.02, 0.2])]

    return [[[rng.integers(4)], *(sentence() for _ in range(rng.integers(2, 7)))] for _ in range(n)]


def codes_of(highlights):
    return [sorted({span["label"] for span in spans}) for spans in highlights]


@pytest.fixture(scope="module")
def known(write):
    return write(plans(220, 0))


@pytest.fixture(scope="module")
def fresh(write):
    return write(plans(150, 1), 1)


@pytest.fixture(scope="module")
def from_highlights(known):
    return SoftClassifier(language="en").fit(*known[:2])


@pytest.fixture(scope="module")
def from_codes(known):
    return SoftClassifier(language="en").fit(known[0], codes_of(known[1]))


def topic_error(model, texts, true):
    true = true[:, :NO_TOPIC] / true[:, :NO_TOPIC].sum(axis=1, keepdims=True)
    return np.abs(model.predict_proba(texts) - true).sum(axis=1).mean() / 2


def test_highlights_teach_shares_and_what_has_no_topic(from_highlights, fresh):
    texts, _, true = fresh
    assert topic_error(from_highlights, texts, true) < 0.04
    on_topic = from_highlights.annotate(texts)["on_topic"]
    assert np.abs(on_topic - (1 - true[:, NO_TOPIC])).mean() < 0.02


def test_a_sentence_can_have_two_topics(from_highlights, write):
    rows = from_highlights.explain(write([[[0, 2], [NO_TOPIC], [1]]])[0][0])
    assert list(map(sorted, rows["topics"])) == [["t0", "t2"], [], ["t1"]]


def test_codes_teach_shares_and_a_rare_code_keeps_its_sentences(from_codes, fresh):
    texts, highlights, true = fresh
    assert topic_error(from_codes, texts, true) < 0.1
    named = from_codes.annotate(texts)["topics"].map(sorted)
    assert np.mean([a == b for a, b in zip(named, codes_of(highlights), strict=True)]) > 0.85
    has_rare = true[:, 4] > 0
    assert from_codes.predict_proba(texts)[has_rare, 4].min() > 0.05
    assert from_codes.predict_proba(texts)[~has_rare, 4].max() < 0.05


def test_position_tells_apart_topics_that_share_their_words(write):
    """The first sentence and the last have the same words, and other labels."""

    def labelled(n, seed):
        texts, highlights, _ = write([[[0], [1], [2], [0]]] * n, seed)
        return texts, [[*spans[:-1], spans[-1] | {"label": "end"}] for spans in highlights]

    model = SoftClassifier("linear", language="en").fit(*labelled(60, 0))
    tops = model.sentences(labelled(20, 1)[0]).filter(like="share_").idxmax(axis=1)
    assert tops.tolist() == ["share_t0", "share_t1", "share_t2", "share_end"] * 20


@pytest.mark.parametrize("n_marked, stage", [(4, "codes"), (40, "highlights")])
def test_every_kind_of_label_works_in_one_fit(known, fresh, write, n_marked, stage):
    texts, highlights, _ = known
    singles = write([[[t]] * 2 for t in range(5)] + [[[NO_TOPIC]]])[0]
    labels = [*highlights[:n_marked], *codes_of(highlights[n_marked:180]), *[None] * 40]
    labels += [*(f"t{t}" for t in range(5)), [], "t0"]
    model = SoftClassifier("linear", language="en").fit([*texts, *singles, ""], labels)
    assert model.pipeline_.model.learned_from == stage
    assert topic_error(model, fresh[0], fresh[2]) < 0.1


def test_partial_highlights_do_not_teach_no_topic(known, fresh):
    texts, highlights, _ = known
    some = [spans[:: len(spans) - 1 or 1] for spans in highlights]  # the first and the last
    model = SoftClassifier("linear", language="en", unmarked="unknown").fit(texts, some)
    assert model.annotate(fresh[0])["on_topic"].mean() > 0.95


@pytest.mark.parametrize("kind", ["highlights", "codes"])
@pytest.mark.parametrize("n_rows", [3, 12])
def test_a_handful_of_rows_train(known, kind, n_rows):
    texts, highlights = known[0][:n_rows], known[1][:n_rows]
    labels = highlights if kind == "highlights" else codes_of(highlights)
    model = SoftClassifier(language="en").fit(texts, labels)
    assert_allclose(model.predict_proba([*texts, "", "😀", "zzqx"]).sum(axis=1), 1)


@pytest.mark.parametrize("kind", ["highlights", "codes"])
def test_shuffled_labels_give_the_confidence_of_chance(write, kind):
    rng = np.random.default_rng(0)

    def unrelated(n, seed):
        texts = write([[[t] for t in rng.integers(5, size=3)] for _ in range(n)], seed)[0]
        picks = [rng.permutation(8)[:2].tolist() for _ in texts]
        ends = [{"start": 0, "end": 5}, {"start": 100, "end": 105}]
        spans = [[at | {"label": t} for at, t in zip(ends, own, strict=True)] for own in picks]
        return texts, spans if kind == "highlights" else picks

    model = SoftClassifier("linear", language="en").fit(*unrelated(200, 0))
    assert model.annotate(unrelated(200, 1)[0])["confidence"].mean() == pytest.approx(
        2 / 8, abs=0.1
    )


@pytest.mark.parametrize("name", ["from_highlights", "from_codes"])
def test_answers_ignore_the_batch_and_survive_saving(request, name, fresh, tmp_path):
    model, texts = request.getfixturevalue(name), ["", "😀", *fresh[0][:20], "".join(fresh[0])]
    alone = np.vstack([model.predict_proba([text]) for text in texts])
    assert_allclose(model.predict_proba(texts[::-1]), alone[::-1], atol=1e-4)
    true = fresh[2][:, :NO_TOPIC].mean(axis=0)
    assert_allclose(alone[-1], true / true.sum(), atol=0.06)  # of several sections
    model.save(tmp_path)
    assert_frame_equal(softnn.load(tmp_path).annotate(texts), model.annotate(texts))
    assert len(model.annotate([])) == 0


def test_the_noisy_or_loss_equals_the_plain_formula(rng):
    members, logits = rng.random((6, 9)) < 0.5, rng.normal(size=(9, 3)).astype("f4")
    members[:, 0] = True
    ticks, weights = (rng.random((6, 3)) < 0.5).astype("f4"), rng.random((6, 3), "f4")
    absent = np.array([(1 - expit(logits[row])).prod(axis=0) for row in members])
    bags = Bags(sparse.csr_array(members.astype("f4")), ticks, weights)
    expected = -(weights * np.log(np.where(ticks, 1 - absent, absent))).sum()
    assert bags.loss(torch.from_numpy(logits)).item() == pytest.approx(expected, rel=1e-4)


def test_the_distribution_of_a_share_equals_counting_every_case(rng):
    cells, present = rng.integers(1, _GRID // 5, 5), rng.uniform(0.1, 0.9, 5)
    expected = np.zeros(_GRID + 2)
    for has in map(np.array, itertools.product([False, True], repeat=5)):
        expected[cells @ has] += np.where(has, present, 1 - present).prod()
    assert_allclose(_distribution(cells / _GRID, present, present), expected, atol=1e-6)


def test_a_run_says_which_settings_its_labels_had_no_use_for(known):
    trainer = {"context": {"steps": 3}, "codes": {"sharpness": 1.5}}
    model = SoftClassifier(language="en", model_options={"trainer": trainer})
    model.fit(known[0][:12], codes_of(known[1][:12]))
    (note,) = model.pipeline_.model.extras(None, None).notes
    assert note.startswith("trainer.context had no effect")


@pytest.mark.parametrize("name", ["from_highlights", "from_codes"])
def test_the_totals_of_mixed_texts_cover_the_truth_and_are_not_wide(request, name, fresh):
    totals, true = request.getfixturevalue(name).totals(fresh[0]).sort_index(), fresh[2][:, :-1]
    true = (true / true.sum(axis=1, keepdims=True)).mean(axis=0)
    assert ((totals["low"] <= true) & (true <= totals["high"])).all()
    assert (totals["high"] - totals["low"]).max() < 0.17  # sampling alone gives 0.15
