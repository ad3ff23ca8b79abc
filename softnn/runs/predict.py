"""`predict`: a row of shares for each row of a table."""

from pathlib import Path

from softnn.core.progress import announce
from softnn.data.dataset import with_answers
from softnn.data.write import write_table
from softnn.models.checkpoint import read_columns
from softnn.runs.config import Config
from softnn.runs.inputs import data_paths, read_dataset, required
from softnn.runs.output import SHARES, output_file
from softnn.runs.summary import answers_summary


def run(config: Config) -> str:
    checkpoint = Path(required(config["checkpoint"], "checkpoint", "outputs/feedback")).expanduser()
    required(config["data"]["path"], "data.path", "new.csv")
    out = output_file(config, SHARES, [checkpoint, *data_paths(config["data"])])
    dataset = read_dataset(config["data"], read_columns(checkpoint))
    texts = dataset.texts()

    announce("Predicting")
    from softnn.api.classifier import load  # only now, so that bad input is reported at once

    answers = load(checkpoint, device=config["device"]).annotate(
        texts, subtopics=config["subtopics"]
    )
    announce("Writing")
    write_table(with_answers(dataset.table, answers), out)
    return f"{answers_summary(answers)}\n\nWrote {out}"
