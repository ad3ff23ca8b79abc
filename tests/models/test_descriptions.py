"""Starting with no labels: descriptions, doubt, non-answers and corrections."""

import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import softnn
from softnn.core import extras
from softnn.data.entries import read_descriptions
from softnn.embeddings.pretrained import ENGLISH, MULTILINGUAL
from softnn.metrics.coverage import precision_curve, threshold_for
from softnn.text.non_answers import non_answers

QUICK = "model=linear model.context=false references.size=0 topics=none"
# Model-written, like every text in this file.
FRENCH = {
    "livraison": (
        ["Le colis", "Ma commande", "Le paquet", "Le carton", "Mon envoi"],
        ["est arrivé avec une semaine de retard", "a été perdu par le transporteur", "a été déposé chez le voisin", "n'a jamais été livré"],
    ),
    "facturation": (
        ["La facture", "Le prélèvement", "Le montant débité", "Mon paiement", "Le tarif appliqué"],
        ["est trop élevé ce mois-ci", "a été compté deux fois", "comporte des frais cachés", "ne correspond pas au prix annoncé"],
    ),
    "site internet": (
        ["L'application", "Le site", "La page d'accueil", "Le moteur de recherche", "L'espace client"],
        ["plante sur mon téléphone", "affiche un message d'erreur", "refuse mon mot de passe", "met trop de temps à charger"],
    ),
}  # fmt: skip
NOTHINGS = "RAS|R.A.S.|merci|Merci beaucoup !|n/a|Rien à signaler|rien de particulier, merci|Non rien|Pas de remarque particulière|aucun commentaire|-|Je ne sais pas|Merci pour tout|néant"
FOREIGN = [
    "The goalkeeper saved a penalty in the second half of the cup final.",
    "Photosynthesis turns sunlight, water and carbon dioxide into sugar.",
    "Parliament debated the budget for the navy until midnight.",
    "Knead the dough, then leave it to rise in a warm kitchen.",
    "The violinist played a sonata by candlelight in the cathedral.",
    "Glaciers carved these valleys during the last ice age.",
    "The senator's campaign raised millions before the election.",
    "Telescopes found a planet that orbits two distant stars.",
    "Wolves hunt elk in packs through the northern forest.",
    "The emperor's army crossed the river and besieged the capital.",
]


@pytest.fixture(scope="module")
def french():
    rng = np.random.default_rng(0)
    endings = ["", ", c'est pénible", " depuis lundi", ", encore une fois", " malheureusement"]
    rows = [
        (f"{a} {b}{rng.choice(endings)}.", label)
        for label, (subjects, rests) in FRENCH.items()
        for a in subjects
        for b in rests
        for _ in range(2)
    ]
    rows += [(text, "RAS") for text in rng.choice(NOTHINGS.split("|"), 52)]
    return pd.DataFrame(rows, columns=["text", "label"]).sample(
        frac=1, random_state=0, ignore_index=True
    )


def test_descriptions_as_people_type_them(tmp_path):
    path = tmp_path / "labels.yaml"
    path.write_bytes(
        "no:\r\n\t- refusé: deux fois\r\n\t- 007\r\ncafé: un texte, très long\r\nnull:\r\n".encode(
            "utf-16"
        )
    )
    assert read_descriptions(path) == {
        "no": ["refusé: deux fois", "007"],
        "café": ["un texte, très long"],
        "null": [],
    }
    path.write_text("- billing\n- delivery: late\n")
    assert read_descriptions(path) == {"billing": [], "delivery": ["late"]}
    for text, message in [
        ("a: x\nb: y\na: z", "line 3"),
        ("a: x\nA : y", "twice"),
        ("a: x", "2 to"),
        ("a: [", "cannot be read"),
    ]:
        path.write_text(text)
        with pytest.raises(softnn.InputError, match=message):
            read_descriptions(path)


