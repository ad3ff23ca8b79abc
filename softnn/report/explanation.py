"""A text in a notebook, with each sentence in the colour of its topic."""

import pandas as pd

from softnn.data.labels import label_of, share_columns
from softnn.report.rendering import render


def explanation_html(sentences: pd.DataFrame) -> str:
    shares = sentences[share_columns(sentences.columns)]
    colours, _ = pd.factorize(shares.idxmax(axis=1))
    records = shares.rename(columns=label_of).to_dict("records")
    topics = [
        [(name, own[str(name)]) for name in names if str(name) in own]
        for names, own in zip(sentences["topics"], records, strict=True)
    ]
    rows = zip(sentences["text"], topics, colours, strict=True)
    return render("explanation.html", sentences=list(rows))
