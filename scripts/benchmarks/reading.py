"""Accuracy where the test texts come as e-mails, chats and web pages; and the speed of reading.

The wrappings are model-written. A quoted message is another test text, so mostly on another topic.
"""

import html
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import softnn
from benchmarks.common import corpus, show, timed
from softnn.text.corpus import Corpus
from softnn.workflows.options import DataOptions
from softnn.workflows.reading import read_dataset

CORPORA = ("banking77", "cfpb")
MOST_TEXTS = 1500
WRAPPINGS = {
    "clean": "{text}",
    "HTML": '<html><head><style>p {{ margin: 0 }}</style></head><body><div dir="ltr">'
    '<p style="font-family: Arial">{escaped}&nbsp;</p><br></div></body></html>',
    "a quoted reply": "{text}\n\nOn Mon, 5 Jan 2026 at 09:14, Support <help@example.com> "
    "wrote:\n{quoted}",
    "an Outlook reply": "{text}\r\n\r\n________________\r\nFrom: Support\r\nSent: Monday, 5 January"
    "\r\nTo: Customer\r\nSubject: RE: Your card\r\n\r\n{other}",
    "a reply in HTML": '<div>{escaped}</div><div class="gmail_quote"><div>On Mon, 5 Jan 2026, '
    "Support &lt;help@example.com&gt; wrote:<br></div><blockquote>{other}</blockquote></div>",
    "a signature": "{text}\n\nKind regards,\nAccounts Payable\nCredit Manager, Example Loans Ltd\n"
    "Tel: +44 20 7946 0000\nAsk about our new travel card and free transfers.",
    "a chat": "Agent: Welcome! Did you know that you can freeze your card in the app?\n"
    "Customer: {text}\nAgent: I have passed this to our payments team.",
    "stock lines": "Thank you for contacting Example Bank. How can I help you today?\n{text}\n"
    "Is there anything else I can help you with?",
    "a footer that is new": "{text}\n\nExample Bank never asks for your PIN or card number. "
    "Deposits are protected up to the legal limit.",
}


def wrapped(texts: pd.Series, wrapping: str) -> list[str]:
    others = texts.sample(frac=1, random_state=0)
    return [
        wrapping.format(
            text=text,
            escaped=html.escape(text).replace("\n", "<br>"),
            other=other,
            quoted="> " + other.replace("\n", "\n> "),
        )
        for text, other in zip(texts, others, strict=True)
    ]


def noise(name: str, folder: Path, train: pd.DataFrame, test: pd.DataFrame) -> None:
    model, rows = softnn.SoftClassifier().fit(train["text"], train["label"]), {}
    model.save(folder / name)
    for kind, wrapping in WRAPPINGS.items():
        texts, path = wrapped(test["text"], wrapping), folder / "texts.parquet"
        pd.DataFrame({"text": texts}).to_parquet(path)
        out = folder / "shares.parquet"
        softnn.run_prediction(path, checkpoint=folder / name, out=out, overwrite=True)
        row = {}
        for way, found in (("predict", pd.read_parquet(out)), ("annotate", model.annotate(texts))):
            largest = found.filter(like="share_").fillna(0).idxmax(axis=1).str[len("share_") :]
            row[f"accuracy, {way}"] = np.mean(largest.to_numpy() == test["label"].to_numpy())
            row[f"answered, {way}"] = (found["status"] == "ok").mean()
        rows[kind] = row | {"on_topic": found["on_topic"].mean()}
    show(f"{name}: trained on clean texts, tested on wrapped ones", pd.DataFrame(rows).T)


def speed(folder: Path) -> None:
    table, rows = corpus("banking77")[["id", "text", "label"]], {}
    table = pd.concat([table] * 8)[:100_000]
    writers = {
        "csv": lambda path: table.to_csv(path, index=False),
        "jsonl": lambda path: table.to_json(path, orient="records", lines=True),
        "parquet": table.to_parquet,
        "xlsx": lambda path: table.to_excel(path, index=False),
    }
    for suffix, write in writers.items():
        write(path := folder / f"plain.{suffix}")
        options = DataOptions(path)
        rows[f"100,000 rows of {suffix}"] = timed(lambda o=options: read_dataset(o).targets(), 3)[0]
    posts = {"100,000 short texts": table, **{n: corpus(n) for n in ("cfpb", "20newsgroups")}}
    for name, own in posts.items():
        rows[f"tokenising {name}"] = timed(lambda t=own: Corpus.from_texts(t["text"], "en"), 3)[0]
    show("Reading, with the labels", pd.DataFrame({"seconds": rows}))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name in CORPORA:
            test = corpus(name, "test").sample(MOST_TEXTS, random_state=0)
            noise(name, Path(folder), corpus(name, "train"), test)
        speed(Path(folder))
