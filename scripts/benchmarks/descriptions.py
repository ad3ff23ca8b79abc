"""From label names to a model: against plain cosine, with corrections, with a wanted precision."""

from functools import cache

import numpy as np
import pandas as pd

import softnn
from benchmarks.common import ENCODER, corpus, peer_encoder, show

NEWSGROUPS = {
    "alt.atheism": ("atheism", "religion"),
    "comp.graphics": ("computer graphics", "computers"),
    "comp.os.ms-windows.misc": ("Microsoft Windows", "computers"),
    "comp.sys.ibm.pc.hardware": ("IBM PC hardware", "computers"),
    "comp.sys.mac.hardware": ("Mac hardware", "computers"),
    "comp.windows.x": ("X Window System", "computers"),
    "misc.forsale": ("for sale", None),
    "rec.autos": ("cars", "vehicles"),
    "rec.motorcycles": ("motorcycles", "vehicles"),
    "rec.sport.baseball": ("baseball", "sports"),
    "rec.sport.hockey": ("hockey", "sports"),
    "sci.crypt": ("cryptography", None),
    "sci.electronics": ("electronics", None),
    "sci.med": ("medicine", None),
    "sci.space": ("space", None),
    "soc.religion.christian": ("Christianity", "religion"),
    "talk.politics.guns": ("gun politics", "politics"),
    "talk.politics.mideast": ("Middle East politics", "politics"),
    "talk.politics.misc": ("politics", "politics"),
    "talk.religion.misc": ("religion", "religion"),
}
CFPB_BROAD = ("Credit reporting", "Checking or savings account", "Mortgage", "Student loan")


def task(name: str, split: str) -> pd.DataFrame:
    table = corpus(name.split()[0], split)
    if name.startswith("20"):
        names = {key: pair["broad" in name] for key, pair in NEWSGROUPS.items()}
        return table.assign(label=table["label"].map(names)).dropna(subset="label")
    return table[table["label"].isin(CFPB_BROAD)] if "broad" in name else table


def fit(train: pd.DataFrame, rows: np.ndarray, **options: float) -> softnn.SoftClassifier:
    """With the true labels of `rows`, and only the names for the rest."""
    labels = train["label"].where(np.isin(np.arange(len(train)), rows))
    names, encoder = sorted(set(train["label"])), {"name": ENCODER}
    model = softnn.SoftClassifier(
        "descriptions", descriptions=names, embedding_options=encoder, **options
    )
    return model.fit(train["text"], labels if len(rows) else None)


@cache
def _vectors(name: str) -> pd.DataFrame:
    return pd.DataFrame(peer_encoder().encode(corpus(name, "test")["text"].tolist()))


def corrections(
    model: softnn.SoftClassifier, train: pd.DataFrame, test: pd.DataFrame, seeds: int
) -> dict:
    chosen = fit(train, model.review(train["text"], size=100)["row"].to_numpy())
    draws = []
    for seed in range(seeds):
        other = fit(train, np.random.default_rng(seed).permutation(len(train))[:200], precision=0.9)
        answers = other.annotate(test["text"])
        is_ok = answers["status"] == "ok"
        right = (answers["predicted"] == test["label"])[is_ok].mean()
        draws.append((other.score(test["text"], test["label"]), right, is_ok.mean()))
    accuracy, precision, coverage = np.array(draws).T
    return {
        "100 from the review": chosen.score(test["text"], test["label"]),
        "200 at random": accuracy.mean(),
        "precision": precision.mean(),
        "its lowest": precision.min(),
        "coverage": coverage.mean(),
    }


def main() -> None:
    named, corrected = {}, {}
    for name in ("20newsgroups", "cfpb", "20newsgroups broad", "cfpb broad"):
        train, test = task(name, "train"), task(name, "test")
        model = fit(train, np.zeros(0))
        cosines = (
            _vectors(name.split()[0]).loc[test.index]
            @ peer_encoder().encode(model.classes_.tolist()).T
        )
        cosine = (model.classes_[cosines.to_numpy().argmax(axis=1)] == test["label"]).mean()
        ours = model.score(test["text"], test["label"])
        named[name] = {
            "cosine": cosine,
            "softnn": ours,
            "errors ÷ cosine": (1 - ours) / (1 - cosine),
        }
        if "broad" not in name:
            corrected[name] = corrections(model, train, test, seeds=3)
    show("Accuracy from label names alone", pd.DataFrame(named).T)
    show(
        "Accuracy with corrections; uncertain.precision=0.9 from the 200", pd.DataFrame(corrected).T
    )
