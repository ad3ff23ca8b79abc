"""The sentiment of each topic of real documents, with and without sentiment in the highlights."""

from collections import defaultdict

import pandas as pd
from sklearn.metrics import balanced_accuracy_score

import softnn
from benchmarks.common import show
from benchmarks.real_data import Documents, splits

CORPORA = ("oats_hotels", "disapere", "tripmaml_es", "chabsa_ja")


def judged(documents: Documents) -> pd.DataFrame:
    """A row for each label of each sentence, with its `polarity` and `all` the sentence's."""
    columns = (documents.table[name].explode() for name in ("sentence_labels", "sentence_polarity"))
    rows = []
    for one, labels, polarities in zip(documents.sentences.itertuples(), *columns, strict=True):
        is_paired = len(polarities) == len(labels)
        for at, label in enumerate(labels):
            own = polarities[at] if is_paired else next(iter(polarities), None)
            rows.append(
                (one.row, one.start, one.end, label, own, frozenset(list(polarities) or [None]))
            )
    return pd.DataFrame(rows, columns=["row", "start", "end", "label", "polarity", "all"])


def with_sentiment(documents: Documents) -> list[list[dict]]:
    cells: list[list[dict]] = [[] for _ in documents.texts]
    for one in judged(documents).itertuples():
        span = {"start": one.start, "end": one.end, "label": one.label, "sentiment": one.polarity}
        cells[one.row].append(span)
    return cells


def score(test: Documents, answers: pd.DataFrame) -> tuple[float, int]:
    """On the true topics whose sentences are all positive or all negative, and that were named."""
    polarities = defaultdict(set)
    for one in judged(test).itertuples():
        polarities[one.row, f"sentiment_{one.label}"] |= one.all
    pairs = pd.DataFrame(
        (own == {"positive"}, answers[column][row])
        for (row, column), own in polarities.items()
        if own in ({"positive"}, {"negative"}) and column in answers
    ).dropna()
    return balanced_accuracy_score(pairs[0], pairs[1] > 0), len(pairs)


def measure(train: Documents, test: Documents) -> dict[str, float]:
    model = softnn.SoftClassifier(language=train.language, sentiment=True)
    model.fit(train.texts, with_sentiment(train))
    # The topics are the same in both: their model never reads a highlight's sentiment.
    untaught = model.with_sentiment(False).with_sentiment(True)
    (without, n), (taught, _) = (score(test, one.annotate(test.texts)) for one in (untaught, model))
    return {"topics scored": n, "no sentiment labels": without, "with them": taught}


def main() -> None:
    table = pd.DataFrame({name: measure(*next(splits(name))) for name in CORPORA}).T
    table.loc["English"], table.loc["other"] = table[:2].mean(), table[2:4].mean()
    table.loc["all"] = table[:4].mean()
    table["errors with ÷ without"] = (1 - table["with them"]) / (1 - table["no sentiment labels"])
    show(
        "Balanced accuracy of the sign of each topic's sentiment", table.round({"topics scored": 0})
    )