def test_unlabelled_texts_improve_on_cosine_matching(hub, single, tmp_path):
    hub(ENGLISH)
    from sentence_transformers import SentenceTransformer

    names, encoder = sorted(set(single["label"])), SentenceTransformer(ENGLISH)
    train, test = single[:300], single[300:]
    cosines = encoder.encode(test["text"].tolist()) @ encoder.encode(names).T
    cosine_errors = (np.array(names)[cosines.argmax(axis=1)] != test["label"]).mean()
    model = softnn.SoftClassifier("descriptions", descriptions=names).fit(train["text"])
    assert 1 - model.score(test["text"], test["label"]) < 0.8 * cosine_errors
    alone = softnn.SoftClassifier("descriptions", descriptions=names).fit([])
    assert alone.predict(["My parcel never came."])[0] == "delivery"


def test_french_with_non_answers(hub, french):
    hub(MULTILINGUAL)
    model = softnn.SoftClassifier("descriptions", descriptions=list(FRENCH)).fit(french["text"])
    answers, is_nothing = model.annotate(french["text"]), french["label"] == "RAS"
    assert ((answers["status"] == "no_topic") == is_nothing).all()
    assert (answers["predicted"] == french["label"])[~is_nothing].mean() > 0.85
    assert model.totals(french["text"])["share"].tolist() == pytest.approx([1 / 3] * 3, abs=0.1)


def test_descriptions_labels_and_unlabelled_rows_work_together(
    tiny_encoder, train, held_out, tmp_path
):
    described = {
        "Billing": ["my card was charged twice on the invoice"],
        "delivery": "the courier lost the parcel",
    }
    model = softnn.SoftClassifier(
        "descriptions",
        descriptions=described,
        embedding_options={"name": tiny_encoder},
        precision=0.8,
    )
    model.fit(train["text"], train["label"].where(train.index < 60)).save(tmp_path)
    assert model.classes_[:2].tolist() == ["Billing", "delivery"]
    assert len(model.pipeline_.held_out) == 60  # a guessed label is never taken for the truth
    assert (
        pd.Series(softnn.load(tmp_path).predict(held_out["text"])).str.lower() == held_out["label"]
    ).mean() > 0.7
    assert "charged twice" not in (tmp_path / "model.json").read_text()


