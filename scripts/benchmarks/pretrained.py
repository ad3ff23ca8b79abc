"""`embedding=pretrained` on the fixed references; then the default model on published tasks."""

import numpy as np
import pandas as pd
import sentencex
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

import softnn
from benchmarks.common import ENCODER, corpus, data_path, peer_encoder, show
from benchmarks.peers import Peers


def encoder_votes(train: pd.DataFrame, texts: list[str]) -> dict[str, pd.DataFrame]:
    encode, found = peer_encoder().encode, {}
    sentences = [sentencex.segment("en", text) for text in texts]
    flat = [sentence for some in sentences for sentence in some]
    docs, words = (
        np.repeat(range(len(texts)), list(map(len, sentences))),
        [len(s.split()) for s in flat],
    )
    known, unseen = encode(train["text"].tolist()), encode(flat)
    for c in (10, 100):
        votes = LogisticRegression(C=c, max_iter=300).fit(known, train["label"]).predict(unseen)
        shares = pd.crosstab(docs, votes, words, aggfunc="sum", normalize="index")
        found[f"encoder votes, C = {c}"] = shares.add_prefix("share_").reset_index(drop=True)
    return found


def shares() -> None:
    """On the posts, the encoder's votes are far behind the other peers, and are not run."""
    rows = {}
    for name in ("20newsgroups", "semeval2016_restaurants", "semeval2016_laptops"):
        by_people = name != "20newsgroups"
        train = corpus(f"references/{name}_train") if by_people else corpus(name, "train")
        peers = Peers(train["text"].tolist(), train["label"].tolist())
        model = softnn.SoftClassifier(embedding="pretrained", embedding_options={"name": ENCODER})
        model.fit(train["text"], train["label"])
        for kind in ("people",) if by_people else ("sentences", "passages"):
            true = pd.read_parquet(data_path(f"references/{name}_{kind}.parquet"))
            texts = true["text"].tolist()
            theirs = peers.shares(texts) | (encoder_votes(train, texts) if by_people else {})
            errors = softnn.compare(true, theirs | {"ours": model.annotate(texts)})["share_error"]
            best, ours = errors[list(theirs)].min(), errors["ours"]
            rows[f"{name.removeprefix('semeval2016_')} {kind}"] = {
                "best peer": best,
                "softnn": ours,
                "ratio": ours / best,
            }
        if not by_people:
            test = corpus(name, "test")
            svm = peers.svm.score(peers.tfidf.transform(test["text"]), test["label"])
            accuracy = {"LinearSVC": svm, "softnn": model.score(test["text"], test["label"])}
    show("Share error with a pretrained encoder", pd.DataFrame(rows).T)
    show("Its accuracy", pd.DataFrame({"20newsgroups": accuracy}).T)


def published() -> None:
    posts, stories = (
        pd.read_parquet(data_path(f"{n}.parquet")) for n in ("20newsgroups", "reuters")
    )
    svm, rows = (
        make_pipeline(TfidfVectorizer(sublinear_tf=True), OneVsRestClassifier(LinearSVC())),
        {},
    )
    train, test = (posts[posts["split"] == split] for split in ("train", "test"))
    for name, model in (("LinearSVC", svm), ("softnn", softnn.SoftClassifier())):
        rows[name] = {
            "20 Newsgroups raw, accuracy": model.fit(train["raw"], train["label"]).score(
                test["raw"], test["label"]
            )
        }
    train, test = (stories[stories["split"] == split] for split in ("train", "test"))
    ticks = MultiLabelBinarizer().fit(train["labels"]).transform
    margins = svm.fit(train["text"], ticks(train["labels"])).decision_function(test["text"])
    named = {
        "LinearSVC": (margins > 0) | (margins == margins.max(axis=1, keepdims=True)),
        "softnn": ticks(
            softnn.SoftClassifier()
            .fit(train["text"], train["labels"])
            .annotate(test["text"])["topics"]
        ),
    }
    for name, found in named.items():
        rows[name] |= {
            f"Reuters, {a}-F1": f1_score(ticks(test["labels"]), found, average=a)
            for a in ("micro", "macro")
        }
    show("The default model on published tasks", pd.DataFrame(rows).T)


def main() -> None:
    shares()
    published()
