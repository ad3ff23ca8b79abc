import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

import softnn
from softnn.embeddings import build, graph, pretrained
from softnn.embeddings.options import FileOptions, RelationOptions, WordNetOptions, find_wordnet

CPU = torch.device("cpu")
ANIMALS = ["otters", "badgers", "weasels", "ferrets", "stoats"]
TOOLS = ["hammers", "chisels", "pliers", "spanners", "drills"]
FACTS = [
    f"Some {kind}, such as {a}, {b} and {c}, are common."
    for kind, words in (("animals", ANIMALS), ("tools", TOOLS))
    for a, b, c in (words[:3], words[2:])
]


def pairs_of(*texts, **options):
    return {tuple(row[:3]) for row in softnn.mine_relations(texts, **options).to_numpy()}


@pytest.mark.parametrize(
    "text, word, related",
    [
        ("They grow root vegetables such as carrots, red beets, and turnips.", "vegetables", {"carrots", "beets", "turnips"}),
        ("He plays the violin, cello and other instruments in town.", "instruments", {"violin", "cello"}),
        ("The sonnet is a type of poem that rhymes.", "poem", {"sonnet"}),
    ],
)  # fmt: skip
def test_patterns_find_both_ways_of_a_pair(text, word, related):
    expected = {(word, "hyponym", r) for r in related} | {(r, "hypernym", word) for r in related}
    assert pairs_of(text, None, "") == expected


def test_patterns_come_from_a_file(tmp_path):
    assert ("cougar", "synonym", "puma") in pairs_of("The cougar, also known as the puma, hunts.")
    path = tmp_path / "fr.yaml"
    path.write_text(
        'taxonomy: ["{general} tels que {specifics}"]\narticles: [les]\nconjunctions: [et]\nlanguage: fr'
    )
    assert ("poires", "hypernym", "fruits") in pairs_of(
        "Des fruits tels que les pommes et les poires.", patterns=path
    )
    path.write_text('taxonomy: ["{general} ( {specifics}"]')
    with pytest.raises(softnn.InputError, match="cannot be used"):
        pairs_of("a", patterns=path)


@pytest.mark.parametrize("seed", range(3))
def test_the_walk_is_the_dense_inverse(seed):
    links = sparse.random_array((40, 40), density=0.08, rng=seed, format="csr")
    probabilities = links.toarray() / np.maximum(links.sum(axis=1), 1e-12)[:, None]
    expected = np.linalg.inv(np.eye(40) - 0.75 * probabilities)
    assert_allclose(graph.walk(links, steps=80, least=1e-12).toarray(), expected, atol=1e-5)


@pytest.mark.parametrize("relations", [["hypernym"], ["synonym", "hyponym", "hypernym"]])
def test_relations_teach_words_that_training_never_saw(tmp_path, relations, rng, monkeypatch):
    (tmp_path / "facts.txt").write_text("\n".join(FACTS))
    options = {"corpus": tmp_path / "facts.txt", "relations": relations}
    texts = [
        f"We saw {' and '.join(rng.choice(words[:3], 2))} on day {day}."
        for day in range(20)
        for words in (ANIMALS, TOOLS)
    ]
    model = softnn.SoftClassifier(embedding="relations", embedding_options=options)
    model.fit(texts, ["animal", "tool"] * 20).save(tmp_path / "model")
    monkeypatch.setattr(build, "factorise", None)  # it is cached
    assert "stoats" in build.word_vectors(RelationOptions(**options)).words
    (tmp_path / "facts.txt").unlink()
    assert softnn.load(tmp_path / "model").predict(["Stoats!", "Drills!"]).tolist() == [
        "animal",
        "tool",
    ]


def test_a_run_exports_its_pairs(command):
    pd.DataFrame({"body": FACTS}).to_csv("my facts.csv")
    line = (
        'train model=linear embedding=relations "embedding.corpus=my facts.csv" embedding.text=body'
    )
    command(f"{line} model.context=false references.size=0 out=out")
    assert len(pd.read_csv("out/relations.csv").query("word == 'tools'")) == 5
    assert "embedding.corpus is missing" in command("train embedding=relations", fails=True)
    assert "embedding=pretrained" in command("train embedding.name=x", fails=True)


@pytest.mark.parametrize("name", ["glove.txt", "w2v.vec", "w2v.bin.gz", "fasttext.bin"])
def test_files_of_vectors(tmp_path, name):
    from gensim.models import FastText
    from gensim.models.fasttext import save_facebook_model

    model, path = FastText([ANIMALS, TOOLS], vector_size=8, min_count=1, bucket=50), tmp_path / name
    if name == "fasttext.bin":
        save_facebook_model(model, str(path))
    else:
        model.wv.save_word2vec_format(path, binary=".bin" in name, write_header="w2v" in name)
    words, vectors = build.word_vectors(FileOptions(path=path))
    assert_allclose(vectors[words.index("drills")], model.wv["drills"], atol=1e-4)
    path.write_text("these are not\nvectors at all\n")
    with pytest.raises(softnn.InputError, match="not a file of word vectors"):
        build.word_vectors(FileOptions(path=path))


