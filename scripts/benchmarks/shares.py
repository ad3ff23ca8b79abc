"""Share error on the fixed references; accuracy and calibration on real test documents."""

import pandas as pd

import softnn
from benchmarks.common import corpus, data_path, show
from benchmarks.peers import Peers

MODELS = {
    "softnn cnn": {},
    "softnn linear (no CNN)": {"model": "linear"},
    "softnn linear, no context stage": {"model": "linear", "model_options": {"context": False}},
}
REFERENCES = {
    "20newsgroups": ("sentences", "passages"),
    "cfpb": ("sentences", "passages"),
    "banking77": ("passages",),
    "semeval2016_restaurants": ("people",),
    "semeval2016_laptops": ("people",),
}


def main() -> None:
    errors, accuracy, calibration = {}, {}, {}
    for name, kinds in REFERENCES.items():
        by_people = kinds == ("people",)
        train = corpus(f"references/{name}_train") if by_people else corpus(name, "train")
        texts, labels = train["text"].tolist(), train["label"].tolist()
        peers = Peers(texts, labels)
        ours = {
            key: softnn.SoftClassifier(**options).fit(texts, labels)
            for key, options in MODELS.items()
        }
        for kind in kinds:
            true = pd.read_parquet(data_path(f"references/{name}_{kind}.parquet"))
            theirs = peers.shares(true["text"].tolist())
            table = softnn.compare(
                true, theirs | {k: m.annotate(true["text"]) for k, m in ours.items()}
            )
            column, best = table["share_error"].copy(), table["share_error"][list(theirs)].min()
            column["cnn ÷ best peer"] = column["softnn cnn"] / best
            errors[f"{name.removeprefix('semeval2016_')} {kind}"] = column
            if not by_people:
                calibration[f"{name} {kind}"] = table["calibration_error"][list(MODELS)[:2]]
        if not by_people:
            test = corpus(name, "test")
            rows = peers.tfidf.transform(test["text"])
            table = softnn.compare(
                test["label"], {k: m.annotate(test["text"]) for k, m in ours.items()}
            )
            accuracy[name] = {
                "LinearSVC": peers.svm.score(rows, test["label"]),
                "ComplementNB": peers.complement.score(rows, test["label"]),
                **table["accuracy"][list(MODELS)[:2]],
            }
            calibration[f"{name} test"] = table["calibration_error"][list(MODELS)[:2]]
    show("Share error", pd.DataFrame(errors, index=next(iter(errors.values())).index))
    show("Accuracy on unmixed test documents", pd.DataFrame(accuracy))
    show("Calibration error of confidence", pd.DataFrame(calibration))
