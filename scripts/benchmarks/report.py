"""The report: drivers of real and shuffled outcomes; the page's time and size, and its filters'."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

import softnn
from benchmarks.common import corpus, data_path, show, timed
from softnn.analysis.drivers import find_drivers, letter_parts
from softnn.data.covariates import as_breakdowns
from softnn.data.labels import as_targets
from softnn.data.outcomes import as_outcome
from softnn.text.corpus import Corpus

SHUFFLES = 200
OUTCOMES = {
    "nhs_fft.parquet": ("text", "labels", "rating", ["date", "trust"]),
    "cfpb_complaints_original.csv": (
        "Consumer complaint narrative",
        "Issue",
        "Timely response?",
        ["Date received", "Company"],
    ),
}
# From setting the address to the list's being laid out.
TIME_A_FILTER = """async (address) => {
  await new Promise((resolve) => setTimeout(resolve, 200));
  const start = performance.now();
  location.hash = address;
  dispatchEvent(new Event("hashchange"));
  document.body.offsetHeight;
  return [performance.now() - start, document.querySelector("#found b").textContent];
}"""
FILTERS = ("topic=0", "topic=12", "q=IRS", "q=the", 'q="credit report" late&topic=2', "q=pay*", "")


def drivers() -> None:
    rng, alarms = np.random.default_rng(0), {}
    for name, (text, label, column, by) in OUTCOMES.items():
        read = pd.read_csv if name.endswith(".csv") else pd.read_parquet
        table = read(data_path(name)).dropna(subset=text)
        targets, outcome = as_targets(table[label]), as_outcome(table[column]).values
        named = sparse.csr_array(np.sign(targets.shares))
        groups = as_breakdowns([table[own] for own in by], "auto", None)
        texts, ones = Corpus.from_texts(table[text]), np.ones(len(table))
        found, *shuffled = (
            find_drivers(named, own, groups, ones, letter_parts(texts, ~np.isnan(own)))
            for own in (outcome, *(rng.permutation(outcome) for _ in range(SHUFFLES)))
        )
        found.index = [targets.classes[place] for place in found.index]
        show(f"Drivers of {column} in {name}", found[found["is_named"]].iloc[:, :3], 2)
        alarms[name] = {
            "topics tested": len(found),
            f"of {SHUFFLES} shuffles, with no driver": sum(
                not own["is_named"].any() for own in shuffled
            ),
        }
    show("With the outcome shuffled", pd.DataFrame(alarms).T)


def page(model: softnn.SoftClassifier) -> None:
    from playwright.sync_api import sync_playwright

    texts = corpus("cfpb")["text"]
    model.report(texts[:200])  # loads the kernels
    seconds, html = timed(lambda: model.report(texts))
    rows = {"with predicting, s": seconds, "MB": len(html.encode()) / 1e6}
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        (path := Path(folder, "report.html")).write_text(html, "utf-8")
        browser = driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        tab = browser.new_page()
        rows["until the list shows, s"] = timed(
            lambda: (tab.goto(path.as_uri()), tab.wait_for_selector(".document"))
        )[0]
        tab.wait_for_timeout(2000)  # as a reader looks at the first screen
        for query in FILTERS:
            milliseconds, found = tab.evaluate(TIME_A_FILTER, f"#texts?{query}")
            rows[f"{query or 'no filter'} ({found}), ms"] = milliseconds
    show(f"The report on {len(texts):,} complaints", pd.DataFrame({"": rows}), 2)


def main() -> None:
    drivers()
    train = corpus("cfpb", "train")
    model = softnn.SoftClassifier().fit(train["text"], train["label"])
    model.fit_subtopics(train["text"])
    page(model)