@pytest.mark.parametrize("method", ["word2vec", "fasttext"])
def test_gensim_trains_on_the_users_texts(train, held_out, method):
    options = {"method": method, "dimensions": 16}
    model = softnn.SoftClassifier(embedding_options=options).fit(train["text"], train["label"])
    assert model.score(held_out["text"], held_out["label"]) > 0.88


def test_wordnet(train):
    try:
        find_wordnet()
    except softnn.InputError as error:
        pytest.skip(str(error))
    words, vectors = build.word_vectors(WordNetOptions(dimensions=32))
    car, automobile, tulip = vectors[[words.index(w) for w in ("car", "automobile", "tulip")]]
    assert car @ automobile > car @ tulip + 0.3
    model = softnn.SoftClassifier("dictionaries", model_options={"nouns_only": True})
    kept = set().union(*model.fit(train["text"], train["label"]).dictionaries_.values())
    assert "courier" in kept
    assert not kept & {"arrived", "delivered"}


def test_the_encoder_agrees_with_its_library_and_encodes_a_sentence_once(
    tiny_encoder, held_out, monkeypatch
):
    from sentence_transformers import SentenceTransformer

    sentences = softnn.Corpus.from_texts(held_out["text"]).sentence_texts()
    expected = SentenceTransformer(tiny_encoder).encode(sentences, normalize_embeddings=True)
    encoder, asked = pretrained.named_encoder.__wrapped__(tiny_encoder, CPU), []
    run = encoder._run
    monkeypatch.setattr(encoder, "_run", lambda some: asked.extend(some) or run(some))
    assert (
        np.median((encoder.encode(sentences * 2)[: len(sentences)] * expected).sum(axis=1)) > 0.999
    )
    encoder.encode(sentences[::-1])
    assert len(asked) == len(set(sentences))


def test_a_checkpoint_holds_its_encoder_and_builds_no_class_that_it_names(
    tiny_encoder, train, held_out, tmp_path
):
    shutil.copytree(tiny_encoder, tmp_path / "source")
    model = softnn.SoftClassifier(
        embedding="pretrained", embedding_options={"name": tmp_path / "source"}
    )
    for _ in range(2):
        model.fit(train["text"][:150], train["label"][:150]).save(tmp_path / "model")
    shutil.rmtree(tmp_path / "source")
    loaded, texts = softnn.load(tmp_path / "model"), [*held_out["text"], "", "🙂"]
    assert_allclose(loaded.predict_proba(texts[::-1])[::-1], model.predict_proba(texts), atol=1e-3)
    assert loaded.score(held_out["text"], held_out["label"]) > 0.85
    assert loaded.annotate(["zzqx"])["confidence"][0] == 0
    listed = Path(tmp_path, "model/encoder/modules.json")
    listed.write_text(
        json.dumps([module | {"type": "os.system"} for module in json.loads(listed.read_text())])
    )
    with pytest.raises(softnn.CheckpointError, match="never saves"):
        softnn.load(tmp_path / "model")


def test_a_real_encoder_knows_what_a_few_rows_do_not(hub, train, held_out):
    hub(pretrained.ENGLISH)
    few = train.groupby("label").head(4)
    scores = [
        softnn.SoftClassifier("linear", embedding=kind)
        .fit(few["text"], few["label"])
        .score(held_out["text"], held_out["label"])
        for kind in ("corpus", "pretrained")
    ]
    assert scores[1] > scores[0] + 0.05


def test_labels_that_are_true_of_the_same_words_are_all_named(planted, rng):
    kinds = rng.integers(4, size=400)
    texts = [planted.text(kind, rng) for kind in kinds]
    labels = [
        [["grain", "wheat", "export"], ["grain", "corn"], ["grain"], ["oil"]][kind]
        for kind in kinds
    ]
    named = (
        softnn.SoftClassifier("linear")
        .fit(texts[:300], labels[:300])
        .annotate(texts[300:])["topics"]
    )
    assert np.mean([set(a) == set(b) for a, b in zip(named, labels[300:], strict=True)]) > 0.95
    wrong, binary = named[::-1].reset_index(drop=True), MultiLabelBinarizer().fit(labels)
    expected = [
        f1_score(*map(binary.transform, (labels[300:], wrong)), average=a)
        for a in ("micro", "macro")
    ]
    found = softnn.score(labels[300:], wrong)
    assert [found["mention_micro_f1"], found["mention_macro_f1"]] == pytest.approx(expected)