def test_a_missing_extra_is_named(command, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    assert '".[pretrained]"' in command("train model=descriptions", fails=True)


def test_stock_non_answers_and_what_only_looks_like_one():
    real = [
        "No one came",
        "Nothing works",
        "Rien ne marche",
        "Merci pour la livraison",
        "No refund",
        "Pas bien",
        "Not at all ok",
    ]
    assert non_answers(
        softnn.Corpus.from_texts([*NOTHINGS.split("|"), "Nothing to report, thanks"])
    ).all()
    assert not non_answers(softnn.Corpus.from_texts(real)).any()


def test_the_users_own_labels_for_non_answers(command, french):
    own = [
        "Voir plus haut",
        "Même réponse que plus haut",
        "voir ma réponse plus haut",
        "Même chose",
    ]
    pd.concat([french, pd.DataFrame({"text": own * 5, "label": "Sans objet"})]).to_csv("a.csv")
    said = command('train data.path=a.csv model=linear "data.no_topic=[RAS,sans objet]" out=out')
    assert "72 about nothing" in said
    model = softnn.load("out")
    assert model.classes_.tolist() == sorted(FRENCH)
    assert model.annotate(["Voir la réponse plus haut", "Le colis est perdu"])[
        "status"
    ].tolist() == ["no_topic", "ok"]
    assert set(pd.read_csv("out/topics.csv")["class"]) == set(FRENCH)
    assert "no label" in command(
        "train data.path=a.csv model=linear data.no_topic=rien", fails=True
    )


def test_texts_from_elsewhere_are_uncertain(any_model, held_out):
    assert (any_model.annotate(FOREIGN)["predicted"] == "Uncertain").mean() >= 0.8
    if any_model.model in ("cnn", "linear"):
        assert (any_model.annotate(held_out["text"])["status"] == "ok").mean() > 0.9


def test_a_class_that_was_held_out_is_uncertain_far_more_often(train, held_out):
    known = train[train["label"] != "website"]
    answers = (
        softnn.SoftClassifier("linear")
        .fit(known["text"], known["label"])
        .annotate(held_out["text"])
    )
    rates = (answers["status"] == "uncertain").groupby(held_out["label"] == "website").mean()
    assert rates[True] > 0.3 > 3 * rates[False]


def test_a_wanted_precision_holds_on_unseen_rows(rng):
    confidence = rng.random(40_000).round(2)
    right = rng.random(40_000) < confidence
    for threshold, coverage, precision in precision_curve(confidence[:50], right[:50]).to_numpy():
        kept = confidence[:50] >= threshold
        assert (coverage, precision) == pytest.approx((kept.mean(), right[:50][kept].mean()))
    thresholds = [
        threshold_for(0.8, *pair)
        for pair in zip(confidence.reshape(-1, 200), right.reshape(-1, 200), strict=True)
    ]
    reached = [right[confidence >= threshold].mean() for threshold in thresholds]
    assert np.mean(np.array(reached) >= 0.77) > 0.95
    assert np.median(reached) < 0.88


def test_a_run_shows_precision_against_coverage(command):
    assert "threshold  coverage  precision" in command(
        f"train {QUICK} uncertain.precision=0.97 out=a"
    )
    threshold = json.loads(Path("a/metrics.json").read_text())["uncertain"]["threshold"]
    answers = pd.read_csv("a/shares.csv")
    assert ((answers["status"] == "ok") == (answers["confidence"] >= threshold)).all()
    assert "between 0 and 1" in command("train uncertain.precision=90", fails=True)
    assert "labelled rows" in command(
        "train model=clusters data.label=null uncertain.precision=0.9", fails=True
    )


def fill(path, truth):
    book = openpyxl.load_workbook(path)
    for label, _, text, *_ in book.active.iter_rows(min_row=2):
        label.value = truth[text.value].upper()
    book.save(path)


def test_corrections_go_round(command, single):
    table = single[:300].assign(label=single["label"].where(single.index < 12))
    table.loc[20:, "text"] = "=" + table["text"]
    table.to_csv("a.csv", index=False)
    truth = dict(zip(table["text"], single["label"], strict=False))
    command(f"train data.path=a.csv {QUICK} review.size=40 out=one")
    sheet = openpyxl.load_workbook("one/review.xlsx").active
    assert sheet.data_validations.dataValidation[0].sqref == "A2:A41"
    assert {cell.value for cell in sheet["A"][1:]} == {None}
    assert {cell.data_type for cell in sheet["C"]} == {"s"}
    assert len({truth[cell.value] for cell in sheet["C"][1:]}) == 6
    assert "no corrections" in command(
        f"train data.path=a.csv {QUICK} data.corrections=one/review.xlsx", fails=True
    )

    fill("one/review.xlsx", truth)
    assert "your changes to review.xlsx" in command(
        f"train {QUICK} out=one overwrite=true", fails=True
    )
    table[::-1][5:].to_csv("a.csv", index=False)  # sorted anew, and some rows are gone
    line = f"train data.path=a.csv {QUICK} review.size=40"
    assert "40 corrections were read" in command(f"{line} data.corrections=one/review.xlsx out=two")
    fill("two/review.xlsx", truth)
    assert "80 corrections were read" in command(
        f"{line} data.corrections=two/review.xlsx out=three"
    )
    test = single[300:]
    scores = [
        (
            pd.Series(softnn.load(run).predict(test["text"])).str.lower()
            == test["label"].to_numpy()
        ).mean()
        for run in ("one", "three")
    ]
    assert scores[1] > max(scores[0] + 0.1, 0.8)
    assert len(pd.read_csv("three/shares.csv")) == 295


def test_wrong_labels_are_found_by_a_model_that_did_not_see_them(single):
    labels = single["label"].copy()
    wrong = labels.index[labels == "billing"][:8]
    labels[wrong] = "website"
    found = (
        softnn.SoftClassifier("linear").fit(single["text"], labels).review(single["text"], labels)
    )
    assert len(set(wrong) & set(found["row"][:15])) >= 6
