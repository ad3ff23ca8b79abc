"""The built-in example: model-written, model-labelled comments to an invented online shop."""

import json
from pathlib import Path

import pandas as pd

from softnn.data.columns import named
from softnn.data.read import read_table

EXAMPLE_PATH = Path(__file__).with_name("example.csv")
EXAMPLE_SEPARATOR = ";"


def load_example() -> pd.DataFrame:
    """About 600 model-written, model-labelled comments.

    `text` has the comment, `label` a list of its topics, and `highlights` where each of them is.
    """
    table = read_table(EXAMPLE_PATH, named("text"))
    labels = table["label"].str.split(EXAMPLE_SEPARATOR)
    return table.assign(label=labels, highlights=table["highlights"].map(json.loads))
