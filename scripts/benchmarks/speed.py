"""Time and memory on 20 Newsgroups, from raw text."""

import subprocess
import sys
from functools import partial

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import softnn
from benchmarks.common import corpus, show, timed

_PEAK = """
import softnn
from benchmarks.common import corpus
train, test = corpus("20newsgroups", "train"), corpus("20newsgroups", "test")
softnn.SoftClassifier({!r}).fit(train["text"], train["label"]).predict_proba(test["text"])
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def main() -> None:
    train, test = corpus("20newsgroups", "train"), corpus("20newsgroups", "test")
    texts, labels, new = train["text"].tolist(), train["label"].tolist(), test["text"].tolist()
    models = {
        "tf-idf + LinearSVC": make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC()),
        "cnn": softnn.SoftClassifier("cnn"),
        "linear": softnn.SoftClassifier("linear"),
    }
    rows = {}
    for name, model in models.items():
        model.fit(texts[::40], labels[::40])  # imports, and compiled kernels
        rows[name] = {
            "fit, s": timed(partial(model.fit, texts, labels), 2)[0],
            "predict, s": timed(partial(model.predict, new), 5)[0],
            "one text, ms": 1000 * timed(partial(model.predict, ["The probe left orbit."]), 50)[0],
        }
        if isinstance(model, softnn.SoftClassifier) and sys.platform == "linux":
            kilobytes = subprocess.check_output([sys.executable, "-c", _PEAK.format(name)])
            rows[name]["peak memory, GB"] = int(kilobytes) / 1e6
    table = pd.DataFrame(rows).T
    table.insert(1, "fit ÷ peer", table["fit, s"] / table["fit, s"].iloc[0])
    table.insert(3, "predict ÷ peer", table["predict, s"] / table["predict, s"].iloc[0])
    show("Classifier speed", table, 2)

    times = {
        kind: timed(partial(softnn.generate_references, texts, labels, size=100_000, kind=kind))[0]
        for kind in ("sentences", "passages", "paper")
    }
    show("Generating 100,000 references", pd.DataFrame({"seconds": times}).T, 1)
