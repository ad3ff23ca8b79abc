"""Real documents whose sentences people labelled: from highlights, code sets and names alone."""

import os
from functools import cache

import numpy as np
import pandas as pd

import softnn
from benchmarks import real_peers
from benchmarks.common import peer_encoder, show
from benchmarks.real_data import LANGUAGES, NO_TOPIC, Documents, splits
from softnn.embeddings.pretrained import ENGLISH, MULTILINGUAL

ONLY_CODES = ("nhs_fft", "anes_issues")
TUNING = bool(os.environ.get("SOFTNN_TUNING"))  # a fold of each training split, not the test split
RATIO = "÷ best peer"


def split(name: str) -> tuple[Documents, Documents]:
    return next(splits(name, TUNING))


@cache
def encoder(language: str) -> real_peers.Encode:
    model, known = peer_encoder(ENGLISH if language == "en" else MULTILINGUAL), {}

    def encode(texts: list[str]) -> np.ndarray:
        if new := list({*texts} - known.keys()):
            known.update(zip(new, model.encode(new, normalize_embeddings=True), strict=True))
        return np.array([known[text] for text in texts])

    return encode


def shares_of(answers: pd.DataFrame, with_no_topic: bool) -> pd.DataFrame:
    shares = answers.filter(regex="^share_").rename(columns=lambda name: name[len("share_") :])
    on_topic = answers["on_topic"] if with_no_topic else pd.Series(1.0, answers.index)
    return shares.mul(on_topic, axis=0).assign(**{NO_TOPIC: 1 - on_topic})


@cache
def peer_error(name: str, kind: str, with_encoder: bool) -> float:
    """With the encoder, the peers that have none still count."""
    train, test = split(name)
    peers = real_peers.from_highlights if kind == "highlights" else real_peers.from_codes
    found = peers(train, test, encoder(train.language) if with_encoder else None)
    least = min(test.error(shares, kind == "codes") for shares in found.values())
    return min(least, peer_error(name, kind, False)) if with_encoder else least


@cache
def fitted(name: str, kind: str, embedding: str, model: str) -> softnn.SoftClassifier:
    train, _ = split(name)
    classifier = softnn.SoftClassifier(model, embedding=embedding, language=train.language)
    return classifier.fit(train.texts, getattr(train, kind))


def error(name: str, kind: str, embedding: str, model: str = "cnn") -> float:
    _, test = split(name)
    answers = fitted(name, kind, embedding, model).annotate(test.texts)
    return test.error(shares_of(answers, kind != "codes"), kind == "codes")


def with_mean(rows: dict[str, dict[str, float]]) -> pd.DataFrame:
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    return table.rename(lambda name: name.removeprefix("semeval2016_"))


def share_errors(embedding: str) -> None:
    rows: dict[str, dict[str, float]] = {name: {} for name in LANGUAGES}
    for name, row in rows.items():
        for kind in ("highlights", "codes"):
            ours, peer = error(name, kind, embedding), peer_error(name, kind, embedding != "corpus")
            row |= {f"{kind}: peer": peer, f"{kind}: softnn": ours, f"{kind} {RATIO}": ours / peer}
    show(f"Share error, embedding={embedding}", with_mean(rows))


def mentions() -> None:
    rows = {}
    for name in (*LANGUAGES, *ONLY_CODES):
        (train, test), model = split(name), fitted(name, "codes", "corpus", "cnn")
        totals = model.totals(read := model.read(test.texts)).set_index("topic")
        ours = test.mention_scores(model.annotate(read)["topics"].tolist(), totals["mentioned"])
        peer = test.mention_scores(real_peers.mentions(train, test))
        true = pd.Series(test.codes).explode().value_counts().reindex(totals.index, fill_value=0)
        rows[name] = {
            "micro-F1": ours["micro-F1"],
            "1 − micro-F1 ÷ SVM's": (1 - ours["micro-F1"]) / (1 - peer["micro-F1"]),
            "macro-F1 less SVM's": ours["macro-F1"] - peer["macro-F1"],
            "error of the totals ÷ SVM's": ours["totals"] / peer["totals"],
            "intervals that cover": (true / len(test.texts))
            .between(totals["mentioned_low"], totals["mentioned_high"])
            .mean(),
        }
    show("Mentions, from code sets", with_mean(rows))


def names_alone() -> None:
    """Of labels such as FOOD#QUALITY, only FOOD. Cosine gets the better of two spellings."""
    rows = {}
    for name, language in LANGUAGES.items():
        train, test = (documents.with_short_names() for documents in split(name))
        names = sorted({code for codes in train.codes for code in codes})
        spellings = names, [name.replace("_", " ").lower() for name in names]
        found = (real_peers.from_names(one, test, encoder(language)) for one in spellings)
        peer = min(test.error(shares.set_axis(names, axis=1), True) for shares in found)
        rows[name] = {"sentence cosine": peer}
        for embedding in ("pretrained", "distilled"):
            options = {"descriptions": names, "language": language, "embedding": embedding}
            model = softnn.SoftClassifier("descriptions", **options).fit(train.texts)
            ours = test.error(shares_of(model.annotate(test.texts), False), True)
            rows[name] |= {embedding: ours, f"{embedding} ÷ cosine": ours / peer}
    show("Share error from names alone", with_mean(rows))


def main() -> None:
    share_errors("corpus")
    mentions()
