"""The built-in example: model-written, model-labelled comments to an invented online shop."""

from pathlib import Path

import pandas as pd

from softnn.data.columns import named
from softnn.data.read import read_table

EXAMPLE_PATH = Path(__file__).with_name("example.csv")
EXAMPLE_SEPARATOR = ";"


def load_example() -> pd.DataFrame:
    """About 600 model-written, model-labelled comments: `text`, and a list of topics in `label`."""
    table = read_table(EXAMPLE_PATH, named("text"))
    return table.assign(label=table["label"].str.split(EXAMPLE_SEPARATOR))
